"""Tests of an array and of its channels."""

from ctypes import byref
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._call import Call, PathName, encoded
from ._inputs import Geometry, Measurement, array_options, native_input


def check(
    input: Measurement,
    *,
    array: Geometry = None,
    source: ArrayLike | None = None,
    speed_of_sound: float = 0,
    output: PathName | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """What `tyto check --format json` prints."""
    with Call(overwrite=overwrite) as call:
        options = _native.CheckOptions(
            array_options(call, array), call.hold(source, 3), speed_of_sound, encoded(output)
        )
        given = byref(native_input(call, input))
        findings = call.create("tyto_check_input", "check", given, byref(options))
        return call.document("check", findings)
