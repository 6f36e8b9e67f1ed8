// Rejecting every crack under a confidence or a length. Cracks that already have a verdict are left alone.
import { markDoomed } from "./canvas.js";
import { byId, counted, numberIn } from "./dom.js";
import { inTurn, onChange, send, state } from "./state.js";

function doomedIds() {
  const [confidence, length] = [numberIn("filter-confidence"), numberIn("filter-length")];
  if (!byId("filter").open || !(confidence || length)) return new Set();
  const pictures = byId("filter-all").checked ? [...state.pictures.values()] : [state.pictures.get(state.picture.key)];
  const rows = pictures.flatMap(({ unit, cracks }) => cracks.map((crack) => ({ crack, unit })));
  // A length in millimetres says nothing about a picture that is measured in pixels.
  const fails = ({ crack, unit }) => (crack.confidence ?? 1) < confidence || (unit === state.picture.unit && crack.length < length);
  const ids = new Set(rows.filter((row) => !row.crack.review && fails(row)).map((row) => row.crack.id));
  // A crack stays if any picture shows enough of it.
  for (const { unit, cracks } of state.pictures.values()) {
    for (const crack of cracks) if (ids.has(crack.id) && (crack.review || !fails({ crack, unit }))) ids.delete(crack.id);
  }
  return ids;
}

function preview() {
  const ids = doomedIds();
  byId("filter-unit").textContent = `Length under, ${state.picture.unit}`;
  Object.assign(byId("filter-apply"), { textContent: `Reject ${counted(ids.size, "crack")}`, disabled: !ids.size });
  markDoomed(state.picture.cracks.filter((crack) => ids.has(crack.id)));
}

byId("filter").oninput = byId("filter").ontoggle = preview;
byId("filter-apply").onclick = () => inTurn(() => send("judge", { ids: [...doomedIds()], accept: false }));
onChange(preview);
