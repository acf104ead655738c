/** Each source's spectrum against the microphones'. */
import {
  FAINT_INK,
  Frame,
  beginPlot,
  drawBottomAxis,
  drawCurve,
  drawLevelGrid,
  drawSideAxis,
  levelEnds,
  seriesColour,
  stroke,
  write,
} from "./canvas.js";

const SPECTRUM_RANGE_DB = 50;
const MOST_SPECTRA = 7;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./map_data.js").Case} view
 * @param {number} marked the band that the map shows
 */
export function drawSpectra(canvas, view, marked) {
  const curves = [
    { name: "microphones", colour: FAINT_INK, levels: view.bands.map((band) => band.mean_db) },
    ...view.sources
      .slice(0, MOST_SPECTRA)
      .map(({ number, levels }) => ({
        name: String(number),
        colour: seriesColour(number),
        levels,
      })),
  ];
  const known = /** @type {number[]} */ (
    curves.flatMap((curve) => curve.levels).filter((level) => level !== null)
  );
  const pen = beginPlot(canvas, 240);
  if (known.length === 0) {
    return;
  }
  const places = view.bands.map((band) => Math.log2(band.hz));
  const margin = (places[places.length - 1] - places[0]) / 20 || 1;
  const box = { left: 48, top: 22, width: canvas.clientWidth - 58, height: 180 };
  const frame = new Frame(
    box,
    [places[0] - margin, places[places.length - 1] + margin],
    levelEnds(known, SPECTRUM_RANGE_DB),
  );
  drawLevelGrid(pen, frame);
  if (marked >= 0) {
    stroke(
      pen,
      [
        [frame.x(places[marked]), frame.top],
        [frame.x(places[marked]), frame.bottom],
      ],
      "#fae69e",
      9,
    );
  }
  frame.clip(pen);
  for (const { colour, levels } of curves) {
    const points = levels.map((y, band) => (y === null ? y : [frame.x(places[band]), frame.y(y)]));
    drawCurve(pen, points, { colour, width: 2, radius: () => (levels.length > 40 ? 1.5 : 3) });
  }
  pen.restore();
  let left = frame.left;
  for (const { name, colour } of curves) {
    stroke(
      pen,
      [
        [left, 9],
        [left + 10, 9],
      ],
      colour,
      3,
    );
    write(pen, name, left + 13, 10, "left");
    left += pen.measureText(name).width + 22;
  }
  let free = -Infinity;
  const ticks = view.bands
    .map(({ hz }, band) => ({ value: places[band], text: String(Math.round(hz)) }))
    .filter(({ value }) => {
      const fits = frame.x(value) >= free;
      free = fits ? frame.x(value) + 42 : free;
      return fits;
    });
  drawBottomAxis(pen, frame, "Frequency, Hz", ticks);
  drawSideAxis(pen, frame, view.unit, -1);
}
