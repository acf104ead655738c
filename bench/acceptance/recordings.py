"""Record sources as an engineer meets them, with pyroomacoustics, and score `tyto map` on them.

    python -m acceptance.recordings make FOLDER --arrays DIR [--cases N] [--seed S]
    python -m acceptance.recordings judge FOLDER TYTO [further options for `tyto map`]

DIR holds Acoular's geometry files. docs/results.md defines the situations and figures.
"""

import json
import shutil
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy.spatial.distance import cdist, pdist

from acceptance.mapping import Record, read_array, run_map
from acceptance.verbs import make_and_judge

RATE = 16000
LENGTH = 2 * RATE
LEAD_IN = RATE // 2  # lets the reverberation build up
DIPOLE_LENGTH = 0.01
REGION = 0.5  # half its width, in distances
CATCH = 0.25  # a row belongs to a source within this many wavelengths per aperture, in direction
SITUATIONS = ("open", "depth", "dipoles", "coherent", "room", "tones")


@dataclass
class Rig:
    file: str
    distances: tuple[float, float]
    bands: tuple[int, ...]
    most_sources: int
    position_error: float


RIGS = {
    "vogel64": Rig("tub_vogel64.xml", (1.5, 2.5), (1000, 2000, 4000), 4, 1e-3),
    "uma16": Rig("minidsp_uma-16.xml", (0.5, 1.2), (3150, 4000, 5000), 2, 2e-4),
}


def directions(points: np.ndarray) -> np.ndarray:
    return (points / np.linalg.norm(points, axis=1, keepdims=True))[:, :2]


def draw_points(
    rng: np.random.Generator, rig: Rig, aperture: float, z: float, depth: float
) -> np.ndarray:
    """Within the region, and a wavelength per aperture apart in the lowest band."""
    count = int(rng.integers(1, rig.most_sources + 1))
    while True:
        points = np.c_[rng.uniform(-0.85 * REGION, 0.85 * REGION, (count, 2)), np.ones(count)]
        if count == 1 or pdist(directions(points)).min() > 343 / rig.bands[0] / aperture:
            return points * z * rng.uniform(1 - depth, 1 + depth, (count, 1))


