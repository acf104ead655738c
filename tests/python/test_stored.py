"""What released versions wrote still opens, and gives what they got from it."""

import json
from pathlib import Path

import numpy as np
import pytest
from stored_runs import RUNS, estimates, resume
from support import ROOT, as_json, mapped, places, run

STORED = ROOT / "tests/stored/version-1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", RUNS)
def test_a_checkpoint_resumes_to_the_same_loss(name, sounds):
    assert resume(name, STORED, sounds, Path("run")) == pytest.approx(
        EXPECTED[name]["loss"], rel=0.03
    )


@pytest.mark.parametrize("name", ["map", "map-paper"])
def test_a_mapping_model_gives_the_same_estimates(name):
    assert estimates(name, STORED) == pytest.approx(np.array(EXPECTED[name]["estimates"]), abs=1e-3)


@pytest.mark.parametrize("name", ["scene", "scene-paper", "seldnet"])
def test_a_scene_model_runs_and_starts_a_training_on_stored_scenes(name):
    model, scenes = STORED / name / "model.safetensors", STORED / "scenes"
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


def test_a_data_set_and_its_saved_matrix_map_alike_and_are_scored():
    rows = mapped(STORED / "cases.h5", "-o", "out")
    first = places([row for row in rows if row["case"] == 0])
    assert places(mapped(STORED / "csm-0.h5")) == pytest.approx(first, abs=2e-3)
    (band,) = as_json("score", "map", STORED / "cases.h5", "out/sources.csv")["bands"]
    assert band["cases"] == 2
    assert band["loss"] < 0.6
