"""Each front end names a setting in its own words."""

import ctypes
import re
import subprocess
import sys

import numpy as np
import pytest
import tyto
from support import BUILD, ROOT, refusal, run, save_acoular
from tyto import _native

SOURCES = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
SETTINGS = sorted(set(re.findall(r"\{@([\w.]+)[=}]", re.sub(r'"\s+"', "", SOURCES))))
COMMANDS = [
    "map",
    "scene",
    "check",
    *(f"{verb} {job}" for verb in ("simulate", "train", "score") for job in ("map", "scene")),
]


@pytest.mark.release
def test_every_setting_is_in_the_headers_and_has_its_flag():
    headers = "".join(path.read_text() for path in (ROOT / "include/tyto").iterdir())
    assert len(SETTINGS) > 50
    assert [
        name for name in SETTINGS if not re.search(rf"\b{name.split('.')[-1]}\b", headers)
    ] == []
    linked = ["-I", ROOT / "include", ROOT / "cli/spelling.c", BUILD / "libtyto.so"]
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "spelling.so", *linked], check=True)
    _native.library()
    spell, text = ctypes.CDLL("./spelling.so").spell_as_flag, ctypes.create_string_buffer(99)
    helps = "".join(run(*command.split(), "--help").stdout for command in COMMANDS)
    flags = set(re.findall(r"(?:^  |, )(--?[a-z-]+)", helps, re.MULTILINE))
    for name in SETTINGS:
        spell(None, name.encode(), None, text, ctypes.c_size_t(len(text)))
        assert text.value.decode().split()[0] in flags, name


@pytest.mark.release
def test_one_message_in_three_spellings():
    path = save_acoular(np.zeros((1000, 16)), 16000)
    assert "give --distance" in refusal("map", path, "--array", "uma16", status=2)
    with pytest.raises(tyto.ArgumentError, match=r"give `distance`$"):
        tyto.map(path, array="uma16")
    with pytest.raises(tyto.InputError, match=r'give Array\(unit="mm"\)'):
        tyto.map(path, array=100 * np.random.default_rng(0).normal(size=(16, 3)))
    library = _native.library()
    context, result = library.tyto_context_create(), ctypes.c_void_p()
    options = library.tyto_options_create(context, _native.table("map"))
    library.tyto_options_read(
        context, _native.table("map"), _native.Setting(b"array", b"uma16"), 1, options
    )
    library.tyto_map_inputs(context, _native.Input(path=path.encode()), 1, options, result)
    assert library.tyto_context_error(context).endswith(b"give `distance_m`")
    library.tyto_context_destroy(context)


@pytest.mark.release
def test_the_binding_checks_its_arguments_and_the_librarys_version():
    with pytest.raises(ctypes.ArgumentError):
        _native.library().tyto_context_set_threads(None, "two")
    script = "import tyto; tyto._native.VERSION = '0.0.1'; tyto.check('in.wav')"
    environment = {"PYTHONPATH": str(ROOT / "python"), "TYTO_LIBRARY": str(BUILD / "libtyto.so")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "but this package needs 0.0.1" in done.stderr
