"""Source positions and levels."""

from ctypes import c_int, c_void_p
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import CaseArrays, Maps, copy_arrays
from ._call import ArgumentError, Call
from ._drawing import draw_places
from ._inputs import Measurement, native_inputs, read_keywords
from ._options import with_keywords
from ._tables import Columns, Row, Rows, csv_columns, fields_of, with_columns


@dataclass(frozen=True)
@with_columns("sources")
class Source(Columns):
    """A source in one band, or one of the points of an extended source."""


@dataclass(frozen=True)
@with_columns("ranking")
class RankedSource(Columns):
    """A source over all the bands of a case that were mapped."""


@dataclass(frozen=True)
@with_columns("echoes")
class Echo(Columns):
    """A later copy of a source's sound, at the place of its mirror image."""


@dataclass(frozen=True)
@with_columns("tones")
class Tone(Columns):
    """A peak in the spectrum of a source. Its power is part of that source's rows."""


@dataclass(frozen=True)
@with_columns("accounts")
class Account(Columns):
    """How a case's A-weighted sound divides. The shares that are known add up to 1."""


@dataclass(frozen=True)
@with_columns("orders")
class OrderLevel(Columns):
    """The sound at one multiple of a shaft's rate of turn, at one rate."""


@dataclass(frozen=True)
class MapResult:
    sources: Rows[Source]  # by case and band, strongest first
    document: dict[str, Any] = field(repr=False)  # all that sources.json holds
    ranking: Rows[RankedSource]  # by case, the loudest first
    echoes: Rows[Echo]
    tones: Rows[Tone]  # by case, in rising frequency
    accounts: Rows[Account]  # one for each case
    orders: Rows[OrderLevel]  # by case, source and order, in rising rpm; none without `orders`

    arrays: list[CaseArrays] = field(default_factory=list, repr=False, compare=False)  # by case

    def _first_arrays(self) -> CaseArrays:
        if not self.arrays:
            raise ArgumentError("a result that is made with arrays=0 has no arrays")
        return self.arrays[0]

    @property
    def maps(self) -> Maps:
        """The method's map of each band of the first case."""
        return self._first_arrays().maps

    @property
    def points(self) -> NDArray[np.float64]:
        """Their points, of shape (points, 3). Directions are unit vectors."""
        return self._first_arrays().points

    @property
    def csm(self) -> NDArray[np.complex128]:
        """Its matrices, of shape (bins, microphones, microphones), without faulty channels."""
        return self._first_arrays().csm

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Those of the bins, in Hz."""
        return self._first_arrays().frequencies

    def to_pandas(self) -> Any:  # noqa: ANN401 - pandas is optional
        """The table of sources.csv. The other rows have this method too."""
        return self.sources.to_pandas()

    def _repr_html_(self) -> str:
        """The first case's sources in their region, and the ranking."""
        first = self.document["cases"][0]
        if not self.ranking:
            return self.sources.to_html(["case", "frequency_hz", "x_m", "y_m", "level_db"])
        on_plane = first["setup"]["chart"] == "plane"
        places = [
            (row.source, row.x_m or 0, row.y_m or 0)
            if on_plane
            else (row.source, row.azimuth_deg, row.elevation_deg)
            for row in self.ranking
            if row.case == first["case"]
        ]
        columns = ["x_m", "y_m", "z_m"] if on_plane else ["azimuth_deg", "elevation_deg"]
        columns = ["case", "source", *columns, "level_db", "level_dba", "level_unit", "share"]
        region = first["setup"]["region_m"] if on_plane else (-180, 180, -90, 90)
        if self.document["settings"]["surface"]:
            # A surface's region holds on one plane, and its sources may lie farther out.
            x, y = (
                [*region[2 * axis : 2 * axis + 2], *(place[1 + axis] for place in places)]
                for axis in (0, 1)
            )
            region = (min(x), max(x), min(y), max(y))
        return draw_places(region, places) + self.ranking.to_html(columns)


def _result(call: Call, handle: c_void_p, arrays: int) -> MapResult:
    def rows(kind: type[Row], table: str) -> Rows[Row]:
        listed = call.parsed("tyto_map_rows", handle, table.encode())
        return Rows(csv_columns(table), (kind(**fields_of(cells, table)) for cells in listed))

    document = call.document("map", handle)
    return MapResult(
        rows(Source, "sources"),
        document,
        rows(RankedSource, "ranking"),
        rows(Echo, "echoes"),
        rows(Tone, "tones"),
        rows(Account, "accounts"),
        rows(OrderLevel, "orders"),
        [
            copy_arrays(handle, i, case["bands"])
            for i, case in enumerate(document["cases"][:arrays])
        ],
    )


@with_keywords("map", "input")
def map(
    *inputs: Measurement,
    arrays: int | None = None,
    join: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    **options: Any,
) -> MapResult:
    """Finds the sources in each band. The keywords are the options of `tyto map`.

    If some inputs fail, the others are saved in `output` before InputError is raised.

    Parameters
    ----------
    *inputs
        Each is a path, a Recording or Matrices.
    arrays
        The result keeps the maps, points and matrices of so many cases; default: 1.
    """
    with Call(threads, overwrite=overwrite) as call:
        settings, of_files = read_keywords(call, options, "map", "input")
        arrays = 1 if arrays is None else arrays
        if arrays < 0:
            raise ArgumentError("arrays counts cases, and cannot be negative")
        settings.put("array-cases", c_int, min(arrays, 2**31 - 1))
        listed = native_inputs(call, inputs, of_files, join)
        result = call.create("tyto_map_inputs", "map", listed, len(listed), settings)
        return _result(call, result, arrays)
