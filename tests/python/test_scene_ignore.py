"""Directions whose sound stays in the residual."""

import json
from pathlib import Path

import numpy as np
import pytest
import tyto
from scene_support import analysed, bursts, chime, place, read_objects, save_scene, snr_db
from support import refusal, run, save_array, unit

TETRA = ["--array", "tetra"]
MODES = pytest.mark.parametrize("mode", [[], ["--low-latency"]])


def azimuths(*arguments) -> list[float]:
    return sorted(entry["azimuth_deg"] for entry in analysed(*arguments)["objects"])


@MODES
def test_an_ignored_sound_is_in_the_residual_and_not_in_the_other_object(mode):
    wanted, television = place(bursts(3), 60), place(chime(3), -70, 10)
    path = save_scene(wanted, television)
    lines = run("scene", path, *TETRA, "--ignore=-65,5", *mode, "-o", "out", "--format", "jsonl")
    (entry,), residual = read_objects("out/in")
    assert entry["azimuth_deg"] == pytest.approx(60, abs=8)
    assert snr_db(wanted[8000:], entry["audio"][8000:]) > 10
    assert snr_db(television[8000:], residual[8000:]) > 10
    told = map(json.loads, lines.stdout.splitlines())
    hints = [hint for line in told for hint in line.get("directions", [])]
    assert hints and all(abs(hint["azimuth_deg"] + 70) > 10 for hint in hints)


def test_widths_and_repeats():
    path = save_scene(place(bursts(2), 60), place(chime(2), -70))
    assert azimuths(path, *TETRA, "--ignore", "95,0") == pytest.approx([-70, 60], abs=8)
    assert azimuths(path, *TETRA, "--ignore", "95,0,100") == pytest.approx([-70], abs=8)
    assert azimuths(path, *TETRA, "--ignore", "60,0", "--ignore=-70,0") == []
    assert "elevation of --ignore" in refusal("scene", path, *TETRA, "--ignore", "0,100", status=2)
    assert "--at lies" in refusal("scene", path, *TETRA, "--ignore", "0,0", "--at", "5,0", status=2)


def test_a_flat_array_ignores_a_motor_below_it_whose_elevation_is_a_guess():
    square = 0.04 * unit(np.arange(4) * 90, np.zeros(4))
    path = save_scene(place(bursts(2), 60, 10, square), place(chime(2), -100, -40, square))
    found = azimuths(path, "--array", save_array(square), "--ignore=-100,-10")
    assert found == pytest.approx([60], abs=8)


@MODES
def test_a_television_keeps_its_place_in_the_room_and_a_fan_on_the_array(mode):
    Path("turn.csv").write_text("time,yaw\n0,90\n")
    path = save_scene(place(bursts(2), 30), place(chime(2), -60))
    options = [path, *TETRA, "--orientation", "turn.csv", *mode]
    assert azimuths(*options, "--ignore", "30,0") == pytest.approx([120], abs=8)
    assert azimuths(*options, "--ignore-own", "30,0") == pytest.approx([30], abs=8)


@pytest.mark.release
def test_in_python():
    samples = place(bursts(2), 60) + place(chime(2), -70)
    samples += 1e-3 * np.random.default_rng(0).normal(size=samples.shape)
    with tyto.SceneStream("tetra", 16000, 4, ignore=[(-70, 0, 50)], threads=1) as ears:
        events = ears.push(samples).events
    assert events and all(event.azimuth_deg > 40 for event in events)
    scene = tyto.scene(tyto.Recording(samples, 16000), array="tetra", ignore=[(60, 0)])
    assert [found.azimuth_deg for found in scene.objects] == pytest.approx([-70], abs=8)
