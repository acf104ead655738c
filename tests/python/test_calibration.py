"""The refit of a recogniser's class head."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from scene_support import FIRST, train_first
from support import BUILD, ROOT, run
from tyto.twins.calibration import refit_head
from tyto.twins.files import Model
from tyto.twins.layers import Layer
from tyto.twins.recogniser import run_heads

pytestmark = pytest.mark.release
torch.set_num_threads(1)


@pytest.fixture
def model(sounds):
    train_first(sounds)
    return Model.load(FIRST)


def calibrate(sounds, scenes):
    command = [sys.executable, "-m", "tyto.twins.calibration", FIRST, "-o", "calibrated"]
    command += ["--generator", BUILD / "tyto-batches", "--sounds", sounds, "--scenes", str(scenes)]
    environment = {"PYTHONPATH": str(ROOT / "python"), "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_classes_that_sound_alike_get_even_chances_however_common(model):
    torch.manual_seed(0)
    count, width = len(model.network["classes"]), len(model.weights["class.hidden.weight"])
    centres = torch.randn(count, width)
    centres[-1] = centres[-2]
    classes = torch.cat([torch.arange(count).repeat(100), torch.full((900,), count - 1)])
    refit_head(model, centres[classes] + 0.2 * torch.randn(len(classes), width), classes)
    chances = run_heads(Layer(model.weights) / "class", model.network, centres)[0].softmax(1)
    assert chances[-1, -2:].tolist() == pytest.approx([0.5, 0.5], abs=0.1)
    assert chances.diagonal()[:-2].min() > 0.8


def test_only_the_head_changes_and_tyto_goes_on_from_it(model, sounds):
    assert calibrate(sounds, 40).returncode == 0
    after = Model.load(Path("calibrated"))
    changed = {name for name, w in after.weights.items() if not w.equal(model.weights[name])}
    assert {name.rpartition(".")[0] for name in changed} == {"class.hidden", "class.out"}
    run("train", "scene", "--sounds", sounds, "--from", "calibrated", "-o", "next", "--steps", 1)
    assert Model.load(Path("next/model.safetensors")).runs[0]["calibration"]["scenes"] == 40


@pytest.mark.usefixtures("model")
def test_a_class_that_was_never_heard_is_refused(sounds):
    refused = calibrate(sounds, 1)
    assert refused.returncode == 2
    assert any(kind.name in refused.stderr.partition("have no")[2] for kind in sounds.iterdir())
    assert not Path("calibrated").exists()
