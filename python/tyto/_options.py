"""Keyword arguments, from the library's tables of options."""

import functools
import inspect
import os
import textwrap
from collections.abc import Callable, Iterator, Mapping
from ctypes import Structure, c_int, c_void_p
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._call import ArgumentError, Call, encoded
from ._native import OptionType as Type
from ._spelling import keyword_of

Function = TypeVar("Function", bound=Callable[..., Any])
PATHS = (Type.INPUT, Type.OUTPUT)
SCALARS = (Type.INTEGER, Type.SEED, Type.NUMBER)
LISTS = (Type.LIST, Type.CHANNELS)

# These document the parameters that several functions have, and that are no member of a structure.
COMMON_PARAMETERS = {
    "overwrite": "If true, replace files that tyto did not write, or that have changed.",
    "threads": "How many threads work; default: OMP_NUM_THREADS, or the cores available.",
    "join": "If true, the inputs are consecutive parts of one recording.",
    "array": "A preset's name, a geometry file, positions of shape (n, 3) or (3, n), or an Array.",
}


@functools.cache
def rows_of(table: str) -> list[Structure]:
    rows: list[Structure] = []
    while _native.library().tyto_option_at(
        _native.table(table), len(rows), row := _native.Option()
    ):
        rows.append(row)
    return rows


def keywords_of(table: str) -> dict[str, Structure]:
    return {keyword_of(row): row for row in rows_of(table) if not row.hidden}


def is_negated(row: Structure) -> bool:
    """The flag --no-report is the keyword `report`, which is true by default."""
    return bool(row.name.startswith(b"no-"))


def is_named(row: Structure) -> bool:
    """Flags such as --sum NAME=SHAPE are a mapping from the names."""
    return bool(row.repeats and row.form.startswith(b"NAME="))


def choices_of(row: Structure) -> list[str]:
    choices: list[str] = []
    while row.choices and (choice := row.choices[len(choices)]):
        choices.append(choice.decode())
    return choices


def text_of(row: Structure, value: Any) -> str:  # noqa: ANN401 - the library checks it
    """One value, as the command takes it."""
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    form = (row.form or b"").decode()
    axis = form[:2] if form[1:2] == "=" else ""
    separator = "x" if "NXxNY" in form else ","
    return axis + separator.join(map(str, np.ravel(value).tolist()))


def channel_numbers(name: str, channels: Any) -> list[int]:  # noqa: ANN401 - it is checked here
    numbers = np.asarray(channels)
    if numbers.dtype.kind == "b":
        raise ArgumentError(f"{name} is a mask, but must list channels: use np.flatnonzero")
    if numbers.ndim != 1 or numbers.dtype.kind not in "iuf" or any(numbers % 1):
        raise ArgumentError(f"{name} is {channels!r}, but must list whole channel numbers")
    return [int(number) for number in numbers]


def is_left_out(row: Structure, value: Any) -> bool:  # noqa: ANN401 - the library checks it
    """None is, and so are an empty list and the number that stands for none, which is mostly 0."""
    if value is None or isinstance(value, str):
        return value is None or (value == "" and row.type == Type.TEXT)
    if row.type in (*SCALARS, Type.NUMBERS) and np.asarray(value).dtype.kind in "iuf":
        return np.array_equal(value, np.full(np.shape(value), row.initial), equal_nan=True)
    return row.type in LISTS and hasattr(value, "__len__") and len(value) == 0


def texts_of(row: Structure, value: Any) -> Iterator[str]:  # noqa: ANN401 - the library checks it
    """The values with which the command would be given the flag."""
    if is_left_out(row, value):
        return
    if row.type == Type.SWITCH:
        if bool(value) != is_negated(row):
            yield choices_of(row)[1] if row.choices else ""
    elif row.type == Type.CHANNELS:
        yield text_of(row, channel_numbers(keyword_of(row), value))
    elif is_named(row):
        yield from (f"{name}={text_of(row, item)}" for name, item in dict(value).items())
    elif row.repeats:
        if not np.iterable(value) or any(np.ndim(item) != 1 for item in value):
            raise ArgumentError(f"`{keyword_of(row)}` is a list of ({row.form.decode()})")
        yield from (text_of(row, item) for item in value)
    else:
        yield text_of(row, value)


