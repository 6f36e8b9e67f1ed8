// What a click or a drag on the picture does.
import { crackAt, markDoomed, panZoom, showWidth } from "./canvas.js";
import { ask, byId, element, numberIn, svgElement } from "./dom.js";
import { changed, inTurn, onChange, selectedCrack, send, state } from "./state.js";

const slack = () => 5 / panZoom.zoom; // how far a click may be from the crack, in the picture's pixels
const onPicture = (action, details) => send(action, { picture: state.picture.key, ...details });

function withSelected(task) {
  if (!selectedCrack()) throw new Error("Select a crack first.");
  return task(selectedCrack());
}

function onCrack(place, task) {
  const found = crackAt(place);
  if (!found) throw new Error("Click on a crack.");
  return task(found.crack);
}

function select(place) {
  const found = crackAt(place);
  state.selected = found?.crack.own ?? null;
  changed();
  if (found) showWidth(found);
  else byId("readout").hidden = true;
}

function cracksWithin(start, stop) {
  const between = (value, axis) => (value - start[axis]) * (value - stop[axis]) <= 0;
  const isWithin = (crack) => crack.stretches.every(([x, y]) => between(x, 0) && between(y, 1));
  return state.picture.cracks.filter((crack) => crack.review !== "rejected" && isWithin(crack));
}

async function setScale(start, stop) {
  byId("length").value = "";
  if (!(await ask("length-dialog"))) return;
  const mm_per_px = numberIn("length") / Math.hypot(stop[0] - start[0], stop[1] - start[1]);
  if (!(mm_per_px > 0 && mm_per_px < Infinity)) throw new Error("Click two different places, and give a length such as 100.");
  await send("set_scale", { pictures: [state.picture.key], mm_per_px });
  choose("select");
}

// A tool takes one `click`, `twoClicks`, or a dragged `box`.
export const TOOLS = {
  select: { label: "Select", key: "V", hint: "Click a crack to see its width there. Drag to pan, and scroll to zoom.", click: select },
  add: {
    label: "Draw", key: "D", follows: true, hint: "Click the two ends of a missed crack. The line follows it.",
    twoClicks: (start, stop) => onPicture("add", { start, stop, slack: slack() }),
  },
  extend: {
    label: "Extend", key: "E", follows: true, hint: "Click where the selected crack really ends.",
    click: (place) => withSelected((crack) => onPicture("extend", { crack: crack.own, place, slack: slack() })),
  },
  join: {
    label: "Join", key: "J", follows: true, hint: "Click the crack that the selected one runs into.",
    click: (place) => withSelected((crack) => onCrack(place, (other) => onPicture("join", { crack: crack.own, other: other.own }))),
  },
  cut: {
    label: "Cut", key: "C", hint: "Click where a crack should be split in two.",
    click: (place) => onCrack(place, (crack) => onPicture("cut", { crack: crack.own, place })),
  },
  erase: {
    label: "Erase", key: "X", hint: "Drag a box over the stretch that is not crack.",
    box: (start, stop) => onPicture("erase", { start, stop }),
  },
  reject: {
    label: "Reject box", key: "B", hint: "Drag a box round the cracks to reject. Those that would go turn red.",
    preview: (start, stop) => markDoomed(cracksWithin(start, stop)),
    box: (start, stop) => send("judge", { ids: cracksWithin(start, stop).map((crack) => crack.id), accept: false }),
  },
  scale: { label: "Scale", key: "S", hint: "Click the two ends of something whose length you know.", twoClicks: setScale },
};

let tool = TOOLS.select;
let start = null; // the first of two clicks, or the corner of a box
let shownKey = null;

function dropSketch() {
  start = null;
  byId("sketch").replaceChildren();
}

function warmUp() {
  if (tool.follows) inTurn(() => onPicture("warm"));
}

export function choose(name) {
  tool = TOOLS[name];
  dropSketch();
  byId("view").dataset.tool = name;
  byId("hint").textContent = tool.hint;
  for (const button of byId("tools").children) button.setAttribute("aria-pressed", button.dataset.tool === name);
  warmUp();
}

function sketchTo([x, y]) {
  const box = { x: Math.min(x, start[0]), y: Math.min(y, start[1]), width: Math.abs(x - start[0]), height: Math.abs(y - start[1]) };
  const line = { x1: start[0], y1: start[1], x2: x, y2: y };
  byId("sketch").replaceChildren(tool.box ? svgElement("rect", box) : svgElement("line", line));
  tool.preview?.(start, [x, y]);
}

function finish(task, stop) {
  const first = start;
  dropSketch();
  inTurn(() => task(first, stop));
}

const view = byId("view");
panZoom.mayDrag = (event) => !tool.box || event.button !== 0;
view.addEventListener("contextmenu", (event) => event.preventDefault());
view.addEventListener("pointerdown", (event) => {
  if (!tool.box || event.button !== 0) return;
  start = panZoom.inPicture(event);
  view.setPointerCapture(event.pointerId);
});
view.addEventListener("pointermove", (event) => start && sketchTo(panZoom.inPicture(event)));
view.addEventListener("pointerup", (event) => {
  const place = panZoom.inPicture(event);
  const { click, twoClicks, box } = tool;
  if (event.button !== 0 || !panZoom.wasClick) return;
  if (click) inTurn(() => click(place));
  else if (start) finish(box ?? twoClicks, place);
  else if (twoClicks) start = place;
});

for (const [name, { label, key }] of Object.entries(TOOLS)) {
  const button = element("button", { onclick: () => choose(name) }, label, element("kbd", {}, key));
  button.dataset.tool = name;
  byId("tools").append(button);
}
choose("select");
onChange(() => {
  if (shownKey === state.picture.key) return;
  shownKey = state.picture.key;
  dropSketch();
  warmUp();
});
