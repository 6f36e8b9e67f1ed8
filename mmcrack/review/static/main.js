// Start-up, and the keys.
import { panZoom } from "./canvas.js";
import { ask, byId, element } from "./dom.js";
import "./filter.js";
import "./finish.js";
import { judge, passPicture, showPicture, stepCrack, stepPicture } from "./navigation.js";
import { inTurn, onChange, refresh, send, state } from "./state.js";
import { choose, TOOLS } from "./tools.js";

const COMMANDS = [
  { keys: ["A"], button: "accept", does: "Accept the crack, and go to the next", run: () => judge(true) },
  { keys: ["R", "Delete"], button: "reject", does: "Reject the crack, and go to the next", run: () => judge(false) },
  { keys: ["Enter"], button: "pass", does: "Accept the rest, and go to the next picture", run: passPicture },
  { keys: ["ArrowDown"], does: "Next crack", run: () => stepCrack(1) },
  { keys: ["ArrowUp"], does: "Previous crack", run: () => stepCrack(-1) },
  { keys: ["ArrowRight"], does: "Next picture", run: () => stepPicture(1) },
  { keys: ["ArrowLeft"], does: "Previous picture", run: () => stepPicture(-1) },
  { keys: ["O", "Space"], does: "Overlay on or off", run: () => byId("overlay").click() },
  { keys: ["F"], button: "fit", does: "Fit the picture", run: () => panZoom.fit() },
  { keys: ["+", "="], does: "Zoom in", run: () => panZoom.zoomBy(1.5) },
  { keys: ["-"], does: "Zoom out", run: () => panZoom.zoomBy(1 / 1.5) },
  { keys: ["Ctrl+Z"], button: "undo", does: "Undo", run: () => send("undo") },
  { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], button: "redo", does: "Redo", run: () => send("redo") },
  { keys: ["Escape"], does: "Put the tool away", run: () => choose("select") },
  { keys: ["?"], button: "open-help", does: "These keys", run: () => void ask("help-dialog") },
];
const TOOL_COMMANDS = Object.entries(TOOLS).map(([name, { key }]) => ({ keys: [key], isInstant: true, run: () => choose(name) }));

function nameOf(event) {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
}

addEventListener("keydown", (event) => {
  if (event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type])")) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  if (event.target.matches("button, summary, input") && ["Enter", " "].includes(event.key)) return;
  const command = [...COMMANDS, ...TOOL_COMMANDS].find(({ keys }) => keys.includes(nameOf(event)));
  if (!command) return;
  event.preventDefault();
  if (command.isInstant) command.run();
  else inTurn(command.run);
});

// After a click the keys must work at once, so a button does not keep the focus.
addEventListener("click", (event) => event.detail && event.target.closest("button, summary, [type=checkbox]")?.blur());
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => document.activeElement.blur());
addEventListener("focus", () => inTurn(refresh));

for (const { keys, button, does, run } of COMMANDS) {
  if (button) byId(button).onclick = () => inTurn(run);
  const names = keys.map((key) => element("kbd", {}, key.replace("Arrow", "")));
  byId("keys").append(element("dt", {}, ...names), element("dd", {}, does));
}

onChange(() => {
  document.title = `Review: ${state.inspection.title}`;
  byId("title").textContent = state.inspection.title;
  byId("undo").disabled = !state.inspection.can_undo;
  byId("redo").disabled = !state.inspection.can_redo;
});

inTurn(async () => {
  await refresh();
  await showPicture(state.picture.key);
});
