"""What released versions wrote still opens, and gives what they got from it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from stored_runs import RUNS, estimates, forward_pass, resume
from support import ROOT, as_json, mapped, places, run


@pytest.fixture
def stored(request):
    return ROOT / "tests/stored" / request.param


def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def runs(*names):
    """Each with the versions that had its design."""
    pairs = [(path.parent.name, path.name) for path in sorted(ROOT.glob("tests/stored/*/*"))]
    wanted = [pair for pair in pairs if pair[1] in names]
    return pytest.mark.parametrize(("stored", "name"), wanted, indirect=["stored"])


@runs(*RUNS)
def test_a_checkpoint_resumes_with_its_moments_to_the_same_loss(name, stored, sounds):
    loss = resume(name, stored, sounds, Path("run"))
    # Version 1 was validated on other scenes than are drawn today. The tracks of `scene` follow the
    # peaks of an untrained locator, which rounding decides. Their forward passes are pinned below.
    assert np.isfinite(loss)
    if RUNS[name][0] == "map" or (stored.name != "version-1" and name != "scene"):
        assert loss == pytest.approx(expected(stored)[name]["loss"], rel=0.03)
    shutil.copytree(stored / name, "step")
    data = ["--sounds", sounds, "--array", "tetra"] if RUNS[name][0] == "scene" else []
    run("train", RUNS[name][0], *data, "--resume", "--minutes", 0.001, "-o", "step")
    before, after = (load_file(f / "checkpoint.safetensors") for f in (stored / name, Path("step")))
    assert after.keys() == before.keys()
    for key in (key for key in before if key.startswith("adam.second.")):
        assert (after[key] >= 0.6 * before[key]).all(), key  # they decay by 0.999 a step


@runs("map", "map-paper", "eigenmodes")
def test_a_mapping_model_gives_the_same_estimates(name, stored):
    assert estimates(name, stored) == pytest.approx(
        np.array(expected(stored)[name]["estimates"]), abs=1e-3
    )


@runs("scene", "scene-paper", "seldnet", "deft-mamba")
def test_a_scene_model_gives_the_outputs_of_the_build_that_released_it(name, stored):
    pinned = json.loads(stored.with_name(f"{stored.name}-forward.json").read_text())[name]
    outputs = forward_pass(name, stored)
    assert outputs.keys() == pinned.keys()
    for key, values in pinned.items():
        assert outputs[key] == pytest.approx(values, abs=2e-3 * np.std(values)), key


@runs("scene", "scene-paper", "seldnet", "deft-mamba")
def test_a_scene_model_runs_and_starts_a_training_on_stored_scenes(name, stored):
    model, scenes = stored / name / "model.safetensors", stored / "scenes"
    (scene,) = as_json("scene", scenes / "mix/0000.wav", "--array", "tetra", "--model", model)[
        "scenes"
    ]
    assert scene["classes"] == (scenes / "classes.txt").read_text().split()
    options = [
        "--data",
        scenes,
        "--array",
        "tetra",
        "--steps",
        1,
        "--batch",
        1,
        "--validation-cases",
        1,
    ]
    assert "validation loss" in run("train", "scene", "--from", model, *options, "-o", "new").stdout


@pytest.mark.parametrize("stored", ["version-1", "version-2", "version-3"], indirect=True)
def test_a_data_set_and_its_saved_matrix_map_alike_and_are_scored(stored):
    rows = mapped(stored / "cases.h5", "-o", "out")
    first = places([row for row in rows if row["case"] == 0])
    assert places(mapped(stored / "csm-0.h5")) == pytest.approx(first, abs=2e-3)
    (band,) = as_json("score", "map", stored / "cases.h5", "out/sources.csv")["bands"]
    assert band["cases"] == 2
    assert band["loss"] < 0.6
