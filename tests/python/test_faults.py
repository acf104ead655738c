"""Full disks, closed pipes, scarce memory, kills, and files that claim too much."""

import json
import os
import resource
import struct
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
from scene_support import bursts, place, save_scene
from support import TYTO, UMA16, noise_recording, refusal, run, save_acoular

MAP = ["map", "time.h5", "--array", "uma16", "--distance", 0.5, "--freq", 2500]
SCENE = ["scene", "in.wav", "--array", "tetra"]
TRAIN = [
    "train",
    "map",
    "--array",
    "uma16",
    "--batch",
    2,
    "--validation-cases",
    1,
    "--steps",
    100000,
    "--minutes",
    0.002,
]


@pytest.fixture(autouse=True)
def inputs(in_own_folder):
    save_acoular(noise_recording(UMA16, [(0.1, 0, 0.5)], 1), 16000)
    save_scene(place(bursts(1.5), 30))


def contents(folder="out"):
    return {str(p): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size)), "timeout": 60}


@pytest.mark.parametrize("command", [MAP, SCENE, TRAIN], ids=["map", "scene", "train"])
@pytest.mark.parametrize("room", [100, 20000])
def test_a_full_disk_leaves_earlier_results_whole(command, room):
    run(*command, "-o", "out")
    before = contents()
    again = ["--resume"] if command is TRAIN else ["--yaw", 90]
    assert "cannot write" in refusal(
        *command, "-o", "out", *again, **limited(resource.RLIMIT_FSIZE, room)
    )
    assert contents() == before


def test_temporary_files_go_where_tmpdir_says():
    scratch = os.environ | {"TMPDIR": "scratch"}
    assert "temporary file in scratch: No such file" in refusal(*SCENE, env=scratch)
    Path("scratch").mkdir()
    said = refusal(*SCENE, env=scratch, **limited(resource.RLIMIT_FSIZE, 100))
    assert "temporary file in scratch: File too large; set TMPDIR" in said
    run(*SCENE, "-o", "out", env=scratch)
    assert os.listdir("scratch") == []


