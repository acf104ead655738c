"""A mapping's maps, points and matrices, as NumPy arrays."""

from collections.abc import Iterator
from ctypes import c_int, c_void_p
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._native import library

VALUES, POINTS, CSM, FREQUENCIES = range(4)  # as in tyto_map_part


@dataclass(frozen=True, eq=False)
class Maps:
    """The method's map of each band, in the unit of `power`.

    A map has the shape (x, y) on a plane, and one value for each point on a surface. An integer
    below the number of bands picks one by its position, and any other number by a frequency in it.
    """

    values: NDArray[np.float64]  # of shape (bands, ...)
    bands_hz: NDArray[np.float64]  # of shape (bands, 3): each one's lower edge, name and upper edge

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return iter(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.values.astype(dtype or float, copy=bool(copy))

    def __getitem__(self, band: float) -> NDArray[np.float64]:
        low, name, high = self.bands_hz.T
        by_position = isinstance(band, Integral) and band < len(self)
        index = int(band) if by_position else int(np.argmin(abs(name - band)))
        if not by_position and band != name[index] and not low[index] <= band <= high[index]:
            raise IndexError(f"there are {len(self)} bands, and none of them holds {band} Hz")
        return np.asarray(self.values[index])


@dataclass(frozen=True, eq=False)
class CaseArrays:
    """The arrays of one case."""

    maps: Maps
    points: NDArray[np.float64]  # of shape (points, 3), in the order of a flattened map
    csm: NDArray[np.complex128]  # of shape (bins, microphones, microphones): E[p_i conj(p_j)]
    frequencies: NDArray[np.float64]  # of those bins, in Hz


def copy_arrays(result: c_void_p, index: int, bands: list[dict[str, Any]]) -> CaseArrays:
    def copy(part: int) -> NDArray[np.float64]:
        shape = (c_int * 4)()
        dimensions = library().tyto_map_array(result, index, part, shape, None)
        values = np.empty(shape[:dimensions])
        if not library().tyto_map_array(result, index, part, shape, c_void_p(values.ctypes.data)):
            raise MemoryError
        return values

    edges = [(band["low_hz"], band["frequency_hz"], band["high_hz"]) for band in bands]
    maps = Maps(copy(VALUES), np.array(edges, float))
    return CaseArrays(maps, copy(POINTS), copy(CSM).view(complex)[..., 0], copy(FREQUENCIES))
