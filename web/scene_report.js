/** The scene report's players, and the plots that move with them. */
import { control, find, fixed, label, make, pageData, showControl } from "./dom.js";
import { FRAME_S, drawFromAbove, drawTimeline, objectName } from "./scene_plots.js";
import { drawAzimuths, drawLevels, drawSpectrograms, paintSpectrograms } from "./scene_traces.js";

const SHORTEST_SPAN_S = 10;
const MOST_PRELOADED = 30;
const REMEMBERED_S = 60;

/**
 * @type {{
 *   start_s: number,
 *   duration_s: number,
 *   objects: {id: number, class: string, doubtful: boolean, frames: string}[],
 *   previews: Record<string, {src: string, start_s: number}>,
 *   spectrograms: Record<string, import("./scene_traces.js").Spectrogram>,
 *   levels: {input: string | null, residual: string | null},
 *   residual: {directional: import("./scene_traces.js").Stretch[]} | null,
 * }}
 */
const scene = pageData();
const timeline = find(document, "#timeline", HTMLCanvasElement);
const traces = ["#azimuths", "#levels", "#spectrograms"].map((id) =>
  find(document, id, HTMLCanvasElement),
);
/** @type {Map<string, HTMLAudioElement>} */
const players = new Map();
/** @type {ReturnType<typeof drawTimeline> | null} */
let clickAt = null;
let now = 0;

/** The text has three numbers for each frame: its step from the last, azimuth and elevation. */
const objects = scene.objects.map((entry) => {
  const numbers = entry.frames.trim().split(" ").map(Number);
  const frames = [];
  for (let i = 0, frame = 0; i + 2 < numbers.length; i += 3) {
    frame += numbers[i];
    frames.push({ time: frame * FRAME_S, azimuth: numbers[i + 1], elevation: numbers[i + 2] });
  }
  return { id: entry.id, name: objectName(entry), frames };
});

const [inputLevels, residualLevels] = [scene.levels.input, scene.levels.residual].map((text) =>
  text ? text.trim().split(" ").map(Number) : [],
);
const spectrograms = paintSpectrograms(scene.spectrograms, objects);
find(document, "#levels-part", HTMLElement).hidden = inputLevels.length === 0;
find(document, "#spectrograms-part", HTMLElement).hidden = spectrograms.length === 0;

/** @param {import("./scene_traces.js").TimeView} view */
function drawTraces(view) {
  const stretches = scene.residual ? scene.residual.directional : [];
  drawAzimuths(traces[0], objects, stretches, view);
  if (inputLevels.length > 0) {
    const levels = { start_s: scene.start_s, input: inputLevels, residual: residualLevels };
    drawLevels(traces[1], levels, stretches, view);
  }
  if (spectrograms.length > 0) {
    drawSpectrograms(traces[2], spectrograms, objects, view);
  }
}

/** Zoomed in, it turns a page when the time leaves it. */
function draw() {
  const length = scene.duration_s / 2 ** control("zoom").valueAsNumber;
  const page = Math.max(Math.floor((now - scene.start_s) / length), 0);
  const start = scene.start_s + Math.min(length * page, scene.duration_s - length);
  control("time").value = String(now);
  label(control("time"), `${fixed(now)} s`);
  label(control("zoom"), `${fixed(length, 0)} s`);
  drawFromAbove(find(document, "#above", HTMLCanvasElement), objects, now, REMEMBERED_S);
  clickAt = drawTimeline(timeline, objects, {
    span: [start, start + length],
    now,
    withMixture: players.has("mixture"),
  });
  drawTraces({ span: [start, start + length], now });
}

function playing() {
  return [...players].find(([, player]) => !player.paused);
}

/**
 * @param {string} key
 * @param {number} time
 */
function seek(key, time) {
  const player = players.get(key);
  if (player) {
    player.currentTime = Math.max(time - scene.previews[key].start_s, 0);
  }
  return player;
}

/** @param {string} key */
function addPlayer(key) {
  const player = make("audio");
  player.controls = true;
  player.preload = players.size < MOST_PRELOADED ? "metadata" : "none";
  player.src = scene.previews[key].src;
  player.dataset.sound = key;
  const follow = () => {
    now = scene.previews[key].start_s + player.currentTime;
    draw();
  };
  const animate = () => {
    follow();
    window.setTimeout(() => player.paused || animate(), 1000 * FRAME_S);
  };
  player.addEventListener("seeked", follow);
  player.addEventListener("play", () => {
    players.forEach((other) => other === player || other.pause());
    animate();
  });
  players.set(key, player);
  return player;
}

for (const key of ["mixture", "residual"].filter((name) => name in scene.previews)) {
  const text = key === "mixture" ? "Mixture" : "Residual: what no object has";
  find(document, ".players", HTMLElement).append(make("label", "", text, addPlayer(key)));
}
document.querySelectorAll("#objects tr").forEach((row, id) => {
  if (String(id) in scene.previews) {
    row.append(make("td", "", addPlayer(String(id))));
  }
});
timeline.style.cursor = "pointer";
timeline.addEventListener("click", (event) => {
  const at = clickAt && clickAt(event);
  if (at) {
    const player = seek(at.id > 0 ? String(at.id) : "mixture", at.time);
    now = at.time;
    if (player) {
      player.play().catch(() => player.pause());
    }
    draw();
  }
});
control("time").min = String(scene.start_s);
control("time").max = String(scene.start_s + scene.duration_s);
control("time").addEventListener("input", () => {
  now = control("time").valueAsNumber;
  seek((playing() || ["mixture"])[0], now);
  draw();
});
control("zoom").max = String(
  Math.max(Math.floor(Math.log2(scene.duration_s / SHORTEST_SPAN_S)), 0),
);
showControl(control("zoom"), control("zoom").max !== "0");
control("zoom").addEventListener("input", draw);
window.addEventListener("resize", draw);

/** It opens where the most objects sound together. */
function busiestTime() {
  const counts = new Map();
  let best = scene.start_s;
  for (const { time } of objects.flatMap((object) => object.frames)) {
    counts.set(time, (counts.get(time) || 0) + 1);
    best = counts.get(time) > (counts.get(best) || 0) ? time : best;
  }
  return best;
}

now = busiestTime();
draw();
