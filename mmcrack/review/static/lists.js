// The list of pictures on the left, and the list of the shown picture's cracks on the right.
import { byId, counted, element, figure } from "./dom.js";
import { selectCrack, showPicture } from "./navigation.js";
import { inTurn, onChange, state } from "./state.js";

const buttons = new Map();
let listedOrder = null;
let listedPicture = null;

const status = (text, className = "") => element("span", { className: `status ${className}` }, text);

function markCurrent(list, button) {
  const before = list.querySelector("[aria-current]");
  if (before === button) return;
  before?.removeAttribute("aria-current");
  button?.setAttribute("aria-current", true);
  button?.scrollIntoView({ block: "nearest" });
}

function listPictures() {
  if (listedOrder !== state.order) {
    listedOrder = state.order;
    buttons.clear();
    for (const key of state.order) buttons.set(key, element("button", { onclick: () => inTurn(() => showPicture(key)) }));
    byId("pictures").replaceChildren(...buttons.values());
  }
  for (const [key, button] of buttons) {
    const picture = state.pictures.get(key);
    if (button.shows === picture) continue;
    button.shows = picture;
    const open = picture.cracks.filter((crack) => !crack.review).length;
    button.replaceChildren(element("span", {}, picture.title), picture.reviewed ? status("✓", "done") : status(open));
  }
  markCurrent(byId("pictures"), buttons.get(state.picture.key));
}

function listCracks() {
  const { cracks } = state.picture;
  if (listedPicture !== state.picture) {
    listedPicture = state.picture;
    const rows = cracks.map((crack) => {
      const size = `${figure(crack.width)} × ${Math.round(crack.length)} ${crack.unit}`;
      const verdict = status(crack.review || (crack.confidence?.toFixed(2) ?? ""), crack.review);
      return element("button", { onclick: () => inTurn(() => selectCrack(crack.own)) }, element("span", {}, size), verdict);
    });
    byId("rows").replaceChildren(...(rows.length ? rows : [element("p", { className: "quiet" }, "No cracks were found.")]));
  }
  markCurrent(byId("rows"), byId("rows").children[cracks.findIndex((crack) => crack.own === state.selected)]);
}

export function progress() {
  const pictures = [...state.pictures.values()];
  const open = new Set(pictures.flatMap(({ cracks }) => cracks.filter((crack) => !crack.review).map((crack) => crack.id)));
  const done = pictures.filter((picture) => picture.reviewed).length;
  return `${done} of ${counted(pictures.length, "picture")} reviewed · ${counted(open.size, "crack")} without a verdict`;
}

onChange(() => {
  listPictures();
  listCracks();
  byId("progress").textContent = progress();
});
