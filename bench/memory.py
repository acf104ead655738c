"""Compare the peak memory of an hour's recording with a minute's, for both jobs.

    memory.py BUILD SOUNDS

SOUNDS has a folder of clips per class. The recordings and results take several GB of scratch disk.
"""

import tempfile
from itertools import cycle, islice
from pathlib import Path

import soundfile
from timing import parse_folders, peak_megabytes, print_table, run, tyto_in

CLIP_SECONDS = 4


def join_clips(clips: list[Path], seconds: int, path: Path) -> Path:
    first = soundfile.info(clips[0])
    with soundfile.SoundFile(path, "w", first.samplerate, first.channels, format="RF64") as joined:
        for clip in islice(cycle(clips), seconds // CLIP_SECONDS):
            joined.write(soundfile.read(clip)[0])
    return path


def measure(tyto: Path, sounds: Path, folder: Path) -> None:
    fan, rooms = folder / "fan.wav", folder / "rooms"
    plane = ["--array", "uma16", "--distance", 0.5]
    length = ["--seconds", CLIP_SECONDS]
    run(tyto, "simulate", "map", "-o", fan, *plane, *length, "--rate", 16000, "--source=0.1,0,70")
    run(tyto, "simulate", "scene", "-o", rooms, "--sounds", sounds, *length, "--scenes", 15)
    rows = []
    for job, clips, options in (
        ("map", [fan], plane),
        ("scene", sorted(rooms.glob("mix/*.wav")), ["--array", "tetra"]),
    ):
        peaks = []
        for seconds in (60, 3600):
            recording = join_clips(clips, seconds, folder / "joined.wav")
            results = folder / f"{job}-{seconds}"
            peaks.append(peak_megabytes(tyto, job, recording, *options, "-o", results))
        minute, hour = peaks
        rows.append([f"`{job}`", f"{minute:.0f}", f"{hour:.0f}", f"{hour / minute:.2f}"])
    print_table(["Job", "A minute (MB)", "An hour (MB)", "Ratio"], *rows)


if __name__ == "__main__":
    args = parse_folders(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        measure(tyto_in(args.build), args.sounds, Path(scratch))
