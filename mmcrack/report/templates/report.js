const collator = new Intl.Collator(undefined, { numeric: true });

for (const table of document.querySelectorAll("table.sortable")) {
  table.tHead.addEventListener("click", (event) => {
    const header = event.target.closest("th");
    if (!header) return;
    const isText = header.classList.contains("text");
    const previous = header.getAttribute("aria-sort");
    const ascending = previous ? previous === "descending" : isText;
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

    const body = table.tBodies[0];
    const keyed = [...body.rows].map((row) => {
      const text = row.cells[header.cellIndex].textContent;
      return { row, key: isText ? text : Number(text.split("±")[0].replace(/[^\d.]/g, "")) };
    });
    keyed.sort((a, b) => (ascending ? 1 : -1) * (isText ? collator.compare(a.key, b.key) : a.key - b.key));
    body.replaceChildren(...keyed.map((item) => item.row));
    table.parentNode.scrollTop = 0;
  });
}

document.getElementById("all-overlays")?.addEventListener("change", (event) => {
  for (const box of document.querySelectorAll("#pictures .picture input")) box.checked = event.target.checked;
});

for (const section of document.querySelectorAll("section.video")) {
  const [video, timeline] = [section.querySelector("video"), section.querySelector(".timeline svg")];
  const hold = (seconds) => {
    video.pause();
    video.preload = "auto";
    video.currentTime = seconds + 0.001; // on the very boundary, a browser may show the frame before
  };
  timeline.addEventListener("click", (event) => {
    const box = timeline.getBoundingClientRect();
    hold(((event.clientX - box.left) / box.width) * timeline.dataset.seconds);
  });
  for (const button of section.querySelectorAll("button")) button.addEventListener("click", () => hold(Number(button.dataset.time)));
  video.addEventListener("timeupdate", () => {
    timeline.querySelector("rect").setAttribute("x", (1000 * video.currentTime) / timeline.dataset.seconds - 1);
  });
}

// Not every way of printing waits for lazy pictures, so fetch them, a few at a time, once the page is up.
addEventListener("load", async () => {
  const waiting = [...document.querySelectorAll("img[loading=lazy]")];
  while (waiting.length) {
    const fetched = waiting.splice(0, 20).map((image) => {
      image.loading = "eager";
      return image.complete || new Promise((done) => (image.onload = image.onerror = done));
    });
    await Promise.all(fetched);
  }
});

for (const body of document.querySelectorAll(".sortable tbody")) {
  body.addEventListener("click", (event) => event.target.closest("a") || event.target.closest("tr").querySelector("a").click());
}
