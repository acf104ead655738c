"""Record meetings whose array, seating, changes and noises are all drawn independently, and
score `tyto scene` on them.

    python -m acceptance.meetings make FOLDER --voices DIR --sounds DIR [--scenes N] [--seed S]
    python -m acceptance.meetings judge FOLDER TYTO [further options for `tyto scene`]

docs/results.md defines the scenes and figures.
"""

import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal
from scipy.spatial.distance import cdist

from acceptance.mapping import Record
from acceptance.rooms import SPEECH, who_when_error
from acceptance.scenes import (
    FRAME,
    RATE,
    TETRA,
    active_frames,
    active_rms,
    draw_clip,
    read_objects,
    unit,
)
from acceptance.verbs import make_and_judge

LENGTH = 80 * RATE
SEATINGS = ("round", "end", "row")
CHANGES = ("still", "move", "swap")
NOISES = ("quiet", "music", "motors", "machine")


def ring(count: int, radius: float) -> np.ndarray:
    return radius * unit(np.arange(count) * 360 / count, np.zeros(count))


ARRAYS = {
    "ring4": ring(4, 0.032),
    "ring7": np.r_[np.zeros((1, 3)), ring(6, 0.0425)],
    "ring8": ring(8, 0.1),
    "tetra": TETRA,
}


def draw_seats(rng: np.random.Generator, seating: str, count: int) -> np.ndarray:
    """One more than the talkers, from the array. In a row, the first two nearly line up."""
    if seating == "end":
        seats = np.array([[x, y, 0] for x in (0.5, 1.25, 2.0) for y in (-0.8, 0.8)] + [[2.6, 0, 0]])
        seats = rng.permutation(seats)[: count + 1] + rng.normal(0, 0.05, (count + 1, 3))
    else:
        azimuths = (
            rng.permutation(8)[: count + 1] * 45
            + rng.uniform(-6, 6, count + 1)
            + rng.uniform(0, 360)
        )
        ranges = rng.uniform(0.8, 1.8, count + 1)
        if seating == "row":
            azimuths[1], ranges[:2] = (
                azimuths[0] + rng.uniform(-8, 8),
                (rng.uniform(0.8, 1.1), rng.uniform(1.8, 2.3)),
            )
        seats = ranges[:, None] * unit(azimuths, np.zeros(count + 1))
    return np.c_[seats[:, :2], rng.uniform(0.3, 0.55, count + 1)]


def draw_turns(
    rng: np.random.Generator, voices: Path, count: int
) -> list[tuple[int, int, np.ndarray]]:
    """Talker, start and sound. One in five is a single word, and one in five overlaps the last."""
    clips = defaultdict(list)
    for path in sorted(voices.iterdir()):
        clips[path.stem.rsplit("_", 1)[0]].append(path)
    speech = [
        np.concatenate([sf.read(p)[0] for p in clips[name]])
        for name in rng.choice(sorted(clips), count, False)
    ]
    order: list[int] = []
    turns, start, used = [], RATE // 2, np.zeros(count, int)
    while start < LENGTH - 2 * RATE:
        order = order or [int(t) for t in rng.permutation(count)]
        talker, word = order.pop(), rng.random() < 0.2
        length = min(
            int(RATE * (rng.uniform(0.3, 0.6) if word else rng.uniform(1.5, 6))), LENGTH - start
        )
        sound = np.take(speech[talker], used[talker] + np.arange(length + word * RATE), mode="wrap")
        used[talker] += len(sound)
        loudest = np.argmax(signal.oaconvolve(sound**2, np.ones(length), "valid"))
        turns.append(
            (
                talker,
                start,
                sound[loudest : loudest + length]
                * signal.windows.tukey(length, 480 / length)
                / active_rms(np.resize(speech[talker], LENGTH)),
            )
        )
        start += length + int(
            -rng.uniform(0.1, 0.4) * length
            if order and rng.random() < 0.2
            else rng.uniform(0.2, 1.2) * RATE
        )
    return turns


def draw_loop(rng: np.random.Generator, folder: Path) -> np.ndarray:
    clip = draw_clip(rng, folder)
    return np.resize(np.r_[clip, clip[::-1]], LENGTH)


def draw_diffuse(rng: np.random.Generator, folder: Path, mics: np.ndarray) -> np.ndarray:
    loop = draw_loop(rng, folder)
    f, _, spectra = signal.stft([np.roll(loop, rng.integers(LENGTH)) for _ in mics], RATE)
    values, vectors = np.linalg.eigh(np.sinc(2 * f[:, None, None] * cdist(mics, mics) / 343))
    root = vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.transpose(0, 2, 1)
    return signal.istft((root @ spectra.swapaxes(0, 1)).swapaxes(0, 1), RATE)[1][:, :LENGTH]


