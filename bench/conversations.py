"""Score how well `tyto scene` keeps apart talkers who take turns, in simulated conversations.

    conversations.py BUILD SOUNDS

SOUNDS has the folders female_speech and male_speech, with mono clips at 16 kHz.
"""

import tempfile
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from timing import parse_folders, print_table, run, tyto_in

RATE = 16000
FRAME = RATE // 10
LENGTH = 60 * RATE
ROOMS = 10
NEAR = np.cos(np.radians(20))

Floats = NDArray[np.float64]


def unit(azimuth_deg: Floats, elevation_deg: Floats) -> Floats:
    azimuth, elevation = np.radians(azimuth_deg), np.radians(elevation_deg)
    flat = np.cos(elevation)
    return np.column_stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)])


TETRA = 0.042 * unit(np.array([45, -45, 135, -135]), np.array([35, -35, -35, 35]))


def take_turns(rng: np.random.Generator, voices: list[Floats]) -> Floats:
    """A turn is a stretch of the talker's clip. The next may overlap it, or follow a pause."""
    speech, start, talker = np.zeros((len(voices), LENGTH)), 0, 0
    while start < LENGTH:
        talker = (talker + int(rng.integers(1, len(voices)))) % len(voices)
        voice = np.roll(voices[talker], rng.integers(len(voices[talker])))
        turn = np.resize(voice, int(rng.uniform(1, 7) * RATE))
        speech[talker, start : start + len(turn)] += turn[: LENGTH - start]
        start += len(turn) + int(rng.uniform(-0.3, 1) * RATE)
    return speech


def record(rng: np.random.Generator, speech: Floats, directions: Floats, path: Path) -> None:
    size = rng.uniform([5, 5, 3], [8, 8, 4])
    absorption, order = pra.inverse_sabine(rng.uniform(0.3, 0.7), size)
    room = pra.ShoeBox(size, RATE, materials=pra.Material(absorption), max_order=order)
    room.add_microphone_array((size / 2 + TETRA).T)
    for signal, direction in zip(speech, directions, strict=True):
        room.add_source(size / 2 + rng.uniform(1, 2) * direction, signal)
    room.simulate()
    heard = room.mic_array.signals[:, :LENGTH].T
    hiss = 0.03 * heard.std() * rng.normal(size=heard.shape)
    soundfile.write(path, heard + hiss, RATE, "FLOAT")


def score(speech: Floats, directions: Floats, events: Floats) -> tuple[float, int]:
    """The share of the spoken frames that each talker's one object has, and the objects' count."""
    power = np.mean(speech.reshape(len(speech), -1, FRAME) ** 2, axis=-1)
    speaks = power > 0.01 * power.max(axis=1, keepdims=True)
    near = directions @ unit(events[:, 3], events[:, 4]).T > NEAR
    hits = near & speaks[:, events[:, 0].astype(int)]
    numbers = np.unique(events[:, 2])
    shared = hits.astype(int) @ (events[:, 2, None] == numbers)
    return shared[linear_sum_assignment(shared, maximize=True)].sum() / speaks.sum(), len(numbers)


def converse(
    tyto: Path, clips: list[Path], talkers: int, seed: int, folder: Path
) -> tuple[float, int]:
    rng = np.random.default_rng([talkers, seed])
    chosen = rng.choice(len(clips), talkers, replace=False)
    speech = take_turns(rng, [soundfile.read(clips[index])[0] for index in chosen])
    azimuths = rng.uniform(0, 360) + np.cumsum(rng.uniform(45, 90, talkers))
    directions = unit(azimuths, rng.uniform(0, 25, talkers))
    record(rng, speech, directions, folder / "talk.wav")
    run(tyto, "scene", folder / "talk.wav", "--array", "tetra", "--no-report", "-o", folder / "out")
    return score(speech, directions, np.loadtxt(folder / "out/talk.csv", delimiter=","))


def measure(tyto: Path, sounds: Path, folder: Path) -> None:
    clips = sorted(sounds.glob("*male_speech/*"))
    rows = []
    for talkers in (2, 3, 4):
        scores = [converse(tyto, clips, talkers, seed, folder) for seed in range(ROOMS)]
        share, objects = np.mean(scores, axis=0)
        rows.append([str(talkers), f"{100 * share:.0f} %", f"{objects:.1f}"])
    print_table(["Talkers", "Speech in its talker's object", "Objects"], *rows)


if __name__ == "__main__":
    args = parse_folders(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        measure(tyto_in(args.build), args.sounds, Path(scratch))
