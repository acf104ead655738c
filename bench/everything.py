"""Time every command and mode through the command line, C and Python, at two sizes.

    everything.py BUILD SOUNDS [--peer BUILD] [--only PATTERN] [--sizes 1,10] [--inputs DIR]

SOUNDS has a folder of clips per class. The peer is the build of another commit. Each cell is the
processor time and the wall time in seconds, and the peak memory in MB, of a whole process.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from timing import tyto_in
from workloads import OUTPUT, WORKLOADS, Inputs, Options, Work

PACKAGE = Path(__file__).resolve().parent.parent / "python"
Line = Callable[[Path, Work], list[object] | None]


@dataclass(frozen=True)
class Cost:
    processor_s: float
    wall_s: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.processor_s:.2f} / {self.wall_s:.2f} / {self.megabytes:.0f}"


def settings(options: Options) -> list[str]:
    def text(value: object) -> str:
        return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)

    return [name if value is True else f"{name}={text(value)}" for name, value in options.items()]


def command_line(build: Path, work: Work) -> list[object]:
    takes_threads = work.threads and work.command.split()[0] not in ("score", "check")
    options = work.options | ({"threads": work.threads} if takes_threads else {})
    inputs = ["-"] if work.piped else work.inputs
    return [tyto_in(build), *work.command.split(), *inputs, *(f"--{s}" for s in settings(options))]


def c_line(build: Path, work: Work) -> list[object] | None:
    if work.command not in ("map", "scene") or work.piped:
        return None
    call = [build.resolve() / "bench-call", work.command, work.threads or 0]
    return [*call, *work.inputs, *settings(work.options)]


def python_line(build: Path, work: Work) -> list[object] | None:
    if work.command not in ("map", "scene", "check") or work.piped:
        return None
    keywords = {
        name.replace("-", "_"): str(value) if isinstance(value, Path) else value
        for name, value in work.options.items()
    }
    if work.command != "check":
        keywords["threads"] = work.threads
    call = f"import tyto; tyto.{work.command}(*{list(map(str, work.inputs))}, **{keywords})"
    paths = [f"TYTO_LIBRARY={build.resolve() / 'libtyto.so'}", f"PYTHONPATH={PACKAGE}"]
    return ["env", *paths, sys.executable, "-c", call]


@contextmanager
def busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 0"]))
            stack.callback(process.kill)
        yield


def cost_of(line: list[object], work: Work) -> Cost | None:
    """None if the program refuses the work, as a peer does that lacks the mode."""
    with ExitStack() as stack:
        peak = stack.enter_context(tempfile.NamedTemporaryFile())
        source = stack.enter_context(open(work.inputs[0] if work.piped else os.devnull, "rb"))
        if work.busy:
            stack.enter_context(busy_cores())
        # A child of this process would begin with its memory, so GNU time starts the command.
        words = list(map(str, ["time", "-f%M", "-o", peak.name, *line]))
        began = time.perf_counter()
        process = subprocess.Popen(
            words, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began
        process.returncode = status
        if status != 0:
            return None
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, int(peak.read()) / 1024)


def measure(way: Line, build: Path, work: Work, folder: Path) -> Cost | None:
    results = folder / "results"
    results.mkdir(exist_ok=True)
    if OUTPUT in work.options:
        work = work.having(**{OUTPUT: results / f"run{work.options[OUTPUT]}"})
    line = way(build, work)
    costs = [cost_of(line, work) for _ in range(1 + work.rerun)] if line else [None]
    shutil.rmtree(results)
    return costs[-1]


def print_row(*cells: object) -> None:
    print("|", " | ".join("" if cell is None else str(cell) for cell in cells), "|", flush=True)


def time_all(args: argparse.Namespace, folder: Path) -> None:
    inputs = Inputs(tyto_in(args.build), args.sounds.resolve(), folder)
    ways = {"command": command_line, "c": c_line, "python": python_line}
    titles = ["Work", "Size", "Sound (s)", *args.ways, "The peer's command", "Times as fast"]
    print_row(*titles)
    print_row(*["---"] * len(titles))
    for name, make in WORKLOADS.items():
        for size in args.sizes if re.search(args.only, name) else ():
            work = make(inputs, size)
            costs = [measure(ways[way], args.build, work, folder) for way in args.ways]
            if costs[0] is None and args.ways[0] == "command":
                sys.exit(f"failed: {' '.join(map(str, command_line(args.build, work)))}")
            peer = measure(command_line, args.peer, work, folder) if args.peer else None
            clock = "wall_s" if work.threads == 2 else "processor_s"
            ratio = peer and costs[0] and f"{getattr(peer, clock) / getattr(costs[0], clock):.1f}"
            print_row(name, size, work.seconds, *costs, peer, ratio)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the rows' names")
    parser.add_argument(
        "--sizes", type=lambda text: list(map(int, text.split(","))), default="1,10"
    )
    parser.add_argument("--ways", type=lambda text: text.split(","), default="command,c,python")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs for later runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = (arguments.inputs or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        time_all(arguments, kept)
