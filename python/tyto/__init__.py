"""Where the sounds in a microphone-array recording come from, how loud and what they are."""

import importlib
from typing import TYPE_CHECKING

from ._arrays import CaseArrays, Maps
from ._call import ArgumentError, InputError, TytoError, TytoWarning, WriteError
from ._inputs import Array, Matrices, Recording
from ._scoring import score_map, score_scene
from ._tables import Rows

if TYPE_CHECKING:
    from ._checking import check
    from ._mapping import Account, Echo, MapResult, OrderLevel, RankedSource, Source, Tone, map
    from ._matrices import AveragedMatrices, csm
    from ._scenes import SceneResult, SoundObject, scene
    from ._simulation import simulate_dataset, simulate_recording, simulate_scenes
    from ._streams import Block, Event, Findings, SceneStream
else:

    def __getattr__(name: str) -> object:
        """These modules read the library's tables, and the twins run where there is no library."""
        if name not in __all__:
            raise AttributeError(f"module 'tyto' has no attribute {name!r}")
        for module in ("_checking", "_mapping", "_matrices", "_scenes", "_simulation", "_streams"):
            members = vars(importlib.import_module(f"tyto.{module}"))
            globals().update({each: members[each] for each in __all__ if each in members})
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Account",
    "ArgumentError",
    "Array",
    "AveragedMatrices",
    "Block",
    "CaseArrays",
    "Echo",
    "Event",
    "Findings",
    "InputError",
    "MapResult",
    "Maps",
    "Matrices",
    "OrderLevel",
    "RankedSource",
    "Recording",
    "Rows",
    "SceneResult",
    "SceneStream",
    "SoundObject",
    "Source",
    "Tone",
    "TytoError",
    "TytoWarning",
    "WriteError",
    "check",
    "csm",
    "map",
    "scene",
    "score_map",
    "score_scene",
    "simulate_dataset",
    "simulate_recording",
    "simulate_scenes",
]
