"""The sounds round a small array."""

import ctypes
import mmap
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import ArgumentError, Call
from ._drawing import draw_turns, player
from ._inputs import Measurement, native_inputs, read_keywords
from ._options import with_keywords
from ._tables import MOST_SHOWN, Columns, Rows, csv_columns, fields_of, with_columns

FRAME_RATE = 10
RESIDUAL = 0
MOST_PLAYERS = 8
OBJECT_COLUMNS = csv_columns("objects")
Samples = NDArray[np.float32]
Classifier = Callable[[Samples, float], Mapping[str, float]]


@dataclass(frozen=True)
@with_columns("objects")
class SoundObject(Columns):
    """One sound of a scene, with its track, its turns and its samples."""

    track: NDArray[np.float64] = field(repr=False)  # rows of time, azimuth and elevation
    start_sample: int
    audio: Samples | None = field(repr=False)  # (samples, microphones), from start_sample on
    turns: list[tuple[float, float]] = field(repr=False)  # start and end
    enhanced: Samples | None = field(repr=False)  # (samples,), from start_sample on


@dataclass(frozen=True)
class SceneResult:
    objects: Rows[SoundObject]
    rate_hz: float
    residual: Samples | None = field(repr=False)  # from the document's start_s on
    document: dict[str, Any] = field(repr=False)  # all that objects.json holds
    # Of a data set with several recordings, each one's result. `objects` then has those of all,
    # there is no `residual`, and the document is {"scenes": [...]}.
    scenes: tuple["SceneResult", ...] = field(default=(), repr=False)

    def to_pandas(self) -> Any:  # noqa: ANN401 - pandas is optional
        return self.objects.to_pandas()

    def _repr_html_(self) -> str:
        if self.scenes:
            return self.objects.to_html(self.objects.columns)
        lanes = [(each.id, each.class_name, each.turns) for each in self.objects[:MOST_SHOWN]]
        parts = [
            draw_turns(self.document["start_s"], self.document["duration_s"], lanes),
            self.objects.to_html(self.objects.columns[1:]),
        ]
        for each in self.objects[:MOST_PLAYERS]:
            if each.audio is not None:
                parts.append(f"<p>Object {each.id} {player(each.audio[:, 0], self.rate_hz)}</p>")
        return "".join(parts)


def untouched_zeros(samples: int, channels: int) -> Samples:
    """Only the pages that are written take memory, so an object's pauses take none."""
    pages = mmap.mmap(-1, 4 * samples * channels, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # A kernel without huge pages refuses the advice.
        pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, np.float32).reshape(samples, channels)


class Collector:
    """Keeps what the callbacks tell. Enhanced blocks have their object's number negated."""

    def __init__(self) -> None:
        self.blocks: dict[int, list[tuple[int, Samples]]] = defaultdict(list)
        self.tracks: dict[int, list[tuple[float, float, float]]] = defaultdict(list)

    def on_audio(
        self,
        _: int,
        number: int,
        first: int,
        samples: "ctypes._Pointer[ctypes.c_float]",
        count: int,
        microphones: int,
    ) -> bool:
        try:
            block = np.ctypeslib.as_array(samples, (count, microphones)).copy()
            self.blocks[number].append((first, block))
        except MemoryError:
            return False
        return True

    def on_enhanced(
        self,
        _: int,
        number: int,
        first: int,
        samples: "ctypes._Pointer[ctypes.c_float]",
        count: int,
    ) -> bool:
        return self.on_audio(0, -number, first, samples, count, 1)

    def on_event(self, _: int, address: int, _object: int) -> bool:
        event = _native.Event.from_address(address)
        self.tracks[event.id].append((event.frame / FRAME_RATE, *event.direction))
        return True

    def audio(self, number: int) -> tuple[int, Samples | None]:
        """The first sample's index, and the samples from there to the last."""
        blocks = self.blocks.pop(number, None)
        if not blocks:
            return 0, None
        (start, _), (last_start, last) = blocks[0], blocks[-1]
        whole = untouched_zeros(last_start + len(last) - start, last.shape[1])
        while blocks:
            first, block = blocks.pop()
            whole[first - start :][: len(block)] = block
        return start, whole

    def sound_object(self, entry: dict[str, Any], recording: str) -> SoundObject:
        start, audio = self.audio(entry["id"])
        _, enhanced = self.audio(-entry["id"])
        return SoundObject(
            **fields_of(entry | {"name": recording, "object": entry["id"]}, "objects"),
            track=np.array(self.tracks[entry["id"]]),
            start_sample=start,
            audio=audio,
            turns=[(turn["start_s"], turn["end_s"]) for turn in entry["turns"]],
            enhanced=None if enhanced is None else enhanced[:, 0],
        )

    def take_recording(self) -> "Collector":
        """Moves all that has been told so far to a new collector."""
        taken = Collector()
        taken.blocks, self.blocks = self.blocks, taken.blocks
        taken.tracks, self.tracks = self.tracks, taken.tracks
        return taken

    def result(self, document: dict[str, Any]) -> SceneResult:
        objects = Rows(
            OBJECT_COLUMNS,
            (self.sound_object(entry, document["name"]) for entry in document["objects"]),
        )
        return SceneResult(objects, document["rate_hz"], self.audio(RESIDUAL)[1], document)


