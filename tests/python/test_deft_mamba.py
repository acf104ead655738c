"""The second paper's own network, as it is built in."""

import numpy as np
import pytest
from scene_support import direction, in_room, read_objects, save_scene, talker
from support import ROOT, degrees_between, refusal, run


@pytest.mark.release
def test_the_built_in_model_is_the_file_and_its_parts_add_up_to_the_recording():
    image = in_room(np.array([6, 5, 3]), 0.3, (40, 10), talker())
    options = [save_scene(image), "--array", "tetra", "--no-report", "--model"]
    run("scene", *options, "deft-mamba", "-o", "named")
    run("scene", *options, ROOT / "models/scene-deft-mamba.safetensors", "-o", "file")
    (named, residual), (filed, _) = read_objects("named/in"), read_objects("file/in")
    assert len(named) == len(filed) > 0
    for own, other in zip(named, filed, strict=True):
        assert np.array_equal(own["audio"], other["audio"])
    whole = residual + sum(entry["audio"] for entry in named)
    assert np.corrcoef(whole[:, 0], image[: len(whole), 0])[0, 1] > 0.99
    loudest = max(named, key=lambda entry: np.sum(entry["audio"] ** 2))
    assert degrees_between(direction(loudest), (40, 10)) < 20
    assert "speech" in loudest["class"]


def test_it_refuses_another_array():
    path = save_scene(np.random.default_rng(0).normal(0, 0.1, (16000, 4)))
    assert "array" in refusal("scene", path, "--array", "respeaker-usb", "--model", "deft-mamba")
