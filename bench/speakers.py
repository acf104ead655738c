"""The speaker network's equal error rate, on 3 s from different LibriSpeech chapters in different
simulated rooms.

    python bench/speakers.py BUILD VOICES [--split test] [--clips FOLDER]

VOICES has manifest.csv, whose `source_file` names each clip's speaker and chapter.
"""

import argparse
import csv
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyroomacoustics
import soundfile
from numpy.typing import NDArray
from scipy import signal

RATE = 16000
LENGTH = 3 * RATE
Samples = NDArray[np.float64]


def in_room(rng: np.random.Generator, dry: Samples) -> Samples:
    """With 0.25 to 0.7 s of reverberation, and the talker 0.8 to 2.3 m away."""
    size = rng.uniform([6, 5.5, 2.6], [10, 8, 3.5])
    absorption = pyroomacoustics.inverse_sabine(rng.uniform(0.25, 0.7), size)[0]
    room = pyroomacoustics.ShoeBox(
        size, fs=RATE, materials=pyroomacoustics.Material(absorption), max_order=22
    )
    microphone = np.r_[rng.uniform(2.6, size[:2] - 2.6), 0.8]
    towards = rng.uniform(0.8, 2.3) * np.exp(2j * np.pi * rng.random())
    room.add_microphone(microphone)
    room.add_source(microphone + np.array([towards.real, towards.imag, 0.4]))
    room.compute_rir()
    return np.asarray(signal.oaconvolve(dry, room.rir[0][0])[:LENGTH])


def write_clips(voices: Path, split: str, folder: Path) -> None:
    """They are named SPEAKER-CHAPTER-N."""
    chapters = defaultdict(list)
    with open(voices / "manifest.csv", newline="") as file:
        for row in csv.DictReader(file):
            if row["split"] == split and row["speaker"].startswith("librispeech"):
                chapter = Path(row["source_file"]).stem.rsplit("-", 1)[0]
                chapters[chapter].append(soundfile.read(voices / row["path"])[0])
    rng = np.random.default_rng(0)
    for chapter, clips in chapters.items():
        speech = np.concatenate(clips)
        for index in range(len(speech) // LENGTH):
            heard = in_room(rng, speech[index * LENGTH :][:LENGTH])
            soundfile.write(folder / f"{chapter}-{index}.wav", heard, RATE, "FLOAT")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("voices", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--clips", type=Path, help="a folder that keeps them for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.clips or Path(scratch)
        folder.mkdir(exist_ok=True)
        if not any(folder.glob("*.wav")):
            write_clips(args.voices, args.split, folder)
        clips = sorted(folder.glob("*.wav"))
        printed = subprocess.check_output([args.build / "tyto-voices", *clips], text=True)
    voices = np.loadtxt(printed.splitlines())
    speaker, chapter = np.array([clip.stem.split("-")[:2] for clip in clips]).T
    first, second = np.triu_indices(len(clips), 1)
    cosines, is_one = (voices @ voices.T)[first, second], speaker[first] == speaker[second]
    same, other = cosines[is_one & (chapter[first] != chapter[second])], cosines[~is_one]
    limits = np.linspace(-1, 1, 2001)[:, None]
    missed, false = np.mean(same < limits, 1), np.mean(other >= limits, 1)
    even = np.argmin(abs(missed - false))
    print(
        f"{len(set(speaker))} speakers, {len(same)} pairs of one and {len(other)} of two:",
        f"equal error rate {(missed[even] + false[even]) / 2:.1%} at cosine {limits[even, 0]:.2f}",
    )


if __name__ == "__main__":
    main()