class Options:
    """One of the library's option structures. It lasts as long as the call."""

    def __init__(self, call: Call, table: str, address: int | None = None) -> None:
        self._call, self._table = call, table
        self.address = address or _native.library().tyto_options_create(
            call.context, _native.table(table)
        )
        if not self.address:
            raise MemoryError
        self._as_parameter_ = c_void_p(self.address)

    def read(self, keywords: Mapping[str, object]) -> None:
        """Takes those of the keywords that the table has."""
        settings = [
            _native.Setting(row.name, encoded(text))
            for keyword, row in keywords_of(self._table).items()
            for text in texts_of(row, keywords.get(keyword))
        ]
        listed = (_native.Setting * len(settings))(*settings)
        self._call.check(
            _native.library().tyto_options_read(
                self._call.context, _native.table(self._table), listed, len(listed), self
            )
        )

    def row(self, name: str) -> Structure | None:
        return next((row for row in rows_of(self._table) if row.name.decode() == name), None)

    def put(self, name: str, kind: Any, value: object, count: int | None = None) -> None:  # noqa: ANN401 - a ctypes type
        """Sets the member of a row as it is, whether or not that is a keyword."""
        row = self.row(name)
        assert row is not None
        kind.from_address(self.address + row.base + row.offset).value = value
        if count is not None:
            c_int.from_address(self.address + row.base + row.count_offset).value = count


@dataclass(frozen=True, repr=False)
class Annotation:
    """It shows in a signature as it is written, without quotes."""

    text: str

    def __repr__(self) -> str:
        return self.text


def annotation_of(row: Structure) -> str:
    if row.type == Type.SWITCH:
        return "bool"
    if row.name == b"array":
        return "Geometry"
    if row.type == Type.CHOICE:
        kind = "str" if row.read else f"Literal{choices_of(row)}"
    elif is_named(row):
        kind = "Mapping[str, ArrayLike]" if row.most else "Mapping[str, PathName]"
    elif row.type in PATHS:
        kind = "PathName"
    elif row.type == Type.TEXT:
        kind = "str | Sequence[str]" if row.form.endswith(b"...") else "str"
    elif row.type in (Type.INTEGER, Type.SEED):
        kind = "int"
    elif row.type == Type.NUMBER and row.read:
        kind = "float | Sequence[float]"
    elif row.most == 1 and row.type not in LISTS:
        kind = "float"
    else:
        kind = "Sequence[ArrayLike]" if row.type == Type.LIST and row.repeats else "ArrayLike"
    return kind + " | Literal['auto']" * bool(row.auto_member) + " | None"


def description_of(row: Structure) -> str:
    words = row.help.decode()
    if row.type == Type.SWITCH and not row.choices:
        return f"If {'false' if is_negated(row) else 'true'}, {words}."
    sentences = [words if words.startswith("z ") else words[0].upper() + words[1:]]
    if row.type == Type.CHOICE:
        sentences.append(f"One of {', '.join(choices_of(row))}")
    elif row.most > 1 and not is_named(row):
        numbers = row.form.decode().split("|")[0]
        sentences.append(f"{'Each item is' if row.repeats else 'It is'} ({numbers})")
    if row.low < row.high:
        sentences.append(f"From {row.low:g} to {row.high:g} {(row.unit or b'').decode()}".strip())
    return ". ".join(sentences) + "."


def with_keywords(*tables: str) -> Callable[[Function], Function]:
    """Puts the tables' options in place of `**options`, in a function's signature and its text.

    That text ends in the section of its own parameters.
    """

    def declare(function: Function) -> Function:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        text = inspect.getdoc(function) or ""
        rows = {keyword: row for table in tables for keyword, row in keywords_of(table).items()}
        for keyword, row in rows.items():
            if keyword not in signature.parameters:
                default = is_negated(row) if row.type == Type.SWITCH else None
                annotation = Annotation(annotation_of(row))
                kind = inspect.Parameter.KEYWORD_ONLY
                parameters.append(
                    inspect.Parameter(keyword, kind, default=default, annotation=annotation)
                )
        for each in parameters:
            if each.name != "self" and f"\n{each.name}\n" not in text.replace("\n*", "\n"):
                words = COMMON_PARAMETERS.get(each.name) or description_of(rows[each.name])
                text += f"\n{each.name}\n" + textwrap.indent(textwrap.fill(words, 84), "    ")
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        function.__doc__ = text
        return function

    return declare
