/** A mapping's cases as the library gives them, and the maps and means that are made of them. */

/**
 * Places are x and y in the chart. Levels are null where there is no sound.
 * @typedef {object} Band
 * @property {number} hz
 * @property {number} weight_db its A-weighting, or 0 in a case that is not `weighted`
 * @property {number | null} mean_db over the microphones
 * @property {number | null} peak_db
 * @property {number} nx
 * @property {number} ny
 * @property {string} map bytes in base 64, y fastest, that count down from the peak
 * @property {[number[], number, number][]} patches of extended sources: place, radius and level
 * @property {[number[], number, number[]][]} peaks of a map without sources: place, level and position
 * @property {Pick<Band, "peak_db" | "nx" | "ny" | "map"> | null} second the other layer's map
 * @property {Float32Array} [power] the map, once it is decoded
 */

/**
 * @typedef {object} Source
 * @property {number} number
 * @property {number[]} place
 * @property {number[]} position x, y and z; or azimuth and elevation
 * @property {number} level_db
 * @property {number} level_dba
 * @property {number | null} power_dba
 * @property {string} traits
 * @property {(number | null)[]} levels in each band
 * @property {number | null} uncertainty_db half the width of the 95 % interval of `level_dba`
 * @property {boolean} doubtful
 * @property {number[][]} ends the places of a line's two ends; empty for any other source
 */

/** @typedef {{name: string, words: string, share: number}} Part */

/**
 * @typedef {object} Tone
 * @property {number} frequency_hz
 * @property {number | null} source
 * @property {boolean} outside_region
 * @property {number} level_db
 * @property {number} level_dba
 * @property {number | null} order
 */

/**
 * How the library draws a map. Colours are red, green, blue and the opacity over a photo, up to 255.
 * @typedef {object} Look
 * @property {number[][]} shades even steps of the scale, from its quiet end
 * @property {number[]} patch
 * @property {string[]} axes
 * @property {boolean} has_horizon
 * @property {boolean[]} x_left unless it is mirrored: without a photo, and with one
 * @property {string[]} viewpoints with x to the right, and to the left
 */

/**
 * @typedef {object} Case
 * @property {number} case -1 for the mean of a recording
 * @property {number} input
 * @property {string} name
 * @property {"whole" | "interval" | "impact"} kind
 * @property {number} start_s
 * @property {number} duration_s
 * @property {string} unit
 * @property {string} covers the bands, in words
 * @property {"plane" | "half-space" | "sphere"} chart
 * @property {number[]} region
 * @property {number[]} centre of the array
 * @property {number} distance from there to the plane
 * @property {boolean} camera_x_left
 * @property {Look} look
 * @property {string} layer the method that the maps show
 * @property {boolean} is_sharp they show the sources themselves, and not beams
 * @property {number | null} peak_dba
 * @property {Pick<Case, "layer" | "is_sharp" | "peak_dba"> | null} second another layer
 * @property {Band[]} bands
 * @property {Source[]} sources
 * @property {{source: number, place: number[]}[]} echoes
 * @property {{name: string, level_db: number | null, level_dba: number | null}[]} sums
 * @property {boolean} weighted if not, as for ultrasound, the peak, sources and sums have no weight
 * @property {{level_dba: number | null, floor_dba: number | null, parts: Part[]}} account
 * @property {Tone[]} tones the loudest ones
 * @property {number} all_tones
 */

/** @typedef {{nx: number, ny: number, power: Float32Array}} Raster */

const MAP_STEP_DB = 0.2;
const MOST_MEAN_SOURCES = 20;
export const ALL_BANDS = -1;

/** @param {number | null} level */
export function toPower(level) {
  return level === null ? 0 : 10 ** (level / 10);
}

/** @param {number} power */
export function toLevel(power) {
  return power > 0 ? 10 * Math.log10(power) : null;
}

/**
 * @param {Band} band
 * @returns {Raster}
 */
