"""Time tyto map against Acoular, and show how it grows with the array and the recording.

    map_speed.py BUILD [--threads N]

tyto is timed as a whole command, reading included. Acoular is timed warm, within one process.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", type=Path)
parser.add_argument("--threads", type=int, default=os.cpu_count())
ARGS = parser.parse_args()
# Acoular needs a serial BLAS beside its own threads.
os.environ |= {"NUMBA_NUM_THREADS": str(ARGS.threads), "OPENBLAS_NUM_THREADS": "1"}

import acoular  # noqa: E402
import h5py  # noqa: E402
import numpy as np  # noqa: E402
from timing import best_seconds, peak_gflops, peak_megabytes, print_table, run, tyto_in  # noqa: E402

TYTO, RATE, BLOCK, SIDE = tyto_in(ARGS.build), 51200, 1024, 64
SOURCES = ["--source=-0.35,0.25,80", "--source=0.3,0.1,77", "--source=0.05,-0.3,74", "--noise", 70]
OCTAVES = (2000, 4000)


def simulate(path: Path, array: object, seconds: int) -> Path:
    run(
        TYTO,
        "simulate",
        "map",
        "-o",
        path,
        "--array",
        array,
        "--distance",
        1.5,
        "--rate",
        RATE,
        "--seconds",
        seconds,
        *SOURCES,
    )
    return path


def command(path: Path, *options: object) -> list[object]:
    return [
        TYTO,
        "map",
        path,
        "--threads",
        ARGS.threads,
        "--region=-0.75,0.75,-0.75,0.75",
        "--grid",
        f"{SIDE}x{SIDE}",
        *options,
    ]


def in_octaves(path: Path, *options: object) -> list[object]:
    return command(path, "--freq", ",".join(map(str, OCTAVES)), "--band", "octave", *options)


def compare(folder: Path) -> None:
    acoular.config.global_caching = "none"
    path = simulate(folder / "time.h5", "vogel64", 10)
    with h5py.File(path) as file:
        microphones = acoular.MicGeom(pos_total=file.attrs["microphone_positions_m"].T)
    grid = acoular.RectGrid(
        x_min=-0.75, x_max=0.75, y_min=-0.75, y_max=0.75, z=1.5, increment=1.5 / (SIDE - 1)
    )
    steer = acoular.SteeringVector(grid=grid, mics=microphones)

    def spectra() -> Any:  # noqa: ANN401
        return acoular.PowerSpectra(
            source=acoular.TimeSamples(file=path), block_size=BLOCK, window="Hanning", overlap="50%"
        )

    def beamform(method: type, data: object) -> None:
        beamformer = method(freq_data=data, steer=steer)
        for centre in OCTAVES:
            beamformer.synthetic(centre, 1)

    ready = spectra()
    bins = int(
        np.sum((ready.fftfreq() >= OCTAVES[0] / 2**0.5) & (ready.fftfreq() < OCTAVES[1] * 2**0.5))
    )
    run(*in_octaves(path, "--block", BLOCK, "--save-csm", "--no-report", "-o", folder))
    stored, all_bins = (
        folder / "csm-0.h5",
        ["--range", f"1,{RATE / 2}", "--band", "octave", "--block", BLOCK],
    )
    clean_sc = best_seconds(lambda: beamform(acoular.BeamformerCleansc, ready), 1)
    matrix_flop, beam_flop = 4 * 64**2 * BLOCK / 2 * (20 * RATE / BLOCK), 4 * 64**2 * SIDE**2
    jobs = [
        (
            "Matrix of 10 s, all bins",
            best_seconds(lambda: spectra().csm, 1),
            command(path, *all_bins, "--method", "das", "--grid", "2x2"),
            1,
            matrix_flop,
        ),
        (
            "Delay-and-sum, per bin",
            best_seconds(lambda: beamform(acoular.BeamformerBase, ready)),
            in_octaves(stored, "--method", "das"),
            bins,
            beam_flop,
        ),
        (
            "CLEAN-SC, per bin",
            clean_sc,
            in_octaves(stored, "--method", "clean-sc"),
            bins,
            beam_flop,
        ),
        (
            "`auto` against CLEAN-SC, per bin",
            clean_sc,
            in_octaves(stored),
            bins,
            16 / 3 * 2 * 64**3,
        ),
        (
            "Recording to sources in two octaves",
            best_seconds(lambda: beamform(acoular.BeamformerCleansc, spectra()), 1),
            in_octaves(path, "--block", BLOCK),
            1,
            matrix_flop * bins / (BLOCK / 2),
        ),
    ]
    limit, rows = ARGS.threads * peak_gflops(), []
    for title, theirs, ours, share, flop in jobs:
        seconds = best_seconds(lambda ours=ours: run(*ours), 7)  # type: ignore[misc]
        rows.append(
            [
                title,
                f"{1e3 * theirs / share:.1f}",
                f"{1e3 * seconds / share:.2f}",
                f"{theirs / seconds:.0f}",
                f"{flop / limit / 1e6:.2f}",
            ]
        )
    print_table(
        ["Work", "Acoular (ms)", "tyto (ms)", "Ratio", f"Limit at {limit:.0f} GFLOP/s (ms)"], *rows
    )


def grow(folder: Path) -> None:
    rows = []
    for count, seconds in ((16, 10), (64, 10), (128, 10), (256, 10), (64, 100)):
        points = 0.73 * np.sqrt(np.arange(count) / count) * np.exp(2.39996j * np.arange(count))
        np.savetxt(folder / "array.csv", np.c_[points.real, points.imag], delimiter=",")
        words = in_octaves(
            simulate(folder / "time.h5", folder / "array.csv", seconds), "--block", BLOCK
        )
        took = best_seconds(lambda words=words: run(*words), 2)  # type: ignore[misc]
        rows.append([str(count), str(seconds), f"{took:.2f}", f"{peak_megabytes(*words):.0f}"])
    print_table(["Microphones", "Recording (s)", "Time (s)", "Peak memory (MB)"], *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch))
        grow(Path(scratch))
