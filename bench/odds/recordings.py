"""The recordings that the fit learns from, with their truth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from acceptance.scenes import FRAME
from numpy.typing import NDArray


@dataclass
class Truth:
    images: NDArray[np.float32]  # (sources, samples), on the first channel
    active: NDArray[np.bool_]  # (sources, frames)
    # The sources that are in another seat in the second half.
    movers: tuple[int, ...] = ()
    # Whether the sources are only the talkers, among other sounds that are not listed.
    lists_only_talkers: bool = False


@dataclass
class Recording:
    path: Path
    array: str
    truth: Callable[[], Truth]


def meeting_truth(path: Path) -> Truth:
    stored = np.load(path.with_suffix(".npz"))
    active, turns = stored["active"], stored["turns"]
    images = np.zeros((len(active), active.shape[1] * FRAME), np.float32)
    for (start, length), image in zip(
        turns, np.split(stored["images"], np.cumsum(turns[:-1, 1])), strict=True
    ):
        # Of the talkers who sound in a turn, its own is the one who was silent just before it.
        frames = slice(start // FRAME, -(-(start + length) // FRAME))
        goes_on = images[:, start] != 0
        talker = np.argmax(active[:, frames].sum(1) * ~goes_on)
        images[talker, start : start + length] += image
    movers = {"still": (), "move": (0,), "swap": (0, len(active) - 1)}[str(stored["slices"][2])]
    return Truth(images, active, movers, lists_only_talkers=True)


def room_truth(path: Path) -> Truth:
    stored = np.load(path.with_suffix(".npz"))
    return Truth(stored["images"], stored["active"])


def labelled_truth(path: Path) -> Truth:
    """As scenes.py and `tyto simulate scene` write it."""
    folder = path.parents[1] / "images" / path.stem
    if folder.is_dir():
        files = sorted(folder.glob("source-*.wav"))
        images = np.array([soundfile.read(f, dtype="float32")[0][:, 0] for f in files])
    else:
        images = np.load(folder.with_suffix(".npy"))
    active = np.zeros((len(images), images.shape[1] // FRAME), bool)
    rows = np.loadtxt(path.parents[1] / "labels" / f"{path.stem}.csv", delimiter=",", ndmin=2)
    active[rows[:, 2].astype(int), rows[:, 0].astype(int)] = True
    return Truth(images, active)


def list_recordings(folder: Path, array: str) -> Iterator[Recording]:
    """Of any of the simulators. `array` is for a folder that does not state its own."""
    for path in sorted(folder.glob("*.wav")):
        yield Recording(path, str(path.with_suffix(".csv")), partial(meeting_truth, path))
    for path in sorted(folder.glob("*/*-*.wav")):
        geometry = path.with_name("array.csv")
        yield Recording(
            path, str(geometry) if geometry.exists() else "foa", partial(room_truth, path)
        )
    for path in sorted(folder.glob("mix/*.wav")):
        yield Recording(path, array, partial(labelled_truth, path))
