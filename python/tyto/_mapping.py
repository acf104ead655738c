"""Source positions and levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ._call import Call
from ._drawing import draw_places
from ._inputs import Measurement, native_inputs, read_keywords
from ._options import with_keywords
from ._tables import Rows


@dataclass(frozen=True)
class Source:
    """A source in one band, or one of the points of an extended source."""

    case: int
    frequency_hz: float
    x_m: float | None  # None for a direction only
    y_m: float | None
    z_m: float | None
    power: float
    level_db: float
    level_unit: str
    uncertainty_m: Sequence[float | None]
    direct_power: float | None
    source: int  # its number in all bands of the case; 1 is the loudest, A-weighted
    group: int  # the same for sources that are coherent with each other
    extended: bool
    azimuth_deg: float
    elevation_deg: float
    sound_power_db: float | None
    z_at_least: bool  # the array sees only that the source is this far away or farther
    level_dba: float
    start_s: float
    fixed: bool  # it keeps still beside sources that move
    x_uncertainty_m: float | None  # half the width of a 95 % interval
    y_uncertainty_m: float | None
    z_uncertainty_m: float | None  # infinite if `z_at_least`
    duration_s: float | None
    unexplained: float | None  # the share of the band's power that its sources leave
    reflection: float | None
    level_uncertainty_db: float | None  # half the width of the 95 % interval of `level_db`
    doubtful: bool  # its sound is there and counts in the totals, but perhaps not at this place
    doubt: Literal["echo", "range", "place", "electrical"] | None
    doubt_reason: str | None
    directional: bool  # its level changes much across the array, and is the mean over it


@dataclass(frozen=True)
class RankedSource:
    """A source over all the bands of a case that were mapped."""

    case: int
    source: int
    x_m: float | None  # None for a direction only
    y_m: float | None
    z_m: float | None
    power: float
    level_db: float
    level_dba: float
    level_unit: str
    sound_power_db: float | None
    sound_power_dba: float | None
    share: float  # of the sum of all sources, weighted as they are ranked
    group: int
    extended: bool
    azimuth_deg: float
    elevation_deg: float
    uncertainty_m: Sequence[float | None]
    z_at_least: bool
    direct_power: float | None
    start_s: float
    fixed: bool
    time_s: float | None  # at which an impact left its source
    exposure_db: float | None  # the level of its energy within 1 s
    exposure_dba: float | None
    x_uncertainty_m: float | None  # half the width of a 95 % interval
    y_uncertainty_m: float | None
    z_uncertainty_m: float | None  # infinite if `z_at_least`
    duration_s: float | None
    bands: str  # that the levels cover
    level_uncertainty_db: float | None  # half the width of the 95 % interval of `level_dba`
    doubtful: bool  # its sound is there and counts in the totals, but perhaps not at this place
    doubt: Literal["echo", "range", "place", "electrical"] | None
    doubt_reason: str | None
    directional: bool  # its level changes much across the array, and is the mean over it
    ends_m: Sequence[Sequence[float]] | None  # of a line; the next six are the same as columns
    x1_m: float | None
    y1_m: float | None
    z1_m: float | None
    x2_m: float | None
    y2_m: float | None
    z2_m: float | None
    level_per_metre_db: float | None
    level_per_metre_dba: float | None


@dataclass(frozen=True)
class Echo:
    """A later copy of a source's sound, at the place of its mirror image."""

    case: int
    source: int | None  # None if that lies outside the region
    x_m: float | None  # None for a direction only
    y_m: float | None
    z_m: float | None
    delay_s: float | None
    relative_db: float
    azimuth_deg: float
    elevation_deg: float


@dataclass(frozen=True)
class Tone:
    """A peak in the spectrum of a source. Its power is part of that source's rows."""

    case: int
    frequency_hz: float
    source: int | None  # None if no listed source has it; its level is then the microphones' mean
    outside_region: bool
    power: float
    level_db: float
    level_unit: str
    level_dba: float
    order: float | None  # its frequency over the rate of turn
    start_s: float


@dataclass(frozen=True)
class Account:
    """How a case's A-weighted sound divides. The shares that are known add up to 1."""

    case: int
    level_dba: float | None  # the microphones' mean over the whole spectrum; None for silence
    level_unit: str
    listed: float | None
    room: float | None
    outside_region: float | None
    outside_bands: float | None
    noise: float | None
    unexplained: float
    floor_dba: float | None  # below which a source could have been missed
    outside_bands_hz: float | None  # the third octave with most of `outside_bands`


SOURCE_COLUMNS = """case frequency_hz x_m y_m z_m power level_db level_unit level_dba unexplained
    extended x_uncertainty_m y_uncertainty_m z_uncertainty_m direct_power reflection source group
    azimuth_deg elevation_deg sound_power_db start_s duration_s fixed level_uncertainty_db
    doubtful doubt directional"""
RANKING_COLUMNS = """case source x_m y_m z_m power level_db level_unit level_dba sound_power_db
    sound_power_dba share group extended azimuth_deg elevation_deg x_uncertainty_m y_uncertainty_m
    z_uncertainty_m start_s bands duration_s fixed time_s exposure_db exposure_dba
    level_uncertainty_db doubtful doubt directional x1_m y1_m z1_m x2_m y2_m z2_m
    level_per_metre_db level_per_metre_dba"""
ECHO_COLUMNS = "case source x_m y_m z_m delay_s relative_db azimuth_deg elevation_deg"
TONE_COLUMNS = " ".join(column.name for column in fields(Tone))
ACCOUNT_COLUMNS = " ".join(column.name for column in fields(Account))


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


def _with_widths(row: dict[str, Any]) -> dict[str, Any]:
    x, y, z = row["uncertainty_m"]
    z = math.inf if row["z_at_least"] else z
    return row | {"x_uncertainty_m": x, "y_uncertainty_m": y, "z_uncertainty_m": z}


def _ends(row: dict[str, Any]) -> dict[str, Any]:
    first, second = row["ends_m"] or [[None] * 3] * 2
    names = ("x1_m", "y1_m", "z1_m", "x2_m", "y2_m", "z2_m")
    return dict(zip(names, (*first, *second), strict=True))


def _result(document: dict[str, Any]) -> MapResult:
    result = MapResult(
        Rows(SOURCE_COLUMNS),
        document,
        Rows(RANKING_COLUMNS),
        Rows(ECHO_COLUMNS),
        Rows(TONE_COLUMNS),
        Rows(ACCOUNT_COLUMNS),
    )
    for case in document["cases"]:
        common = {name: case[name] for name in ("case", "level_unit")}
        result.accounts.append(Account(**common, **case["account"]))
        start_s = case["setup"]["start_s"]
        result.tones.extend(Tone(**common, **tone, start_s=start_s) for tone in case["tones"])
        common |= {name: case["setup"][name] for name in ("start_s", "duration_s")}
        for band in case["bands"]:
            own = {name: band[name] for name in ("frequency_hz", "unexplained", "reflection")}
            result.sources.extend(
                Source(**common, **own, **_with_widths(row)) for row in band["sources"]
            )
        result.ranking.extend(
            RankedSource(**common, **_with_widths(row), **_ends(row), bands=case["overall_bands"])
            for row in case["ranking"]
        )
        result.echoes.extend(Echo(case["case"], **echo) for echo in case["echoes"])
    return result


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
        return _result(call.document("map", result))
