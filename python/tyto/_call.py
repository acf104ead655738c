"""One call into the library: its arguments' memory, its warnings and its errors."""

import ctypes
import itertools
import json
import os
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from ctypes import byref, c_char_p, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._native import ProgramCallback, ProgressCallback, SpellingCallback, WarningCallback, library
from ._spelling import spelling

PathName = str | os.PathLike[str]
JSON_FORMAT = 2


class TytoError(Exception):
    """The base of the errors that the library reports."""


class InputError(TytoError):
    """An input is missing or damaged, or does not fit the others."""


class ArgumentError(TytoError, ValueError):
    """An option is out of range, or a needed one is missing."""


class WriteError(TytoError, OSError):
    """A result could not be written."""


class TytoWarning(UserWarning):
    """Something about the input that the result allows for, such as a dead channel."""


# By tyto_status. The binding's own callbacks cancel a call only when memory runs out.
ERRORS = {1: InputError, 2: ArgumentError, 3: WriteError, 4: MemoryError, 5: MemoryError}


def encoded(path: PathName | None) -> bytes | None:
    if path is not None and b"\0" in os.fsencode(path):
        raise ArgumentError(f"{path!r} holds a null character")
    return None if path is None else os.fsencode(path)


def spell(_: int, setting: bytes, value: bytes | None, text: int, size: int) -> None:
    spelled = spelling(os.fsdecode(setting), None if value is None else os.fsdecode(value))
    written = os.fsencode(spelled)[: size - 1] + b"\0"
    ctypes.memmove(text, written, len(written))


def run_program(_: int, listed: "ctypes._Pointer[c_char_p]", output: int, errors: int) -> int:
    arguments = list(
        itertools.takewhile(
            lambda word: word is not None, map(listed.__getitem__, itertools.count())
        )
    )
    try:
        done = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, check=False
        )
    except OSError:
        return -1
    return abs(done.returncode)


on_spelling = SpellingCallback(spell)
on_program = ProgramCallback(run_program)


class Call(AbstractContextManager["Call"]):
    def __init__(self, threads: int | None = None, *, overwrite: bool = False) -> None:
        self._held: list[object] = []
        self._warnings: list[str] = []
        self._going = True
        self.context = c_void_p(library().tyto_context_create())
        if not self.context:
            raise MemoryError
        self._cleanup = ExitStack()
        self._cleanup.callback(library().tyto_context_destroy, self.context)
        on_warning = WarningCallback(lambda _, text: self._warnings.append(os.fsdecode(text)))
        on_progress = ProgressCallback(lambda *_: self._going)
        self._held += [on_warning, on_progress]
        library().tyto_context_set_threads(self.context, threads or 0)
        library().tyto_context_set_overwrite(self.context, overwrite)
        library().tyto_context_on_spelling(self.context, on_spelling, None)
        library().tyto_context_on_program(self.context, on_program, None)
        library().tyto_context_on_warning(self.context, on_warning, None)
        library().tyto_context_on_progress(self.context, on_progress, None)

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        self.warn()

    def warn(self) -> None:
        messages, self._warnings = self._warnings, []
        for message in messages:
            warnings.warn(message, TytoWarning, stacklevel=4)

    def hold(self, values: ArrayLike, kind: DTypeLike = np.float64) -> int:
        """The address of the values, which last as long as the call."""
        array = np.ascontiguousarray(values, kind)
        self._held.append(array)
        return int(array.ctypes.data)

    def run(self, function: str, *arguments: object) -> None:
        # On a thread of its own, so that this one is free to take Ctrl-C and cancel it.
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(getattr(library(), function), self.context, *arguments)
            try:
                status = running.result()
            except BaseException:
                self._going = False
                raise
        self.check(status)

    def check(self, status: int) -> None:
        if status != 0:
            message = os.fsdecode(library().tyto_context_error(self.context))
            raise ERRORS.get(status, TytoError)(message)

    def create(self, function: str, kind: str, *arguments: object) -> c_void_p:
        """A handle that tyto_KIND_destroy frees at the end."""
        handle = c_void_p()
        self._cleanup.callback(getattr(library(), f"tyto_{kind}_destroy"), handle)
        self.run(function, *arguments, byref(handle))
        return handle

    def document(self, kind: str, handle: c_void_p) -> dict[str, Any]:
        """What the command prints with --format json."""
        return dict(self.parsed(f"tyto_{kind}_text", handle))

    def parsed(self, function: str, *arguments: object) -> Any:  # noqa: ANN401 - it is any JSON
        text = c_char_p()
        self._cleanup.callback(library().tyto_text_free, text)
        self.run(function, *arguments, JSON_FORMAT, byref(text))
        return json.loads(text.value or b"")
