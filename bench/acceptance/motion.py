"""Score `tyto map` on sources that knock, pass by, rotate or lie far away.

    python -m acceptance.motion TYTO --array XML [--situation S ...] [--cases N] [--seed S]

XML is Acoular's tub_vogel64.xml. docs/results.md defines the situations and figures.
"""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal
from scipy.spatial.distance import pdist

from acceptance.mapping import Record, read_array, run_map
from acceptance.recordings import CATCH, RATE, directions, score_band

BAND = 2000  # an octave
SECONDS = 1
OVERSAMPLING = 8

Course = Callable[[np.ndarray], np.ndarray]  # times from the recording's middle -> positions


@dataclass
class Case:
    courses: list[Course]
    sounds: list[np.ndarray]  # from half a second before the recording to its end
    options: list[str]


def draw_points(rng: np.random.Generator, beam: float, half: list[float], z: float) -> np.ndarray:
    count = int(rng.integers(1, 4))
    while True:
        points = np.c_[rng.uniform(np.negative(half), half, (count, 2)), np.full(count, z)]
        if count == 1 or pdist(directions(points)).min() > 1.2 * beam:
            return points


def hisses(rng: np.random.Generator, count: int) -> list[np.ndarray]:
    return [
        rng.normal(size=SECONDS * RATE + RATE // 2) * 10 ** (rng.uniform(-6, 0) / 20)
        for _ in range(count)
    ]


def straight(point: np.ndarray, speed: float = 0) -> Course:
    return lambda t: point + np.outer(t, [speed, 0, 0])


def knocks(rng: np.random.Generator, beam: float) -> Case:
    points = draw_points(rng, beam, [0.6, 0.6], 1.5)
    sounds = hisses(rng, len(points))
    for sound in sounds:
        since = np.arange(len(sound)) / RATE - rng.uniform(0.55, 0.4 + SECONDS)
        sound *= 10 * (since > 0) * np.exp(-np.abs(since) / rng.uniform(0.002, 0.01))
    return Case([straight(p) for p in points], sounds, ["--distance", "1.5", "--interval", "0.1"])


def passby(rng: np.random.Generator, beam: float, told: bool = True) -> Case:
    points, speed = (
        draw_points(rng, beam, [2, 0.8], 7.5),
        round(rng.choice([-1, 1]) * rng.uniform(8, 20), 2),
    )
    options = [
        "--distance",
        "7.5",
        "--region=-3,3,-1.5,1.5",
        "--velocity",
        f"{speed},0,0" if told else "auto",
    ]
    return Case([straight(p, speed) for p in points], hisses(rng, len(points)), options)


def rotor(rng: np.random.Generator, beam: float, told: bool = True) -> Case:
    hub, rpm = (
        rng.uniform(-0.1, 0.1, 2).round(3),
        round(rng.choice([-1, 1]) * rng.uniform(300, 1500), 1),
    )
    while True:
        points = draw_points(rng, beam, [0.3, 0.3], 1)
        if np.hypot(*points[:, :2].T).min() > 0.12:
            break

    def circling(point: np.ndarray) -> Course:
        def course(t: np.ndarray) -> np.ndarray:
            turned = complex(*hub) + complex(*point[:2]) * np.exp(2j * np.pi * rpm / 60 * t)
            return np.c_[turned.real, turned.imag, np.ones(len(t))]

        return course

    options = ["--distance", "1", f"--hub={hub[0]},{hub[1]}", "--rpm", str(rpm) if told else "auto"]
    return Case([circling(p) for p in points], hisses(rng, len(points)), options)


def far(rng: np.random.Generator, beam: float) -> Case:
    points = draw_points(rng, beam, [1.3, 0.8], 1)
    courses = [straight(p / np.linalg.norm(p) * rng.uniform(60, 150)) for p in points]
    return Case(courses, hisses(rng, len(points)), ["--distance", "inf"])


SITUATIONS: dict[str, Callable[[np.random.Generator, float], Case]] = {
    "knocks": knocks,
    "passby": passby,
    "passby-auto": lambda rng, beam: passby(rng, beam, told=False),
    "rotor": rotor,
    "rotor-auto": lambda rng, beam: rotor(rng, beam, told=False),
    "far": far,
}


def record(mics: np.ndarray, course: Course, sound: np.ndarray) -> np.ndarray:
    """(mics, samples), scaled so that the reference would hear `sound` from the course's middle."""
    t, fine = (
        np.arange(SECONDS * RATE) / RATE - SECONDS / 2,
        signal.resample_poly(sound, OVERSAMPLING, 1),
    )
    reference = mics[np.linalg.norm(mics - mics.mean(0), axis=1).argmin()]
    heard, middle = [], np.linalg.norm(course(np.zeros(1)) - reference)
    for mic in mics:
        sent = t
        for _ in range(5):
            distance = np.linalg.norm(course(sent) - mic, axis=1)
            sent = t - distance / 343
        place = (sent + SECONDS / 2 + 0.5) * RATE * OVERSAMPLING
        heard.append(np.interp(place, np.arange(len(fine)), fine) * middle / distance)
    return np.array(heard)


def band_power(sound: np.ndarray) -> float:
    f, power = signal.periodogram(sound[RATE // 2 :], RATE, scaling="spectrum")
    return float(power[np.abs(np.log2(np.maximum(f, 1) / BAND)) < 0.5].sum())


def as_table(rows: list[dict[str, str]], situation: str) -> np.ndarray:
    if situation == "far":
        az, el = (np.radians([float(r[c]) for r in rows]) for c in ("azimuth_deg", "elevation_deg"))
        points = np.c_[np.cos(az) * np.cos(el), np.sin(az) * np.cos(el), np.sin(el)]
    else:
        points = np.reshape([[float(r[c]) for c in ("x_m", "y_m", "z_m")] for r in rows], (-1, 3))
    share = 0.1 / SECONDS if situation == "knocks" else 1  # of the recording, in each case
    return np.c_[points, [share * float(r["power"]) for r in rows], np.zeros((len(rows), 2))]


def judge(tyto: str, mics: np.ndarray, situation: str, cases: int, seed: int) -> dict[str, float]:
    figures: Record = defaultdict(list)
    beam = 343 / BAND / pdist(mics).max()
    for index in range(cases):
        rng = np.random.default_rng([seed, list(SITUATIONS).index(situation), index])
        case = SITUATIONS[situation](rng, beam)
        samples = np.sum(
            [record(mics, *source) for source in zip(case.courses, case.sounds, strict=True)],
            axis=0,
        )
        samples = samples * 10 ** rng.normal(0, 0.5 / 20, (len(mics), 1)) + rng.normal(
            0, 0.03, samples.shape
        )
        with tempfile.TemporaryDirectory() as folder:
            sf.write(path := Path(folder) / "case.wav", 0.01 * samples.T, RATE, "FLOAT")
            start = time.perf_counter()
            rows = run_map(
                tyto,
                [
                    str(path),
                    "--array",
                    "vogel64",
                    "--freq",
                    str(BAND),
                    "--band",
                    "octave",
                    *case.options,
                ],
            )
            figures["seconds"].append(time.perf_counter() - start)
        points = np.concatenate([course(np.zeros(1)) for course in case.courses])
        power = np.array([band_power(0.01 * sound) for sound in case.sounds])
        score_band(as_table(rows, situation), points, power, CATCH * beam, figures)
    return {
        name: float(np.mean(figures[name])) for name in ("found", "stray", "total_right", "seconds")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tyto")
    parser.add_argument("--array", type=Path, required=True)
    parser.add_argument("--situation", nargs="+", choices=SITUATIONS, default=list(SITUATIONS))
    parser.add_argument("--cases", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for situation in args.situation:
        try:
            figures = judge(args.tyto, read_array(args.array), situation, args.cases, args.seed)
            print(f"{situation:12}", *(f"{k} {v:.2f}" for k, v in figures.items()), flush=True)
        except subprocess.CalledProcessError:
            print(f"{situation:12} refused", flush=True)


if __name__ == "__main__":
    main()
