"""Score `tyto map` on cases that the product's own simulator had no hand in.

    mapping.py TYTO --array XML [--method M] [--domain D ...] [--he H ...] [--cases N] [--seed S]
        [further options for `tyto map`]

Prints one row per domain and Helmholtz number. docs/results.md defines the domains and figures.
The paper's array is Acoular's tub_vogel64.xml.
"""

import argparse
import csv
import io
import subprocess
import tempfile
import time
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

Record = dict[str, Any]

DOMAINS = ("paper", "mismatch", "ground")
SPEED_OF_SOUND = 343.0
SLOTS = 10  # estimates that enter the set loss
GROUND_Y = -0.65  # in apertures
GROUND_REFLECTION = 0.7
MISMATCH_RMS = 0.16  # relative error of a transfer function, as measured on MIRACLE A1 at 1 kHz
MISMATCH_SHARED = 0.3  # share of its variance that belongs to the microphone, whatever the source


@dataclass
class Sources:
    xy: np.ndarray  # (n, 2), in apertures
    power: np.ndarray  # (n,), squared pressure at the reference microphone


def read_array(path: Path) -> np.ndarray:
    return np.array([[float(p.attrib[a]) for a in "xyz"] for p in ET.parse(path).iter("pos")])


def complex_normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return np.asarray((rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2))


def monopole(mics: np.ndarray, points: np.ndarray, helmholtz: float) -> np.ndarray:
    r = cdist(mics, points)
    return np.asarray(np.exp(-2j * np.pi * helmholtz * r) / r)


def draw_case(
    rng: np.random.Generator, mics: np.ndarray, helmholtz: float, domain: str
) -> tuple[np.ndarray, Sources]:
    """One cross-spectral matrix and its truth. Lengths are in apertures."""
    count, m = int(rng.integers(1, SLOTS + 1)), len(mics)
    while True:
        xy = rng.normal(0, 0.1688, (count, 2))
        if np.abs(xy).max() < 0.5 and (count == 1 or pdist(xy).min() > 0.015):
            break
    points = np.c_[xy, np.ones(count)]
    power = rng.rayleigh(5, count)
    snapshots = int(2 * rng.uniform(1, 10) * 13720 / 128 - 1)
    reference = np.linalg.norm(mics - mics.mean(0), axis=1).argmin()

    actual = mics + np.c_[rng.normal(0, 1e-3, (m, 2)), np.zeros(m)]
    transfer = monopole(actual, points, helmholtz)
    if domain == "ground":
        images = points * [1, -1, 1] + [0, 2 * GROUND_Y, 0]
        transfer += GROUND_REFLECTION * monopole(actual, images, helmholtz)
    if domain != "paper":
        error = np.sqrt(MISMATCH_SHARED) * complex_normal(rng, m, 1)
        error = error + np.sqrt(1 - MISMATCH_SHARED) * complex_normal(rng, m, count)
        error[reference] = 0
        transfer *= 1 + MISMATCH_RMS * error
    transfer /= transfer[reference]

    signals = np.sqrt(power)[:, None] * complex_normal(rng, count, snapshots)
    clean = transfer @ signals
    noise = np.sqrt(power.sum() * rng.uniform(1e-5, 0.1)) * complex_normal(rng, m, snapshots)
    if domain == "paper":  # the paper's model has no cross terms between sources and noise
        csm = clean @ clean.conj().T + noise @ noise.conj().T
    else:
        csm = (clean + noise) @ (clean + noise).conj().T
    return csm / snapshots, Sources(xy, np.mean(np.abs(signals) ** 2, axis=1))


