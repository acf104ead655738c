"""Arrays and measurements, from Python's forms to the library's."""

import os
from collections.abc import Mapping, Sequence
from ctypes import Array as CArray
from ctypes import Structure, c_char_p, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._call import ArgumentError, Call, PathName, encoded
from ._options import Options, keywords_of


@dataclass(frozen=True)
class Array:
    """A geometry with its adjustments.

    Parameters
    ----------
    geometry
        A preset's name, a geometry file, or positions in metres of shape (n, 3) or (3, n).
    unit, aperture, yaw, flip, channels, exclude, trust_channels, baffle, speed_of_sound
        These are the keywords of `scene` of the same names.
    """

    geometry: PathName | ArrayLike | None = None
    unit: str | None = None
    aperture: float | None = None
    yaw: float | None = None
    flip: str | None = None
    channels: Sequence[int] | None = None
    exclude: Sequence[int] | None = None
    trust_channels: bool = False
    baffle: str | None = None
    speed_of_sound: float | None = None


@dataclass(frozen=True)
class Recording:
    """Samples in memory.

    Parameters
    ----------
    samples
        Floats or signed integers of shape (samples, channels). Integers count from their type's
        full scale, and floats from 1.
    rate
        The rate of the samples, in Hz.
    pascals
        If true, the samples are pascals, and levels are dB SPL.
    """

    samples: ArrayLike
    rate: float
    pascals: bool = False


@dataclass(frozen=True)
class Matrices:
    """Cross-spectral matrices in memory.

    Parameters
    ----------
    csm
        Mean squares per bin, of shape (bins, channels, channels), as Acoular's PowerSpectra.csm.
    frequencies
        The frequency of each bin, in Hz.
    snapshots
        The number of blocks that were averaged, if it is known.
    pascals
        If true, the matrices are in Pa², and levels are dB SPL.
    conjugate
        If true, the matrices have the other sign of the phase.
    """

    csm: ArrayLike
    frequencies: ArrayLike
    snapshots: float | None = None
    pascals: bool = True
    conjugate: bool = False


Geometry = Array | PathName | ArrayLike | None
Measurement = PathName | Recording | Matrices


def microphone_rows(positions: ArrayLike) -> NDArray[np.float64]:
    """From (microphones, 3), or (3, microphones) as Acoular has them."""
    points = np.asarray(positions, np.float64)
    if points.ndim != 2 or 3 not in points.shape:
        raise ArgumentError(f"positions of shape {points.shape} are neither (n, 3) nor (3, n)")
    if points.shape != (3, 3):
        return points if points.shape[1] == 3 else points.T
    by_rows, by_columns = np.ptp(points[:, 2]) == 0, np.ptp(points[2]) == 0
    if by_rows == by_columns:
        raise ArgumentError(
            "three microphones could be the rows or the columns; give them one z, or use a file"
        )
    return points if by_rows else points.T


def put_array(call: Call, address: int, geometry: Geometry) -> None:
    array = geometry if isinstance(geometry, Array) else Array(geometry)
    options = Options(call, "array", address)
    if array.geometry is None or isinstance(array.geometry, str | os.PathLike):
        options.read(vars(array) | {"array": array.geometry})
    else:
        options.read(vars(array))
        points = microphone_rows(array.geometry)
        options.put("position", c_void_p, call.hold(points), len(points))


def read_keywords(call: Call, keywords: Mapping[str, Any], *tables: str) -> list[Options]:
    """Gives each table's structure, with what the keywords say."""
    for keyword in keywords:
        if not any(keyword in keywords_of(table) for table in tables):
            raise TypeError(f"got an unexpected keyword argument {keyword!r}")
    structures = [Options(call, table) for table in tables]
    for structure in structures:
        if (row := structure.row("array")) is not None:
            put_array(call, structure.address + row.base, keywords.get("array"))
        structure.read({**keywords, "array": None})
    return structures


def recording_input(call: Call, recording: Recording) -> Structure:
    samples = np.asarray(recording.samples)
    if samples.ndim != 2 or samples.dtype.kind not in "fi" or len(samples) < samples.shape[1]:
        raise ArgumentError(
            f"samples are {samples.dtype} of shape {samples.shape}, "
            "but must be floats or signed integers of shape (samples, channels)"
        )
    if samples.dtype.kind == "i" and not recording.pascals:
        if samples.dtype.itemsize > np.dtype(np.int32).itemsize:
            raise ArgumentError(
                "samples are int64 or Python integers, whose full scale is not known: "
                "give int16 or int32, or floats with a full scale of 1"
            )
        samples = samples / -np.float32(np.iinfo(samples.dtype).min)
    return _native.Input(
        samples=call.hold(samples, kind=np.float32),
        frames=len(samples),
        channels=samples.shape[1],
        rate_hz=recording.rate,
        in_pascals=recording.pascals,
    )


def matrix_input(call: Call, matrices: Matrices) -> Structure:
    csm = np.asarray(matrices.csm)
    bins = np.size(matrices.frequencies)
    if csm.ndim < 2 or csm.shape[-1] != csm.shape[-2] or csm.size != bins * csm.shape[-1] ** 2:
        raise ArgumentError(f"shape {csm.shape} is not that of {bins} square matrices")
    return _native.Input(
        matrices=call.hold(csm, kind=np.complex128),
        frequencies_hz=call.hold(matrices.frequencies),
        bins=bins,
        channels=csm.shape[-1],
        snapshots=matrices.snapshots or 0,
        in_pascals=matrices.pascals,
        conjugate=matrices.conjugate,
    )


def native_input(call: Call, measurement: Measurement, of_files: Options) -> Structure:
    if isinstance(measurement, Recording):
        return recording_input(call, measurement)
    described = _native.Input.from_buffer_copy(_native.Input.from_address(of_files.address))
    if isinstance(measurement, Matrices):
        matrices = matrix_input(call, measurement)
        matrices.conjugate |= described.conjugate
        return matrices
    if not isinstance(measurement, str | os.PathLike):
        raise TypeError(
            "an input is a path, tyto.Recording(samples, rate) or tyto.Matrices(csm, frequencies)"
        )
    described.path = encoded(measurement)
    return described


def native_inputs(
    call: Call, inputs: Sequence[Measurement], of_files: Options, join: bool
) -> "CArray[Structure]":
    listed = [native_input(call, each, of_files) for each in inputs]
    if join and listed:
        paths = [each.path for each in listed]
        if None in paths:
            raise ArgumentError("`join` takes files; samples in memory need np.concatenate")
        listed[0].parts, listed[0].part_count = (c_char_p * len(paths))(*paths), len(paths)
        del listed[1:]
    return (_native.Input * len(listed))(*listed)
