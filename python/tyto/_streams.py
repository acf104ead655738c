"""A scene as it happens."""

import ctypes
import os
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import ArgumentError, Call, PathName, encoded
from ._inputs import Geometry, read_keywords
from ._options import with_keywords
from ._scenes import FRAME_RATE, Collector, Samples

LOW_LATENCY_MODEL = "shipped-low-latency"


@dataclass(frozen=True)
class Event:
    """An object sounds in the 100 ms from `time_s` on. Its class is the likeliest so far."""

    time_s: float
    id: int
    class_name: str
    confidence: float
    azimuth_deg: float
    elevation_deg: float
    level_dbfs: float
    speaker: str | None = None  # the name of the given voice that it has so far


@dataclass(frozen=True)
class Block:
    """Of an object's sound; id 0 is the residual."""

    id: int
    start_sample: int
    samples: Samples = field(repr=False)


@dataclass(frozen=True)
class Findings:
    events: list[Event]
    audio: list[Block]  # (samples, microphones)
    enhanced: list[Block]  # (samples,)


class SceneStream(AbstractContextManager["SceneStream"]):
    """Takes samples as they come, and gives what has been found since."""

    @with_keywords("priors")
    def __init__(
        self,
        array: Geometry,
        rate: float,
        channels: int,
        *,
        low_latency: bool = True,
        model: PathName | None = None,
        audio: bool = True,
        enhance: bool = False,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        """Starts a stream.

        Parameters
        ----------
        rate
            The rate of the samples, in Hz.
        channels
            The number of channels of each block.
        low_latency
            If true, findings are at most 0.25 s behind the samples.
        model
            A model from `tyto train scene`, in place of the shipped one.
        audio
            If true, the findings hold each object's samples.
        enhance
            If true, they also hold each object beamformed, with less reverberation.
        """
        self._channels, self._collector, self._events = channels, Collector(), list[Event]()
        self._callbacks = _native.SceneCallbacks(event=_native.EventCallback(self._on_event))
        if audio:
            self._callbacks.audio = _native.AudioCallback(self._collector.on_audio)
        if enhance:
            self._callbacks.enhanced = _native.EnhancedCallback(self._collector.on_enhanced)
        with ExitStack() as stack:
            self._call = call = stack.enter_context(Call(threads))
            path = encoded(model or (LOW_LATENCY_MODEL if low_latency else None))
            network = call.create("tyto_scene_model_load", "scene_model", path)
            (geometry,) = read_keywords(call, {"array": array}, "array")
            (priors,) = read_keywords(call, options, "priors")
            setup = geometry, rate, channels, ctypes.byref(self._callbacks)
            self._stream: ctypes.c_void_p | None = call.create(
                "tyto_scene_stream_create", "scene_stream", network, *setup
            )
            call.check(_native.library().tyto_scene_stream_set_priors(self._stream, priors))
            self._cleanup = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        self._stream = None
        self._cleanup.close()

    def push(self, samples: ArrayLike) -> Findings:
        """(samples, channels) of any length. Floats have a full scale of 1."""
        given = np.asarray(samples)
        if given.ndim != 2 or given.shape[1] != self._channels or given.dtype.kind not in "fi":
            raise ArgumentError(f"a block is (samples, {self._channels}) floats or signed integers")
        block = np.ascontiguousarray(
            given / -float(np.iinfo(given.dtype).min) if given.dtype.kind == "i" else given,
            np.float32,
        )
        return self._findings(
            _native.library().tyto_scene_push(self._open(), block.ctypes.data, len(block))
        )

    def set_orientation(self, yaw: float, pitch: float = 0, roll: float = 0) -> None:
        """Says how the array is turned, from the next push on. Directions are then the room's.

        Parameters
        ----------
        yaw
            The last turn, in degrees about z, from +x towards +y.
        pitch
            The turn before it, in degrees by which the x axis rises.
        roll
            The first turn, in degrees about x.
        """
        turn = _native.library().tyto_scene_stream_set_orientation
        self._call.check(turn(self._open(), yaw, pitch, roll))

    def finish(self) -> Findings:
        """Gives the rest."""
        return self._findings(_native.library().tyto_scene_finish(self._open()))

    def _open(self) -> ctypes.c_void_p:
        if self._stream is None:
            raise ArgumentError("the stream is closed")
        return self._stream

    def _on_event(self, _: int, event_address: int, object_address: int) -> bool:
        event, sound = (
            _native.Event.from_address(event_address),
            _native.Object.from_address(object_address),
        )
        azimuth, elevation = event.direction
        name, time_s = os.fsdecode(sound.class_name), event.frame / FRAME_RATE
        speaker = sound.speaker.decode() if sound.speaker else None
        self._events.append(
            Event(
                time_s,
                event.id,
                name,
                sound.confidence,
                azimuth,
                elevation,
                event.level_db,
                speaker,
            )
        )
        return True

    def _findings(self, status: int) -> Findings:
        self._call.warn()
        self._call.check(status)
        found, self._events = Findings(self._events, [], []), []
        while self._collector.blocks:
            number, blocks = self._collector.blocks.popitem()
            for first, samples in blocks:
                if number < 0:
                    found.enhanced.append(Block(-number, first, samples[:, 0]))
                else:
                    found.audio.append(Block(number, first, samples))
        for kind in (found.audio, found.enhanced):
            kind.sort(key=lambda block: (block.start_sample, block.id))
        return found
