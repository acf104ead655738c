"""Simulated measurements with known sources. The arguments are the options of `tyto simulate`."""

import math
from collections.abc import Sequence
from ctypes import Structure, byref

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import ArgumentError, Call, PathName, encoded, enum_value
from ._inputs import Geometry, array_options, native_motion


def _placed(*numbers: float, knock_s: float = 0, fixed: bool = False) -> Structure:
    if not 2 <= len(numbers) <= 4:
        raise ArgumentError("a source is x and y, then perhaps its level and a tone's frequency")
    return _native.PlacedSource(*numbers, *(80, 0)[len(numbers) - 2 :], knock_s, fixed)


def simulate_dataset(
    path: PathName,
    *,
    array: Geometry = None,
    cases: int = 100,
    mode: str = "wishart",
    domain: str = "paper",
    he: ArrayLike | None = None,
    freq: ArrayLike | None = None,
    distance: float = 0,
    speed_of_sound: float = 0,
    responses: PathName | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Writes random cases of one to ten sources as an AcouPipe data set."""
    if he is not None and freq is not None:
        raise ArgumentError("give he or freq, not both")
    frequencies = freq if he is None else he
    with Call(overwrite=overwrite) as call:
        setup = _native.Simulation(
            array_options(call, array), encoded(responses), distance, speed_of_sound, seed
        )
        options = _native.DatasetOptions(
            mode=enum_value("simulation_mode", mode),
            domain=enum_value("domain", domain),
            cases=cases,
            frequencies=call.hold(frequencies),
            frequency_count=0 if frequencies is None else np.size(frequencies),
            helmholtz=he is not None,
        )
        call.run("tyto_simulate_dataset", byref(setup), byref(options), encoded(path))


def simulate_recording(
    path: PathName,
    sources: Sequence[Sequence[float]] = (),
    *,
    knocks: Sequence[Sequence[float]] = (),
    fixed: Sequence[Sequence[float]] = (),
    velocity: ArrayLike | None = None,
    course: PathName | None = None,
    rpm: float | tuple[float, float] = 0,
    hub: Sequence[float] | None = None,
    with_tacho: bool = False,
    room: ArrayLike | None = None,
    reverberation: float = 0,
    array: Geometry = None,
    noise: float = -math.inf,
    seconds: float = 5,
    rate: float = 0,
    distance: float = 0,
    speed_of_sound: float = 0,
    responses: PathName | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Writes a .h5 or .wav file. A source is (x, y), then perhaps its dB SPL and a tone's Hz.

    A knock has its time after x and y. `course` is the command's `--path`.
    """
    placed = [
        *(_placed(*source) for source in sources),
        *(_placed(x, y, *rest, knock_s=time) for x, y, time, *rest in knocks),
        *(_placed(*source, fixed=True) for source in fixed),
    ]
    first_rpm, last_rpm = rpm if isinstance(rpm, tuple) else (rpm, 0)
    with Call(overwrite=overwrite) as call:
        setup = _native.Simulation(
            array_options(call, array), encoded(responses), distance, speed_of_sound, seed
        )
        options = _native.RecordingOptions(
            sources=(_native.PlacedSource * len(placed))(*placed),
            source_count=len(placed),
            noise_db=noise,
            seconds=seconds,
            rate_hz=rate,
            motion=native_motion(call, velocity, course, first_rpm, hub),
            last_rpm=last_rpm,
            with_tacho=with_tacho,
            room=call.hold(room, 6),
            reverberation_s=reverberation,
        )
        call.run("tyto_simulate_recording", byref(setup), byref(options), encoded(path))


def simulate_scenes(
    output: PathName,
    *,
    sounds: PathName,
    array: Geometry = None,
    scenes: int = 10,
    seconds: float = 4,
    sources: tuple[int, int] | None = None,
    reverberation: tuple[float, float] | None = None,
    snr: tuple[float, float] | None = None,
    still: bool = False,
    wide: bool = False,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Writes room scenes, with each source's image and DCASE labels."""
    with Call(overwrite=overwrite) as call:
        ranges = [call.hold(ends, 2) for ends in (sources, reverberation, snr)]
        setup = _native.SceneSimulation(
            array_options(call, array), encoded(sounds), scenes, seconds, *ranges, still, wide, seed
        )
        call.run("tyto_simulate_scenes", byref(setup), encoded(output))
