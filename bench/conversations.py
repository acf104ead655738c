"""Score how well `tyto scene` keeps talkers apart in simulated conversations, and time it.

    conversations.py BUILD SOUNDS

SOUNDS has the folders female_speech and male_speech.
"""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from scipy.optimize import linear_sum_assignment
from talk import RATE, TETRA, Floats, read_voices, record, unit
from timing import best_seconds, parse_folders, print_table, run, tyto_in

FRAME = RATE // 10
ROOMS = 10
NEAR = np.cos(np.radians(20))
LEAD_INS_S = (0.7, 1.6, 3)


@dataclass
class Setting:
    name: str
    talkers: int
    seconds: int
    apart_deg: tuple[float, float]  # in azimuth
    rest_s: float = 0  # for which each talker in turn keeps quiet


SETTINGS = [
    Setting("Two, 20° apart, for a minute", 2, 60, (20, 20)),
    Setting("Three, for a minute", 3, 60, (45, 90)),
    Setting("Four, for ten minutes", 4, 600, (45, 90), rest_s=150),
]


def take_turns(rng: np.random.Generator, voices: list[Floats], setting: Setting) -> Floats:
    """A turn is a stretch of the talker's clips. The next may overlap it, or follow a pause."""
    length = setting.seconds * RATE
    speech, start, talker = np.zeros((len(voices), length)), 0, 0
    while start < length:
        resting = int(start / RATE / setting.rest_s) if setting.rest_s else talker
        talker = int(rng.choice([j for j in range(len(voices)) if j not in (talker, resting)]))
        voice = np.roll(voices[talker], rng.integers(len(voices[talker])))
        turn = np.resize(voice, int(rng.uniform(1, 7) * RATE))
        speech[talker, start : start + len(turn)] += turn[: length - start]
        start += len(turn) + int(rng.uniform(-0.3, 1) * RATE)
    return speech


def converse(
    voices: list[Floats], setting: Setting, seed: int, path: Path, microphones: Floats = TETRA
) -> tuple[Floats, Floats]:
    rng, talkers = np.random.default_rng([setting.talkers, seed]), setting.talkers
    chosen = [voices[index] for index in rng.choice(len(voices), talkers, replace=False)]
    speech = take_turns(rng, chosen, setting)
    azimuths = rng.uniform(0, 360) + np.cumsum(rng.uniform(*setting.apart_deg, talkers))
    directions = unit(azimuths, np.full(talkers, rng.uniform(0, 15)))
    record(rng, speech, directions, path, microphones)
    return speech, directions


def tracks(tyto: Path, path: Path) -> Floats:
    """Rows of time, number, azimuth and elevation."""
    out = path.parent / "out"
    run(tyto, "scene", path, "--array", "tetra", "--no-report", "--no-audio", "-o", out)
    return np.loadtxt(
        out / path.stem / "tracks.csv", delimiter=",", skiprows=1, usecols=(0, 1, 3, 4)
    )


def spoken_share(speech: Floats, directions: Floats, rows: Floats) -> float:
    """Of the spoken frames, that each talker's one object has."""
    power = np.mean(speech.reshape(len(speech), -1, FRAME) ** 2, axis=-1)
    speaks = power > 0.01 * power.max(axis=1, keepdims=True)
    near = directions @ unit(rows[:, 2], rows[:, 3]).T > NEAR
    hits = near & speaks[:, np.rint(10 * rows[:, 0]).astype(int)]
    shared = hits.astype(int) @ (rows[:, 1, None] == np.unique(rows[:, 1]))
    return float(shared[linear_sum_assignment(shared, maximize=True)].sum() / speaks.sum())


def changed_counts(tyto: Path, path: Path, count: int) -> list[bool]:
    samples, cut, changed = soundfile.read(path)[0], path.with_name("cut.wav"), []
    for seconds in LEAD_INS_S:
        soundfile.write(cut, samples[int(seconds * RATE) :], RATE, "FLOAT")
        changed.append(len(np.unique(tracks(tyto, cut)[:, 1])) != count)
    return changed


def score(tyto: Path, voices: list[Floats], path: Path) -> None:
    table = []
    for setting in SETTINGS:
        shares, right, changed = [], 0, []
        for seed in range(ROOMS):
            truth, rows = converse(voices, setting, seed, path), tracks(tyto, path)
            count = len(np.unique(rows[:, 1]))
            shares.append(spoken_share(*truth, rows))
            right += count == setting.talkers
            changed += [] if setting.rest_s else changed_counts(tyto, path, count)
        cuts = f"{sum(changed)} of {len(changed)}" if changed else ""
        table.append([setting.name, f"{right} of {ROOMS}", f"{100 * np.mean(shares):.0f} %", cuts])
    print_table(["Talkers", "Right count", "Speech in its object", "Cuts that change it"], *table)


def time_arrays(tyto: Path, voices: list[Floats], path: Path) -> None:
    square = 0.042 * np.array([(x - 1.5, y - 1.5, 0) for x in range(4) for y in range(4)])
    table, setting, array = [], SETTINGS[1], path.with_name("array.csv")
    for microphones in (TETRA, square):
        np.savetxt(array, microphones, "%.6f", ",")
        converse(voices, setting, 0, path, microphones)
        command = [tyto, "scene", path, "--array", array, "--threads", 1, "--no-report"]
        command += ["-o", path.parent / "out"]
        seconds = best_seconds(partial(run, *command), 1)
        table.append([str(len(microphones)), f"{setting.seconds / seconds:.0f}"])
    print_table(["Microphones", "Times real time on one core"], *table)


if __name__ == "__main__":
    args = parse_folders(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (time_arrays, score):
            measure(tyto_in(args.build), read_voices(args.sounds), Path(scratch) / "talk.wav")
