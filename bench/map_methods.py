"""Time each method on a grid against Acoular's, and say how far their maps differ.

    map_methods.py BUILD [METHOD ...]

Both get the same stored matrices of 64 microphones, a grid of 41 by 41 points and one thread.
The times are processor times. Acoular's is that of a warm call on matrices in memory. tyto's is
that of a command, less that of one that starts and reads the same, but maps four points.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

os.environ |= {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import acoular
import h5py
import numpy as np
from timing import print_table, processor_seconds, run, tyto_in

MICROPHONES, SIDE, HALF, DISTANCE, SNAPSHOTS = 64, 41, 0.75, 1.5, 1000
SOURCES = np.array([(-0.35, 0.25, DISTANCE), (0.3, 0.1, DISTANCE), (0.05, -0.3, DISTANCE)])
POWERS, NOISE = np.array([1, 0.5, 0.25]), 0.1
BEAMFORMING_FLOP = 4 * MICROPHONES**2 * SIDE**2


class Method(NamedTuple):
    theirs: type
    settings: dict[str, Any]
    options: list[object]
    bins: int
    flop: int  # of the matrix products that one bin cannot do without
    adds_up: bool = False


METHODS = {
    "functional": Method(
        acoular.BeamformerFunctional, {"gamma": 8}, ["--gamma", 8], 200, BEAMFORMING_FLOP
    ),
    "capon": Method(acoular.BeamformerCapon, {}, [], 200, BEAMFORMING_FLOP),
    "music": Method(acoular.BeamformerMusic, {"n": 3}, ["--modes", 3], 200, BEAMFORMING_FLOP),
    "orthogonal": Method(
        acoular.BeamformerOrth, {"n": 3}, ["--modes", 3], 200, 3 * 8 * MICROPHONES * SIDE**2
    ),
    # Half of the point spread functions, and 100 sweeps over them.
    "damas": Method(acoular.BeamformerDamas, {}, [], 5, (4 * MICROPHONES + 200) * SIDE**4, True),
    # The 500 columns of the Gram matrix that the steps take in, and their sums.
    "cmf": Method(acoular.BeamformerCMF, {}, [], 5, 500 * (8 * MICROPHONES + 500) * SIDE**2, True),
}


def spiral() -> np.ndarray:
    n = np.arange(MICROPHONES)
    points = HALF * np.sqrt(n / n[-1]) * np.exp(2.39996j * n)
    return np.stack([points.real, points.imag, 0 * n], 1)


def matrices(frequencies: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    paths = np.linalg.norm(spiral()[:, None] - SOURCES, axis=2)
    stack = []
    for hertz in frequencies:
        transfer = np.exp(-2j * np.pi * hertz * paths / 343) * paths[0] / paths
        mixing = np.c_[transfer * np.sqrt(POWERS), np.sqrt(NOISE) * np.eye(MICROPHONES)]
        heard = mixing @ (rng.normal(size=(mixing.shape[1], SNAPSHOTS, 2)) @ [1, 1j])
        stack.append(heard @ heard.conj().T / (2 * SNAPSHOTS))
    return np.array(stack)


def difference_db(ours: np.ndarray, theirs: np.ndarray, adds_up: bool) -> float:
    """The largest over each map's top 15 dB or, if it adds up, over squares round the sources."""
    if adds_up:
        x, y = np.meshgrid(*2 * [np.linspace(-HALF, HALF, SIDE)], indexing="ij")
        squares = np.array([(abs(x - s[0]) < 0.15) & (abs(y - s[1]) < 0.15) for s in SOURCES])
        ours, theirs = (np.einsum("bxy,sxy->bs", maps, squares) for maps in (ours, theirs))
    else:
        top = theirs > theirs.max((1, 2), keepdims=True) / 10**1.5
        ours, theirs = ours[top], theirs[top]
    return float(abs(10 * np.log10(ours / theirs)).max())


def compare(tyto: Path, name: str, folder: Path, gflops: float) -> list[str]:
    method = METHODS[name]
    frequencies = np.linspace(1000, 5000, method.bins)
    csm = matrices(frequencies)
    with h5py.File(folder / "csm.h5", "w") as file:
        file["0/csm"], file["0/f"] = csm, frequencies
    np.savetxt(folder / "array.csv", spiral(), delimiter=",")
    command = [tyto, "map", folder / "csm.h5", "--array", folder / "array.csv", "--threads", 1]
    command += ["--distance", DISTANCE, f"--region=-{HALF},{HALF},-{HALF},{HALF}"]
    command += ["--trust-channels"]
    reading = [*command, "--grid", "2x2", "--method", "das"]
    command += ["--grid", f"{SIDE}x{SIDE}", "--method", name, *method.options]
    grid = acoular.RectGrid(
        x_min=-HALF,
        x_max=HALF,
        y_min=-HALF,
        y_max=HALF,
        z=DISTANCE,
        increment=2 * HALF / (SIDE - 1),
    )
    steer = acoular.SteeringVector(grid=grid, mics=acoular.MicGeom(pos_total=spiral().T))
    theirs = np.zeros((method.bins, SIDE, SIDE))

    def beamform(bins: int) -> None:
        data = acoular.PowerSpectraImport(csm=csm[:bins], frequencies=frequencies[:bins])
        result = method.theirs(freq_data=data, steer=steer, **method.settings).result
        theirs[:bins] = np.reshape(result[:bins], (bins, SIDE, SIDE))

    beamform(1)
    their_ms = 1e3 * processor_seconds(lambda: beamform(method.bins), 1) / method.bins
    whole, idle = (processor_seconds(partial(run, *words), 3) for words in (command, reading))
    our_ms = 1e3 * (whole - idle) / method.bins
    run(*command, "-o", folder / name, "--no-report")
    with h5py.File(folder / name / "maps.h5") as file:
        apart = difference_db(file["0/map"][:], theirs, method.adds_up)
    figures = [f"{their_ms:.1f}", f"{our_ms:.2f}", f"{their_ms / our_ms:.0f}"]
    return [f"`{name}`", *figures, f"{method.flop / gflops / 1e6:.2f}", f"{apart:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    args = parser.parse_args()
    acoular.config.global_caching = "none"
    square = np.ones((1536, 1536), np.float32)
    gflops = 2 * len(square) ** 3 / processor_seconds(lambda: square @ square, 3) / 1e9
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(tyto_in(args.build), name, Path(folder), gflops) for name in args.methods]
    limit = f"Limit at {gflops:.0f} GFLOP/s (ms)"
    print_table(["Per bin", "Acoular (ms)", "tyto (ms)", "Ratio", limit, "Apart (dB)"], *rows)


if __name__ == "__main__":
    main()
