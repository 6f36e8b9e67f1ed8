// What the page knows of the inspection, and the requests that change it. Nothing is shown before it is on disk.
import { toast } from "./dom.js";

export const state = {
  seen: 0, // the latest revision of the inspection that this page has
  inspection: {},
  pictures: new Map(), // an overview of each, by key
  order: [], // their keys, in the order of the review
  picture: null, // the one that is shown, in full
  selected: null, // the `own` id of a crack in it
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
export const changed = () => listeners.forEach((listener) => listener());

export const selectedCrack = () => state.picture?.cracks.find((crack) => crack.own === state.selected);

let queue = Promise.resolve();
let waiting = 0;

/** Run a task after all earlier ones, so that quick key presses act in order. */
export function inTurn(task) {
  document.body.classList.toggle("busy", ++waiting > 0);
  queue = queue
    .then(task)
    .catch((error) => toast(error instanceof TypeError ? "The review is no longer running, so that was not saved." : error.message))
    .finally(() => document.body.classList.toggle("busy", --waiting > 0));
  return queue;
}

async function request(address, body) {
  const response = await fetch(address, body && { method: "POST", body: JSON.stringify(body), referrerPolicy: "same-origin" });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { isConflict: response.status === 409 });
  return answer;
}

/** How much a crack needs a look: the doubtful and the widest come first. */
function urgency(crack, widest) {
  return Math.max(2 * (1 - (crack.confidence ?? 1)), crack.width / (widest || 1));
}

function byUrgency(cracks) {
  const widest = cracks.reduce((most, crack) => Math.max(most, crack.width), 0);
  return cracks.sort((a, b) => urgency(b, widest) - urgency(a, widest) || a.own.localeCompare(b.own));
}

function orderPictures() {
  const pictures = [...state.pictures.values()];
  const widest = {};
  for (const { unit, cracks } of pictures) for (const crack of cracks) widest[unit] = Math.max(widest[unit] ?? 0, crack.width);
  const need = ({ unit, cracks }) => cracks.reduce((most, crack) => Math.max(most, urgency(crack, widest[unit])), 0);
  state.order = pictures.map((picture) => [need(picture), picture.key]).sort((a, b) => b[0] - a[0]).map(([, key]) => key);
}

export async function loadPicture(key) {
  const picture = await request(`detail/${key}`);
  if (key !== state.picture?.key) state.selected = null;
  byUrgency(picture.cracks);
  state.picture = picture;
}

async function take(answer) {
  if (answer.is_whole) state.pictures.clear();
  for (const picture of answer.pictures) state.pictures.set(picture.key, picture);
  if (answer.is_whole) orderPictures();
  const shown = state.picture?.key;
  const wanted = [answer.show, shown, location.hash.slice(1)].find((key) => state.pictures.has(key));
  const key = wanted ?? state.order.find((each) => !state.pictures.get(each).reviewed) ?? state.order[0];
  if (key !== shown || answer.pictures.some((picture) => picture.key === key)) await loadPicture(key);
  Object.assign(state, { seen: answer.revision, inspection: answer, selected: answer.select ?? state.selected });
  changed();
  return answer;
}

/** Fetch whatever has changed elsewhere. */
export async function refresh() {
  const answer = await request(`changes?seen=${state.seen}`);
  if (answer.revision !== state.seen) await take(answer);
}

/** Have the server do an action on the shown picture or the inspection, and show the result. */
export async function send(action, details = {}) {
  try {
    return await take(await request(action, { ...details, seen: state.seen }));
  } catch (error) {
    if (error.isConflict) await refresh();
    throw error;
  }
}
