/** A scene against time: its directions, its levels, and each sound's spectrogram. */
import {
  FAINT_INK,
  Frame,
  GRID_INK,
  INK,
  beginPlot,
  drawBottomAxis,
  drawSideAxis,
  seriesColour,
  stroke,
  write,
} from "./canvas.js";
import { FRAME_S, framesBetween } from "./scene_plots.js";

/**
 * @typedef {import("./scene_plots.js").SceneObject} TracedObject
 * @typedef {{start_s: number, end_s: number, azimuth_deg: number}} Stretch
 * @typedef {{span: number[], now: number}} TimeView
 * @typedef {object} Spectrogram
 * @property {number} start_s
 * @property {number} column_s
 * @property {number} rows on the mel scale
 * @property {number} top_hz
 * @property {number} corner_hz of that scale
 * @property {number} step_db
 * @property {string} levels a data URL with a byte for each row of each column
 */

const LEFT_MARGIN = 56;
const LEVEL_RANGE_DB = 60;
const SPECTROGRAM_HEIGHT = 72;
const MOST_SPECTROGRAMS = 12;
const STRETCH_INK = "rgba(26, 28, 33, 0.14)";

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TimeView} view
 * @param {number[]} up
 * @param {number} top
 * @param {number} height
 */
function timeFrame(canvas, { span }, up, top, height) {
  const width = canvas.clientWidth - LEFT_MARGIN - 14;
  return new Frame({ left: LEFT_MARGIN, top, width, height }, span, up);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {number} time
 */
function drawNow(pen, frame, time) {
  const x = frame.x(time);
  stroke(
    pen,
    [
      [x, frame.top],
      [x, frame.bottom],
    ],
    INK,
  );
}

/**
 * Objects are coloured, and what the residual holds from one direction is a grey box.
 * @param {HTMLCanvasElement} canvas
 * @param {TracedObject[]} objects
 * @param {Stretch[]} stretches
 * @param {TimeView} view
 */
export function drawAzimuths(canvas, objects, stretches, view) {
  const frame = timeFrame(canvas, view, [-190, 190], 4, 170);
  const pen = beginPlot(canvas, frame.bottom + 38);
  frame.clip(pen);
  for (const { start_s, end_s, azimuth_deg } of stretches) {
    const [x, y] = [frame.x(start_s), frame.y(azimuth_deg) - 5];
    pen.fillStyle = STRETCH_INK;
    pen.strokeStyle = FAINT_INK;
    pen.fillRect(x, y, frame.x(end_s) - x, 10);
    pen.strokeRect(x, y, frame.x(end_s) - x, 10);
  }
  const width = Math.max(frame.x(FRAME_S) - frame.x(0), 1.5);
  for (const object of objects) {
    const frames = framesBetween(object, view.span[0] - FRAME_S, view.span[1]);
    pen.fillStyle = seriesColour(object.id);
    for (const { time, azimuth } of frames) {
      pen.fillRect(frame.x(time), frame.y(azimuth) - 2, width, 4);
    }
    if (frames.length > 0) {
      const x = Math.max(frame.x(frames[0].time), frame.left) + 2;
      const y = frame.y(frames[0].azimuth);
      const beside = y < frame.top + 20 ? 11 : -10;
      write(pen, String(object.id), x, y + beside, "left", seriesColour(object.id));
    }
  }
  drawNow(pen, frame, view.now);
  pen.restore();
  drawBottomAxis(pen, frame, "Time, s");
  drawSideAxis(pen, frame, "Azimuth, deg", -1);
}

/**
 * The input is a pale area, and the residual a line. Its sound from one direction is shaded.
 * @param {HTMLCanvasElement} canvas
 * @param {{start_s: number, input: number[], residual: number[]}} levels of each frame, in dBFS
 * @param {Stretch[]} stretches
 * @param {TimeView} view
 */
export function drawLevels(canvas, levels, stretches, view) {
  const top = 3 + levels.input.reduce((a, b) => Math.max(a, b), -Infinity);
  const bottom = levels.residual.reduce((a, b) => Math.min(a, b - 3), top - LEVEL_RANGE_DB / 3);
  const frame = timeFrame(canvas, view, [Math.max(bottom, top - LEVEL_RANGE_DB), top], 4, 130);
  const pen = beginPlot(canvas, frame.bottom + 38);
  const [first, last] = view.span.map((time) => Math.round((time - levels.start_s) / FRAME_S));
  /** @param {number[]} values */
  const steps = (values) =>
    values.slice(first, last + 1).flatMap((level, i) => {
      const time = levels.start_s + (first + i) * FRAME_S;
      return [time, time + FRAME_S].map((at) => [frame.x(at), frame.y(level)]);
    });
  frame.clip(pen);
  const area = [[frame.left, frame.bottom], ...steps(levels.input), [frame.right, frame.bottom]];
  stroke(pen, area, "#9cc3e0");
  pen.fillStyle = "#dcebf5";
  pen.fill();
  pen.fillStyle = STRETCH_INK;
  for (const { start_s, end_s } of stretches) {
    pen.fillRect(frame.x(start_s), frame.top, frame.x(end_s) - frame.x(start_s), frame.height);
  }
  stroke(pen, steps(levels.residual), INK, 1.5);
  drawNow(pen, frame, view.now);
  pen.restore();
  drawBottomAxis(pen, frame, "Time, s");
  drawSideAxis(pen, frame, "Level, dBFS", -1);
}

/**
 * Paints each sound in its colour. All share one scale, so that a loud residual looks loud.
 * @param {Record<string, Spectrogram>} spectrograms by the objects' numbers, and 0 for the residual
 * @param {TracedObject[]} objects
 */
export function paintSpectrograms(spectrograms, objects) {
  const lanes = Object.entries(spectrograms).map(([key, spectrogram]) => {
    const bytes = atob(spectrogram.levels.split(",")[1]);
    const id = Number(key);
    const name = id > 0 ? `${id} ${objects[id - 1].name}` : "residual";
    const steps = Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
    return { ...spectrogram, id, name, steps, colour: id > 0 ? seriesColour(id) : INK };
  });
  const peak = lanes.reduce((most, { steps }) => steps.reduce((a, b) => Math.max(a, b), most), 0);
  return lanes
    .filter(({ steps }) => steps.length > 0)
    .map((lane) => {
      const picture = document.createElement("canvas");
      [picture.width, picture.height] = [lane.steps.length / lane.rows, lane.rows];
      const image = new ImageData(picture.width, picture.height);
      const ink = [1, 3, 5].map((at) => parseInt(lane.colour.slice(at, at + 2), 16));
      lane.steps.forEach((step, i) => {
        const at = (lane.rows - 1 - (i % lane.rows)) * picture.width + Math.floor(i / lane.rows);
        const height = Math.max(1 + ((step - peak) * lane.step_db) / LEVEL_RANGE_DB, 0);
        const darkness = 1 - Math.max(height - 0.6, 0) * 1.5;
        const opacity = Math.min(height / 0.7, 1) * 255;
        image.data.set([...ink.map((part) => part * darkness), opacity], 4 * at);
      });
      /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d")).putImageData(image, 0, 0);
      return { ...lane, picture, end_s: lane.start_s + picture.width * lane.column_s };
    });
}

/**
 * A lane for each object that sounds in the span, or the busiest of them, and last the residual's.
 * @param {HTMLCanvasElement} canvas
 * @param {ReturnType<typeof paintSpectrograms>} painted
 * @param {TracedObject[]} objects
 * @param {TimeView} view
 */
export function drawSpectrograms(canvas, painted, objects, view) {
  const [from, to] = [view.span[0] - FRAME_S, view.span[1]];
  /** @param {number} id */
  const busy = (id) => (id > 0 ? framesBetween(objects[id - 1], from, to).length : Infinity);
  const lanes = painted
    .map((lane) => ({ lane, frames: busy(lane.id) }))
    .filter(({ frames }) => frames > 0)
    .sort((a, b) => b.frames - a.frames)
    .slice(0, MOST_SPECTROGRAMS)
    .map(({ lane }) => lane)
    .sort((a, b) => (a.id || Infinity) - (b.id || Infinity));
  const whole = timeFrame(canvas, view, [0, 1], 4, Math.max(lanes.length, 1) * SPECTROGRAM_HEIGHT);
  const pen = beginPlot(canvas, whole.bottom + 38);
  lanes.forEach((lane, row) => {
    /** @param {number} hz */
    const mel = (hz) => Math.log1p(hz / lane.corner_hz);
    const top = whole.top + row * SPECTROGRAM_HEIGHT;
    const frame = timeFrame(canvas, view, [0, mel(lane.top_hz)], top, SPECTROGRAM_HEIGHT);
    const left = frame.x(lane.start_s);
    frame.clip(pen);
    pen.drawImage(lane.picture, left, top, frame.x(lane.end_s) - left, frame.height);
    pen.fillStyle = "rgba(255, 255, 255, 0.85)";
    pen.fillRect(frame.left, top, pen.measureText(lane.name).width + 10, 17);
    write(pen, lane.name, frame.left + 5, top + 9, "left");
    drawNow(pen, frame, view.now);
    pen.restore();
    pen.strokeStyle = GRID_INK;
    pen.strokeRect(frame.left, top, frame.width, frame.height);
    for (const khz of [1, 4].filter((tick) => 1500 * tick < lane.top_hz)) {
      write(pen, `${khz} kHz`, frame.left - 6, frame.y(mel(1000 * khz)), "right", FAINT_INK);
    }
  });
  drawBottomAxis(pen, whole, "Time, s");
}