def draw_scene(
    rng: np.random.Generator, voices: Path, sounds: Path
) -> tuple[np.ndarray, np.ndarray, Record]:
    import pyroomacoustics as pra  # only `make` needs it

    array, seating, change, noise = (
        str(rng.choice(names)) for names in (list(ARRAYS), SEATINGS, CHANGES, NOISES)
    )
    mics, count = ARRAYS[array], int(rng.integers(2, 7))
    size = rng.uniform([6, 5.5, 2.6], [10, 8, 3.5])
    origin = np.r_[rng.uniform(2.7, size[:2] - [3.2, 2.7]), 0.8]
    material = pra.Material(pra.inverse_sabine(rng.uniform(0.25, 0.7), size)[0])

    def heard(sound: np.ndarray, place: np.ndarray) -> np.ndarray:
        room = pra.ShoeBox(size, fs=RATE, materials=material, max_order=22)
        room.add_microphone_array((origin + mics).T)
        room.add_source(origin + place)
        room.compute_rir()
        return np.array(
            [signal.oaconvolve(sound, np.resize(np.pad(h[0], (0, RATE)), RATE)) for h in room.rir]
        )

    seats, gains = draw_seats(rng, seating, count), 10 ** rng.uniform(-0.2, 0.2, count)
    later = {
        "still": range(count),
        "move": [count, *range(1, count)],
        "swap": [count - 1, *range(1, count - 1), 0],
    }[change]
    mixture, dry, turns, images = (
        np.zeros((len(mics), LENGTH + RATE)),
        np.zeros((count, LENGTH)),
        [],
        [],
    )
    for talker, start, sound in draw_turns(rng, voices, count):
        seat = seats[later[talker] if start > LENGTH // 2 else talker] + rng.normal(
            0, 0.03, 3
        )  # nobody sits quite still
        image = heard(gains[talker] * sound, seat)
        mixture[:, start : start + image.shape[1]] += image
        dry[talker, start : start + len(sound)] += sound
        turns.append((start, len(sound)))
        images.append(image[0, : len(sound)])
    mixture = mixture[:, :LENGTH]
    level = active_rms(mixture[0])

    def add(sound: np.ndarray, least_db: float, most_db: float) -> None:
        mixture[:] += (
            sound[:, :LENGTH]
            * level
            / sound[0, :LENGTH].std()
            * 10 ** (rng.uniform(least_db, most_db) / 20)
        )

    for _ in range({"quiet": 0, "motors": 2}.get(noise, 1)):
        place = (
            unit(rng.uniform(0, 360), -40) * 0.2
            if noise == "motors"
            else unit(rng.uniform(0, 360), 10) * 2.4
        )
        add(
            heard(draw_loop(rng, sounds / ("music" if noise == "music" else "machine_hum")), place),
            -12,
            -2,
        )
    add(draw_diffuse(rng, sounds / "noise", mics), -25, -3)
    mixture += rng.normal(0, level * 0.003, mixture.shape)
    truth = {
        "slices": [array, seating, change, noise],
        "active": [active_frames(x) for x in dry],
        "turns": turns,
    }
    gain = rng.uniform(0.05, 0.9) / np.abs(mixture).max()
    return (
        gain * mixture,
        mics,
        {**truth, "images": (gain * np.concatenate(images)).astype(np.float32)},
    )


def make(folder: Path, voices: Path, sounds: Path, scenes: int, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(scenes):
        mixture, mics, truth = draw_scene(np.random.default_rng([seed, index]), voices, sounds)
        sf.write(folder / f"{index:03}.wav", mixture.T, RATE, "PCM_24")
        np.savetxt(folder / f"{index:03}.csv", mics, "%.5f", ",")
        np.savez(folder / f"{index:03}.npz", **truth)


def score_scene(mix: Path, out: Path) -> dict[str, list[float]]:
    truth, mixture = np.load(mix.with_suffix(".npz")), sf.read(mix)[0]
    talkers = [
        o["id"]
        for o in json.loads((out / "objects.json").read_text())["objects"]
        if o["class"] in SPEECH
    ]
    found = np.zeros((len(talkers), LENGTH // FRAME), bool)
    with open(out / "tracks.csv", newline="") as file:
        for row in csv.DictReader(file):
            if int(row["id"]) in talkers:
                found[talkers.index(int(row["id"])), int(10 * float(row["time_s"]) + 0.01)] = True
    stems = read_objects(out, mixture)
    figures: Record = defaultdict(list)
    speech = sum((stems[number] for number in talkers), np.zeros(LENGTH))
    for (start, length), image in zip(
        truth["turns"], np.split(truth["images"], np.cumsum(truth["turns"][:-1, 1])), strict=True
    ):
        figures["words_kept" if length < RATE else "turns_kept"].append(
            speech[start : start + length] @ image > 0.5 * image @ image
        )
    error = who_when_error(truth["active"], found)[0]
    return {
        **figures,
        "who_when_error": [error],
        "count_right": [len(talkers) == len(truth["active"])],
    }


def judge(folder: Path, tyto: str, options: list[str]) -> dict[str, dict[str, float]]:
    figures: Record = defaultdict(lambda: defaultdict(list))
    for mix in sorted(folder.glob("*.wav")):
        with tempfile.TemporaryDirectory() as out:
            command: list[str | Path] = [
                tyto,
                "scene",
                mix,
                "--array",
                mix.with_suffix(".csv"),
                "--no-report",
                "-o",
                out,
                *options,
            ]
            subprocess.run(command, check=True, capture_output=True)
            for name, values in score_scene(mix, Path(out) / mix.stem).items():
                for part in ("all", *np.load(mix.with_suffix(".npz"))["slices"]):
                    figures[str(part)][name].extend(values)
    return {
        part: {name: float(np.mean(v)) for name, v in sorted(figures[part].items())}
        for part in ("all", *SEATINGS, *CHANGES, *NOISES, *ARRAYS)
        if part in figures
    }


def main() -> None:
    parser, making = make_and_judge(__doc__)
    making.add_argument("--voices", type=Path, required=True)
    making.add_argument("--sounds", type=Path, required=True)
    making.add_argument("--scenes", type=int, default=90)
    args = parser.parse_args()
    if args.verb == "make":
        return make(args.folder, args.voices, args.sounds, args.scenes, args.seed)
    for part, figures in judge(args.folder, args.tyto, args.options).items():
        print(f"{part:8}", *(f"{name} {value:.2f}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
