/** A beamforming map with its sources, over a photo or a camera's picture. */
import {
  Frame,
  FONT,
  GRID_INK,
  INK,
  beginPlot,
  circle,
  drawBottomAxis,
  drawSideAxis,
  seriesColour,
  write,
} from "./canvas.js";
import { fixed } from "./dom.js";
import { ALL_BANDS, smoothRaster, toLevel, weightingName } from "./map_data.js";

/**
 * @typedef {object} Backdrop
 * @property {CanvasImageSource} picture
 * @property {number} aspect its height over its width
 * @property {number} fieldOfViewDeg
 * @property {number} opacity
 */

/**
 * @typedef {object} MapStyle
 * @property {number} band
 * @property {number} topDb
 * @property {number} rangeDb
 * @property {boolean} mirror
 * @property {Backdrop | null} backdrop
 */

/** @typedef {{number: number, place: number[], position: number[], level: number}} Marker */

/**
 * What is needed to tell what lies under the pointer.
 * @typedef {object} Drawn
 * @property {{number: number, pixel: number[]}[]} markers
 * @property {string} note what else the legend should say
 * @property {(event: MouseEvent) => {level: number | null, place: number[]} | null} readAt
 */

/**
 * The scale in 256 colours.
 * @param {import("./map_data.js").Look} look
 */
export function palette({ shades }) {
  return Array.from({ length: 256 }, (_, step) => {
    const place = (step / 255) * (shades.length - 1);
    const below = Math.min(Math.floor(place), shades.length - 2);
    return shades[below].map((part, i) => part + (place - below) * (shades[below + 1][i] - part));
  });
}

/**
 * Which of those colours a power has.
 * @param {number} power
 * @param {MapStyle} style
 */
export function shadeIndex(power, style) {
  const below = power > 0 ? (style.topDb - 10 * Math.log10(power)) / style.rangeDb : 1;
  return Math.round(255 * Math.min(Math.max(1 - below, 0), 1));
}

/**
 * @param {import("./map_data.js").Case} view
 * @param {MapStyle} style
 */
export function xRunsLeft(view, style) {
  return style.mirror !== view.look.x_left[Number(style.backdrop !== null)];
}

/**
 * @param {import("./map_data.js").Case} view
 * @param {MapStyle} style
 */
function viewpoint(view, style) {
  return `Seen ${view.look.viewpoints[Number(xRunsLeft(view, style))]}.`;
}

/**
 * @param {import("./map_data.js").Raster} raster
 * @param {import("./map_data.js").Look} look
 * @param {MapStyle} style
 */
