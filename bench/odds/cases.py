"""Pairs of sounds, and single ones, as the decisions meet them, with the right answers."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from .traces import ADD, FALSE, FOLLOW, LIKENESS, LINK, OBJECT, UNLISTED, Trace
from .weights import Weights

Turns = NDArray[np.bool_]
# The share of a causal trace's blocks that give cases, since neighbours say much the same.
BLOCK_SHARE = 0.15


class Cases:
    """The library keeps the cases, and this their answers."""

    def __init__(self, library: ctypes.CDLL) -> None:
        library.tyto_clear_cases()
        self.answers: list[bool] = []
        self.random = np.random.default_rng(0)

    def add(
        self, trace: Trace, kind: int, first: Turns, second: Turns, answer: bool, given: float = 0
    ) -> None:
        if first.any() and (second.any() or kind == OBJECT):
            side = np.where(first, 0, np.where(second, 1, -1)).astype(np.int32)
            trace.library.tyto_add_case(trace.handle, kind, side.ctypes, ctypes.c_double(given))
            self.answers.append(bool(answer))

    def add_pair(self, trace: Trace, first: Turns, second: Turns) -> None:
        """Each side is of one seat. A talker's two seats make no case of a link."""
        if not (first.any() and second.any()):
            return
        a, b = first.argmax(), second.argmax()
        if trace.source[a] == trace.source[b] < 0:
            return
        is_one = trace.source[a] == trace.source[b]
        if not is_one or trace.seat[a] == trace.seat[b]:
            self.add(trace, LINK, first, second, is_one)
        # Places settle most links, and would leave little to learn of what sounds say.
        if min(trace.source[a], trace.source[b]) >= 0 and len(trace.active) > 1:
            self.add(trace, LIKENESS, first, second, is_one, -np.log(len(trace.active) - 1))

    def add_against_seats(self, trace: Trace, own: Turns, others: Turns) -> None:
        for seat in np.unique(trace.seat[others & (trace.seat >= 0)]):
            self.add_pair(trace, own, others & ~own & (trace.seat == seat))

    def add_file(self, trace: Trace) -> None:
        trace.library.tyto_seek_trace(trace.handle, len(trace.steps))
        number = np.arange(len(trace.seat))
        for turn in number:
            own = number == turn
            self.add_against_seats(trace, own, self.random.random(len(number)) < 0.3)
            self.add_against_seats(trace, own, ~own)
            self.add_pair(trace, own, number == turn + 1)
        for cut in self.random.choice(number, len(number) // 10):
            for seat in np.unique(trace.seat[trace.seat >= 0]):
                self.add_against_seats(trace, (trace.seat == seat) & (number < cut), number >= cut)
                half = self.random.random(len(number)) < 0.5
                self.add_against_seats(trace, (trace.seat == seat) & half, ~half)

    def add_stream(self, trace: Trace) -> None:
        """Each turn as it grows, against the seats so far; and each source's first turn."""
        number, grown, turns, admitted = np.arange(len(trace.seat)), set(), 0, 0
        for index, (kind, turn, frame) in enumerate(trace.steps.tolist()):
            if kind == ADD:
                grown.add(turn)
                turns = max(turns, turn + 1)
            elif kind == FOLLOW and grown:
                trace.library.tyto_seek_trace(trace.handle, index)
                for own in grown:
                    if self.random.random() < BLOCK_SHARE:
                        self.add_against_seats(trace, number == own, number < turns)
                    seat = trace.seat[own]
                    is_first = seat >= 0 and seat not in trace.seat[:own]
                    if seat == FALSE or is_first:
                        self.add(trace, OBJECT, number == own, number < 0, is_first,
                                 (frame - admitted) / 10)  # fmt: skip
                    if is_first and own == turns - 1 and self.random.random() < 0.5:
                        admitted = frame
                grown = set()

    def add_clusters(self, trace: Trace, weights: Weights) -> None:
        """Those that the review makes with these weights."""
        trace.library.tyto_seek_trace(trace.handle, len(trace.steps))
        clusters, turns = trace.replay(weights, is_live=False)[:, 0], trace.sounds[:, 0]
        for cluster in np.unique(clusters[clusters >= 0]):
            own = np.isin(np.arange(len(trace.seat)), turns[clusters == cluster])
            sources = trace.source[turns[clusters == cluster]]
            if np.mean(sources == UNLISTED) < 0.5:
                is_real = bool(np.mean(sources >= 0) > 0.5)
                self.add(trace, OBJECT, own, own, is_real, trace.active.shape[1] / 10)