def set_loss(truth: Sources, found: Sources) -> float:
    """The paper's loss. The strongest sources found are dealt round the ten slots in turn."""
    if len(found.power) == 0:
        found = Sources(np.zeros((1, 2)), np.ones(1))
    owner = np.resize(np.argsort(-found.power)[:SLOTS], SLOTS)
    share = found.power[owner] / np.bincount(owner)[owner]
    distance = cdist(found.xy[owner], truth.xy)
    count = len(truth.power)
    seats = np.repeat(np.arange(count), SLOTS // count)
    spare = np.tile(distance.min(1, keepdims=True), SLOTS - len(seats))
    rows, columns = linear_sum_assignment(np.c_[distance[:, seats], spare])
    target = [
        seats[c] if c < len(seats) else distance[r].argmin()
        for r, c in zip(rows, columns, strict=True)
    ]
    error = truth.power / truth.power.sum() - np.bincount(target, share / share.sum(), count)
    return float(distance[rows, target].sum() + np.sum(error**2))


def region_radii(truth: Sources) -> np.ndarray:
    """The radius of the circle round each true source in which found power counts for it."""
    apart = cdist(truth.xy, truth.xy) + np.diag(np.full(len(truth.xy), np.inf))
    return np.asarray(np.minimum(0.05, apart.min(1) / 2))


def level_errors(truth: Sources, found: Sources) -> np.ndarray:
    """Specific level error of each true source in dB; minus infinity where nothing is found."""
    inside = cdist(truth.xy, found.xy) <= region_radii(truth)[:, None]
    with np.errstate(divide="ignore"):
        return np.asarray(10 * np.log10(inside @ found.power / truth.power))


def run_map(tyto: str, arguments: list[str]) -> list[dict[str, str]]:
    done = subprocess.run(
        [tyto, "map", *arguments, "--format", "csv"], check=True, stdout=subprocess.PIPE, text=True
    )
    return list(csv.DictReader(io.StringIO(done.stdout)))


def judge(
    tyto: str,
    domain: str,
    helmholtz: float,
    cases: int,
    seed: int,
    method: str,
    array: Path,
    options: Sequence[str] = (),
) -> dict[str, float]:
    mics = read_array(array)
    aperture = pdist(mics).max()
    rng = np.random.default_rng([seed, DOMAINS.index(domain), round(helmholtz * 10)])
    drawn = [draw_case(rng, mics / aperture, helmholtz, domain) for _ in range(cases)]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.h5"
        with h5py.File(path, "w") as file:
            for index, (csm, _) in enumerate(drawn):
                file[f"{index}/csm"] = csm[None]
                file[f"{index}/f"] = [helmholtz * SPEED_OF_SOUND / aperture]
        half = aperture / 2
        arguments = [str(path), "--array", str(array), "--distance", str(aperture)]
        arguments += [f"--region={-half},{half},{-half},{half}", "--method", method, *options]
        if domain == "ground":
            arguments += ["--ground", f"y={GROUND_Y * aperture}"]
        start = time.perf_counter()
        rows = run_map(tyto, arguments)
        seconds = time.perf_counter() - start

    table = np.array([[float(r[c]) for c in ("case", "x_m", "y_m", "power")] for r in rows])
    table = table.reshape(-1, 4)
    errors: list[float] = []
    losses, counted = [], []
    for index, (_, truth) in enumerate(drawn):
        own = table[table[:, 0] == index]
        found = Sources(own[:, 1:3] / aperture, own[:, 3])
        losses.append(set_loss(truth, found))
        errors.extend(level_errors(truth, found))
        counted.append(len(own) == len(truth.power))
    return {
        "loss": float(np.mean(losses)),
        "within_1db": float(np.mean(np.abs(errors) <= 1)),
        "missed": float(np.mean(np.isinf(errors))),
        "count_right": float(np.mean(counted)),
        "ms_per_case": 1e3 * seconds / cases,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("tyto")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--domain", nargs="+", choices=DOMAINS, default=DOMAINS)
    parser.add_argument("--he", nargs="+", type=float, default=[2.2, 4.1, 8.1])
    parser.add_argument("--array", type=Path, required=True)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args, options = parser.parse_known_args()
    for domain in args.domain:
        for he in args.he:
            figures = judge(
                args.tyto, domain, he, args.cases, args.seed, args.method, args.array, options
            )
            print(
                f"{domain:9} He {he:4}", *(f"{k} {v:.3f}" for k, v in figures.items()), flush=True
            )


if __name__ == "__main__":
    main()
