// The fields for the selected crack and the shown picture.
import { ask, byId, element, figure, numberIn, toast } from "./dom.js";
import { inTurn, onChange, selectedCrack, send, state } from "./state.js";

/** Fill a field, unless the person is typing in it. */
export function fill(id, value) {
  if (document.activeElement !== byId(id)) byId(id).value = value ?? "";
}

function showCrack() {
  const crack = selectedCrack();
  byId("crack").hidden = !crack;
  if (!crack) return;
  byId("crack-width").textContent = `${figure(crack.width)} ± ${figure(crack.uncertainty)} ${crack.unit}`;
  byId("crack-gauge").textContent = crack.gauge_mm ? `gauge ${crack.gauge_mm} mm` : "";
  const confidence = crack.confidence && `confidence ${crack.confidence.toFixed(2)}`;
  const facts = [crack.number && `No. ${crack.number}`, `${figure(crack.length)} ${crack.unit} long`, crack.review || confidence];
  byId("crack-facts").textContent = facts.filter(Boolean).join(" · ");
  fill("gauge", crack.gauge_mm);
  fill("note", crack.note);
}

function overlapRow({ key, title, apart }) {
  const toggle = () => inTurn(() => send("separate", { picture: state.picture.key, other: key, apart: !apart }));
  const text = element("span", { className: "quiet" }, `${apart ? "Kept apart from" : "Overlaps"} ${title}`);
  return element("div", {}, text, element("button", { onclick: toggle }, apart ? "Join" : "Separate"));
}

function showPicture() {
  const { title, location, scale, own_scale, overlaps, legend } = state.picture;
  byId("picture-title").textContent = title;
  fill("location", location);
  byId("scale").textContent = scale ?? "No scale, so figures are in pixels. Set one with the Scale tool.";
  byId("scale-buttons").hidden = !own_scale;
  byId("overlaps").replaceChildren(...overlaps.map(overlapRow));
  const swatch = (colour) => element("span", { className: "swatch", style: `background: ${colour}` });
  byId("legend").replaceChildren(...legend.flatMap(([name, colour]) => [swatch(colour), name]));
}

// What was typed is read at once, since a click elsewhere may select another crack before its turn comes.
function annotate() {
  const details = { id: selectedCrack().id, note: byId("note").value, gauge_mm: numberIn("gauge") };
  if (Number.isNaN(details.gauge_mm)) toast("Write the gauge reading as a number, such as 0.35.");
  else inTurn(() => send("annotate", details));
}

async function copyScale() {
  const others = state.order.filter((key) => key !== state.picture.key).map((key) => state.pictures.get(key));
  others.sort((a, b) => a.title.localeCompare(b.title, undefined, { numeric: true }));
  const boxes = others.map(({ key }) => element("input", { type: "checkbox", value: key }));
  const label = ({ title, has_measured_scale }) => (has_measured_scale ? `${title} (has its own scale)` : title);
  // "All" passes over the pictures whose marker or georeferencing is better than a copied scale.
  const plain = boxes.filter((box, index) => !others[index].has_measured_scale);
  byId("copy-list").replaceChildren(...others.map((other, index) => element("label", { className: "check" }, boxes[index], ` ${label(other)}`)));
  Object.assign(byId("copy-all"), { checked: false, onchange: ({ target }) => plain.forEach((box) => (box.checked = target.checked)) });
  if (!(await ask("copy-dialog"))) return;
  await send("set_scale", { pictures: boxes.filter((box) => box.checked).map((box) => box.value), mm_per_px: state.picture.own_scale });
}

byId("note").onchange = byId("gauge").onchange = annotate;
byId("location").onchange = ({ target }) => {
  const details = { picture: state.picture.key, location: target.value };
  inTurn(() => send("locate", details));
};
byId("open-copy").onclick = () => inTurn(copyScale);
byId("clear-scale").onclick = () => inTurn(() => send("set_scale", { pictures: [state.picture.key], mm_per_px: null }));
onChange(() => {
  showCrack();
  showPicture();
});