class Classification:
    """Asks a user's classifier about each object, and keeps what that raises."""

    def __init__(self, classifier: Classifier, collector: Collector) -> None:
        self.classifier, self.collector = classifier, collector
        self.rate_hz = 0.0
        self.error: BaseException | None = None
        self._name = b""  # The library reads it after the callback has returned.

    def sound_of(self, found: ctypes.Structure) -> Samples:
        """The first microphone during the object's turns, without the pauses between them."""
        blocks = self.collector.blocks.get(found.id)
        if not blocks:
            raise ArgumentError("`classifier` needs a model that separates the sounds")
        times = (ctypes.c_double * (2 * found.turn_count)).from_address(found.turns)
        turns = np.round(np.reshape(times, (-1, 2)) * self.rate_hz).astype(int)
        pieces = []
        for first, block in blocks:
            for start, end in turns[(turns[:, 0] < first + len(block)) & (turns[:, 1] > first)]:
                pieces.append(block[max(start - first, 0) : end - first, 0])
        return np.concatenate(pieces or [block[:, 0] for _, block in blocks])

    def on_classify(
        self,
        _: int,
        address: int,
        name: "ctypes._Pointer[ctypes.c_char_p]",
        confidence: "ctypes._Pointer[ctypes.c_double]",
    ) -> bool:
        try:
            sound = self.sound_of(_native.Object.from_address(address))
            probabilities = self.classifier(sound, self.rate_hz)
            if not isinstance(probabilities, Mapping):
                raise ArgumentError(
                    "`classifier` must give a dictionary from classes to their probabilities"
                )
            if probabilities:
                best = max(probabilities, key=probabilities.__getitem__)
                self._name = str(best).encode()
                name[0], confidence[0] = self._name, float(probabilities[best])
        except BaseException as error:  # No exception can pass through the library.
            self.error = error
        return self.error is None


@with_keywords("scene", "input")
def scene(
    input: Measurement,
    *more: Measurement,
    audio: bool = True,
    join: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    classifier: Classifier | None = None,
    **options: Any,
) -> SceneResult:
    """Separates, names and follows the sounds. The keywords are the options of `tyto scene`.

    Parameters
    ----------
    input
        A path or a Recording. The mixtures in the folder of a data set are analysed one by one.
    *more
        Further inputs, or the later parts of a recording to `join`.
    audio
        If true, the result holds each object's samples, so its memory grows with the recording,
        and the report holds the sound too. `save_audio` decides on the audio files.
    classifier
        A function from an object's sound and its rate in Hz to a dictionary of classes and their
        probabilities. The likeliest takes the place of the model's class, in the files too; an
        empty dictionary keeps that. The sound is the first microphone during the object's turns.
        It needs `audio`. `classes` and `only` still go by the model, which decides before there
        is any sound.
    """
    if classifier and not audio:
        raise ArgumentError("`classifier` needs `audio`")
    collector, earlier = Collector(), list[Collector]()
    classification = Classification(classifier, collector) if classifier else None

    def on_began(_: int, rate_hz: float) -> bool:
        earlier.append(collector.take_recording())
        if classification:
            classification.rate_hz = rate_hz
        return True

    callbacks = _native.SceneCallbacks(
        event=_native.EventCallback(collector.on_event), began=_native.BeganCallback(on_began)
    )
    if audio:
        callbacks.audio = _native.AudioCallback(collector.on_audio)
    if audio and options.get("enhance"):
        callbacks.enhanced = _native.EnhancedCallback(collector.on_enhanced)
    if classification:
        callbacks.classify = _native.ClassifyCallback(classification.on_classify)
    with Call(threads, overwrite=overwrite) as call:
        settings, of_files = read_keywords(call, options, "scene", "input")
        settings.put("callbacks", ctypes.c_void_p, ctypes.addressof(callbacks))
        settings.put("no-report-audio", ctypes.c_bool, not audio)
        given = native_inputs(call, [input, *more], of_files, join)
        try:
            result = call.create("tyto_scene_inputs", "scene", given, len(given), settings)
        except MemoryError:  # A callback has cancelled the call.
            if classification and classification.error:
                raise classification.error from None
            raise
        whole = call.document("scene", result)
    # Nothing had been told when the first recording began.
    scenes = tuple(map(Collector.result, [*earlier[1:], collector], whole["scenes"]))
    if len(scenes) == 1:
        return scenes[0]
    objects = Rows(OBJECT_COLUMNS, (found for each in scenes for found in each.objects))
    return SceneResult(objects, scenes[0].rate_hz, None, whole, scenes)
