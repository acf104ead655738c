"""How many threads a command starts, and that their number changes no result."""

import os
import subprocess
from pathlib import Path

import pytest
import soundfile
from scene_support import bursts, chime, place, save_scene
from support import TYTO, UMA16, noise_recording, run

PLANE = ["--array", "uma16", "--distance", 0.5]


@pytest.fixture(autouse=True)
def recording(in_own_folder):
    samples = noise_recording(UMA16, [(0.1, 0, 0.5), (-0.1, 0.1, 0.5)], [0.1, 0.05], seconds=2)
    soundfile.write("fan.wav", samples, 16000)


def files_in(folder) -> dict:
    """Leaves out the record, and HDF5 files, which hold the time of writing."""
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*.*")
        if path.is_file() and ".tyto" not in path.parts and path.suffix != ".h5"
    }


@pytest.mark.parametrize(
    ("option", "variable", "threads"), [([], 1, 1), ([], 3, 3), (["--threads", 1], 3, 1)]
)
def test_the_option_and_then_openmps_variable_set_the_threads(option, variable, threads):
    raw = ["--sample-format", "f32", "--rate", 16000, "--input-channels", 16]
    command = [TYTO, "map", "-", *raw, *PLANE, "--interval", 0.5, *option]
    environment = os.environ | {"OMP_NUM_THREADS": str(variable)}
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    ) as process:
        process.stdin.write(soundfile.read("fan.wav", 15000, dtype="float32")[0].tobytes())
        process.stdin.flush()
        assert b'"map"' in process.stdout.readline()
        assert len(os.listdir(f"/proc/{process.pid}/task")) == threads
        process.communicate()


@pytest.mark.parametrize("method", ["fit", "clean-sc"])
def test_a_map_is_the_same_on_any_threads(method):
    for threads in (1, 3):
        run("map", "fan.wav", *PLANE, "--range", "2000,3150", "--method", method,
            "--threads", threads, "-o", threads)  # fmt: skip
    assert len(files_in("1")) > 5 and files_in("1") == files_in("3")


@pytest.mark.release
def test_scenes_are_the_same_on_any_threads_and_in_a_batch():
    save_scene(place(bursts(11), 30), place(chime(11), -80), path="long.wav")
    save_scene(place(bursts(3, seed=1), 140), path="short.wav")
    for threads in (1, 3):
        options = ["--array", "tetra", "--no-report", "--threads", threads]
        run("scene", "long.wav", "short.wav", *options, "-o", threads)
    run("scene", "long.wav", *options, "-o", "alone")
    assert len(files_in("1/long")) >= 5
    assert files_in("1") == files_in("3") and files_in("alone/long") == files_in("1/long")
