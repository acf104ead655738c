/** Levels over a linear axis, with round ticks and a zoom. */
import {
  FAINT_INK,
  Frame,
  GRID_INK,
  beginPlot,
  drawBottomAxis,
  drawCurve,
  drawLevelGrid,
  drawSideAxis,
  levelEnds,
  roundTicks,
  seriesColour,
  stroke,
  write,
} from "./canvas.js";
import { find, fixed, make, showControl } from "./dom.js";

/**
 * @typedef {{name: string, y: (number | null)[]}} Curve
 * @typedef {{name: string, unit: string, x: number[], curves: Curve[]}} View
 * @typedef {{title: string, axis: string, axis_unit: string, views: View[]}} Chart
 */

const CHART_HEIGHT = 380;
const CHART_RANGE_DB = 70;
const LEAST_DRAG_PIXELS = 6;
const MOST_DOTTED = 80;

export class LineChart {
  /**
   * @param {HTMLElement} root
   * @param {Chart} chart
   */
  constructor(root, chart) {
    this.chart = chart;
    this.canvas = find(root, "canvas", HTMLCanvasElement);
    this.readout = find(root, ".readout", HTMLElement);
    this.choice = find(root, "select", HTMLSelectElement);
    this.wholeButton = find(root, "[name=whole]", HTMLButtonElement);
    /** @type {number[] | null} the ends of the axis; null shows all */
    this.zoom = null;
    /** @type {number[] | null} where a drag began, and where it is */
    this.drag = null;
    /** @type {Frame | null} */
    this.frame = null;
    find(root, "h3", HTMLElement).textContent = chart.title;
    this.choice.append(...chart.views.map(({ name }) => make("option", "", name)));
    showControl(this.choice, chart.views.length > 1);
    this.choice.addEventListener("change", () => this.draw());
    this.wholeButton.addEventListener("click", () => this.zoomTo(null));
    find(root, "[name=closer]", HTMLButtonElement).addEventListener("click", () => this.closeIn());
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", () => this.release());
    this.canvas.addEventListener("pointercancel", () => (this.drag = null));
  }

  view() {
    return this.chart.views[this.choice.selectedIndex];
  }

  ends() {
    const { x } = this.view();
    const [first, last] = [x[0], x[x.length - 1]];
    return this.zoom || (last > first ? [first, last] : [0.99 * first, 1.01 * first]);
  }

  /**
   * The indices of the points between these ends.
   * @param {number[]} ends
   */
  pointsWithin([low, high]) {
    return this.view().x.flatMap((x, index) => (x >= low && x <= high ? [index] : []));
  }

  /** @param {number[] | null} ends ones that hold fewer than two points are not taken */
  zoomTo(ends) {
    if (!ends || this.pointsWithin(ends).length > 1) {
      this.zoom = ends;
    }
    this.draw();
  }

  /** Halves the axis, round the loudest point on it. */
  closeIn() {
    const { x, curves } = this.view();
    const [low, high] = this.ends();
    /** @param {number} index */
    const loudest = (index) =>
      Math.max(...curves.map(({ y }) => (y[index] === null ? -Infinity : Number(y[index]))));
    const [peak] = this.pointsWithin([low, high]).sort((a, b) => loudest(b) - loudest(a));
    const width = (high - low) / 2;
    const from = Math.min(Math.max(x[peak] - width / 2, low), high - width);
    this.zoomTo([from, from + width]);
  }

  /**
   * The abscissa under the pointer, or at the nearer end.
   * @param {MouseEvent} event
   */
  abscissaAt(event) {
    const [low, high] = this.ends();
    const share = this.frame ? (event.offsetX - this.frame.left) / this.frame.width : 0;
    return low + Math.min(Math.max(share, 0), 1) * (high - low);
  }

  /** @param {PointerEvent} event */
  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = [this.abscissaAt(event), this.abscissaAt(event)];
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { x, curves, unit } = this.view();
    const at = this.abscissaAt(event);
    const away = x.map((own) => Math.abs(own - at));
    const nearest = away.reduce((best, own, i) => (own < away[best] ? i : best), 0);
    const levels = curves
      .filter(({ y }) => y[nearest] !== null)
      .map(({ name, y }) => `${name}: ${fixed(y[nearest])} ${unit}`);
    const place = `${fixed(x[nearest])} ${this.chart.axis_unit}`;
    this.readout.textContent = [place, ...levels].join("; ");
    if (this.drag) {
      this.drag[1] = at;
      this.draw();
    }
  }

  release() {
    const { drag, frame } = this;
    this.drag = null;
    if (drag && frame && Math.abs(frame.x(drag[1]) - frame.x(drag[0])) >= LEAST_DRAG_PIXELS) {
      this.zoomTo(drag.sort((a, b) => a - b));
    } else {
      this.draw();
    }
  }

  /**
   * Gives the height that it takes.
   * @param {CanvasRenderingContext2D} pen
   */
  drawLegend(pen) {
    let [left, top] = [52, 10];
    this.view().curves.forEach(({ name }, index) => {
      const width = pen.measureText(name).width + 30;
      if (left + width > this.canvas.clientWidth) {
        [left, top] = [52, top + 16];
      }
      stroke(pen, [[left, top], [left + 14, top]], this.colourOf(index), 3);
      write(pen, name, left + 18, top + 1, "left");
      left += width;
    });
    return top + 14;
  }

  /** @param {number} index */
  colourOf(index) {
    return this.view().curves[index].name === "microphones" ? FAINT_INK : seriesColour(index + 1);
  }

  draw() {
    const { x, curves, unit, name } = this.view();
    const pen = beginPlot(this.canvas, CHART_HEIGHT);
    const ends = this.ends();
    const shown = this.pointsWithin(ends);
    const levels = /** @type {number[]} */ (
      curves.flatMap(({ y }) => shown.map((index) => y[index])).filter((level) => level !== null)
    );
    this.wholeButton.disabled = !this.zoom;
    if (levels.length === 0) {
      write(pen, "Nothing stands out here.", 52, 20, "left");
      return;
    }
    const legend = this.drawLegend(pen);
    const height = CHART_HEIGHT - legend - 40;
    const box = { left: 52, top: legend, width: this.canvas.clientWidth - 76, height };
    const frame = new Frame(box, ends, levelEnds(levels, CHART_RANGE_DB));
    const ticks = roundTicks(ends, frame.width / 70);
    for (const { value } of ticks) {
      stroke(pen, [[frame.x(value), frame.top], [frame.x(value), frame.bottom]], GRID_INK);
    }
    drawLevelGrid(pen, frame);
    frame.clip(pen);
    if (this.drag) {
      const [from, to] = this.drag.map((value) => frame.x(value));
      pen.fillStyle = "#fae69e";
      pen.fillRect(from, frame.top, to - from, frame.height);
    }
    for (let index = curves.length - 1; index >= 0; index--) {
      const points = curves[index].y.map((y, i) => (y === null ? y : [frame.x(x[i]), frame.y(y)]));
      drawCurve(pen, points, {
        colour: this.colourOf(index),
        width: 1.5,
        radius: (isAlone) => (isAlone || shown.length <= MOST_DOTTED ? 2.5 : 0),
      });
    }
    pen.restore();
    const { axis, axis_unit: axisUnit } = this.chart;
    drawBottomAxis(pen, frame, `${axis}, ${axisUnit}`, ticks);
    drawSideAxis(pen, frame, unit, -1);
    const marks = ticks.map(({ text }) => text).join(", ");
    this.canvas.setAttribute("aria-label", `${name}: levels over ${marks} ${axisUnit}`);
    this.frame = frame;
  }
}