def transfers(box: Record, order: int, mics: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(points, mics, frequencies)"""
    import pyroomacoustics as pra  # only `make` needs it

    room = pra.ShoeBox(
        box["size"], fs=RATE, materials=pra.Material(box["absorption"]), max_order=order
    )
    room.set_sound_speed(box["speed"])
    room.add_microphone_array((box["origin"] + mics).T)
    for point in points:
        room.add_source(box["origin"] + point)
    room.compute_rir()
    return np.array([[np.fft.rfft(h, LEAD_IN + LENGTH) for h in row] for row in room.rir]).swapaxes(
        0, 1
    )


def draw_box(rng: np.random.Generator, z: float) -> Record:
    """y is up. The array stands 1.2 to 1.6 m above the floor, and clear of the walls."""
    size = rng.uniform([5, 3.2, z * 1.25 + 2.5], [9, 4.5, z * 1.25 + 6])
    origin = np.array(
        [size[0] / 2 + rng.uniform(-0.8, 0.8), rng.uniform(1.2, 1.6), rng.uniform(1, 1.8)]
    )
    surface = 2 * (size[0] * size[1] + size[1] * size[2] + size[0] * size[2])
    absorption = 0.161 * size.prod() / (surface * rng.uniform(0.3, 0.8))
    return {"size": size, "origin": origin, "absorption": absorption, "speed": rng.normal(343, 1.5)}


def draw_spectra(rng: np.random.Generator, situation: str, count: int, f: np.ndarray) -> np.ndarray:
    t = np.arange(LEAD_IN + LENGTH) / RATE
    spectra = np.fft.rfft(rng.normal(size=(count, len(t))))
    if situation == "coherent":
        spectra = spectra[0] * np.exp(-2j * np.pi * f * rng.uniform(0, 5e-4, (count, 1)))
    if situation == "tones":
        for spectrum in spectra:
            harmonics = np.arange(1, 40)[:, None] * rng.uniform(180, 450)
            harmonics = harmonics[harmonics[:, 0] < 7000]
            tones = np.cos(2 * np.pi * (harmonics * t + rng.random(harmonics.shape))).sum(0)
            spectrum[:] = np.fft.rfft(tones / tones.std()) + 0.1 * spectrum
    slope = (np.maximum(f, 300) / 2000) ** rng.uniform(-0.5, 0.25, (count, 1))
    return spectra * slope * (f > 100) * 10 ** (rng.uniform(-8, 0, (count, 1)) / 20)


def draw_case(
    rng: np.random.Generator, rig: Rig, mics: np.ndarray, situation: str
) -> tuple[np.ndarray, Record]:
    """The samples (mics, samples), and the truth."""
    z = round(rng.uniform(*rig.distances), 2)
    reference = mics[[np.linalg.norm(mics - mics.mean(0), axis=1).argmin()]]
    indoors = situation in ("room", "tones")
    depth = 0.25 if situation == "depth" else 0.1 if indoors else 0.02
    box = draw_box(rng, z)
    if not indoors:
        box.update(size=np.full(3, 12.0), origin=np.full(3, 6.0))
    while True:
        points = draw_points(rng, rig, pdist(mics).max(), z, depth)
        if np.all((box["origin"] + points > 0.3) & (box["origin"] + points < box["size"] - 0.3)):
            break
    f = np.fft.rfftfreq(LEAD_IN + LENGTH, 1 / RATE)
    actual = mics + rng.normal(0, rig.position_error, mics.shape)
    heard, direct = np.zeros(1), []
    for point, spectrum in zip(points, draw_spectra(rng, situation, len(points), f), strict=True):
        while True:  # the reference is kept out of a dipole's null
            axis = rng.normal(size=3)
            axis /= np.linalg.norm(axis)
            if situation != "dipoles" or abs(axis @ point) > 0.25 * np.linalg.norm(point):
                break
        monopole, dipole = (0, 1) if situation == "dipoles" else (1, rng.uniform(0, 0.5))
        moment = dipole * 343 / (2j * np.pi * np.maximum(f, 1) * DIPOLE_LENGTH)
        poles = point + np.outer([0.5, -0.5], axis) * DIPOLE_LENGTH
        feeds = np.array([monopole / 2 + moment, monopole / 2 - moment])[:, None] * spectrum
        heard = heard + np.sum(feeds * transfers(box, 17 * indoors, actual, poles), axis=0)
        direct.append(np.sum(feeds * transfers(box, 0, reference, poles), axis=0)[0])

    gains = 10 ** rng.normal(0, 0.5 / 20, (len(mics), 1)) * np.exp(
        1j * rng.normal(0, 0.05, (len(mics), 1))
    )
    samples = np.fft.irfft(heard * gains)[:, LEAD_IN:]
    samples += rng.normal(size=samples.shape) * samples.std() * 10 ** (-rng.uniform(15, 35) / 20)
    scale = 0.1 / samples.std()
    power = 2 * np.abs(np.fft.rfft(scale * np.fft.irfft(direct)[:, LEAD_IN:]) / LENGTH) ** 2
    thirds = 3 * np.log2(np.maximum(np.fft.rfftfreq(LENGTH, 1 / RATE), 1) / 1000)
    bands = {
        b: power[:, np.round(thirds) == round(3 * np.log2(b / 1000))].sum(1).tolist()
        for b in rig.bands
    }
    return scale * samples, {"distance": z, "points": points.tolist(), "power": bands}


def make(folder: Path, arrays: Path, cases: int, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for r, (name, rig) in enumerate(RIGS.items()):
        mics = read_array(shutil.copyfile(arrays / rig.file, folder / rig.file))
        for s, situation in enumerate(SITUATIONS):
            for index in range(cases):
                samples, truth = draw_case(
                    np.random.default_rng([seed, r, s, index]), rig, mics, situation
                )
                path = folder / f"{name}-{situation}-{index:03}.wav"
                sf.write(path, samples.T, RATE, "FLOAT")
                path.with_suffix(".json").write_text(json.dumps(truth))


def score_band(
    rows: np.ndarray, points: np.ndarray, power: np.ndarray, radius: float, figures: Record
) -> None:
    """rows holds x, y, z, the direct power, and the uncertainties of x and y."""
    belongs = cdist(directions(points), directions(rows[:, :3])) <= radius
    needed, strong = power > 0.1 * power.max(), rows[:, 3] > 0.05 * power.max()
    with np.errstate(divide="ignore"):
        errors, total = (
            10 * np.log10(x) for x in (belongs @ rows[:, 3] / power, rows[:, 3].sum() / power.sum())
        )
    figures["found"].extend(np.abs(errors[needed]) <= 2)
    figures["total_right"].append(abs(total) <= 2)
    figures["stray"].append(rows[~belongs.any(0), 3].sum() / max(rows[:, 3].sum(), 1e-30))
    one_each = np.all(belongs[:, strong].sum(1) <= 1) and belongs[needed].any(1).all()
    figures["rows_right"].append(one_each and belongs[:, strong].any(0).all())
    for point, own in zip(points[needed], belongs[needed], strict=True):
        if own.any():
            row = rows[own][rows[own, 3].argmax()]
            figures["covered"].extend(np.abs(row[:2] - point[:2] * row[2] / point[2]) <= row[4:])


def score_case(path: Path, rows: dict[int, np.ndarray], figures: Record) -> None:
    truth, rig = json.loads(path.with_suffix(".json").read_text()), RIGS[path.stem.split("-")[0]]
    aperture, powers = (
        pdist(read_array(path.with_name(rig.file))).max(),
        {int(b): np.array(p) for b, p in truth["power"].items()},
    )
    for band, power in powers.items():
        if power.max() > 0.01 * max(
            map(max, powers.values())
        ):  # a band between the tones is not scored
            score_band(
                rows[band], np.array(truth["points"]), power, CATCH * 343 / band / aperture, figures
            )


def map_case(path: Path, tyto: str, options: list[str]) -> dict[int, np.ndarray]:
    rig, z = (
        RIGS[path.stem.split("-")[0]],
        json.loads(path.with_suffix(".json").read_text())["distance"],
    )
    half, bands = REGION * z, ",".join(map(str, rig.bands))
    arguments = [
        str(path),
        "--array",
        str(path.with_name(rig.file)),
        "--distance",
        str(z),
        "--freq",
        bands,
        "--band",
        "third",
    ]
    rows = defaultdict(list)
    for row in run_map(tyto, [*arguments, f"--region={-half},{half},{-half},{half}", *options]):
        row["power"] = row["direct_power"] or row["power"]
        columns = ("x_m", "y_m", "z_m", "power", "x_uncertainty_m", "y_uncertainty_m")
        rows[round(float(row["frequency_hz"]))].append([float(row[c] or "nan") for c in columns])
    return {band: np.reshape(rows[band], (-1, 6)) for band in rig.bands}


def judge(
    folder: Path, tyto: str, options: list[str], rig: str, situation: str
) -> dict[str, float]:
    figures: Record = defaultdict(list)
    for path in sorted(folder.glob(f"{rig}-{situation}-*.wav")):
        start = time.perf_counter()
        rows = map_case(path, tyto, options)
        figures["seconds"].append(time.perf_counter() - start)
        score_case(path, rows, figures)
    return {name: float(np.mean(values)) for name, values in sorted(figures.items())}


def main() -> None:
    parser, making = make_and_judge(__doc__)
    making.add_argument("--arrays", type=Path, required=True)
    making.add_argument("--cases", type=int, default=30, help="for each array and situation")
    args = parser.parse_args()
    if args.verb == "make":
        return make(args.folder, args.arrays, args.cases, args.seed)
    for rig in RIGS:
        for situation in SITUATIONS:
            figures = judge(args.folder, args.tyto, args.options, rig, situation)
            print(
                f"{rig:8}{situation:9}", *(f"{k} {v:.2f}" for k, v in figures.items()), flush=True
            )


if __name__ == "__main__":
    main()
