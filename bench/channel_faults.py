"""How often a recording with faulty channels comes out right, and a healthy one loses a channel.

    PYTHONPATH=tests/python channel_faults.py SOUNDS ROOMS [--draws N] [--first-seed S]

SOUNDS has a folder of clips per class, and ROOMS a folder of measured responses per room. The
constants of the test were tuned on seeds below 1000. TYTO_BUILD names the build.
"""

import argparse
import contextlib
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from channel_cases import try_fault, try_healthy


def try_both(sounds: Path, rooms: list[Path], seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        drawn, outcome, _ = try_fault(seed, sounds)
        name, faults, misfit = try_healthy(seed, sounds, rooms)
    array, _, fault = drawn.split()[:3]
    if outcome == "wrong":
        print(f"seed {seed}: wrong for {drawn}")
    if faults or misfit:
        print(f"seed {seed}: healthy {name} has {faults[:3] or 'a misfit'}")
    tallies = [f"faulty: {outcome}", "healthy: " + ("faulted" if faults else "whole")]
    tallies += [f"faulty: {outcome}, {array}, {fault}"] * (outcome != "right")
    return tallies + ["healthy: said not to fit its array"] * misfit


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("rooms", type=Path)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    attempt = partial(try_both, args.sounds.resolve(), sorted(args.rooms.resolve().iterdir()))
    with ProcessPoolExecutor() as pool:
        seeds = range(args.first_seed, args.first_seed + args.draws)
        counts = Counter(name for names in pool.map(attempt, seeds) for name in names)
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")
