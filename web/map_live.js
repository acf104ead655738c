/** The live map, over the picture of the browser's camera. */
import { control, find, fixed, label, make, showControl } from "./dom.js";
import { followLines, showStatus } from "./feed.js";
import { bandIndex, bandName, peakLevel } from "./map_data.js";
import { MapPanel } from "./map_panel.js";

const panel = new MapPanel(find(document, ".panel", HTMLElement), () => undefined);
const cameras = find(document, "select", HTMLSelectElement);
const video = make("video");
/** @type {import("./map_data.js").Case | null} */
let latest = null;
let topDb = -Infinity;

function draw() {
  if (!latest || latest.bands.length === 0) {
    return;
  }
  const slider = control("band");
  slider.max = String(latest.bands.length);
  const hz = slider.valueAsNumber > 0 ? latest.bands[slider.valueAsNumber - 1].hz : 0;
  const band = bandIndex(latest, hz);
  const [rangeDb, fieldOfViewDeg] = [
    control("range").valueAsNumber,
    control("field").valueAsNumber,
  ];
  const backdrop =
    video.srcObject && video.videoWidth > 0
      ? { picture: video, aspect: video.videoHeight / video.videoWidth, fieldOfViewDeg, opacity: 1 }
      : null;
  topDb = control("hold").checked && Number.isFinite(topDb) ? topDb : peakLevel(latest, band);
  label(slider, bandName(hz));
  label(control("range"), `${rangeDb} dB`);
  label(control("field"), `${fieldOfViewDeg}\u00b0`);
  showControl(control("camera"), latest.chart === "plane");
  panel.show(
    latest,
    { band, topDb, rangeDb, backdrop, mirror: control("mirror").checked },
    latest.name,
    () => "",
  );
}

/**
 * The picture stays in the browser.
 * @param {MediaStream | null} stream
 */
function showStream(stream) {
  if (video.srcObject instanceof MediaStream) {
    video.srcObject.getTracks().forEach((track) => track.stop());
  }
  video.srcObject = stream;
  video.muted = true;
  showControl(control("field"), stream !== null);
}

async function switchCamera() {
  showStream(null);
  if (!control("camera").checked) {
    return;
  }
  const wanted = cameras.value ? { deviceId: { exact: cameras.value } } : true;
  showStream(await navigator.mediaDevices.getUserMedia({ video: wanted }));
  if (!control("camera").checked) {
    showStream(null);
    return;
  }
  await video.play();
  const found = (await navigator.mediaDevices.enumerateDevices()).filter(
    ({ kind }) => kind === "videoinput",
  );
  if (cameras.length !== found.length) {
    cameras.replaceChildren(...found.map((camera) => new Option(camera.label, camera.deviceId)));
    showControl(cameras, found.length > 1);
  }
}

function onCameraChoice() {
  switchCamera().catch(() => {
    control("camera").checked = false;
    showStream(null);
    find(document, "#controls", HTMLElement).after(
      make(
        "p",
        "note",
        "The browser gives no camera. It needs your consent, and a page on localhost.",
      ),
    );
  });
}

control("camera").addEventListener("change", onCameraChoice);
cameras.addEventListener("change", onCameraChoice);
document.addEventListener("input", draw);
window.addEventListener("resize", draw);
followLines((lines) => {
  const view = lines[lines.length - 1];
  latest = view;
  showStatus(`${fixed(view.start_s + view.duration_s)} s`);
  draw();
});
