"""The structures and functions of include/tyto, for ctypes. A test compares the layouts."""

import enum
import functools
import os
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    addressof,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from pathlib import Path

VERSION = "0.5.0"  # of the library whose structures these are

WarningCallback = CFUNCTYPE(None, c_void_p, c_char_p)
ProgressCallback = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_double)
SpellingCallback = CFUNCTYPE(None, c_void_p, c_char_p, c_char_p, c_void_p, c_size_t)
ProgramCallback = CFUNCTYPE(c_int, c_void_p, POINTER(c_char_p), c_int, c_int)
AudioCallback = CFUNCTYPE(c_bool, c_void_p, c_int, c_int64, POINTER(c_float), c_int, c_int)
EnhancedCallback = CFUNCTYPE(c_bool, c_void_p, c_int, c_int64, POINTER(c_float), c_int)
EventCallback = CFUNCTYPE(c_bool, c_void_p, c_void_p, c_void_p)
BeganCallback = CFUNCTYPE(c_bool, c_void_p, c_double)
ClassifyCallback = CFUNCTYPE(c_bool, c_void_p, c_void_p, POINTER(c_char_p), POINTER(c_double))


def _layout(name: str, *groups: tuple[type, str]) -> type[Structure]:
    """Each group is a type and the names of the members that have it."""
    members = [(member, kind) for kind, names in groups for member in names.split()]
    return type(name, (Structure,), {"_fields_": members})


OptionType = enum.IntEnum(
    "OptionType",
    "END GROUP SWITCH CHOICE INTEGER SEED NUMBER NUMBERS POINTER LIST CHANNELS TEXT INPUT OUTPUT "
    "ADDRESS",
    start=0,
)
Option = _layout(
    "tyto_option",
    (c_char_p, "name form help"),
    (c_int, "type"),
    (c_char_p, "member"),
    (c_size_t, "offset"),
    (c_double, "low high"),
    (c_char_p, "unit"),
    (c_double, "initial"),
    (c_bool, "may_be_infinite"),
    (POINTER(c_char_p), "choices"),
    (c_int, "least most"),
    (c_size_t, "item_size count_offset"),
    (c_int, "most_items"),
    (c_bool, "repeats"),
    (c_char_p, "auto_member"),
    (c_size_t, "auto_offset"),
    (c_char_p, "needs excludes keyword"),
    (c_bool, "hidden"),
    (c_void_p, "read table"),
    (c_char_p, "without"),
    (c_size_t, "base"),
)
Setting = _layout("tyto_setting", (c_char_p, "name value"))
Column = _layout(
    "tyto_column", (c_char_p, "name help"), (c_int, "type"), (c_bool, "may_be_empty in_csv")
)
Input = _layout(
    "tyto_input",
    (c_char_p, "path"),
    (c_double, "rate_hz"),
    (c_int, "channels raw"),
    (c_bool, "in_pascals conjugate"),
    (c_void_p, "samples"),
    (c_int64, "frames"),
    (c_void_p, "read user matrices frequencies_hz"),
    (c_int, "bins"),
    (c_double, "snapshots"),
    (c_char_p, "variable"),
    (POINTER(c_char_p), "parts"),
    (c_int, "part_count"),
)
Csm = _layout(
    "tyto_csm",
    (c_int, "channels bins"),
    (POINTER(c_double), "frequencies_hz matrices"),
    (c_double, "snapshots"),
    (c_bool, "in_pascals"),
)
Event = _layout(
    "tyto_event", (c_int, "frame id"), (c_double * 2, "direction"), (c_double, "level_db")
)
Object = _layout(
    "tyto_object",
    (c_int, "id class_index"),
    (c_char_p, "class_name"),
    (c_double, "confidence"),
    (c_bool, "doubtful"),
    (c_double, "start_s end_s active_s"),
    (c_double * 2, "direction"),
    (c_double, "level_db"),
    (c_int, "turn_count"),
    (c_void_p, "turns"),
    (c_char_p, "speaker"),
)
SceneCallbacks = _layout(
    "tyto_scene_callbacks",
    (c_void_p, "user"),
    (AudioCallback, "audio"),
    (EventCallback, "event"),
    (c_void_p, "ended hint"),
    (EnhancedCallback, "enhanced"),
    (BeganCallback, "began"),
    (ClassifyCallback, "classify"),
)


