"""Rows of results, for pandas and for notebooks."""

import functools
import html
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import Structure
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native

Row = TypeVar("Row")
MOST_SHOWN = 20
KINDS = (int, float, bool, str, list)  # by tyto_column_type


def attribute_of(column: str) -> str:
    """`class` is no name that Python allows."""
    return "class_name" if column == "class" else column


@functools.cache
def columns_of(table: str) -> list[Structure]:
    columns: list[Structure] = []
    while _native.library().tyto_column_at(table.encode(), len(columns), each := _native.Column()):
        columns.append(each)
    return columns


def csv_columns(table: str) -> str:
    return " ".join(each.name.decode() for each in columns_of(table) if each.in_csv)


class Columns:
    """The base of rows whose attributes come from the library. A wheel's stubs name them."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...  # noqa: ANN401


def with_columns(table: str) -> Callable[[type[Row]], type[Row]]:
    """Puts the columns of one of the library's tables before the fields of a dataclass to be."""

    def declare(row: type[Row]) -> type[Row]:
        kinds: dict[str, object] = {}
        text = f"{inspect.getdoc(row)}\n\nAttributes\n----------"
        for each in columns_of(table):
            name, kind = attribute_of(each.name.decode()), KINDS[each.type]
            kinds[name] = kind | None if each.may_be_empty else kind
            text += f"\n{name}\n    {each.help.decode().replace('empty', 'None')}"
        row.__annotations__, row.__doc__ = kinds | inspect.get_annotations(row), text
        return row

    return declare


def fields_of(cells: Mapping[str, Any], table: str) -> dict[str, Any]:
    """From a row in JSON, where an infinite number is a string."""
    return {
        attribute: float(cells[name]) if is_number and cells[name] is not None else cells[name]
        for name, attribute, is_number in conversions_of(table)
    }


@functools.cache
def conversions_of(table: str) -> list[tuple[str, str, bool]]:
    return [
        (each.name.decode(), attribute_of(each.name.decode()), KINDS[each.type] is float)
        for each in columns_of(table)
    ]


class Rows(list[Row]):
    """A list that knows the columns of its CSV file, each of which is an attribute of its rows."""

    def __init__(self, columns: str, rows: Iterable[Row] = ()) -> None:
        super().__init__(rows)
        self.columns = columns.split()

    def to_pandas(self) -> Any:  # noqa: ANN401 - pandas is optional
        import pandas

        return pandas.DataFrame(
            [self._cells(row, self.columns) for row in self], columns=self.columns
        )

    def to_html(self, columns: Sequence[str]) -> str:
        lines = ["".join(f"<th>{name}</th>" for name in columns)]
        for row in self[:MOST_SHOWN]:
            lines.append("".join(f"<td>{shown(cell)}</td>" for cell in self._cells(row, columns)))
        more = f"<p>{len(self) - MOST_SHOWN} more</p>" if len(self) > MOST_SHOWN else ""
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{more}"

    def _repr_html_(self) -> str:
        return self.to_html(self.columns)

    @staticmethod
    def _cells(row: Row, columns: Sequence[str]) -> list[object]:
        return [getattr(row, attribute_of(name)) for name in columns]


def shown(cell: object) -> str:
    return (
        "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else html.escape(str(cell))
    )
