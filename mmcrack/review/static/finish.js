// The site, the inspector's name, and writing the report.
import { ask, byId, counted, element } from "./dom.js";
import { progress } from "./lists.js";
import { fill } from "./panel.js";
import { inTurn, onChange, send, state } from "./state.js";

async function finish() {
  const exports = [...document.querySelectorAll("[name=export]:checked")].map((box) => box.value);
  byId("finish-result").replaceChildren(element("p", {}, "Writing…"));
  try {
    const { summary, messages } = await send("finish", { exports });
    const link = element("a", { href: "files/report.html", target: "_blank" }, "Open the report");
    const written = element("p", {}, `Written to the results folder, with ${counted(summary.cracks, "crack")}. `, link);
    byId("finish-result").replaceChildren(written, ...messages.map((text) => element("p", { className: "quiet" }, text)));
  } catch (error) {
    byId("finish-result").replaceChildren(element("p", {}, `The report was not written. ${error.message}`));
  }
}

function exportBox({ name, label, is_kept, is_useful }) {
  const box = element("input", { type: "checkbox", name: "export", value: name, checked: is_kept || is_useful, disabled: is_kept });
  return element("label", { className: "check" }, box, ` ${label} `);
}

byId("site").onchange = byId("inspector").onchange = () => {
  const details = { site: byId("site").value, inspector: byId("inspector").value };
  inTurn(() => send("describe", details));
};
byId("finish").onclick = () => inTurn(finish);
byId("open-finish").onclick = () => {
  byId("finish-progress").textContent = progress();
  byId("finish-result").replaceChildren();
  byId("finish-exports").replaceChildren(...state.inspection.exports.map(exportBox));
  ask("finish-dialog");
};
onChange(() => {
  if (byId("finish-dialog").open) return;
  fill("site", state.inspection.about.site);
  fill("inspector", state.inspection.about.inspector);
});
