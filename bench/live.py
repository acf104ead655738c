"""Time live scenes and maps on one core, and follow the memory of a long stream.

    live.py BUILD SOUNDS [--hours H]

SOUNDS has a folder of clips per class. The Python package and its library must be in reach.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
import tyto
from numpy.typing import NDArray
from timing import print_table, run, tyto_in

RATE, BLOCK, BLOCKS = 16000, 2048, 3000
MAP_SECONDS = 20
PLACES = ["0.15,-0.05,70", "-0.15,0.1,67", "0.05,0.2,65", "-0.1,-0.2,64"]
Samples = NDArray[np.float32]


def busy_scenes(command: Path, sounds: Path, folder: Path) -> Samples:
    """A minute of two to four sounds at once."""
    options = ["--sounds", sounds, "--scenes", 15, "--sources", "2,4", "-o", folder / "rooms"]
    run(command, "simulate", "scene", *options)
    clips = sorted(folder.glob("rooms/mix/*.wav"))
    return np.concatenate([soundfile.read(clip, dtype="float32")[0] for clip in clips])


def block_seconds(samples: Samples, low_latency: bool) -> list[float]:
    blocks = [samples[at : at + BLOCK] for at in range(0, len(samples) - BLOCK, BLOCK)]
    times = []
    with tyto.SceneStream("tetra", RATE, 4, low_latency=low_latency) as stream:
        for block in islice(cycle(blocks), BLOCKS):
            began = time.perf_counter()
            stream.push(block)
            times.append(time.perf_counter() - began)
    return times


def time_scenes(samples: Samples) -> None:
    rows = []
    for name, low_latency in (("`--low-latency`", True), ("In chunks", False)):
        times = block_seconds(samples, low_latency)
        slowest_ms = 1000 * np.quantile(times, 0.999)
        rows.append([name, f"{BLOCK / RATE / np.mean(times):.0f}", f"{slowest_ms:.0f}"])
    print_table(["Stream", "Times real time", "Slowest block of 128 ms in 1000 (ms)"], *rows)


def core_seconds(recording: Path, *command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with recording.open("rb") as source:
        subprocess.run(list(map(str, command)), stdin=source, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_maps(command: Path, folder: Path) -> None:
    plane = ["--array", "uma16", "--distance", 0.5]
    room = ["--room=-2,3,-1.5,1.5,-2,3", "--rate", 48000, "--seconds", MAP_SECONDS, "--noise", 45]
    live = [command, "map", "-", *plane, "--interval", 0.1, "--average", 0.5, "--threads", 1]
    rows = []
    for count in (1, 2, 4):
        recording = folder / f"{count}.wav"
        sources = [f"--source={place}" for place in PLACES[:count]]
        run(command, "simulate", "map", "-o", recording, *plane, *room, *sources)
        shares = [core_seconds(recording, *live, *more) for more in ([], ["--serve", 0])]
        rows.append([str(count), *(f"{share / MAP_SECONDS:.2f}" for share in shares)])
    print_table(["Sources", "Share of a core", "With `--serve`"], *rows)


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 2**20


def follow_memory(command: Path, minute: Samples, hours: int) -> None:
    raw = ["--sample-format", "f32", "--rate", str(RATE), "--input-channels", "4"]
    line = [str(command), "scene", "-", *raw, "--array", "tetra", "--low-latency"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        sizes = []
        for _ in range(hours):
            process.stdin.writelines([minute.tobytes()] * 60)
            sizes.append(resident_megabytes(process.pid))
    print_table(["After 1 h (MB)", f"After {hours} h"], [f"{sizes[0]:.1f}", f"{sizes[-1]:.1f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("--hours", type=int, default=24, help="of the long stream; 0 for none")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        scenes = busy_scenes(tyto_in(args.build), args.sounds, Path(scratch))
        time_scenes(scenes)
        time_maps(tyto_in(args.build), Path(scratch))
        if args.hours:
            follow_memory(tyto_in(args.build), scenes, args.hours)
