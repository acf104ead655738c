"""Source positions and levels."""

from ctypes import c_void_p
from dataclasses import dataclass, field
from typing import Any

from ._call import Call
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
class MapResult:
    sources: Rows[Source]  # by case and band, strongest first
    document: dict[str, Any] = field(repr=False)  # all that sources.json holds
    ranking: Rows[RankedSource]  # by case, the loudest first
    echoes: Rows[Echo]
    tones: Rows[Tone]  # by case, in rising frequency
    accounts: Rows[Account]  # one for each case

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
        return draw_places(region, places) + self.ranking.to_html(columns)


def _result(call: Call, handle: c_void_p) -> MapResult:
    def rows(kind: type[Row], table: str) -> Rows[Row]:
        listed = call.parsed("tyto_map_rows", handle, table.encode())
        return Rows(csv_columns(table), (kind(**fields_of(cells, table)) for cells in listed))

    return MapResult(
        rows(Source, "sources"),
        call.document("map", handle),
        rows(RankedSource, "ranking"),
        rows(Echo, "echoes"),
        rows(Tone, "tones"),
        rows(Account, "accounts"),
    )


@with_keywords("map", "input")
def map(
    *inputs: Measurement,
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
    """
    with Call(threads, overwrite=overwrite) as call:
        settings, of_files = read_keywords(call, options, "map", "input")
        listed = native_inputs(call, inputs, of_files, join)
        result = call.create("tyto_map_inputs", "map", listed, len(listed), settings)
        return _result(call, result)
