// The viewer shows one picture at full size. Its state is in the address, so that links and Back work.
const viewer = document.getElementById("viewer");
const stage = viewer.querySelector(".stage");
const panZoom = new PanZoom(viewer.querySelector(".view"), stage);
const viewerSwitch = viewer.querySelector("input");
let shownPicture = null;
let cameFromPage = false;

function showPicture(figure) {
  shownPicture = figure;
  const bare = figure.querySelector(".frame").dataset.bare;
  const drawing = figure.querySelector("svg.overlay").cloneNode(true);
  stage.replaceChildren(Object.assign(new Image(), { src: bare, alt: "", draggable: false }), drawing);
  stage.style.backgroundImage = `url("${figure.querySelector("img").src}")`;
  viewer.querySelector("h2").textContent = figure.querySelector("strong").textContent;
  viewer.querySelector(".original").href = bare;
  viewer.querySelector(".cards").replaceChildren(figure.querySelector("template").content.cloneNode(true));
  viewerSwitch.checked = figure.querySelector("input").checked;
  viewer.showModal();
  panZoom.setSize(drawing.viewBox.baseVal.width, drawing.viewBox.baseVal.height);
}

function pickOut(id) {
  for (const element of viewer.querySelectorAll("[data-crack]")) element.classList.toggle("picked", element.dataset.crack === id);
  stage.querySelector(".ring")?.remove();
  const card = viewer.querySelector(".card.picked");
  stage.classList.toggle("has-picked", Boolean(card));
  if (!card) return panZoom.fit();
  viewerSwitch.checked = true;
  const ring = document.createElementNS("http://www.w3.org/2000/svg", "circle");
  const [x, y, width] = card.dataset.widest.split(" ");
  ring.setAttribute("class", "ring");
  ring.setAttribute("cx", x);
  ring.setAttribute("cy", y);
  ring.setAttribute("r", Math.max(1.5 * width, 14));
  stage.querySelector("svg").append(ring);
  card.scrollIntoView({ block: "nearest" });
  panZoom.showBox(stage.querySelector("g.picked").getBBox());
  ring.setAttribute("r", Math.max(1.5 * width, 16 / panZoom.zoom));
}

function followAddress() {
  const [, key, id] = location.hash.match(/^#view\/(\w+)(?:\/(\w+))?$/) ?? [];
  const figure = key && document.getElementById(`picture-${key}`);
  if (!figure) return viewer.close();
  if (figure !== shownPicture || !viewer.open) showPicture(figure);
  pickOut(id);
}

function closeViewer(event) {
  event.preventDefault();
  if (cameFromPage) history.back();
  else location.replace("#closed");
}

addEventListener("hashchange", () => {
  if (!viewer.open) cameFromPage = true;
  followAddress();
});
viewer.addEventListener("cancel", closeViewer);
viewer.querySelector(".close").addEventListener("click", closeViewer);
viewer.querySelector(".fit").addEventListener("click", () => panZoom.fit());
viewer.querySelector(".actual").addEventListener("click", () => panZoom.zoomBy(1 / panZoom.zoom));
viewer.addEventListener("click", (event) => {
  const crack = event.target.closest("[data-crack]");
  if (!crack || (stage.contains(crack) && !panZoom.wasClick)) return;
  event.preventDefault();
  // Replaced and not added, so that one step back leaves the viewer.
  location.replace(`#view/${shownPicture.id.replace("picture-", "")}/${crack.dataset.crack}`);
});
followAddress();
