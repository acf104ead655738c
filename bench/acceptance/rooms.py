"""Play half-minute scenes through measured room responses, and score `tyto scene` on them.

    python -m acceptance.rooms make FOLDER --rooms DIR --sounds DIR [--scenes N] [--seed S]
    python -m acceptance.rooms judge FOLDER TYTO [further options for `tyto scene`]

docs/results.md defines the scenes and figures.
"""

import csv
import json
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import ndimage, signal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from acceptance.mapping import Record
from acceptance.scenes import (
    FRAME,
    RATE,
    active_frames,
    active_rms,
    draw_clip,
    match_stems,
    read_objects,
    unit,
)
from acceptance.verbs import make_and_judge

LENGTH = 30 * RATE
SPEECH = ("female_speech", "male_speech", "child_speech", "speech")
LEAST_ANGLE = 30
COLLAR = 2  # frames round a true start or end that are not scored
PAUSE = 5  # shorter pauses, in frames, count as sound
KINDS = ("meeting", "household")


def read_mics(folder: Path) -> np.ndarray | None:
    """None stands for first-order ambisonics."""
    path = folder / "array.csv"
    return np.loadtxt(path, delimiter=",", skiprows=1) if path.exists() else None


def angles(mics: np.ndarray | None, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between unit vectors, as far as the array can tell: a line is along x, a plane at z = 0."""
    if mics is not None and not mics[:, 1:].any():
        return np.degrees(np.abs(np.arccos(a[..., 0]) - np.arccos(b[..., 0])))
    if mics is not None and not mics[:, 2].any():
        a, b = (np.concatenate([v[..., :2], np.abs(v[..., 2:])], axis=-1) for v in (a, b))
    return np.degrees(np.arccos(np.clip(np.sum(a * b, axis=-1), -1, 1)))


def draw_seat(rng: np.random.Generator, room: Path) -> tuple[np.ndarray, np.ndarray]:
    """A response (channels, taps) and its direction. An ambisonic one is turned about z."""
    with open(room / "sources.csv", newline="") as file:
        seat = rng.choice(np.array(list(csv.DictReader(file))))
    response, turn = sf.read(room / seat["file"])[0].T, 0.0
    if read_mics(room) is None:
        turn = rng.uniform(0, 2 * np.pi)
        turned = (response[3] + 1j * response[1]) * np.exp(1j * turn)
        response[3], response[1] = turned.real, turned.imag
    direction = unit(float(seat["azimuth_deg"]) + np.degrees(turn), float(seat["elevation_deg"]))
    return response / np.linalg.norm(response[0]), direction


def draw_seats(
    rng: np.random.Generator, room: Path, count: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Fewer, if the room has too few that lie apart."""
    seats: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(60):
        response, direction = draw_seat(rng, room)
        if len(seats) < count and all(
            angles(read_mics(room), direction, d) >= LEAST_ANGLE for _, d in seats
        ):
            seats.append((response, direction))
    return seats


def draw_talkers(rng: np.random.Generator, sounds: Path, count: int) -> np.ndarray:
    """Turns of 1 to 6 s. Three in ten begin before the last has ended."""
    voices = defaultdict(list)
    for path in sorted(p for name in SPEECH for p in sounds.glob(f"{name}/*")):
        voices[path.stem.rsplit("_", 1)[0]].append(path)
    clips = [
        np.concatenate([sf.read(p)[0] for p in voices[v]])
        for v in rng.choice(sorted(voices), count, False)
    ]
    dry, start, order = np.zeros((count, LENGTH)), RATE // 2, list(range(count))
    while start < LENGTH - RATE:
        talker = order.pop(0)
        order = order or [int(t) for t in rng.permutation(count)]
        length = min(int(rng.uniform(1, 6) * RATE), len(clips[talker]), LENGTH - start)
        offset = rng.integers(len(clips[talker]) - length + 1)
        turn = clips[talker][offset : offset + length] * signal.windows.tukey(length, 800 / length)
        dry[talker, start : start + length] += turn
        overlaps = count > 1 and order[0] != talker and rng.random() < 0.3
        start += length + int(
            -rng.uniform(0.1, 0.5) * length if overlaps else rng.uniform(0.1, 1.5) * RATE
        )
    return dry


def draw_recurring(rng: np.random.Generator, folder: Path) -> np.ndarray:
    """One clip, heard one to three times."""
    clip, dry = draw_clip(rng, folder)[: LENGTH // 3], np.zeros((3, LENGTH // 3))
    for third in rng.choice(3, rng.integers(1, 4), replace=False):
        start = rng.integers(LENGTH // 3 - len(clip) + 1)
        dry[third, start : start + len(clip)] = clip
    return dry.ravel()


def draw_noise(rng: np.random.Generator, folder: Path, mics: np.ndarray | None) -> np.ndarray:
    clip, channels = draw_clip(rng, folder), 4 if mics is None else len(mics)
    apart = np.array(
        [np.resize(np.roll(clip, c * len(clip) // channels), LENGTH) for c in range(channels)]
    )
    if mics is None:
        return apart * np.sqrt([[1.0], [1 / 3], [1 / 3], [1 / 3]])
    f, _, spectra = signal.stft(apart, RATE)
    values, vectors = np.linalg.eigh(np.sinc(2 * f[:, None, None] * cdist(mics, mics) / 343))
    root = vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.transpose(0, 2, 1)
    return signal.istft(np.einsum("fij,jft->ift", root, spectra), RATE)[1][:, :LENGTH]


def draw_scene(
    rng: np.random.Generator, room: Path, sounds: Path, kind: str
) -> tuple[np.ndarray, Record]:
    seats = draw_seats(rng, room, int(rng.integers(1 if kind == "meeting" else 2, 5)))
    talkers = len(seats) if kind == "meeting" else 1
    others = sorted(p.name for p in sounds.iterdir() if p.name not in (*SPEECH, "noise"))
    classes = ["speech"] * talkers + list(rng.choice(others, len(seats) - talkers, replace=False))
    dry = [
        *draw_talkers(rng, sounds, talkers),
        *(draw_recurring(rng, sounds / c) for c in classes[talkers:]),
    ]
    levels = [10 ** (rng.uniform(-5, 5) / 20) / active_rms(x) for x in dry]
    images = np.array(
        [
            signal.oaconvolve(g * x[None], h, axes=1)[:, :LENGTH]
            for g, x, (h, _) in zip(levels, dry, seats, strict=True)
        ]
    )
    noise = draw_noise(rng, sounds / "noise", read_mics(room))
    mixture = images.sum(0) + noise / active_rms(noise[0]) * 10 ** (-rng.uniform(10, 30) / 20)
    gain = rng.uniform(0.05, 0.9) / np.abs(mixture).max()
    truth = {
        "images": (gain * images[:, 0]).astype(np.float32),
        "active": [active_frames(x) for x in dry],
    }
    return gain * mixture, {**truth, "directions": [d for _, d in seats], "classes": classes}


def make(folder: Path, rooms: Path, sounds: Path, scenes: int, seed: int) -> None:
    arrays = defaultdict(list)
    for room in sorted(rooms.iterdir()):
        arrays[room.name.split("-")[0]].append(room)
    for a, (array, own) in enumerate(arrays.items()):
        (folder / array).mkdir(parents=True, exist_ok=True)
        if read_mics(own[0]) is not None:
            shutil.copyfile(own[0] / "array.csv", folder / array / "array.csv")
        for index in range(scenes):
            kind, room = KINDS[index % 2], own[index // 2 % len(own)]
            mixture, truth = draw_scene(np.random.default_rng([seed, a, index]), room, sounds, kind)
            sf.write(folder / array / f"{kind}-{index:03}.wav", mixture.T, RATE, "PCM_24")
            np.savez(folder / array / f"{kind}-{index:03}.npz", **truth)


def without_pauses(active: np.ndarray) -> np.ndarray:
    padded = np.pad(active, ((0, 0), (PAUSE, PAUSE)))
    return ndimage.binary_closing(padded, np.ones((1, PAUSE)))[:, PAUSE:-PAUSE]


def who_when_error(true: np.ndarray, found: np.ndarray) -> tuple[float, np.ndarray]:
    """Of (sources, frames) and (objects, frames), with the scored frames that each pair shares."""
    true, found = without_pauses(true), without_pauses(found)
    steady = ndimage.minimum_filter1d(true, 2 * COLLAR + 1) == ndimage.maximum_filter1d(
        true, 2 * COLLAR + 1
    )
    scored = steady.all(0)
    together = (true[:, None] & found)[..., scored].sum(2)
    wrong = (
        np.maximum(true.sum(0), found.sum(0))[scored].sum()
        - together[linear_sum_assignment(together, maximize=True)].sum()
    )
    return wrong / true[:, scored].sum(), together


def score_scene(mix: Path, out: Path, lines: list[Record], figures: Record) -> None:
    truth, mixture = np.load(mix.with_suffix(".npz")), sf.read(mix)[0]
    stems, objects = (
        read_objects(out, mixture),
        json.loads((out / "objects.json").read_text())["objects"],
    )
    rows = {o["id"]: row for row, o in enumerate(objects)}
    heard = np.zeros((len(objects), LENGTH // FRAME, 3))
    for line in lines:
        heard[rows[line["id"]], int(10 * line["time_s"] + 0.01)] = unit(
            line["azimuth_deg"], line["elevation_deg"]
        )

    true = truth["active"]
    error, together = who_when_error(true, np.asarray(heard.any(2)))
    sources, matches = linear_sum_assignment(together, maximize=True)
    figures["who_when_error"].append(error)
    figures["count_right"].append(len(objects) == len(true))
    figures["surplus"].append(max(len(objects) - len(true), 0))
    if len(true) > 1:
        figures["si_sdri"].extend(
            match_stems(truth["images"].astype(float), list(stems.values()), mixture[:, 0])[0]
        )

    named = np.zeros(len(true), bool)
    for source, match in zip(sources, matches, strict=True):
        if not together[source, match]:
            continue
        entry, frames = objects[match], heard[match].any(1)
        figures["angle"].append(
            np.median(
                angles(read_mics(mix.parent), heard[match, frames], truth["directions"][source])
            )
        )
        said = (
            "speech"
            if entry["class"] in SPEECH
            else "other"
            if entry["class"] == "unknown"
            else entry["class"]
        )
        named[source] = said == truth["classes"][source]
        if not entry["doubtful"] and said != "other" and truth["classes"][source] != "speech":
            figures["sure_but_wrong"].append(not named[source])
    for right, name in zip(named, truth["classes"], strict=True):
        figures["speech_named" if name == "speech" else "others_named"].append(right)


def judge(folder: Path, tyto: str, options: list[str], kind: str) -> dict[str, float]:
    """On one array's folder."""
    mixes = sorted(folder.glob(f"{kind}-*.wav"))
    figures: Record = defaultdict(list)
    array = "foa" if read_mics(folder) is None else str(folder / "array.csv")
    for mix in mixes:
        with tempfile.TemporaryDirectory() as out:
            command = [
                tyto,
                "scene",
                str(mix),
                "--array",
                array,
                "--no-report",
                "--format",
                "jsonl",
                "-o",
                out,
            ]
            lines = subprocess.run(
                command + options, check=True, stdout=subprocess.PIPE, text=True
            ).stdout
            events = [
                line for line in map(json.loads, lines.splitlines()) if line["type"] == "event"
            ]
            score_scene(mix, Path(out) / mix.stem, events, figures)
    return {
        k: float((np.median if k == "angle" else np.mean)(v)) for k, v in sorted(figures.items())
    }


def main() -> None:
    parser, making = make_and_judge(__doc__)
    making.add_argument("--rooms", type=Path, required=True)
    making.add_argument("--sounds", type=Path, required=True)
    making.add_argument("--scenes", type=int, default=60, help="for each array")
    args = parser.parse_args()
    if args.verb == "make":
        return make(args.folder, args.rooms, args.sounds, args.scenes, args.seed)
    for folder in sorted(args.folder.iterdir()):
        for kind in KINDS:
            try:
                figures = (
                    f"{k} {v:.2f}" for k, v in judge(folder, args.tyto, args.options, kind).items()
                )
                print(f"{folder.name:7}{kind:10}", *figures, flush=True)
            except subprocess.CalledProcessError:
                print(f"{folder.name:7}{kind:10} refused", flush=True)


if __name__ == "__main__":
    main()
