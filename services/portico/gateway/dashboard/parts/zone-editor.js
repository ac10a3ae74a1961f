// Draws a polygon over a picture, by pointer or keyboard. Corners are [x, y] in shares of the picture.

import { fill, h, svg } from "../lib/dom.js";

const STEP = 0.01;
const LONG_STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FIRST_CORNERS = [
  [0.25, 0.2],
  [0.75, 0.2],
  [0.75, 0.8],
  [0.25, 0.8],
];

const inside = (value) => Math.round(1000 * Math.min(1, Math.max(0, value))) / 1000;
const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);

export class ZoneEditor {
  corners = [];
  #shade = svg("path.shade");
  #outline = svg("polygon");
  #handles = h("div");
  #editable;
  #onchange;

  constructor(editable, onchange) {
    this.#editable = editable;
    this.#onchange = onchange;
    const onclick = (event) => editable && this.#insert(this.#pointedAt(event));
    const drawing = svg(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none", onclick },
      this.#shade,
      this.#outline,
    );
    this.element = h(editable ? "div.zone.editable" : "div.zone", drawing, this.#handles);
  }

  set(corners) {
    this.corners = corners.map((corner) => [...corner]);
    fill(this.#handles, this.#editable && this.corners.map((_, index) => this.#handle(index)));
    this.#draw();
  }

  /** For those who cannot click on the picture: halves the longest side, or starts a rectangle. */
  addCorner() {
    if (this.corners.length < 3) return this.#change(FIRST_CORNERS, 0);
    const [from, to] = this.#sides().sort((a, b) => distance(...b) - distance(...a))[0];
    this.#insert([inside((from[0] + to[0]) / 2), inside((from[1] + to[1]) / 2)]);
  }

  #sides() {
    return this.corners.map((corner, index) => [corner, this.corners[(index + 1) % this.corners.length]]);
  }

  /** A new corner breaks the side that it lengthens least, so the outline does not cross itself. */
  #insert(corner) {
    const detours = this.#sides().map(([a, b]) => distance(a, corner) + distance(corner, b) - distance(a, b));
    const index = detours.lastIndexOf(Math.min(...detours)) + 1;
    this.#change(this.corners.toSpliced(index, 0, corner), index);
  }

  #change(corners, focused) {
    this.set(corners);
    this.#handles.children[focused]?.focus();
  }

  #handle(index) {
    const move = ([x, y]) => {
      this.corners[index] = [inside(x), inside(y)];
      this.#draw();
    };
    const remove = () => this.#change(this.corners.toSpliced(index, 1), Math.max(0, index - 1));
    return h("button.corner", {
      type: "button",
      onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
      onpointermove: (event) =>
        event.target.hasPointerCapture(event.pointerId) && move(this.#pointedAt(event)),
      ondblclick: remove,
      onkeydown: (event) => {
        const step = event.shiftKey ? LONG_STEP : STEP;
        if (ARROWS[event.key])
          move(this.corners[index].map((value, axis) => value + step * ARROWS[event.key][axis]));
        else if (["Delete", "Backspace"].includes(event.key)) remove();
        else return;
        event.preventDefault();
      },
    });
  }

  #pointedAt({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [inside((clientX - left) / width), inside((clientY - top) / height)];
  }

  #draw() {
    const points = this.corners.join(" ");
    this.#outline.setAttribute("points", points);
    this.#shade.setAttribute("d", this.corners.length < 3 ? "" : `M0,0 H1 V1 H0 Z M${points} Z`);
    [...this.#handles.children].forEach((handle, index) => {
      const [left, top] = this.corners[index].map((value) => `${Math.round(1000 * value) / 10}%`);
      Object.assign(handle.style, { left, top });
      handle.ariaLabel = `Corner ${index + 1}, ${left} across, ${top} down`;
    });
    this.#onchange();
  }
}
