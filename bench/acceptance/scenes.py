"""Render room scenes with pyroomacoustics, and score `tyto scene` on them.

    scenes.py make FOLDER --sounds DIR [--array A] [--scenes N] [--seed S] [--crowded]
    scenes.py judge FOLDER TYTO [further options for `tyto scene`]

A scene lasts four seconds and has two to four sources of DCASE's 13 classes, most of them moving,
in a shoebox room with diffuse noise. DIR has a folder of clips for each class, and `noise`.
"""

import argparse
import csv
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

CLASSES = [
    "female_speech",
    "male_speech",
    "clapping",
    "telephone",
    "laughter",
    "domestic",
    "footsteps",
    "door",
    "music",
    "instrument",
    "water_tap",
    "bell",
    "knock",
]
RATE = 16000
LENGTH = 4 * RATE
FRAME = RATE // 10
WAYPOINT_HOP = 2 * FRAME
EARLY_ORDER = 4  # reflections that follow a moving source; later ones are those of its mean place

Events = list[tuple[int, int, int, float, float]]  # frame, class, source, azimuth, elevation
Frames = dict[int, list[np.ndarray]]  # each frame's unit vectors
Segments = dict[tuple[int, int], Frames]


def unit(azimuth: np.ndarray | float, elevation: np.ndarray | float) -> np.ndarray:
    az, el = np.radians(azimuth), np.radians(elevation)
    return np.stack([np.cos(az) * np.cos(el), np.sin(az) * np.cos(el), np.sin(el)], axis=-1)


TETRA = 0.042 * unit(np.array([45, -45, 135, -135]), np.array([35, -35, -35, 35]))
ARRAYS = {
    "tetra": TETRA,
    "respeaker-hat": 0.0405 * unit(np.array([180, 90, 0, -90]), np.zeros(4)),
    "ring6": 0.05 * unit(np.arange(6) * 60, np.zeros(6)),  # no preset: passed as a geometry file
}


def frame_power(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.mean(x.reshape(-1, FRAME) ** 2, axis=1))


def active_frames(x: np.ndarray) -> np.ndarray:
    power = frame_power(x)
    return np.asarray(power > 0.01 * power.max())


def active_rms(x: np.ndarray) -> float:
    return float(np.sqrt(frame_power(x)[active_frames(x)].mean()))


def draw_clip(rng: np.random.Generator, folder: Path) -> np.ndarray:
    files = sorted(folder.iterdir())
    return np.asarray(sf.read(files[rng.integers(len(files))])[0])


def draw_event(rng: np.random.Generator, folder: Path) -> np.ndarray:
    while True:
        clip = draw_clip(rng, folder)
        start = rng.integers(abs(len(clip) - LENGTH) + 1)
        if len(clip) >= LENGTH:
            event = clip[start : start + LENGTH]
        else:
            event = np.pad(clip, (start, LENGTH - len(clip) - start))
        if np.abs(event).max() > 0.1 * np.abs(clip).max():
            return np.asarray(event / active_rms(event))


