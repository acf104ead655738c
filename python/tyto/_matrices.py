"""The cross-spectral matrices of a recording, alone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import ArgumentError, Call, PathName
from ._inputs import Matrices, Recording, native_inputs, read_keywords
from ._options import with_keywords


@dataclass(frozen=True)
class AveragedMatrices(Matrices):
    """Matrices that `csm` has averaged. `map` takes them as they are."""

    csm: NDArray[np.complex128] = field(repr=False)
    frequencies: NDArray[np.float64] = field(repr=False)


@with_keywords("csm", "input")
def csm(
    recording: PathName | Recording,
    *more: PathName,
    join: bool = False,
    threads: int | None = None,
    **options: Any,
) -> AveragedMatrices:
    """Averages the cross-spectral matrices by Welch's method. It needs no array.

    The result's `csm` has the shape (bins, channels, channels), and the convention of Acoular's
    PowerSpectra.csm. Its `frequencies` are in Hz.

    Parameters
    ----------
    recording
        A path or a Recording.
    *more
        The later parts of a recording to `join`.
    """
    with Call(threads) as call:
        settings, of_files = read_keywords(call, options, "csm", "input")
        given = native_inputs(call, [recording, *more], of_files, join)
        if len(given) > 1:
            raise ArgumentError("`csm` takes one recording, or the parts of one with `join`")
        handle = call.create("tyto_csm_input", "csm", given, settings)
        found = _native.Csm.from_address(handle.value or 0)
        parts = np.ctypeslib.as_array(
            found.matrices, (found.bins, found.channels, 2 * found.channels)
        )
        return AveragedMatrices(
            parts.view(np.complex128).copy(),
            np.ctypeslib.as_array(found.frequencies_hz, (found.bins,)).copy(),
            found.snapshots,
            found.in_pascals,
        )
