/** Pans and zooms `stage` inside `frame`, by dragging, the wheel or two fingers. Places are in the picture's pixels. */
class PanZoom {
  constructor(frame, stage) {
    Object.assign(this, { frame, stage, zoom: 1, x: 0, y: 0, width: 1, height: 1, pointers: new Map() });
    this.onChange = () => {};
    this.mayDrag = () => true;
    this.dragged = 0;
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => {
      this.dragged = 0;
      if (this.mayDrag(event)) this.pointers.set(event.pointerId, this.inFrame(event));
    });
    addEventListener("pointermove", (event) => this.drag(event));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => this.pointers.delete(event.pointerId));
  }

  /** Whether the latest press was a click, and not a drag. */
  get wasClick() {
    return this.dragged < 5;
  }

  get fitZoom() {
    return Math.min(this.frame.clientWidth / this.width, this.frame.clientHeight / this.height);
  }

  setSize(width, height) {
    Object.assign(this, { width, height });
    Object.assign(this.stage.style, { width: `${width}px`, height: `${height}px` });
    this.fit();
  }

  fit() {
    this.centreOn(this.width / 2, this.height / 2, this.fitZoom);
  }

  /** Show a box with some of its surroundings, but no smaller than the whole picture. */
  showBox({ x, y, width, height }, mostZoom = 3) {
    const zoom = 0.8 * Math.min(this.frame.clientWidth / width, this.frame.clientHeight / height);
    if (zoom <= this.fitZoom || mostZoom <= this.fitZoom) this.fit();
    else this.centreOn(x + width / 2, y + height / 2, Math.min(zoom, mostZoom));
  }

  /** Bring a place as near to the centre as it comes without showing what lies beyond the picture's edge. */
  centreOn(x, y, zoom) {
    const offset = (room, size, place) => {
      const spare = room - size * zoom;
      return spare > 0 ? spare / 2 : Math.min(Math.max(room / 2 - place * zoom, spare), 0);
    };
    this.place(offset(this.frame.clientWidth, this.width, x), offset(this.frame.clientHeight, this.height, y), zoom);
  }

  zoomBy(factor, [x, y] = [this.frame.clientWidth / 2, this.frame.clientHeight / 2]) {
    const zoom = Math.min(Math.max(this.zoom * factor, Math.min(this.fitZoom, 1) / 2), Math.max(this.fitZoom, 32));
    this.place(x - ((x - this.x) * zoom) / this.zoom, y - ((y - this.y) * zoom) / this.zoom, zoom);
  }

  place(x, y, zoom) {
    Object.assign(this, { x, y, zoom });
    this.stage.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
    this.stage.style.setProperty("--px", `${1 / zoom}px`); // one pixel of the screen, for strokes that keep their width
    this.onChange();
  }

  inFrame(event) {
    const box = this.frame.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  inPicture(event) {
    const [x, y] = this.inFrame(event);
    return [(x - this.x) / this.zoom, (y - this.y) / this.zoom];
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), this.inFrame(event));
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = this.inFrame(event);
    const other = [...this.pointers.values()].find((place) => place !== before);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.pointers.set(event.pointerId, now);
    this.dragged += apart(now, before);
    if (other) this.zoomBy(apart(now, other) / (apart(before, other) || 1), other);
    else this.place(this.x + now[0] - before[0], this.y + now[1] - before[1], this.zoom);
  }
}
