/** A scene's objects from above, and along time. */
import {
  FAINT_INK,
  FONT,
  Frame,
  GRID_INK,
  INK,
  beginPlot,
  circle,
  drawBottomAxis,
  seriesColour,
  stroke,
  write,
} from "./canvas.js";

/**
 * @typedef {object} SceneObject
 * @property {number} id
 * @property {string} name
 * @property {{time: number, azimuth: number, elevation: number}[]} frames in which it sounds, in order
 */

export const FRAME_S = 0.1;
const TRAIL_S = 1.5;
const LANE_HEIGHT = 26;
const MOST_LANES = 20;

/** @param {{class: string, doubtful: boolean, speaker?: string}} entry */
export function objectName(entry) {
  return entry.speaker ?? entry.class.replace(/_/g, " ") + (entry.doubtful ? "?" : "");
}

/**
 * @param {SceneObject} object
 * @param {number} from
 * @param {number} to
 */
export function framesBetween({ frames }, from, to) {
  /** @param {number} time */
  const firstFrom = (time) => {
    let [low, high] = [0, frames.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = frames[middle].time < time ? [middle + 1, high] : [low, middle];
    }
    return low;
  };
  return frames.slice(firstFrom(from), firstFrom(to));
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} middle
 * @param {number} radius
 */
function drawCompass(pen, middle, radius) {
  for (const share of [1 / 3, 2 / 3, 1]) {
    circle(pen, [middle, middle], share * radius);
    pen.strokeStyle = share === 1 ? FAINT_INK : GRID_INK;
    pen.stroke();
  }
  stroke(
    pen,
    [
      [middle - radius, middle],
      [middle + radius, middle],
    ],
    GRID_INK,
  );
  stroke(
    pen,
    [
      [middle, middle - radius],
      [middle, middle + radius],
    ],
    GRID_INK,
  );
  write(pen, "0\u00b0 (+x)", middle, middle - radius - 20, "center", FAINT_INK);
  write(pen, "180\u00b0", middle, middle + radius + 20, "center", FAINT_INK);
  write(pen, "90\u00b0", 0, middle, "left", FAINT_INK);
  write(pen, "\u221290\u00b0", 2 * middle, middle, "right", FAINT_INK);
}

/**
 * The horizon is the rim, with +x up and +y to the left. A silent object is a ring where it last was.
 * @param {HTMLCanvasElement} canvas
 * @param {SceneObject[]} objects
 * @param {number} now
 * @param {number} memory the seconds for which a silent one is shown
 */
export function drawFromAbove(canvas, objects, now, memory) {
  const size = Math.min(canvas.clientWidth, 420);
  const [middle, radius] = [size / 2, size / 2 - 42];
  const pen = beginPlot(canvas, size);
  /** @param {{azimuth: number, elevation: number}} frame */
  const placeOf = ({ azimuth, elevation }) => {
    const [turn, reach] = [(azimuth * Math.PI) / 180, radius * (1 - Math.abs(elevation) / 90)];
    return [middle - reach * Math.sin(turn), middle - reach * Math.cos(turn)];
  };
  const sounding = [];
  drawCompass(pen, middle, radius);
  for (const object of objects) {
    const last = framesBetween(object, now - memory, now + 1e-3).pop();
    if (!last) {
      continue;
    }
    const [colour, [x, y]] = [seriesColour(object.id), placeOf(last)];
    const sounds = now - last.time < 4 * FRAME_S;
    for (const frame of framesBetween(object, now - TRAIL_S, now)) {
      pen.globalAlpha = 0.5 * (1 - (now - frame.time) / TRAIL_S);
      pen.fillStyle = colour;
      circle(pen, placeOf(frame), 5);
      pen.fill();
    }
    pen.globalAlpha = 1;
    circle(pen, [x, y], sounds ? 12 : 9);
    pen.fillStyle = sounds ? colour : "#fff";
    pen.strokeStyle = colour;
    pen.fill();
    pen.stroke();
    pen.font = `bold ${FONT}`;
    write(pen, String(object.id), x, y + 1, "center", sounds ? "#fff" : colour);
    pen.font = FONT;
    if (sounds) {
      const half = pen.measureText(object.name).width / 2;
      write(
        pen,
        object.name,
        Math.min(Math.max(x, half), size - half),
        y + (y > middle ? -21 : 22),
      );
      sounding.push(
        `${object.id} ${object.name} at azimuth ${Math.round(last.azimuth)}, elevation ${Math.round(last.elevation)}`,
      );
    }
  }
  canvas.setAttribute("aria-label", `From above: ${sounding.join("; ") || "nothing sounds"}`);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {number} top
 * @param {SceneObject["frames"]} frames
 */
function drawTurns(pen, frame, top, frames) {
  let start = 0;
  frames.forEach(({ time }, i) => {
    if (i + 1 === frames.length || frames[i + 1].time - time > 1.5 * FRAME_S) {
      const left = frame.x(frames[start].time);
      pen.fillRect(left, top + 5, Math.max(frame.x(time + FRAME_S) - left, 1), LANE_HEIGHT - 10);
      start = i + 1;
    }
  });
}

/**
 * A lane for each object that sounds in the span, or the busiest of them. Gives what a click is at.
 * @param {HTMLCanvasElement} canvas
 * @param {SceneObject[]} objects
 * @param {{span: number[], now: number, withMixture: boolean}} view
 */
export function drawTimeline(canvas, objects, { span, now, withMixture }) {
  const lanes = objects
    .map((object) => ({ ...object, frames: framesBetween(object, span[0] - FRAME_S, span[1]) }))
    .filter(({ frames }) => frames.length > 0)
    .sort((a, b) => b.frames.length - a.frames.length)
    .slice(0, MOST_LANES)
    .sort((a, b) => a.id - b.id);
  if (withMixture) {
    lanes.unshift({ id: 0, name: "mixture", frames: [] });
  }
  const rows = Math.max(lanes.length, 3);
  const left = Math.min(130, canvas.clientWidth / 3);
  const box = { left, top: 4, width: canvas.clientWidth - left - 14, height: rows * LANE_HEIGHT };
  const frame = new Frame(box, span, [rows, 0]);
  const pen = beginPlot(canvas, frame.bottom + 38);
  lanes.forEach(({ id, name, frames }, row) => {
    const top = frame.y(row);
    pen.fillStyle = INK;
    pen.textAlign = "right";
    pen.fillText(id > 0 ? `${id} ${name}` : name, left - 6, top + LANE_HEIGHT / 2, left - 8);
    stroke(
      pen,
      [
        [frame.left, top + LANE_HEIGHT],
        [frame.right, top + LANE_HEIGHT],
      ],
      GRID_INK,
    );
    frame.clip(pen);
    pen.fillStyle = id > 0 ? seriesColour(id) : GRID_INK;
    drawTurns(pen, frame, top, frames);
    pen.fillRect(frame.left, top + 5, id > 0 ? 0 : frame.width, LANE_HEIGHT - 10);
    pen.restore();
  });
  drawBottomAxis(pen, frame, "Time, s");
  if (now >= span[0] && now <= span[1]) {
    stroke(
      pen,
      [
        [frame.x(now), frame.top],
        [frame.x(now), frame.bottom],
      ],
      INK,
      2,
    );
  }
  /** @param {MouseEvent} event */
  return (event) => {
    const at = frame.valuesAt(event);
    const lane = at && lanes[Math.floor(at[1])];
    return at && { time: at[0], id: lane ? lane.id : 0 };
  };
}