@pytest.mark.release
def test_a_kill_in_mid_write_leaves_earlier_results_whole_and_the_next_run_tidies_up():
    run(*SCENE, "-o", "out")
    before = contents()
    os.rename("in.wav", "whole.wav")
    soundfile.write("in.wav", np.tile(soundfile.read("whole.wav")[0], (100, 1)), 16000)
    with subprocess.Popen([TYTO, *SCENE, "-o", "out"]) as process:
        while not list(Path("out").glob(".tyto/*.drafts/*")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode < 0
    assert {name: data for name, data in contents().items() if ".drafts" not in name} == before
    os.replace("whole.wav", "in.wav")
    run(*SCENE, "-o", "out")
    assert contents().keys() == before.keys()


@pytest.mark.parametrize("command", [MAP, SCENE, [*SCENE, "--format", "jsonl"]])
def test_a_closed_pipe_is_a_failure(command):
    reader, writer = os.pipe()
    os.close(reader)
    assert "standard output" in refusal(*command, stdout=writer)
    os.close(writer)


@pytest.mark.release
def test_a_failed_allocation_is_an_error():
    run(*MAP, "-o", "out")
    before = contents()
    options = ["-o", "out", "--grid", "2001x2001", "--method", "das", "--threads", 1]
    assert "out of memory" in refusal(*MAP, *options, **limited(resource.RLIMIT_DATA, 600 << 20))
    assert contents() == before


def claim(name, shape, kind, **others):
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset(name, shape, kind, chunks=(1,) * len(shape)).attrs["sample_freq"] = (
            16000
        )
        for key, value in others.items():
            file[f"0/{key}"] = value
    return ["map", "huge.h5", *MAP[2:]]


@pytest.mark.release
def test_past_a_limit_the_refusal_is_quick():
    def says(command, status=1):
        return refusal(
            *command, "--threads", 1, status=status, **limited(resource.RLIMIT_DATA, 1 << 30)
        )

    assert "1024" in says(claim("time_data", (10**4, 2000), "f4"))
    assert "1024" in says(claim("0/csm", (1, 2000, 2000), "c16", f=[1000.0]))
    assert "huge.h5" in says(claim("0/f", (10**11,), "f8", csm=np.eye(16, dtype=complex)[None]))
    assert "does not hold" in says(claim("time_data", (10**12, 16), "f4"))
    assert "--block" in says([*MAP, "--block", 2**30], 2)
    assert "too large" in says([*MAP, "--grid", 1e-5], 2)
    header = json.dumps(
        {"x": {"dtype": "F32", "shape": [2**31, 2**31], "data_offsets": [0, 2**62]}}
    ).encode()
    for model in (struct.pack("<Q", 2**60) + b"{}", struct.pack("<Q", len(header)) + header):
        Path("model").write_bytes(model)
        assert "model is" in says([*SCENE, "--model", "model"])


def test_no_input_reads_another_file():
    Path("secret.txt").write_text('<pos x="0.123" y="0" z="0"/>' * 16)
    entity = f'<!DOCTYPE MicArray [<!ENTITY e SYSTEM "{Path("secret.txt").resolve().as_uri()}">]>'
    Path("array.xml").write_text(f'<?xml version="1.0"?>{entity}<MicArray>&e;</MicArray>')
    assert "span" not in refusal(*MAP, "--array", "array.xml")
    layout = h5py.VirtualLayout((16000, 16), "f8")
    layout[:] = h5py.VirtualSource("time.h5", "time_data", (16000, 16))
    Path("raw").write_bytes(bytes(8 * 16 * 16000))
    for name, make in {
        "link.h5": lambda file: file.__setitem__(
            "time_data", h5py.ExternalLink("time.h5", "time_data")
        ),
        "virtual.h5": lambda file: file.create_virtual_dataset("time_data", layout),
        "storage.h5": lambda file: file.create_dataset(
            "time_data", (16000, 16), "f8", external=[("raw", 0, 8 * 16 * 16000)]
        ),
    }.items():
        with h5py.File(name, "w") as file:
            make(file)
        assert name in refusal("map", name, *MAP[2:], "--rate", 16000)


def peak_kilobytes(*arguments, **options):
    command = ["time", "-f%M", "-o", "peak", TYTO, *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    return int(Path("peak").read_text())


@pytest.mark.release
def test_memory_does_not_grow_with_the_recording():
    for command, samples in (
        (["map", "long.wav", *MAP[2:]], noise_recording(UMA16, [(0.1, 0, 0.5)], 0.1, seconds=8)),
        (
            ["scene", "long.wav", *SCENE[2:], "-o", "out", "--no-report"],
            soundfile.read(save_scene(place(bursts(8), 30)))[0],
        ),
    ):
        peaks = []
        for repeats in (1, 8):
            soundfile.write("long.wav", np.tile(samples, (repeats, 1)), 16000)
            peaks.append(peak_kilobytes(*command))
        assert peaks[1] < 1.25 * peaks[0]


@pytest.mark.release
def test_memory_does_not_grow_with_a_live_map():
    samples = noise_recording(UMA16, [(0.1, 0, 0.5)], 0.1, seconds=2)
    live = ["map", "-", *MAP[2:], "--interval", 0.1, "--grid", "150x150", "--no-report"]
    peaks = []
    for repeats in (11, 44):
        soundfile.write("long.wav", np.tile(samples, (repeats, 1)), 16000)
        with open("long.wav", "rb") as stream:
            peaks.append(peak_kilobytes(*live, "-o", repeats, stdin=stream))
    assert peaks[1] < 1.25 * peaks[0]
    assert len(json.loads(Path("44/sources.json").read_text())["cases"]) == 880
    with h5py.File("44/maps.h5") as file:
        assert file["865/das"][:] == pytest.approx(file["25/das"][:], rel=0.2, abs=1e-5)
