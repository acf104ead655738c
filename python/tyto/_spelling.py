"""The keyword arguments that stand for the library's settings."""

import re
from ctypes import Structure

from . import _native

# These settings have no row in a table, or take one value only.
IRREGULAR = {
    "input.conjugate": "conjugate=True",
    "input.parts": "join=True",
    "overwrite": "overwrite=True",
    "array.trust_channels": "Array(trust_channels=True)",
}


def keyword_of(row: Structure) -> str:
    return str((row.keyword or row.name.removeprefix(b"no-").replace(b"-", b"_")).decode())


def literal(value: str) -> str:
    if "," in value:
        return f"[{value.replace(',', ', ')}]"
    return value if re.fullmatch(r"[-+.\de]+", value) else f'"{value}"'


def spelling(setting: str, value: str | None) -> str:
    row = _native.Option()
    if setting in IRREGULAR or not _native.library().tyto_option_find(setting.encode(), row):
        return IRREGULAR.get(setting, "")
    name = keyword_of(row)
    if row.auto_member == setting.encode():
        value = "auto"
    if setting.startswith("array.") and name != "array":
        return f"Array({name}={'...' if value is None else literal(value)})"
    return f"`{name}`" if value is None else f"{name}={literal(value)}"
