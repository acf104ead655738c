"""Rows of results, for pandas and for notebooks."""

import html
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

Row = TypeVar("Row")
MOST_SHOWN = 20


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
        """`class` is no name that Python allows."""
        return [getattr(row, "class_name" if name == "class" else name) for name in columns]


def shown(cell: object) -> str:
    return (
        "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else html.escape(str(cell))
    )
