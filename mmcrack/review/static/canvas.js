// The picture, with its cracks drawn over it.
import { byId, figure, svgElement } from "./dom.js";
import { onChange, selectedCrack, state } from "./state.js";

export const panZoom = new PanZoom(byId("view"), byId("stage"));
const PICKING_PX = 14; // on the screen
const upcoming = new Image();
let drawnPicture = null;
let regionTimer;

function showPhoto({ key, width, height }) {
  // The preview shows at once, and the full picture covers it when it has been decoded.
  byId("stage").style.backgroundImage = `url(preview/${key})`;
  const photo = Object.assign(new Image(), { id: "photo", alt: "", draggable: false, decoding: "async", src: `picture/${key}` });
  byId("photo").replaceWith(photo);
  byId("region").hidden = true;
  byId("drawing").setAttribute("viewBox", `0 0 ${width} ${height}`);
  panZoom.setSize(width, height);
  history.replaceState(null, "", `#${key}`);
  const next = state.order[state.order.indexOf(key) + 1];
  if (next) photo.onload = () => (upcoming.src = `picture/${next}`);
}

function draw() {
  const { picture } = state;
  if (picture.key !== drawnPicture?.key) showPhoto(picture);
  if (picture !== drawnPicture) {
    const groups = picture.cracks.map((crack) => {
      const paths = Object.entries(crack.paths).map(([stroke, d]) => svgElement("path", { stroke, d }));
      return svgElement("g", { "data-crack": crack.own, class: crack.review }, ...paths);
    });
    byId("cracks").replaceChildren(...groups);
  }
  drawnPicture = picture;
  for (const group of byId("cracks").children) group.classList.toggle("selected", group.dataset.crack === state.selected);
  markWidest();
}

function markWidest() {
  const crack = selectedCrack();
  const [cx, cy] = crack?.widest ?? [];
  const marks = crack ? [svgElement("path", { d: crack.bar }), svgElement("circle", { cx, cy, r: 16 / panZoom.zoom })] : [];
  byId("marks").replaceChildren(...marks);
}

/** A raster is too large to load whole, so fetch the part in sight once the view has come to rest. */
function loadRegion() {
  const { key, width, height } = state.picture;
  const { x, y, zoom, frame } = panZoom;
  const [left, top] = [Math.max(Math.floor(-x / zoom), 0), Math.max(Math.floor(-y / zoom), 0)];
  const right = Math.min(Math.ceil((frame.clientWidth - x) / zoom), width);
  const bottom = Math.min(Math.ceil((frame.clientHeight - y) / zoom), height);
  if (zoom * width <= byId("photo").naturalWidth || right <= left || bottom <= top) return;
  const region = Object.assign(new Image(), { id: "region", alt: "", src: `region/${key}?${new URLSearchParams({ left, top, right, bottom })}` });
  Object.assign(region.style, { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` });
  region.onload = () => key === state.picture.key && byId("region").replaceWith(region);
}

export function zoomToSelected() {
  const group = byId("cracks").querySelector(".selected");
  byId("overlay").checked = true;
  if (group) panZoom.showBox(group.getBBox(), Math.max(2, panZoom.fitZoom));
  else panZoom.fit();
}

/** The crack under a place in the picture, with the x, y and width of its nearest stretch. */
export function crackAt([x, y]) {
  let nearest = { distance: PICKING_PX / panZoom.zoom + 3 };
  for (const crack of state.picture.cracks) {
    for (const stretch of crack.stretches) {
      const distance = Math.hypot(stretch[0] - x, stretch[1] - y);
      if (distance < nearest.distance) nearest = { distance, crack, stretch };
    }
  }
  return nearest.crack ? nearest : null;
}

export function showWidth({ crack, stretch: [x, y, width] }) {
  const readout = Object.assign(byId("readout"), { textContent: `${figure(width)} ${crack.unit} here`, hidden: false });
  Object.assign(readout.style, { left: `${panZoom.x + x * panZoom.zoom}px`, top: `${panZoom.y + y * panZoom.zoom}px` });
}

/** Show which cracks would be rejected. */
export function markDoomed(cracks) {
  const doomed = new Set(cracks.map((crack) => crack.own));
  for (const group of byId("cracks").children) group.classList.toggle("doomed", doomed.has(group.dataset.crack));
}

panZoom.onChange = () => {
  byId("readout").hidden = true;
  markWidest();
  clearTimeout(regionTimer);
  if (state.picture?.is_raster) regionTimer = setTimeout(loadRegion, 150);
};
onChange(draw);
