// <fund-map> draws its funds on a canvas, which repaints ten thousand in a few milliseconds.
// SVG takes most of a second, and WebGL needs a graphics card that remote desktops lack.

const MARGIN = 12;
const REACH = 8;

const extent = (values) => {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return [low, high - low || 1];
};

class FundMap extends HTMLElement {
  #points = JSON.parse(this.querySelector("script").textContent);
  #canvas = this.querySelector("canvas");
  #tip = this.querySelector(".tip");
  #lens = this.querySelector(".lens");
  #whole = [...extent(this.#points.x), ...extent(this.#points.y)];
  /** The visible area, as [least x, width, least y, height]. */
  #view = this.#whole;
  #alone = null;
  #dragStart = null;
  #size = [0, 0];

  connectedCallback() {
    const canvas = this.#canvas;
    new ResizeObserver(() => this.#draw()).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => {
      this.#dragStart = [event.offsetX, event.offsetY];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event.offsetX, event.offsetY));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => this.#endDrag());
    canvas.addEventListener("pointerleave", () => (this.#tip.hidden = true));
    for (const button of this.querySelectorAll(".zoom button")) {
      button.addEventListener("click", () => this.#zoomBy(Number(button.value)));
    }
    for (const button of this.querySelectorAll(".legend button")) {
      button.addEventListener("click", () => this.#showAlone(Number(button.value)));
    }
  }

  /** Return the position of the nth fund on the canvas. */
  placeOf(n) {
    const [[left, width, top, height], [across, down]] = [this.#view, this.#size];
    return [
      MARGIN + ((this.#points.x[n] - left) / width) * across,
      MARGIN + ((this.#points.y[n] - top) / height) * down,
    ];
  }

  #isShown(n) {
    return this.#alone === null || this.#points.labels[n] === this.#alone;
  }

  #draw() {
    const canvas = this.#canvas;
    const { clientWidth, clientHeight } = canvas;
    const { labels, colours } = this.#points;
    const radius = labels.length > 1000 ? 2.5 : 4;
    this.#size = [clientWidth - 2 * MARGIN, clientHeight - 2 * MARGIN];
    Object.assign(canvas, { width: clientWidth * devicePixelRatio, height: clientHeight * devicePixelRatio });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.globalAlpha = 0.8;
    labels.forEach((label, n) => {
      const [x, y] = this.placeOf(n);
      if (!this.#isShown(n) || x < 0 || y < 0 || x > clientWidth || y > clientHeight) return;
      pen.fillStyle = colours[label];
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    });
  }

  #nearest(x, y) {
    let [found, least] = [null, REACH];
    for (let n = 0; n < this.#points.ids.length; n++) {
      const [across, down] = this.placeOf(n);
      const distance = Math.hypot(across - x, down - y);
      if (distance <= least && this.#isShown(n)) [found, least] = [n, distance];
    }
    return found;
  }

  #dragged(x, y) {
    const [fromX, fromY] = this.#dragStart ?? [x, y];
    const box = [Math.min(x, fromX), Math.abs(x - fromX), Math.min(y, fromY), Math.abs(y - fromY)];
    return Math.min(box[1], box[3]) > REACH ? box : null;
  }

  #move(x, y) {
    const box = this.#dragged(x, y);
    const n = box ? null : this.#nearest(x, y);
    this.#lens.hidden = !box;
    this.#tip.hidden = n === null;
    this.#canvas.style.cursor = n === null ? "crosshair" : "pointer";
    if (box) {
      const [left, width, top, height] = box.map((length) => `${length}px`);
      Object.assign(this.#lens.style, { left, width, top, height });
    } else if (n !== null) {
      const { funds, names, labels, answers } = this.#points;
      const differs = answers[n] === labels[n] ? "" : `\nModel: ${names[answers[n]]}`;
      const aside = x > this.#size[0] / 2 ? "calc(-100% - 12px)" : "12px";
      this.#tip.textContent = `${funds[n]}\nLabel: ${names[labels[n]]}${differs}`;
      Object.assign(this.#tip.style, { left: `${x}px`, top: `${y}px`, translate: `${aside} -50%` });
    }
  }

  #release({ offsetX: x, offsetY: y, ctrlKey, metaKey, button }) {
    const [box, n] = [this.#dragged(x, y), this.#nearest(x, y)];
    this.#endDrag();
    if (box) {
      const [[left, width, top, height], [across, down]] = [this.#view, this.#size];
      const [perX, perY] = [width / across, height / down];
      this.#view = [left + (box[0] - MARGIN) * perX, box[1] * perX, top + (box[2] - MARGIN) * perY, box[3] * perY];
      this.#draw();
    } else if (n !== null && button === 0) {
      const url = this.getAttribute("fund-url").replace(/0\/$/, `${this.#points.ids[n]}/`);
      if (ctrlKey || metaKey) window.open(url);
      else location.assign(url);
    }
  }

  #endDrag() {
    this.#dragStart = null;
    this.#lens.hidden = true;
  }

  /** Zoom around the centre of the visible area. Without a factor, show the whole map again. */
  #zoomBy(factor) {
    const [left, width, top, height] = this.#view;
    const inset = (1 - factor) / 2;
    this.#view = factor ? [left + inset * width, factor * width, top + inset * height, factor * height] : this.#whole;
    this.#draw();
  }

  #showAlone(label) {
    this.#alone = this.#alone === label ? null : label;
    for (const button of this.querySelectorAll(".legend button")) {
      button.ariaPressed = Number(button.value) === this.#alone;
    }
    this.#draw();
  }
}

customElements.define("fund-map", FundMap);
