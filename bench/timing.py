"""What the benchmarks share."""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few runs, after one to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times[1:])


def processor_seconds(work: Callable[[], object], repeats: int) -> float:
    """The least of a few runs, with the time of child processes."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def peak_gflops() -> float:
    """The rate of NumPy's single-precision matrix product, on the threads that it was given."""
    a = np.ones((1536, 1536), np.float32)
    return 2 * len(a) ** 3 / best_seconds(lambda: a @ a) / 1e9


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def peak_megabytes(*command: object) -> float:
    # A child of this process would begin with its memory, so GNU time starts the command.
    with tempfile.NamedTemporaryFile() as peak:
        run("time", "-f%M", "-o", peak.name, *command)
        return int(peak.read()) / 1024


def print_table(*rows: list[str]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(row), "|")
    print(flush=True)


def tyto_in(build: Path) -> Path:
    return build.resolve() / "tyto"


def parse_folders(description: str) -> argparse.Namespace:
    """The command line BUILD SOUNDS."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("build", type=Path)
    parser.add_argument("sounds", type=Path)
    return parser.parse_args()
