"""Records what the networks make of a recording, and labels each turn with its true source."""

import ctypes
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
from acceptance.scenes import FRAME
from numpy.typing import NDArray
from scipy import fft

from .recordings import Recording
from .weights import Weights

Integers = NDArray[np.int32]
ADD, BIND, SOUND, FOLLOW = range(4)
LINK, LIKENESS, OBJECT = range(3)
# The labels of turns that are no listed source's: false alarms, and sounds that may be either.
FALSE, UNLISTED = -1, -2
HOP = 256
FIRST_BINS = [*range(48), *range(48, 96, 2), *range(96, 160, 4), *range(160, 256, 12)]
# A turn is a source's if this much of its sound is, and if it has this much of that source's.
LEAST_PURITY, LEAST_RECALL = 0.45, 0.12


def load_library(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path.resolve()))
    library.tyto_open_trace.restype = ctypes.c_void_p
    library.tyto_record_trace.restype = ctypes.c_bool
    return library


def as_struct(weights: Weights) -> "ctypes.Array[ctypes.c_double]":
    return (ctypes.c_double * len(weights))(*weights.values())


def cell_powers(sounds: NDArray[np.float32]) -> NDArray[np.float32]:
    """(sounds, samples) -> (sounds, sub-bands, hops)"""
    padded = np.pad(sounds, ((0, 0), (HOP, 16 * HOP)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * HOP, 1)[:, ::HOP]
    window = np.sin(np.pi * np.arange(2 * HOP) / (2 * HOP), dtype=np.float32)
    return np.add.reduceat(abs(fft.rfft(frames * window)) ** 2, FIRST_BINS, 2).swapaxes(1, 2)


def label_turns(masks: Path, recording: Recording, turns: int) -> Integers:
    truth = recording.truth()
    mixture = soundfile.read(recording.path, dtype="float32")[0][:, 0]
    powers = cell_powers(np.r_[truth.images, [mixture - truth.images.sum(0)]])
    passed, offered = np.zeros((2, turns, len(powers))) + 1e-20
    data, at = np.fromfile(masks, np.uint8), 0
    while at < len(data):
        turn, first, hops = data[at : at + 12].view(np.int32)
        at += 12 + len(FIRST_BINS) * hops
        mask = (data[at - len(FIRST_BINS) * hops : at].reshape(-1, hops) / np.float32(255)) ** 2
        own = powers[..., first : first + hops]
        passed[turn] += own.reshape(len(own), -1) @ mask.ravel()
        offered[turn] += own.sum(1) @ (mask.max(0) > 0.05)
    source, rows = passed.argmax(1), np.arange(turns)
    is_heard = (passed / offered)[rows, source] > LEAST_RECALL
    is_pure = passed[rows, source] > LEAST_PURITY * passed.sum(1)
    labels = np.where(is_heard & is_pure, source, FALSE)
    labels[labels == len(truth.images)] = UNLISTED if truth.lists_only_talkers else FALSE
    return np.asarray(labels, np.int32)


@dataclass
class Trace:
    library: ctypes.CDLL
    handle: ctypes.c_void_p
    steps: Integers  # (steps, [kind, turn, frame])
    source: Integers  # of each turn
    seat: Integers  # of each turn: a number for its source in its place, or else its label
    active: NDArray[np.bool_]
    lists_only_talkers: bool

    @property
    def sounds(self) -> Integers:
        return self.steps[self.steps[:, 0] == SOUND, 1:]

    def opening(self, frames: int) -> "Trace":
        """As if the recording ended soon after this many frames."""
        end = np.argmax((self.steps[:, 0] == FOLLOW) & (self.steps[:, 2] >= frames))
        active = self.active[:, : self.steps[end, 2]]
        return replace(self, steps=self.steps[: end + 1], active=active[active.any(1)])

    def replay(self, weights: Weights, is_live: bool) -> Integers:
        """Each sound's cluster, its object, and whether that is a talker."""
        results = np.zeros_like(self.steps)
        self.library.tyto_replay(
            self.handle, len(results), as_struct(weights), is_live, results.ctypes
        )
        of_sounds: Integers = results[self.steps[:, 0] == SOUND]
        return of_sounds


def open_trace(library: ctypes.CDLL, recording: Recording, folder: Path, causal: bool) -> Trace:
    """The networks run only if the folder lacks the trace."""
    name = "-".join([*recording.path.with_suffix("").parts[-3:], "block" if causal else "chunk"])
    path, masks, labels = (folder / f"{name}.{kind}" for kind in ("trace", "masks", "npz"))
    if not labels.exists() and not library.tyto_record_trace(
        bytes(recording.path), recording.array.encode(), causal, bytes(path), bytes(masks)
    ):
        raise RuntimeError(f"tyto scene fails on {recording.path}")
    handle = ctypes.c_void_p(library.tyto_open_trace(bytes(path)))
    steps = np.zeros((library.tyto_list_steps(handle, None), 3), np.int32)
    library.tyto_list_steps(handle, steps.ctypes)
    if not labels.exists():
        truth, turns = recording.truth(), steps[steps[:, 0] == ADD, 1].max(initial=-1) + 1
        source, sounds = label_turns(masks, recording, turns), steps[steps[:, 0] == SOUND]
        # A turn that has no frames of its own lies in a chunk's overlap, before the next step.
        start = np.full(turns, np.iinfo(np.int32).max)
        np.minimum.at(start, sounds[:, 1], sounds[:, 2])
        start = np.minimum.accumulate(start[::-1])[::-1]
        has_moved = np.isin(source, truth.movers) & (start * FRAME > truth.images.shape[1] / 2)
        seat = source + has_moved * len(truth.images)
        np.savez(labels, source=source, seat=seat, active=truth.active,
                 lists_only_talkers=truth.lists_only_talkers)  # fmt: skip
        masks.unlink()
    return Trace(library, handle, steps, **np.load(labels))