function bandRaster(band) {
  const peak = band.peak_db;
  band.power =
    band.power ||
    Float32Array.from(atob(band.map), (byte) =>
      peak === null ? 0 : toPower(peak - MAP_STEP_DB * byte.charCodeAt(0)),
    );
  return { nx: band.nx, ny: band.ny, power: band.power };
}

/**
 * Catmull-Rom taps for `count` even samples of `nodes`.
 * @param {number} nodes
 * @param {number} count
 */
function cubicTaps(nodes, count) {
  return Array.from({ length: count }, (_, i) => {
    const place = (i * (nodes - 1)) / (count - 1);
    const node = Math.floor(place);
    const t = place - node;
    return {
      index: [-1, 0, 1, 2].map((step) => Math.min(Math.max(node + step, 0), nodes - 1)),
      weight: [
        (t * (t * (2 - t) - 1)) / 2,
        1 + (t * t * (3 * t - 5)) / 2,
        (t * (1 + t * (4 - 3 * t))) / 2,
        (t * t * (t - 1)) / 2,
      ],
    };
  });
}

/**
 * @param {Raster} from
 * @param {number} gain
 * @param {Raster} sum
 */
function addResampled(from, gain, sum) {
  const down = cubicTaps(from.ny, sum.ny);
  cubicTaps(from.nx, sum.nx).forEach(({ index, weight }, x) => {
    const line = new Float32Array(from.ny);
    for (let tap = 0; tap < 4; tap++) {
      for (let y = 0; y < from.ny; y++) {
        line[y] += gain * weight[tap] * from.power[index[tap] * from.ny + y];
      }
    }
    down.forEach((taps, y) => {
      for (let tap = 0; tap < 4; tap++) {
        sum.power[x * sum.ny + y] += taps.weight[tap] * line[taps.index[tap]];
      }
    });
  });
}

/**
 * One band's map, or the A-weighted sum of all.
 * @param {Case} view
 * @param {number} band
 */
export function smoothRaster(view, band, side = 201) {
  const sum = { nx: side, ny: side, power: new Float32Array(side * side) };
  view.bands.forEach((own, index) => {
    if (band === ALL_BANDS || band === index) {
      addResampled(bandRaster(own), band === ALL_BANDS ? toPower(own.weight_db) : 1, sum);
    }
  });
  return sum;
}

/**
 * @param {Case} view
 * @param {number} band
 */
export function peakLevel(view, band) {
  const level = band === ALL_BANDS ? view.peak_dba : view.bands[band].peak_db;
  return level === null ? -Infinity : level;
}

/**
 * @param {Case} view
 * @param {number} hz 0 for all. A case without that band gives all.
 */
export function bandIndex(view, hz) {
  return view.bands.findIndex((band) => band.hz === hz);
}

/**
 * The same case with the maps of its second layer, if it has one.
 * @param {Case} view
 * @returns {Case}
 */
export function secondLayer(view) {
  if (!view.second) {
    return view;
  }
  const bands = view.bands.map((band) => ({
    ...band,
    ...band.second,
    patches: [],
    power: undefined,
  }));
  return { ...view, ...view.second, bands };
}

/** @param {Case} view */
export function weightingName(view) {
  return view.weighted ? "A-weighted" : "unweighted";
}

/** @param {number} hz */
export function bandName(hz) {
  return hz === 0 ? "all" : `${Number(hz.toPrecision(5))} Hz`;
}

/**
 * Each part counts by its duration.
 * @param {Case[]} parts
 * @param {(part: Case) => number | null} levelOf
 */
function meanLevel(parts, levelOf) {
  const time = parts.reduce((sum, part) => sum + part.duration_s, 0);
  return toLevel(
    parts.reduce((sum, part) => sum + part.duration_s * toPower(levelOf(part)), 0) / time,
  );
}

/**
 * It lies where it was loudest.
 * @param {Case[]} parts
 * @param {number} number
 * @returns {Source}
 */
