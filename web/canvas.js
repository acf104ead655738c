/** What all plots share: colours, frames and axes. */
import { fixed } from "./dom.js";

export const INK = "#1a1c21";
export const FAINT_INK = "#616670";
export const GRID_INK = "#dcdee3";
export const FONT = "12px system-ui, sans-serif";

/** Okabe and Ito's colours, which most people can tell apart. */
const SERIES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#c98a00", "#3d9bd1", "#555555"];

/** @param {number} number counted from 1 */
export function seriesColour(number) {
  return SERIES[(number - 1) % SERIES.length];
}

/**
 * Clears the canvas, and sizes it for its place on the page, finely enough to print.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
export function beginPlot(canvas, height) {
  const scale = Math.max(window.devicePixelRatio, 2);
  canvas.width = Math.round(scale * canvas.clientWidth);
  canvas.height = Math.round(scale * height);
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return pen;
}

/** Pixels on a canvas, and the values at their edges. Either axis may run backwards. */
export class Frame {
  /**
   * @param {{left: number, top: number, width: number, height: number}} box
   * @param {number[]} across the values at the left and at the right
   * @param {number[]} up those at the bottom and at the top
   */
  constructor(box, across, up) {
    this.left = box.left;
    this.top = box.top;
    this.width = box.width;
    this.height = box.height;
    this.right = box.left + box.width;
    this.bottom = box.top + box.height;
    this.across = across;
    this.up = up;
  }

  /** @param {number} value */
  x(value) {
    return this.left + (this.width * (value - this.across[0])) / (this.across[1] - this.across[0]);
  }

  /** @param {number} value */
  y(value) {
    return this.bottom - (this.height * (value - this.up[0])) / (this.up[1] - this.up[0]);
  }

  /**
   * The values under the pointer; null outside the frame.
   * @param {MouseEvent} event
   */
  valuesAt(event) {
    const x = (event.offsetX - this.left) / this.width;
    const y = (this.bottom - event.offsetY) / this.height;
    if (x < 0 || x > 1 || y < 0 || y > 1) {
      return null;
    }
    const [left, right] = this.across;
    const [bottom, top] = this.up;
    return [left + x * (right - left), bottom + y * (top - bottom)];
  }

  /**
   * Until the pen is restored.
   * @param {CanvasRenderingContext2D} pen
   */
  clip(pen) {
    pen.save();
    pen.beginPath();
    pen.rect(this.left, this.top, this.width, this.height);
    pen.clip();
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 */
export function write(pen, text, x, y, align = "center", colour = INK) {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} points
 * @param {string} colour
 */
export function stroke(pen, points, colour, width = 1) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.stroke();
}

/**
 * Begins a path.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} at
 * @param {number} radius
 */
export function circle(pen, at, radius) {
  pen.beginPath();
  pen.arc(at[0], at[1], radius, 0, 2 * Math.PI);
}

/**
 * Joins the points that are neighbours, and dots those whose radius is above 0.
 * @param {CanvasRenderingContext2D} pen
 * @param {(number[] | null)[]} points
 * @param {{colour: string, width: number, radius: (isAlone: boolean) => number}} style
 */
export function drawCurve(pen, points, { colour, width, radius }) {
  pen.fillStyle = colour;
  points.forEach((point, i) => {
    if (point) {
      stroke(pen, [points[i - 1] || point, point], colour, width);
      circle(pen, point, radius(!(points[i - 1] || points[i + 1])));
      pen.fill();
    }
  });
}

/**
 * The ends of an axis that holds the highest levels, at multiples of 5 dB.
 * @param {number[]} levels
 * @param {number} rangeDb
 */
export function levelEnds(levels, rangeDb) {
  const top = 5 * Math.ceil(levels.reduce((a, b) => Math.max(a, b)) / 5 + 0.2);
  const lowest = 5 * Math.floor(levels.reduce((a, b) => Math.min(a, b)) / 5 - 0.2);
  return [Math.max(lowest, top - rangeDb), top];
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 */
export function drawLevelGrid(pen, frame) {
  for (const { value } of roundTicks(frame.up, frame.height / 40)) {
    stroke(pen, [[frame.left, frame.y(value)], [frame.right, frame.y(value)]], GRID_INK);
  }
}

/** @typedef {{value: number, text: string}} Tick */

/**
 * At most about `count` round values.
 * @param {number[]} ends
 * @param {number} count
 * @returns {Tick[]}
 */
export function roundTicks(ends, count) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const least = (high - low) / Math.max(count, 2);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => least <= factor * decade) || 10);
  const decimals = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
  const ticks = [];
  for (let i = Math.ceil(low / step - 1e-6); i <= high / step + 1e-6; i++) {
    ticks.push({ value: i * step, text: fixed(i * step, decimals) });
  }
  return ticks;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {string} name
 * @param {Tick[]} ticks
 */
export function drawBottomAxis(
  pen,
  frame,
  name,
  ticks = roundTicks(frame.across, frame.width / 55),
) {
  for (const { value, text } of ticks) {
    const x = frame.x(value);
    stroke(
      pen,
      [
        [x, frame.bottom],
        [x, frame.bottom + 4],
      ],
      INK,
    );
    write(pen, text, x, frame.bottom + 13);
  }
  write(pen, name, frame.left + frame.width / 2, frame.bottom + 29);
  pen.strokeStyle = INK;
  pen.strokeRect(frame.left, frame.top, frame.width, frame.height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {string} name
 * @param {-1 | 1} side left or right
 */
export function drawSideAxis(pen, frame, name, side) {
  const x = side < 0 ? frame.left : frame.right;
  for (const { value, text } of roundTicks(frame.up, frame.height / 40)) {
    stroke(
      pen,
      [
        [x, frame.y(value)],
        [x + 4 * side, frame.y(value)],
      ],
      INK,
    );
    write(pen, text, x + 6 * side, frame.y(value), side < 0 ? "right" : "left");
  }
  pen.save();
  pen.translate(x + 40 * side, frame.top + frame.height / 2);
  pen.rotate(-Math.PI / 2);
  write(pen, name, 0, 0);
  pen.restore();
}