function colourRaster({ nx, ny, power }, look, style) {
  const colours = palette(look);
  const image = new ImageData(nx, ny);
  const cover = style.backdrop ? style.backdrop.opacity : 0;
  power.forEach((value, i) => {
    const colour = colours[shadeIndex(value, style)];
    const at = 4 * ((ny - 1 - (i % ny)) * nx + Math.floor(i / ny));
    image.data.set(colour, at);
    image.data[at + 3] = 255 * (1 - cover) + cover * colour[3];
  });
  const layer = document.createElement("canvas");
  [layer.width, layer.height] = [nx, ny];
  /** @type {CanvasRenderingContext2D} */ (layer.getContext("2d")).putImageData(image, 0, 0);
  return layer;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {CanvasImageSource} picture
 * @param {number[]} edges the values at its left, right, bottom and top
 */
function drawSpanning(pen, frame, picture, [left, right, bottom, top]) {
  pen.save();
  pen.translate(frame.x(left), frame.y(top));
  pen.scale(frame.x(right) - frame.x(left), frame.y(bottom) - frame.y(top));
  pen.drawImage(picture, 0, 0, 1, 1);
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {import("./map_data.js").Case} view
 * @param {Backdrop} backdrop
 */
function drawBackdrop(pen, frame, view, backdrop) {
  const half = view.distance * Math.tan((backdrop.fieldOfViewDeg * Math.PI) / 360);
  const [x, y] = view.centre;
  const toLeft = view.camera_x_left ? half : -half;
  drawSpanning(pen, frame, backdrop.picture, [
    x + toLeft,
    x - toLeft,
    y - half * backdrop.aspect,
    y + half * backdrop.aspect,
  ]);
}

/**
 * They add up on a layer of their own, which then tints the map.
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {import("./map_data.js").Case} view
 * @param {MapStyle} style
 */
function drawPatches(pen, frame, view, style) {
  const patches = view.bands.flatMap((band, index) => {
    const weight = style.band === ALL_BANDS ? band.weight_db : 0;
    const isShown = style.band === ALL_BANDS || style.band === index;
    return isShown
      ? band.patches.map(([place, radius, level]) => ({ place, radius, level: level + weight }))
      : [];
  });
  if (patches.length === 0) {
    return false;
  }
  const layer = document.createElement("canvas");
  [layer.width, layer.height] = [frame.right, frame.bottom];
  const brush = /** @type {CanvasRenderingContext2D} */ (layer.getContext("2d"));
  const top = patches.reduce((most, { level }) => Math.max(most, level), -Infinity);
  const tint = view.look.patch.slice(0, 3).join();
  for (const { place, radius, level } of patches) {
    const [x, y, reach] = [frame.x(place[0]), frame.y(place[1]), frame.y(0) - frame.y(radius)];
    const glow = brush.createRadialGradient(x, y, 0, x, y, reach);
    glow.addColorStop(0.3, `rgba(${tint}, ${Math.max(1 + (level - top) / style.rangeDb, 0)})`);
    glow.addColorStop(1, `rgba(${tint}, 0)`);
    brush.fillStyle = glow;
    circle(brush, [x, y], reach);
    brush.fill();
  }
  pen.globalAlpha = 0.8;
  pen.drawImage(layer, 0, 0);
  pen.globalAlpha = 1;
  return true;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 */
function blankBeyondHorizon(pen, frame) {
  pen.beginPath();
  pen.rect(frame.left, frame.top, frame.width, frame.height);
  pen.ellipse(
    frame.x(0),
    frame.y(0),
    Math.abs(frame.x(90) - frame.x(0)),
    frame.y(0) - frame.y(90),
    0,
    0,
    2 * Math.PI,
  );
  pen.fillStyle = GRID_INK;
  pen.fill("evenodd");
}

/**
 * @param {import("./map_data.js").Case} view
 * @param {number} band
 * @returns {Marker[]}
 */
export function listMarkers(view, band) {
  const peaks = band === ALL_BANDS ? [] : view.bands[band].peaks;
  const markers = peaks.map(([place, level, position], index) => ({
    number: index + 1,
    place,
    position,
    level,
  }));
  for (const { number, place, position, levels, level_dba: overall } of view.sources) {
    const level = band === ALL_BANDS ? overall : levels[band];
    if (level !== null) {
      markers.push({ number, place, position, level });
    }
  }
  return markers;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {{number: number, level: number, pixel: number[]}} marker
 */
export function drawMarker(pen, frame, { number, level, pixel: [x, y] }) {
  const text = `${fixed(level)} dB`;
  const width = pen.measureText(text).width + 8;
  const left = x + 13 + width < frame.right ? x + 13 : x - 13 - width;
  pen.fillStyle = "rgba(255, 255, 255, 0.88)";
  pen.fillRect(left, y - 9, width, 18);
  write(pen, text, left + 4, y + 1, "left");
  circle(pen, [x, y], 10);
  pen.fillStyle = seriesColour(number);
  pen.strokeStyle = "#fff";
  pen.lineWidth = 2;
  pen.fill();
  pen.stroke();
  pen.font = `bold ${FONT}`;
  write(pen, String(number), x, y + 1, "center", "#fff");
  pen.font = FONT;
}

/**
 * A source that is no line has no ends, and leaves no trace.
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {import("./map_data.js").Source} source
 */
function drawLine(pen, frame, { number, ends }) {
  pen.beginPath();
  ends.forEach(([x, y]) => pen.lineTo(frame.x(x), frame.y(y)));
  pen.lineCap = "round";
  [pen.strokeStyle, pen.lineWidth] = ["#fff", 8];
  pen.stroke();
  [pen.strokeStyle, pen.lineWidth] = [seriesColour(number), 4];
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {{source: number, place: number[]}} echo
 */
function drawEcho(pen, frame, { source, place }) {
  const at = [frame.x(place[0]), frame.y(place[1])];
  circle(pen, at, 10);
  pen.fillStyle = "rgba(255, 255, 255, 0.7)";
  pen.fill();
  pen.strokeStyle = source > 0 ? seriesColour(source) : INK;
  pen.lineWidth = 2;
  pen.setLineDash([3, 3]);
  pen.stroke();
  pen.setLineDash([]);
  write(pen, source > 0 ? String(source) : "", at[0], at[1] + 1);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} map
 * @param {import("./map_data.js").Case} view
 * @param {MapStyle} style
 */
export function drawScale(pen, map, view, style) {
  if (!Number.isFinite(style.topDb)) {
    return;
  }
  const unit = view.unit + (style.band === ALL_BANDS ? `, ${weightingName(view)}` : "");
  const box = { left: map.right + 8, top: map.top, width: 10, height: map.height };
  const gradient = pen.createLinearGradient(0, map.bottom, 0, map.top);
  view.look.shades.forEach((colour, i, all) =>
    gradient.addColorStop(i / (all.length - 1), `rgb(${colour.slice(0, 3).join()})`),
  );
  pen.fillStyle = gradient;
  pen.fillRect(box.left, box.top, box.width, box.height);
  drawSideAxis(pen, new Frame(box, [0, 1], [style.topDb - style.rangeDb, style.topDb]), unit, 1);
}

/**
 * The index in a raster over the case's region that is nearest to a place.
 * @param {import("./map_data.js").Case} view
 * @param {import("./map_data.js").Raster} raster
 * @param {number} x
 * @param {number} y
 */
export function rasterIndex({ region }, { nx, ny }, x, y) {
  const column = Math.round(((x - region[0]) / (region[1] - region[0])) * (nx - 1));
  const row = Math.round(((y - region[2]) / (region[3] - region[2])) * (ny - 1));
  return Math.min(Math.max(column, 0), nx - 1) * ny + Math.min(Math.max(row, 0), ny - 1);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./map_data.js").Case} view
 * @param {MapStyle} style
 * @returns {Drawn}
 */
export function drawMap(canvas, view, style) {
  const [xMin, xMax, yMin, yMax] = view.region;
  const aspect = Math.min(Math.max((yMax - yMin) / (xMax - xMin), 0.2), 5);
  const room = Math.max(canvas.clientWidth - 116, 50);
  const box = {
    left: 48,
    top: 8,
    width: room / Math.max(aspect, 1),
    height: room * Math.min(aspect, 1),
  };
  const frame = new Frame(box, xRunsLeft(view, style) ? [xMax, xMin] : [xMin, xMax], [yMin, yMax]);
  const pen = beginPlot(canvas, frame.bottom + 38);
  const raster = smoothRaster(view, style.band);
  const markers = listMarkers(view, style.band).map((marker) => ({
    ...marker,
    pixel: [frame.x(marker.place[0]), frame.y(marker.place[1])],
  }));

  frame.clip(pen);
  if (style.backdrop) {
    drawBackdrop(pen, frame, view, style.backdrop);
  }
  drawSpanning(pen, frame, colourRaster(raster, view.look, style), view.region);
  const hasPatches = drawPatches(pen, frame, view, style);
  view.sources
    .filter(({ number }) => !view.is_sharp && markers.some((marker) => marker.number === number))
    .forEach((source) => drawLine(pen, frame, source));
  if (view.look.has_horizon) {
    blankBeyondHorizon(pen, frame);
  }
  pen.restore();
  drawBottomAxis(pen, frame, view.look.axes[0]);
  drawSideAxis(pen, frame, view.look.axes[1], -1);
  drawScale(pen, frame, view, style);
  view.echoes.forEach((echo) => drawEcho(pen, frame, echo));
  [...markers].reverse().forEach((marker) => drawMarker(pen, frame, marker));

  const notes = [
    viewpoint(view, style),
    hasPatches ? "Blue areas are extended sources." : "",
    view.echoes.length > 0 ? "Dashed rings are echoes, which no level includes." : "",
  ];
  return {
    markers,
    note: notes.join(" "),
    readAt(event) {
      const place = frame.valuesAt(event);
      const index = place ? rasterIndex(view, raster, place[0], place[1]) : 0;
      return place && { place, level: toLevel(raster.power[index]) };
    },
  };
}
