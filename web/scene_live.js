/** The live scene, and listening to one of its objects. */
import { seriesColour } from "./canvas.js";
import { find, fixed, make } from "./dom.js";
import { follow, followLines, showStatus } from "./feed.js";
import { drawFromAbove, drawTimeline, objectName } from "./scene_plots.js";

const SHOWN_S = 20;
const AUDIO_LEAD_S = 0.15; /* against the jitter of the network */
const LONGEST_AUDIO_LAG_S = 5;
const BLOCK_HEAD_BYTES = 24;

/** @type {Map<number, import("./scene_plots.js").SceneObject & {row: HTMLTableRowElement}>} */
const objects = new Map();
/** @type {{id: number, output: AudioContext} | null} */
let listening = null;
let now = 0;

/**
 * Each block is its first sample, its rate and its count as doubles, and then its floats.
 * @param {AudioContext} output
 */
function blockPlayer(output) {
  const level = output.createDynamicsCompressor();
  level.connect(output.destination);
  let offset = -Infinity; /* from the input's clock to the output's */
  /** @param {ArrayBuffer} bytes */
  return (bytes) => {
    for (let at = 0; at < bytes.byteLength; ) {
      const [first, rate, count] = new Float64Array(bytes.slice(at, at + BLOCK_HEAD_BYTES));
      const source = output.createBufferSource();
      source.buffer = output.createBuffer(1, count, rate);
      source.buffer.copyToChannel(new Float32Array(bytes, at + BLOCK_HEAD_BYTES, count), 0);
      const wait = first / rate + offset - output.currentTime;
      offset =
        wait < 0 || wait > LONGEST_AUDIO_LAG_S
          ? output.currentTime + AUDIO_LEAD_S - first / rate
          : offset;
      source.connect(level);
      source.start(first / rate + offset);
      at += BLOCK_HEAD_BYTES + 4 * count;
    }
  };
}

/** @param {number} id */
function toggleListening(id) {
  const before = listening;
  listening = before && before.id === id ? null : { id, output: new AudioContext() };
  if (before) {
    before.output.close();
  }
  const own = listening;
  if (own) {
    const play = blockPlayer(own.output);
    follow("audio", { object: String(id) }, (bytes) => {
      if (listening === own) {
        play(bytes);
      }
      return listening === own;
    });
  }
  objects.forEach(({ row }, other) => {
    find(row, "button", HTMLElement).setAttribute(
      "aria-pressed",
      String(own !== null && own.id === other),
    );
  });
}

/** @param {number} id */
function addObject(id) {
  const [badge, button] = [make("span", "badge", String(id)), make("button", "", "Listen")];
  const row = make("tr", "", ...[badge, button, "", "", ""].map((cell) => make("td", "", cell)));
  badge.style.background = seriesColour(id);
  button.setAttribute("aria-pressed", String(listening !== null && listening.id === id));
  button.addEventListener("click", () => toggleListening(id));
  find(document, "tbody", HTMLElement).append(row);
  const object = { id, name: "", row, frames: [] };
  objects.set(id, object);
  return object;
}

/**
 * @param {{id: number, time_s: number, class: string, doubtful: boolean,
 *   azimuth_deg: number, elevation_deg: number}} event
 */
function takeEvent(event) {
  const object = objects.get(event.id) || addObject(event.id);
  object.name = objectName(event);
  object.frames = [
    ...object.frames,
    { time: event.time_s, azimuth: event.azimuth_deg, elevation: event.elevation_deg },
  ];
  [object.name, fixed(event.azimuth_deg, 0), fixed(event.elevation_deg, 0)].forEach((text, i) => {
    object.row.cells[i + 2].textContent = text;
  });
}

/**
 * A time that goes back is that of the next input.
 * @param {number} time
 */
function takeTime(time) {
  for (const object of objects.values()) {
    object.frames = time < now ? [] : object.frames.filter((frame) => frame.time > time - SHOWN_S);
    if (object.frames.length === 0 && !(listening && listening.id === object.id)) {
      object.row.remove();
      objects.delete(object.id);
    }
  }
  now = time;
}

function draw() {
  const end = Math.max(now, SHOWN_S);
  drawFromAbove(find(document, "#above", HTMLCanvasElement), [...objects.values()], now, SHOWN_S);
  drawTimeline(find(document, "#timeline", HTMLCanvasElement), [...objects.values()], {
    span: [end - SHOWN_S, end],
    now,
    withMixture: false,
  });
}

window.addEventListener("resize", draw);
draw();
followLines((lines) => {
  for (const line of lines) {
    if (line.type === "event") {
      takeEvent(line);
    } else if (line.type === "time") {
      takeTime(line.time_s);
    }
  }
  showStatus(`${fixed(now)} s`);
  draw();
});