def draw_path(rng: np.random.Generator, room: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Positions every 100 ms. Three sources in four sway by up to 1 m along each axis."""
    phase = np.linspace(0, 2 * np.pi, LENGTH // FRAME + 1)[:, None]
    while True:
        start = rng.uniform(0.5, room - 0.5)
        reach = np.minimum(np.minimum(start, room - start) - 0.5, 1) * rng.random(3)
        path = start + (rng.random() < 0.75) * reach * np.sin(phase * rng.uniform(0, 2, 3))
        if np.linalg.norm(path - centre, axis=1).min() > 0.75:
            return np.asarray(path)


def responses(
    room: np.ndarray, absorption: float, order: int, mics: np.ndarray, points: np.ndarray, taps: int
) -> np.ndarray:
    import pyroomacoustics as pra  # only `make` needs it

    box = pra.ShoeBox(room, fs=RATE, materials=pra.Material(absorption), max_order=order)
    box.add_microphone_array(mics.T)
    for point in points:
        box.add_source(point)
    box.compute_rir()
    out = np.zeros((len(points), len(mics), taps))
    for m, row in enumerate(box.rir):
        for p, rir in enumerate(row):
            out[p, m, : len(rir)] = rir[:taps]
    return out


def spatialise(
    dry: np.ndarray, path: np.ndarray, room: np.ndarray, rt60: float, mics: np.ndarray
) -> np.ndarray:
    surface = 2 * (room[0] * room[1] + room[1] * room[2] + room[0] * room[2])
    absorption = 0.161 * room.prod() / (surface * rt60)
    taps = int(rt60 * RATE * 2 / 3)
    order = int(343 * taps / RATE * surface / (4 * room.prod()))
    middle = path.mean(0, keepdims=True)
    late = responses(room, absorption, order, mics, middle, taps)[0]
    late -= responses(room, absorption, EARLY_ORDER, mics, middle, taps)[0]
    image = signal.fftconvolve(dry[None], late, axes=1)[:, :LENGTH]

    waypoints = path[:: WAYPOINT_HOP // FRAME]
    for i, early in enumerate(responses(room, absorption, EARLY_ORDER, mics, waypoints, 2400)):
        start, stop = max((i - 1) * WAYPOINT_HOP, 0), min((i + 1) * WAYPOINT_HOP, LENGTH)
        fade = np.cos(np.pi / 2 * (np.arange(start, stop) / WAYPOINT_HOP - i)) ** 2
        part = signal.fftconvolve((dry[start:stop] * fade)[None], early, axes=1)
        image[:, start : start + part.shape[1]] += part[:, : LENGTH - start]
    return np.asarray(image)


def diffuse_noise(rng: np.random.Generator, folder: Path, mics: np.ndarray) -> np.ndarray:
    clip = draw_clip(rng, folder)
    starts = rng.integers(len(clip)) + np.arange(len(mics)) * len(clip) // len(mics)
    f, _, spectra = signal.stft([np.resize(np.roll(clip, s), LENGTH) for s in starts], RATE)
    values, vectors = np.linalg.eigh(np.sinc(2 * f[:, None, None] * cdist(mics, mics) / 343))
    root = vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.transpose(0, 2, 1)
    return np.asarray(signal.istft(np.einsum("fij,jft->ift", root, spectra), RATE)[1][:, :LENGTH])


def draw_scene(
    rng: np.random.Generator, sounds: Path, array: np.ndarray = TETRA, crowded: bool = False
) -> tuple[np.ndarray, np.ndarray, Events]:
    """The mixture (mics, samples), each source's image (sources, mics, samples), the labels."""
    room, rt60 = rng.uniform([5, 5, 3], [8, 8, 4]), rng.uniform(0.2, 0.6)
    centre = room / 2 + rng.uniform(-0.3, 0.3, 3)
    present = [i for i, name in enumerate(CLASSES) if (sounds / name).is_dir()]
    images = []
    events: Events = []
    count = rng.choice([2, 3, 4, 5], p=[0.1, 0.2, 0.3, 0.4]) if crowded else rng.integers(2, 5)
    for source in range(count):
        label = int(rng.choice(present))
        dry = draw_event(rng, sounds / CLASSES[label]) * 10 ** (rng.uniform(-5, 5) / 20)
        path = draw_path(rng, room, centre)
        images.append(spatialise(dry, path, room, rt60, centre + array))
        x, y, z = ((path[1:] + path[:-1]) / 2 - centre).T
        azimuth, elevation = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        for frame in np.flatnonzero(active_frames(dry)):
            events.append(
                (int(frame), label, source, round(azimuth[frame]), round(elevation[frame]))
            )
    clean = np.sum(images, axis=0)
    noise = diffuse_noise(rng, sounds / "noise", array)
    noise *= active_rms(clean[0]) / active_rms(noise[0]) * 10 ** (-rng.uniform(6, 30) / 20)
    gain = rng.uniform(0.05, 0.9) / np.abs(clean + noise).max()
    return gain * (clean + noise), gain * np.array(images), sorted(events)


def prepare(folder: Path, array: str) -> None:
    for part in ("mix", "images", "labels"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / f"{array}.csv", ARRAYS[array], "%.6f", ",")


def write_scene(
    folder: Path, sounds: Path, seed: int, array: str, crowded: bool, index: int
) -> None:
    rng = np.random.default_rng([seed, index])
    mixture, images, events = draw_scene(rng, sounds, ARRAYS[array], crowded)
    sf.write(folder / f"mix/{index:04}.wav", mixture.T, RATE, "PCM_24")
    np.save(folder / f"images/{index:04}.npy", images[:, 0].astype(np.float32))
    with open(folder / f"labels/{index:04}.csv", "w", newline="") as file:
        csv.writer(file).writerows(events)


def make(
    folder: Path, sounds: Path, scenes: int, seed: int, array: str = "tetra", crowded: bool = False
) -> None:
    prepare(folder, array)
    for index in range(scenes):
        write_scene(folder, sounds, seed, array, crowded, index)


def si_sdr(truth: np.ndarray, estimate: np.ndarray) -> float:
    target = truth * (estimate @ truth) / (truth @ truth)
    return float(
        10 * np.log10((target @ target + 1e-12) / (np.sum((estimate - target) ** 2) + 1e-9))
    )


def match_stems(
    images: np.ndarray, stems: list[np.ndarray], mixture: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each true source's SI-SDR improvement and stem. The mixture stands in for a missing stem."""
    stems = stems + [mixture] * (len(images) - len(stems))
    gains = np.array([[si_sdr(s, e) - si_sdr(s, mixture) for e in stems] for s in images])
    sources, chosen = linear_sum_assignment(gains, maximize=True)
    return gains[sources, chosen], chosen


def read_events(path: Path) -> Events:
    with open(path, newline="") as file:
        rows = [r for r in csv.reader(file) if r]
    events = [(int(r[0]), int(r[1]), int(r[2]), float(r[3]), float(r[4])) for r in rows]
    if any(not 0 <= e[1] < len(CLASSES) for e in events):
        raise ValueError(f"{path}: a class number is outside 0 to {len(CLASSES) - 1}")
    return events


def read_objects(folder: Path, mixture: np.ndarray) -> dict[int, np.ndarray]:
    """Channel 0 of each object at the mixture's length, by object number."""
    rest = mixture - sf.read(folder / "residual.wav")[0]
    stems = {}
    for entry in json.loads((folder / "objects.json").read_text())["objects"]:
        audio, start = sf.read(folder / entry["file"], always_2d=True)[0], entry["start_sample"]
        audio = np.pad(audio, ((start, len(mixture) - start - len(audio)), (0, 0)))
        stems[entry["id"]] = audio[:, 0]
        rest -= audio
    if np.sum(rest**2) > 1e-4 * np.sum(mixture**2):
        raise ValueError(f"{folder}: the objects and the residual do not add up to the input")
    return stems


def angles_between(a: Events, b: Events) -> np.ndarray:
    u, v = (unit(*np.array([e[3:] for e in side]).reshape(-1, 2).T) for side in (a, b))
    return np.asarray(np.degrees(np.arccos(np.clip(u @ v.T, -1, 1))))


def frame_angles(truth: Events, found: Events) -> list[float]:
    """Angular error of the rows that pair up frame by frame, whatever their class."""
    angles: list[float] = []
    for frame in {e[0] for e in truth}:
        cost = angles_between(*([e for e in side if e[0] == frame] for side in (truth, found)))
        angles.extend(cost[linear_sum_assignment(cost)])
    return angles


def describes(truth: Events, found: Events) -> bool:
    """Whether one object's rows have one source's class, and mostly its frames and direction."""
    hits = np.sum(np.less_equal(frame_angles(truth, found), 20))
    return bool(4 * hits >= len(truth) + len(found) and {e[1] for e in found} == {truth[0][1]})


def by_segment(events: Events) -> Segments:
    """Unit vectors, keyed by (second, class) and then by frame."""
    table: Segments = defaultdict(lambda: defaultdict(list))
    for frame, label, _, azimuth, elevation in events:
        table[frame // 10, label][frame].append(unit(np.array(azimuth), np.array(elevation)))
    return table


def track_angles(truth: Frames, found: Frames) -> list[float]:
    """Mean angular error of each reference track that has a match in one segment and class."""
    angles = defaultdict(list)
    for frame in truth.keys() & found.keys():
        cosine = np.clip(np.array(truth[frame]) @ np.array(found[frame]).T, -1, 1)
        cost = np.degrees(np.arccos(cosine))
        for track, match in zip(*linear_sum_assignment(cost), strict=True):
            angles[track].append(cost[track, match])
    return [float(np.mean(a)) for a in angles.values()]


def seld_metrics(pairs: list[tuple[Events, Events]], classes: int = 13) -> dict[str, float]:
    """The DCASE 2023 task 3 figures, macro-averaged, over (reference, prediction) pairs."""
    hits, astray, extra, missed, angle = np.zeros((5, classes))
    errors = references = 0
    for reference, prediction in pairs:
        truths, founds = by_segment(reference), by_segment(prediction)
        for second in range(-(-max((e[0] for e in reference), default=0) // 10)):
            wrong, lost = (astray + extra).sum(), missed.sum()
            for c in range(classes):
                truth, found = truths[second, c], founds[second, c]
                n_true = max(map(len, truth.values()), default=0)
                n_found = max(map(len, found.values()), default=0)
                references += n_true
                angles = np.array(track_angles(truth, found))
                if n_true and n_found and not len(angles):
                    missed[c] += n_found
                    continue
                hits[c] += np.sum(angles <= 20)
                astray[c] += np.sum(angles > 20)
                angle[c] += angles.sum()
                extra[c] += max(n_found - n_true, 0)
                missed[c] += max(n_true - n_found, 0)
            errors += max((astray + extra).sum() - wrong, missed.sum() - lost)
    matched, eps = hits + astray, np.finfo(float).eps
    er = float(errors / references)
    f = float(np.mean(hits / (matched + (extra + missed) / 2 + eps)))
    le = float(np.mean(np.where(matched > 0, angle / (matched + eps), 180)))
    lr = float(np.mean(matched / (matched + missed + eps)))
    return {"er": er, "f": f, "le": le, "lr": lr, "seld": (er + 1 - f + le / 180 + 1 - lr) / 4}


def judge(folder: Path, tyto: str, options: list[str]) -> dict[str, float]:
    mixes, geometry = sorted((folder / "mix").glob("*.wav")), next(folder.glob("*.csv"))
    array = str(geometry) if geometry.stem == "ring6" else geometry.stem
    flat = not ARRAYS[geometry.stem][:, 2].any()
    gains: list[float] = []
    pairs, counted, angles, described = [], [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        command = [tyto, "scene", *map(str, mixes), "--array", array, "--no-report", "-o", str(out)]
        start = time.perf_counter()
        subprocess.run(command + options, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        for mix in mixes:
            mixture = sf.read(mix)[0]
            images = np.load(folder / f"images/{mix.stem}.npy").astype(float)
            stems = read_objects(out / mix.stem, mixture)
            truth, found = (read_events(d / f"{mix.stem}.csv") for d in (folder / "labels", out))
            if not {e[2] for e in found} <= set(stems):
                raise ValueError(f"{mix.name}: the event list has an object with no audio")
            if flat:  # a flat array cannot tell above from below
                truth, found = ([(*e[:4], abs(e[4])) for e in side] for side in (truth, found))
            gain, chosen = match_stems(images, list(stems.values()), mixture[:, 0])
            numbers = dict(enumerate(stems))
            for source, stem in enumerate(chosen):
                rows = [e for e in found if e[2] == numbers.get(stem)]
                described.append(describes([e for e in truth if e[2] == source], rows))
            gains.extend(gain)
            counted.append(len(stems) == len(images))
            angles.extend(frame_angles(truth, found))
            pairs.append((truth, found))
    return {
        "si_sdri": float(np.mean(gains)),
        "count_right": float(np.mean(counted)),
        "objects_right": float(np.mean(described)),
        **seld_metrics(pairs),
        "frame_f": 2 * sum(a <= 20 for a in angles) / sum(len(t) + len(f) for t, f in pairs),
        "frame_angle": float(np.median(angles or [180])),
        "times_real_time": len(mixes) * LENGTH / RATE / seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    making, judging = verbs.add_parser("make"), verbs.add_parser("judge")
    making.add_argument("folder", type=Path)
    making.add_argument("--sounds", type=Path, required=True)
    making.add_argument("--array", choices=ARRAYS, default="tetra")
    making.add_argument("--scenes", type=int, default=200)
    making.add_argument("--seed", type=int, default=0)
    making.add_argument(
        "--crowded",
        action="store_true",
        help="two to five sources, as often as ASA's generator draws them",
    )
    judging.add_argument("folder", type=Path)
    judging.add_argument("tyto")
    judging.add_argument("options", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if args.verb == "make":
        make(args.folder, args.sounds, args.scenes, args.seed, args.array, args.crowded)
    else:
        print(*(f"{k} {v:.3f}" for k, v in judge(args.folder, args.tyto, args.options).items()))


if __name__ == "__main__":
    main()
