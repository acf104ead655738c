"""Simulated measurements with known sources. The arguments are the options of `tyto simulate`."""

import math
from collections.abc import Sequence
from ctypes import byref
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import ArgumentError, Call, PathName, encoded, enum_value
from ._inputs import Geometry, array_options


class PlacedSource(NamedTuple):
    x_m: float
    y_m: float
    level_db: float = 80
    tone_hz: float = 0  # 0 for white noise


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
    sources: Sequence[Sequence[float]],
    *,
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
    """Writes a .h5 or .wav file. A source is (x, y), then perhaps its dB SPL and a tone's Hz."""
    placed = [PlacedSource(*source) for source in sources]
    with Call(overwrite=overwrite) as call:
        setup = _native.Simulation(
            array_options(call, array), encoded(responses), distance, speed_of_sound, seed
        )
        options = _native.RecordingOptions(call.hold(placed), len(placed), noise, seconds, rate)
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
