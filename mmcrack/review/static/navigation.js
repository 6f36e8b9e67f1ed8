// Going through the cracks and the pictures, and giving verdicts on the way.
import { zoomToSelected } from "./canvas.js";
import { toast } from "./dom.js";
import { changed, loadPicture, selectedCrack, send, state } from "./state.js";

export function selectCrack(own) {
  state.selected = own;
  changed();
  zoomToSelected();
}

/** A picture opens whole, so that missed cracks can be seen, with its most urgent crack selected. */
export async function showPicture(key) {
  await loadPicture(key);
  state.selected = state.picture.cracks.find((crack) => !crack.review)?.own ?? null;
  changed();
}

export async function stepPicture(step) {
  const key = state.order[state.order.indexOf(state.picture.key) + step];
  if (key) await showPicture(key);
}

export function stepCrack(step) {
  const { cracks } = state.picture;
  const index = cracks.indexOf(selectedCrack());
  const next = cracks.at(index < 0 ? Math.min(step, 0) : (index + step) % cracks.length);
  if (next) selectCrack(next.own);
}

/** Accept or reject the selected crack, and go on to the next one that has no verdict. */
export async function judge(accept) {
  const crack = selectedCrack();
  if (!crack) throw new Error("No crack is selected. Press Enter to go on to the next picture.");
  await send("judge", { ids: [crack.id], accept, looking_at: state.picture.key });
  const next = state.picture.cracks.find((each) => !each.review);
  if (next) return selectCrack(next.own);
  selectCrack(null);
  toast("Every crack here has a verdict. Draw any that were missed, then press Enter.");
}

export async function passPicture() {
  await send("pass_picture", { picture: state.picture.key });
  const here = state.order.indexOf(state.picture.key);
  const onward = [...state.order.slice(here + 1), ...state.order.slice(0, here)];
  const next = onward.find((key) => !state.pictures.get(key).reviewed);
  if (next) await showPicture(next);
  else toast("All pictures are reviewed. Press Finish to write the report.");
}
