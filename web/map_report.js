/** The map report's controls. */
import { control, find, fixed, label, make, pageData, showControl } from "./dom.js";
import { bandIndex, bandName, meanCase, peakLevel, secondLayer } from "./map_data.js";
import { MeshView } from "./map_mesh.js";
import { MapPanel } from "./map_panel.js";

/**
 * @type {{
 *   cases: import("./map_data.js").Case[],
 *   mesh: import("./map_mesh.js").Mesh | null,
 *   photo: {src: string, field_of_view_deg: number} | null,
 *   sounds: {input: number, case: number, source: number, src: string}[],
 *   mirror: boolean,
 *   range_db: number,
 * }}
 */
const report = pageData();
const inputs = [...new Set(report.cases.map((view) => view.input))];

/**
 * Each recording's mean comes before its parts.
 * @param {import("./map_data.js").Case[]} cases
 */
function withMeans(cases) {
  return inputs.flatMap((input) => {
    const parts = cases.filter((view) => view.input === input);
    const mean = meanCase(parts);
    return mean ? [mean, ...parts] : parts;
  });
}

let views = withMeans(report.cases);
const frequencies = [
  0,
  ...new Set(views.flatMap((view) => view.bands.map((band) => band.hz))),
].sort((a, b) => a - b);
const panelsPlace = find(document, ".panels", HTMLElement);
const photo = new Image();
const player = make("audio");
const solid = report.mesh && new MeshView(report.mesh);
/** @type {number[] | null} where the pointer last was, while it turns the surface */
let grip = null;

/** @param {import("./map_data.js").Case} view */
function caseName(view) {
  if (view.kind === "whole") {
    return views.length > 1 ? `${view.name}, case ${view.case}` : view.name;
  }
  const times = `${fixed(view.start_s, 2)} to ${fixed(view.start_s + view.duration_s, 2)} s`;
  return view.case < 0
    ? `${view.name}, mean of the ${view.kind}s from ${times}`
    : `${view.name}, ${times}`;
}

/**
 * @param {import("./map_data.js").Case} view
 * @param {number} source
 */
function soundOf(view, source) {
  return report.sounds.find(
    (sound) =>
      sound.source === source &&
      (view.kind === "whole" ? sound.case === view.case : sound.input === view.input),
  );
}

/** @param {{src: string}} sound */
function isPlaying(sound) {
  return !player.paused && player.src === sound.src;
}

/**
 * @param {import("./map_data.js").Case} view
 * @param {number} source
 */
function toggleSound(view, source) {
  const sound = soundOf(view, source);
  if (sound && isPlaying(sound)) {
    player.pause();
  } else if (sound) {
    player.src = sound.src;
    player.play().catch(() => player.pause());
  }
}

/**
 * @param {import("./map_data.js").Case} view
 * @param {number} source
 */
function soundButton(view, source) {
  const sound = soundOf(view, source);
  if (!sound) {
    return "";
  }
  const button = make("button", "", "\u25b6\ufe0e");
  button.title = `Hear source ${source}`;
  button.setAttribute("aria-label", button.title);
  button.setAttribute("aria-pressed", String(isPlaying(sound)));
  button.addEventListener("click", () => toggleSound(view, source));
  return button;
}

/** @param {number} first the case that it begins with */
function addPanel(first) {
  const template = find(document, "#panel", HTMLTemplateElement);
  const root = find(document.importNode(template.content, true), ".panel", HTMLElement);
  const slider = control("case", root);
  slider.max = String(views.length - 1);
  slider.value = String(first);
  showControl(slider, views.length > 1);
  panelsPlace.append(root);
  const view = () => views[slider.valueAsNumber];
  return { slider, view, panel: new MapPanel(root, (source) => toggleSound(view(), source)) };
}

const panels = views.length > 0 ? [addPanel(0), addPanel(views.length - 1)] : [];

function draw() {
  const hz = frequencies[control("band").valueAsNumber];
  const isPaired = control("compare").checked;
  const rangeDb = control("range").valueAsNumber;
  const opacity = control("opacity").valueAsNumber;
  const backdrop =
    report.photo && photo.naturalWidth > 0
      ? {
          picture: photo,
          aspect: photo.naturalHeight / photo.naturalWidth,
          fieldOfViewDeg: report.photo.field_of_view_deg,
          opacity: opacity / 100,
        }
      : null;
  const alike = views.filter((view) => hz === 0 || bandIndex(view, hz) >= 0);
  const commonDb = Math.max(...alike.map((view) => peakLevel(view, bandIndex(view, hz))));
  /** @type {import("./map_plot.js").drawMap | undefined} */
  const painter =
    solid && !control("flat").checked
      ? (canvas, view, style) => solid.draw(canvas, view, style, grip ? 1 : 2)
      : undefined;
  showControl(control("opacity"), report.photo !== null && !painter);
  label(control("band"), bandName(hz));
  label(control("range"), `${rangeDb} dB`);
  label(control("opacity"), `${opacity} %`);
  panelsPlace.classList.toggle("paired", isPaired);
  panels[1].panel.root.hidden = !isPaired;
  for (const { slider, view, panel } of panels.slice(0, isPaired ? 2 : 1)) {
    const band = bandIndex(view(), hz);
    const topDb = control("common").checked ? commonDb : peakLevel(view(), band);
    label(slider, `${slider.valueAsNumber + 1} of ${views.length}`);
    const style = { band, topDb, rangeDb, backdrop, mirror: control("mirror").checked };
    panel.show(view(), style, caseName(view()), (source) => soundButton(view(), source), painter);
    panel.canvas.style.touchAction = painter ? "none" : "";
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {MeshView} mesh
 */
function letTurn(canvas, mesh) {
  let frame = 0;
  const redraw = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  canvas.addEventListener("pointerdown", (event) => {
    grip = control("flat").checked ? null : [event.clientX, event.clientY];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (grip) {
      mesh.turn(clientX - grip[0], clientY - grip[1]);
      grip = [clientX, clientY];
      redraw();
    }
  });
  canvas.addEventListener("lostpointercapture", () => {
    grip = null;
    redraw();
  });
  canvas.addEventListener("dblclick", () => {
    [mesh.yaw, mesh.pitch] = [0, 0];
    redraw();
  });
}

if (views.length > 0) {
  find(document, "#controls", HTMLElement).hidden = false;
  control("band").max = String(frequencies.length - 1);
  control("range").value = String(report.range_db);
  control("mirror").checked = report.mirror;
  showControl(control("flat"), solid !== null);
  panels.forEach(({ panel }) => solid && letTurn(panel.canvas, solid));
  showControl(control("common"), views.length > 1);
  showControl(control("compare"), views.length > 1);
  const { second } = views[0];
  showControl(control("second"), second !== null);
  find(document, "#second", HTMLElement).textContent = second?.is_sharp
    ? "Sharp picture"
    : "Delay-and-sum";
  control("second").addEventListener("input", () => {
    views = withMeans(control("second").checked ? report.cases.map(secondLayer) : report.cases);
  });
  control("compare").addEventListener("input", () => {
    control("common").checked = control("common").checked || control("compare").checked;
  });
  document.body.append(player);
  document.addEventListener("input", draw);
  window.addEventListener("resize", draw);
  player.addEventListener("play", draw);
  player.addEventListener("pause", draw);
  photo.addEventListener("load", draw);
  if (report.photo) {
    photo.src = report.photo.src;
  }
  draw();
}
