"""Several processes under mpirun, on this machine."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from scene_support import bursts, place, save_scene
from support import TYTO, UMA16, noise_recording, run, save_acoular

HAS_MPI = shutil.which("mpirun") and b"MPI_Init" in TYTO.read_bytes()
pytestmark = [pytest.mark.release, pytest.mark.skipif(not HAS_MPI, reason="built without Open MPI")]
TRAIN = [
    "train",
    "map",
    "--array",
    "uma16",
    "--set",
    "width=16,layers=1,heads=1,head_width=8,hidden=16",
    "--batch",
    40,
    "--validation-cases",
    20,
]


def launch(*arguments):
    launcher = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
        "--mca",
        "btl",
        "self,tcp",
    ]
    launcher += [
        "--mca",
        "btl_tcp_if_include",
        "lo",
        "--mca",
        "oob_tcp_if_include",
        "lo",
        "-n",
        "2",
    ]
    return subprocess.Popen(
        [*launcher, TYTO, *map(str, arguments), "--threads", "1"], stdout=subprocess.PIPE, text=True
    )


def together(*arguments):
    with launch(*arguments) as process:
        printed = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return printed


def weights(folder):
    tensors = safetensors.numpy.load_file(f"{folder}/checkpoint.safetensors")
    return np.hstack(
        [
            tensors[name].ravel()
            for name in sorted(tensors)
            if name.endswith("weight") and not name.startswith("adam")
        ]
    )


def test_two_ranks_train_as_one_process_does():
    run(*TRAIN, "--steps", 6, "-o", "one")
    assert together(*TRAIN, "--steps", 6, "-o", "two").count("240 cases") == 1
    assert weights("two") == pytest.approx(weights("one"), abs=1e-5)


def test_a_killed_rank_leaves_a_checkpoint_that_resumes():
    with launch(*TRAIN, "--steps", 600, "-o", "run") as process:
        while not Path("run/checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.005)
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert process.wait(timeout=60) != 0
    assert "--resume goes on" in together(
        "train", "map", "-o", "run", "--resume", "--minutes", 0.001
    )


def test_inputs_are_shared_out():
    recordings = [
        save_acoular(noise_recording(UMA16, [(x / 10, 0, 0.5)], 1), 16000, f"{x}.h5")
        for x in range(3)
    ]
    scenes = [save_scene(place(bursts(1), 50 * n), path=f"{n}.wav") for n in range(3)]
    for command in (
        ["map", *recordings, "--array", "uma16", "--distance", 0.5, "--freq", 2500, "--difference"],
        ["scene", *scenes, "--array", "tetra"],
    ):
        assert (
            together(*command, "-o", "two", "--format", "json")
            == run(*command, "-o", "one", "--format", "json").stdout
        )
    for path in Path("one").rglob("*.[cjp][ssn]*"):
        assert path.read_bytes() == Path("two", *path.parts[1:]).read_bytes()