Handle, HandleOut, TextOut = c_void_p, POINTER(c_void_p), POINTER(c_char_p)
Table, Options = c_void_p, c_void_p  # A table describes each structure of options.
KINDS = ("map", "scene", "check", "map_score", "scene_score")

# The result and the arguments of each function, after "tyto_".
SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "context_create": (Handle, []),
    "context_destroy": (None, [Handle]),
    "context_error": (c_char_p, [Handle]),
    "context_on_program": (None, [Handle, ProgramCallback, c_void_p]),
    "context_on_progress": (None, [Handle, ProgressCallback, c_void_p]),
    "context_on_spelling": (None, [Handle, SpellingCallback, c_void_p]),
    "context_on_warning": (None, [Handle, WarningCallback, c_void_p]),
    "context_set_overwrite": (None, [Handle, c_bool]),
    "context_set_threads": (None, [Handle, c_int]),
    "text_free": (None, [c_char_p]),
    "column_at": (c_bool, [c_char_p, c_int, POINTER(Column)]),
    "map_rows": (c_int, [Handle, Handle, c_char_p, c_int, TextOut]),
    "option_at": (c_bool, [Table, c_int, POINTER(Option)]),
    "option_find": (c_bool, [c_char_p, POINTER(Option)]),
    "options_create": (Options, [Handle, Table]),
    "options_read": (c_int, [Handle, Table, POINTER(Setting), c_int, Options]),
    "check_input": (c_int, [Handle, POINTER(Input), Options, HandleOut]),
    "csm_input": (c_int, [Handle, POINTER(Input), Options, HandleOut]),
    "csm_destroy": (None, [Handle]),
    "map_inputs": (c_int, [Handle, POINTER(Input), c_int, Options, HandleOut]),
    "scene_inputs": (c_int, [Handle, POINTER(Input), c_int, Options, HandleOut]),
    "scene_model_load": (c_int, [Handle, c_char_p, HandleOut]),
    "scene_model_destroy": (None, [Handle]),
    "scene_stream_create": (
        c_int,
        [Handle, Handle, Options, c_double, c_int, POINTER(SceneCallbacks), HandleOut],
    ),
    "scene_stream_destroy": (None, [Handle]),
    "scene_stream_set_priors": (c_int, [Handle, Options]),
    "scene_stream_set_orientation": (c_int, [Handle, c_double, c_double, c_double]),
    "scene_push": (c_int, [Handle, c_void_p, c_int]),
    "scene_finish": (c_int, [Handle]),
    "score_map": (c_int, [Handle, c_char_p, c_char_p, Options, HandleOut]),
    "score_scene": (c_int, [Handle, c_char_p, c_char_p, c_int, HandleOut]),
    "simulate_dataset": (c_int, [Handle, Options, Options, c_char_p]),
    "simulate_recording": (c_int, [Handle, Options, Options, c_char_p]),
    "simulate_scenes": (c_int, [Handle, Options, c_char_p]),
    **{f"{kind}_destroy": (None, [Handle]) for kind in KINDS},
    **{f"{kind}_text": (c_int, [Handle, Handle, c_int, TextOut]) for kind in KINDS},
}


@functools.cache
def library() -> CDLL:
    """Loaded on first use, since the twins run where there is none."""
    path = os.environ.get("TYTO_LIBRARY", str(Path(__file__).with_name("libtyto.so")))
    loaded = CDLL(path)
    loaded.tyto_version.restype, loaded.tyto_version.argtypes = c_char_p, []
    if (version := loaded.tyto_version().decode()) != VERSION:
        raise ImportError(f"{path} is tyto {version}, but this package needs {VERSION}")
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(loaded, f"tyto_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def table(name: str) -> int:
    return addressof(c_char_p.in_dll(library(), f"tyto_{name}_table"))
