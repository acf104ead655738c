"""Time the whole of tyto map against Acoular's CLEAN-T, on a pass-by and a rotor.

    map_motion.py BUILD [--threads N]

Acoular simulates both cases. It is timed warm, from samples in memory to its map of the same band.
"""

import argparse
import csv
import io
import os
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", type=Path)
parser.add_argument("--threads", type=int, default=os.cpu_count())
ARGS = parser.parse_args()
# Acoular needs a serial BLAS beside its own threads.
os.environ |= {"NUMBA_NUM_THREADS": str(ARGS.threads), "OPENBLAS_NUM_THREADS": "1"}

import acoular  # noqa: E402
import h5py  # noqa: E402
import numpy as np  # noqa: E402
import soundfile  # noqa: E402
from timing import best_seconds, print_table, run, tyto_in  # noqa: E402

TYTO, RATE, SECONDS, BAND, SIDE = tyto_in(ARGS.build), 16000, 1.0, 2000, 41
RMS = np.array([1, 0.7, 0.5])
OCTAVE_SHARE = BAND / np.sqrt(2) / (RATE / 2)
TIMES = np.linspace(-0.1, SECONDS + 0.1, 1201)


@dataclass
class Case:
    name: str
    points: np.ndarray  # x + jy, at the middle of the time
    z: float
    half: float  # of the region's side
    speed: float = 0
    rpm: float = 0

    def trajectory(self, point: complex) -> acoular.Trajectory:
        since = TIMES - SECONDS / 2
        place = point * np.exp(2j * np.pi * self.rpm / 60 * since) + self.speed * since
        return acoular.Trajectory(
            points={t: (p.real, p.imag, self.z) for t, p in zip(TIMES, place, strict=True)}
        )


CASES = [
    Case("Pass-by", np.array([-1.33 + 0.41j, 0.12 - 0.63j, 1.47 + 0.77j]), 7.5, 2, speed=15),
    Case("Rotor", np.array([0.27 + 0.05j, -0.14 + 0.21j, -0.06 - 0.3j]), 1, 0.4, rpm=900),
]


def record(case: Case, microphones: acoular.MicGeom) -> np.ndarray:
    total = np.zeros((int(SECONDS * RATE), microphones.num_mics))
    for seed, (point, rms) in enumerate(zip(case.points, RMS, strict=True)):
        noise = acoular.WNoiseGenerator(sample_freq=RATE, num_samples=2 * RATE, seed=seed, rms=rms)
        source = acoular.MovingPointSource(
            signal=noise, mics=microphones, trajectory=case.trajectory(point), conv_amp=True
        )
        total += next(source.result(len(total)))
    return np.asarray(total + np.random.default_rng(0).normal(0, 0.03 * total.std(), total.shape))


def clean_t(
    case: Case, microphones: acoular.MicGeom, samples: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Places, and squared pressures at 1 m."""
    half = case.half
    grid = acoular.RectGrid(
        x_min=-half, x_max=half, y_min=-half, y_max=half, z=0, increment=2 * half / (SIDE - 1)
    )
    # Its grid turns with the trajectory's tangent, so a tiny circle carries a rotor.
    beamformer = acoular.BeamformerCleantSqTraj(
        source=acoular.FiltOctave(
            source=acoular.TimeSamples(data=samples, sample_freq=RATE), band=BAND, order=6
        ),
        steer=acoular.SteeringVector(grid=grid, mics=microphones, ref=1.0),
        trajectory=case.trajectory(-1e-4j if case.rpm else 0),
        rvec=np.array([0, 0, 1.0 if case.rpm else 0]),
        conv_amp=True,
        r_diag=False,
    )
    power = np.concatenate([block.copy() for block in beamformer.result(512)]).mean(0)
    return grid.pos[0] + 1j * grid.pos[1], power


def errors(case: Case, places: np.ndarray, power: np.ndarray) -> list[str]:
    """The worst source's, with each place counted for the source nearest to it."""
    owner = np.abs(places[:, None] - case.points).argmin(1)
    sums = np.bincount(owner, power, len(RMS))
    centres = np.array([(places * power)[owner == j].sum() for j in range(len(RMS))]) / sums
    level = 10 * np.log10(sums / RMS**2 / OCTAVE_SHARE)
    return [f"{1000 * np.abs(centres - case.points).max():.0f}", f"{np.abs(level).max():.1f}"]


def compare(folder: Path) -> None:
    acoular.config.global_caching = "none"
    run(TYTO, "simulate", "map", "--array", "vogel64", "--cases", 1, "-o", folder / "array.h5")
    with h5py.File(folder / "array.h5") as file:
        microphones = acoular.MicGeom(pos_total=file.attrs["microphone_positions_m"].T)
    rows, path = [], folder / "moving.wav"
    for case in CASES:
        samples = record(case, microphones)
        soundfile.write(path, samples, RATE, "FLOAT")
        clean_t(case, microphones, samples[:2048])
        began = time.perf_counter()
        theirs = clean_t(case, microphones, samples)
        seconds = time.perf_counter() - began
        command = [TYTO, "map", path, "--array", "vogel64", "--distance", case.z, "--freq", BAND]
        command += ["--band", "octave", "--grid", f"{SIDE}x{SIDE}", "--reference", "0,0,0"]
        command += [f"--region={-case.half},{case.half},{-case.half},{case.half}"]
        command += ["--rpm", case.rpm] if case.rpm else ["--velocity", f"{case.speed},0,0"]
        command += ["--threads", ARGS.threads, "--format", "csv"]
        ours = best_seconds(partial(run, *command))
        table = csv.DictReader(io.StringIO(run(*command)))
        x, y, z, power = np.array(
            [[r[k] for k in ("x_m", "y_m", "z_m", "power")] for r in table], float
        ).T
        found = errors(case, x + 1j * y, power * (x**2 + y**2 + z**2))
        rows.append([case.name, "Acoular", f"{seconds:.1f}", "1", *errors(case, *theirs)])
        rows.append(["", "tyto", f"{ours:.2f}", f"{seconds / ours:.0f}", *found])
    print_table(["Case", "", "Time (s)", "Speed", "Place (mm)", "Level (dB)"], *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch))
