/** One case on a page: its map, its ranking and its spectra. */
import { showAccount } from "./account.js";
import { find, fixed } from "./dom.js";
import { ALL_BANDS, bandName, weightingName } from "./map_data.js";
import { drawMap } from "./map_plot.js";
import { showRanking } from "./ranking.js";
import { drawSpectra } from "./spectrum_plot.js";

const CLICK_PIXELS = 16;

export class MapPanel {
  /**
   * @param {HTMLElement} root
   * @param {(source: number) => void} onClick
   */
  constructor(root, onClick) {
    this.root = root;
    this.canvas = find(root, ".map", HTMLCanvasElement);
    this.readout = find(root, ".readout", HTMLElement);
    /** @type {import("./map_plot.js").Drawn | null} */
    this.drawn = null;
    this.canvas.addEventListener("pointermove", (event) => this.readOut(event));
    this.canvas.addEventListener("pointerleave", () => this.readout.replaceChildren());
    this.canvas.addEventListener("click", (event) => {
      const marker = this.markerAt(event);
      this.readOut(event);
      if (marker) {
        onClick(marker.number);
      }
    });
  }

  /** @param {MouseEvent} event */
  markerAt(event) {
    return this.drawn?.markers.find(
      ({ pixel }) => Math.hypot(pixel[0] - event.offsetX, pixel[1] - event.offsetY) < CLICK_PIXELS,
    );
  }

  /** @param {MouseEvent} event */
  readOut(event) {
    const { level, place } = this.drawn?.readAt(event) ?? { level: null, place: [] };
    this.readout.textContent =
      level === null
        ? ""
        : `${fixed(level)} dB at ${place.map((value) => fixed(value, 2)).join(", ")}`;
    this.canvas.style.cursor = this.markerAt(event) ? "pointer" : "crosshair";
  }

  /**
   * @param {import("./map_data.js").Case} view
   * @param {import("./map_plot.js").MapStyle} style
   * @param {string} name
   * @param {import("./ranking.js").SoundButton} soundButton
   * @param {typeof drawMap} draw
   */
  show(view, style, name, soundButton, draw = drawMap) {
    this.drawn = draw(this.canvas, view, style);
    const bands =
      style.band === ALL_BANDS
        ? `all bands, ${weightingName(view)}`
        : bandName(view.bands[style.band].hz);
    find(this.root, "h3", HTMLElement).textContent = `${name}: ${bands}`;
    find(this.root, ".legend", HTMLElement).textContent = [
      `The map of ${view.layer}.`,
      view.is_sharp ? "Each colour is the level of the sources close by." : "",
      this.drawn.note,
    ].join(" ");
    showRanking(find(this.root, ".ranking", HTMLElement), view, soundButton);
    showAccount(find(this.root, ".account", HTMLElement), view);
    drawSpectra(find(this.root, ".spectrum", HTMLCanvasElement), view, style.band);
  }
}
