"""Tests of an array and of its channels."""

from typing import Any

from ._call import ArgumentError, Call
from ._inputs import Measurement, native_inputs, read_keywords
from ._options import with_keywords


@with_keywords("check", "input")
def check(
    input: Measurement,
    *more: Measurement,
    join: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Tests an array and its channels, and gives what `tyto check --format json` prints.

    Parameters
    ----------
    input
        A path, a Recording or Matrices.
    *more
        The later parts of a recording to `join`.
    """
    with Call(threads, overwrite=overwrite) as call:
        settings, of_files = read_keywords(call, options, "check", "input")
        given = native_inputs(call, [input, *more], of_files, join)
        if len(given) > 1:
            raise ArgumentError("a check takes one input, or the parts of one with `join`")
        return call.document("check", call.create("tyto_check_input", "check", given, settings))
