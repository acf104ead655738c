"""Time the whole of tyto map against Acoular's CLEAN-SC, on recordings in reverberant rooms.

    map_rooms.py BUILD [--threads N]

Acoular is timed warm, within one process, from samples in memory to its maps of the same bands.
"""

import argparse
import os
import tempfile
import time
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
import pyroomacoustics  # noqa: E402
import soundfile  # noqa: E402
from timing import best_seconds, print_table, run, tyto_in  # noqa: E402

TYTO, RATE, BLOCK, SIDE, DISTANCE = tyto_in(ARGS.build), 16000, 1024, 64, 2.0
THIRDS = (1000, 2000, 4000)
SIZE, ORIGIN = np.array([7.0, 3.8, 6.5]), np.array([3.2, 1.4, 1.5])
POINTS = np.array([(0.6, 0.4, 2.1), (-0.5, -0.3, 1.9), (-0.2, 0.7, 2.0), (0.5, -0.6, 2.05)])


def vogel64(folder: Path) -> np.ndarray:
    run(TYTO, "simulate", "map", "--array", "vogel64", "--cases", 1, "-o", folder / "array.h5")
    with h5py.File(folder / "array.h5") as file:
        return np.array(file.attrs["microphone_positions_m"])


def record(microphones: np.ndarray, sources: int, reverberation_s: float) -> np.ndarray:
    """Two seconds, once the reverberation has built up, with errors of gain and some noise."""
    rng = np.random.default_rng(sources)
    absorption, _ = pyroomacoustics.inverse_sabine(reverberation_s, SIZE)
    room = pyroomacoustics.ShoeBox(
        SIZE, fs=RATE, materials=pyroomacoustics.Material(absorption), max_order=17
    )
    room.add_microphone_array((ORIGIN + microphones).T)
    for number, point in enumerate(POINTS[:sources]):
        room.add_source(ORIGIN + point, signal=0.8**number * rng.normal(size=3 * RATE))
    room.simulate()
    samples = room.mic_array.signals.T[RATE : 3 * RATE] * rng.normal(1, 0.05, len(microphones))
    return np.array(0.1 * samples / samples.std() + 0.005 * rng.normal(size=samples.shape))


def clean_sc_seconds(microphones: np.ndarray, samples: np.ndarray, bands: tuple[int, ...]) -> float:
    half = DISTANCE / 2
    grid = acoular.RectGrid(
        x_min=-half,
        x_max=half,
        y_min=-half,
        y_max=half,
        z=DISTANCE,
        increment=DISTANCE / (SIDE - 1),
    )
    began = time.perf_counter()
    spectra = acoular.PowerSpectra(
        source=acoular.TimeSamples(data=samples, sample_freq=RATE),
        block_size=BLOCK,
        window="Hanning",
        overlap="50%",
    )
    steer = acoular.SteeringVector(grid=grid, mics=acoular.MicGeom(pos_total=microphones.T))
    beamformer = acoular.BeamformerCleansc(freq_data=spectra, steer=steer)
    for centre in bands:
        beamformer.synthetic(centre, 3)
    return time.perf_counter() - began


def compare(folder: Path) -> None:
    acoular.config.global_caching = "none"
    microphones, path, rows = vogel64(folder), folder / "room.wav", []
    command = [TYTO, "map", path, "--array", "vogel64", "--distance", DISTANCE, "--band", "third"]
    command += ["--freq", ",".join(map(str, THIRDS)), "--block", BLOCK, "--threads", ARGS.threads]
    for sources, reverberation_s in ((1, 0.8), (2, 0.3), (4, 0.55)):
        samples = record(microphones, sources, reverberation_s)
        soundfile.write(path, samples, RATE, "FLOAT")
        clean_sc_seconds(microphones, samples, (100,))
        theirs = clean_sc_seconds(microphones, samples, THIRDS)
        ours = best_seconds(lambda: run(*command))
        times = [f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.0f}"]
        rows.append([str(sources), str(reverberation_s), *times])
    print_table(["Sources", "Reverberation time (s)", "Acoular (s)", "tyto (s)", "Ratio"], *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch))