function meanSource(parts, number) {
  const sightings = new Map(
    parts.map((part) => [part, part.sources.find((s) => s.number === number)]),
  );
  const seen = /** @type {Source[]} */ ([...sightings.values()].filter(Boolean));
  const loudest = seen.reduce((a, b) => (b.level_dba > a.level_dba ? b : a));
  /** @param {(source: Source) => number | null} levelOf */
  const mean = (levelOf) =>
    meanLevel(parts, (part) => {
      const source = sightings.get(part);
      return source ? levelOf(source) : null;
    });
  return {
    ...loudest,
    level_db: Number(mean((source) => source.level_db)),
    level_dba: Number(mean((source) => source.level_dba)),
    uncertainty_db: null,
    power_dba: mean((source) => source.power_dba),
    levels: loudest.levels.map((_, band) => mean((source) => source.levels[band])),
  };
}

/**
 * @param {Case[]} parts
 * @param {number} index
 * @returns {Band}
 */
function meanBand(parts, index) {
  const first = parts[0].bands[index];
  const time = parts.reduce((sum, part) => sum + part.duration_s, 0);
  const power = new Float32Array(first.nx * first.ny);
  for (const part of parts) {
    bandRaster(part.bands[index]).power.forEach((value, i) => {
      power[i] += (value * part.duration_s) / time;
    });
  }
  return {
    ...first,
    power,
    peak_db: toLevel(power.reduce((a, b) => Math.max(a, b))),
    mean_db: meanLevel(parts, (part) => part.bands[index].mean_db),
    patches: parts
      .flatMap((part) => part.bands[index].patches)
      .sort((a, b) => b[2] - a[2])
      .slice(0, 100),
    peaks: [],
  };
}

/**
 * The floor is the highest of the parts'.
 * @param {Case[]} parts
 * @returns {Case["account"]}
 */
function meanAccount(parts) {
  const level = meanLevel(parts, ({ account }) => account.level_dba);
  const floors = parts.flatMap(({ account }) => account.floor_dba ?? []);
  /** @param {number} index */
  const levelOf = (index) =>
    meanLevel(parts, ({ account }) =>
      toLevel(toPower(account.level_dba) * account.parts[index].share),
    );
  return {
    level_dba: level,
    floor_dba: floors.length > 0 ? Math.max(...floors) : null,
    parts: parts[0].account.parts.map((part, index) => ({
      ...part,
      share: toPower(levelOf(index)) / toPower(level),
    })),
  };
}

/** @param {Case} view */
function layout(view) {
  return JSON.stringify([
    view.region,
    view.weighted,
    view.bands.map((band) => [band.hz, band.nx, band.ny]),
  ]);
}

/**
 * The mean of a recording's parts; null unless they share one grid.
 * @param {Case[]} parts
 */
export function meanCase(parts) {
  const [first, last] = [parts[0], parts[parts.length - 1]];
  if (
    parts.length < 2 ||
    first.kind === "whole" ||
    parts.some((part) => layout(part) !== layout(first))
  ) {
    return null;
  }
  const numbers = new Set(parts.flatMap((part) => part.sources.map((source) => source.number)));
  const sources = [...numbers].map((number) => meanSource(parts, number));
  /** @type {Case} */
  const mean = {
    ...first,
    case: -1,
    duration_s: last.start_s + last.duration_s - first.start_s,
    bands: first.bands.map((_, index) => meanBand(parts, index)),
    sources: sources.sort((a, b) => b.level_dba - a.level_dba).slice(0, MOST_MEAN_SOURCES),
    echoes: [],
    account: meanAccount(parts),
    tones: [],
    sums: first.sums.map(({ name }, index) => ({
      name,
      level_db: meanLevel(parts, (part) => part.sums[index].level_db),
      level_dba: meanLevel(parts, (part) => part.sums[index].level_dba),
    })),
  };
  mean.peak_dba = toLevel(smoothRaster(mean, ALL_BANDS).power.reduce((a, b) => Math.max(a, b)));
  return mean;
}
