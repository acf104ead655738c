"""How well results match the truth. Both give what `tyto score --format json` prints."""

from typing import Any

from ._call import Call, PathName, encoded
from ._inputs import Geometry, read_keywords


def score_map(truth: PathName, sources: PathName, *, array: Geometry = None) -> dict[str, Any]:
    """Compares a mapping's sources.csv with the data set that was mapped.

    Parameters
    ----------
    truth
        The data set, in AcouPipe's layout.
    sources
        The mapping's sources.csv.
    array
        It gives the aperture, which is the unit of distance; default: the data set's.
    """
    with Call() as call:
        arguments = (
            encoded(truth),
            encoded(sources),
            *read_keywords(call, {"array": array}, "array"),
        )
        return call.document("map_score", call.create("tyto_score_map", "map_score", *arguments))


def score_scene(
    reference: PathName, prediction: PathName, *, classes: int | None = None
) -> dict[str, Any]:
    """Compares two folders of DCASE event lists, and their audio if the reference has any.

    Parameters
    ----------
    reference
        A folder of event lists, a simulated set, ASA or STARSS.
    prediction
        The folder of the event lists that are scored.
    classes
        How many classes there are; default: those in the reference's classes.txt, or 13.
    """
    with Call() as call:
        arguments = encoded(reference), encoded(prediction), classes or 0
        score = call.create("tyto_score_scene", "scene_score", *arguments)
        return call.document("scene_score", score)
