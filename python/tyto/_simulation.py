"""Simulated measurements with known sources. The arguments are the options of `tyto simulate`."""

from collections.abc import Sequence
from typing import Any

from ._call import Call, PathName, encoded
from ._inputs import read_keywords
from ._options import with_keywords


@with_keywords("simulation", "dataset")
def simulate_dataset(
    path: PathName, *, overwrite: bool = False, threads: int | None = None, **options: Any
) -> None:
    """Writes random cases of one to ten sources as an AcouPipe data set.

    Parameters
    ----------
    path
        The .h5 file to write.
    """
    with Call(threads, overwrite=overwrite) as call:
        settings = read_keywords(call, options, "simulation", "dataset")
        call.run("tyto_simulate_dataset", *settings, encoded(path))


@with_keywords("simulation", "recording")
def simulate_recording(
    path: PathName,
    sources: Sequence[Sequence[float]] | None = None,
    *,
    overwrite: bool = False,
    threads: int | None = None,
    **options: Any,
) -> None:
    """Writes a recording of the sources that you place.

    Parameters
    ----------
    path
        The .h5 or .wav file to write. The command's `--path` is `course`.
    """
    with Call(threads, overwrite=overwrite) as call:
        settings = read_keywords(call, options | {"sources": sources}, "simulation", "recording")
        call.run("tyto_simulate_recording", *settings, encoded(path))


@with_keywords("scene_simulation")
def simulate_scenes(
    output: PathName,
    *,
    sounds: PathName,
    overwrite: bool = False,
    threads: int | None = None,
    **options: Any,
) -> None:
    """Writes room scenes, with each source's image and DCASE labels.

    Parameters
    ----------
    output
        The folder for mix/, images/ and labels/.
    """
    with Call(threads, overwrite=overwrite) as call:
        settings = read_keywords(call, options | {"sounds": sounds}, "scene_simulation")
        call.run("tyto_simulate_scenes", *settings, encoded(output))
