"""Options: their tables, and what happens if they are given twice."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tyto
from support import ROOT, UMA16, as_json, noise_recording, refusal, run, save_acoular

COMMANDS = ["map", "scene", "check"] + [
    f"{verb} {job}" for verb in ("simulate", "train", "score") for job in ("map", "scene")
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_adds_up_or_says_which_value_it_drops(command):
    usage = run(*command.split(), "--help").stdout
    names = set(re.findall(r"^  (?:-o, )?--(\S+) \S", usage, re.MULTILINE))
    names -= set(re.findall(r"--(\S+) \S+\s.*may be repeated", re.sub(r"\n {9,}", " ", usage)))
    assert "format" in names or "array" in names
    twice = [f"--{name}={value}" for name in names for value in "ab"]
    said = run(*command.split(), *twice, "--help").stderr
    assert set(re.findall(r"--(\S+) takes one value, so 'b' replaces 'a'", said)) == names


@pytest.mark.parametrize(
    "options",
    [
        ["--grid", 0.1, "--grid", "7x9"],
        ["--grid", "7x9", "--grid", 0.1],
        ["--distance", "auto", "--distance", 0.5],
    ],
)
def test_a_dropped_value_leaves_no_trace(options):
    path = save_acoular(noise_recording(UMA16, [(0.1, 0, 0.5)], 1, seconds=0.3), 16000)
    command = "map", path, "--array", "uma16", "--distance", 0.5, "--freq", 2500
    assert as_json(*command, *options) == as_json(*command, *options[2:])


def test_a_shorter_list_replaces_a_longer_one_whole():
    def simulated(*options):
        run("simulate", "map", "--array", "uma16", "--source", "0.1,0", "--seconds", 0.1,
            "-o", "rotor.wav", *options)  # fmt: skip
        return soundfile.read("rotor.wav")[0]

    assert np.array_equal(simulated("--rpm", "500,900", "--rpm", 600), simulated("--rpm", 600))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--block", 0], "--block must be between 16 and 131072, not 0"),
        (["--block", 20.5], "--block takes N, a whole number, not '20.5'"),
        (["--start", "1,5"], "--start takes S, not '1,5'"),
        (["--distance", "nan"], "--distance takes M|auto|inf, not 'nan'"),
        (["--window", "tukey"], "--window takes hann|hamming|blackman|rectangular, not 'tukey'"),
        (["--ground", "z=1"], "--ground takes y=M, not 'z=1'"),
        (["--freq", "100,0"], "--freq must be between 0.01 and 1e+08, not 0"),
        (["--grid", "0x0"], "--grid takes STEP|NXxNY"),
        (["--threads", 0], "--threads must be between 1 and"),
        (["--listen", "0,0"], "--listen needs -o"),
        (["--photo", "a.png", "-o", "out"], "--photo needs its --field-of-view"),
        (["--temperature", 20, "--speed-of-sound", 340], "--temperature, not both"),
    ],
)
def test_a_bad_value_names_its_flag_and_the_cause(options, message):
    assert message in refusal("map", "absent.wav", *options, status=2)


# These are the command's alone, and the rest are spelled otherwise in Python.
NO_KEYWORD = {"device", "format", "play", "serve"}
RESPELLED = {"diagonal": "keep_diagonal", "ground": "ground_y", "sum": "sums", "voice": "voices"}
RESPELLED |= {"shear-layer": "shear_layer_z"}


@pytest.mark.release
@pytest.mark.parametrize("command", ["map", "scene", "check"])
def test_python_has_every_option_of_the_command(command):
    flags = set(re.findall(r"^  (?:-o, )?--(\S+)", run(command, "--help").stdout, re.MULTILINE))
    keywords = {
        RESPELLED.get(flag, flag.removeprefix("no-").replace("-", "_"))
        for flag in flags - NO_KEYWORD
    }
    assert len(keywords) > 15
    assert keywords <= set(inspect.signature(getattr(tyto, command)).parameters)


@pytest.mark.release
def test_every_parameter_is_documented_and_none_stands_for_not_given():
    functions = [getattr(tyto, name) for name in tyto.__all__ if name.islower()]
    for function in [*functions, tyto.SceneStream.__init__]:
        for name, parameter in inspect.signature(function).parameters.items():
            if name != "self":
                assert re.search(rf"^\*?{name}\n    \S", inspect.getdoc(function), re.M), name
                assert parameter.default is parameter.empty or type(parameter.default) in (
                    bool, type(None))  # fmt: skip


@pytest.mark.release
def test_keywords_give_what_the_flags_give():
    path = save_acoular(noise_recording(UMA16, [(0.1, 0, 0.5)], 1, seconds=0.3), 16000)
    setup = {"array": "uma16", "distance": 0.5, "freq": np.array([2500.0])}
    plain = tyto.map(path, **setup).document
    zeros = dict.fromkeys(["grid", "block", "stop", "speed_of_sound", "rpm", "rate", "threads"], 0)
    assert tyto.map(path, **setup, **zeros, range=(0, 0)).document == plain
    assert tyto.map(path, **setup, **dict.fromkeys([*zeros, "overlap", "band"])).document == plain
    result = tyto.map(
        path, **setup, temperature=0, ground_y=-1, grid=(7, 9), overlap=0, keep_diagonal=True,
        exclude=range(2, 4), yaw=90, listen=[(0.1, 0)], output=Path("out"), report=False,
        sums={"a=b": [(0, 0), (1, 0), (0, 1)]},
    )  # fmt: skip
    flags = """--array uma16 --distance 0.5 --freq 2500 --temperature 0 --ground y=-1 --grid 7x9
        --overlap 0 --diagonal keep --exclude 2-3 --yaw 90 --sum a=b=0,0,1,0,0,1"""
    assert result.document == as_json("map", path, *flags.split())
    assert result.document["cases"][0]["setup"]["speed_of_sound_m_per_s"] == pytest.approx(331.3)
    assert list(Path("out").glob("*.wav")) and not Path("out/report.html").exists()
    with pytest.raises(TypeError, match="distanse"):
        tyto.map(path, distanse=1)
    with pytest.raises(tyto.ArgumentError, match=r"`at` is a list of \(AZ,EL\)"):
        tyto.scene(path, at=(30, 10))


@pytest.mark.release
def test_the_stubs_spell_out_the_keywords_and_the_columns():
    writer = [sys.executable, "-B", "-m", "tyto._stubs", Path("stubs").resolve()]
    subprocess.run(writer, cwd=ROOT / "python", check=True)
    stub = Path("stubs/_mapping.pyi").read_text()
    compile(stub, "stub", "exec")
    assert "distance: float | Literal['auto'] | None=None" in stub and "**options" not in stub
    assert "    sound_power_db: float | None\n" in stub
