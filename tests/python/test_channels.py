"""Channels that do not fit the sound field, and sound that does not fit the array."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from channel_cases import UMA8, draw_wind, try_fault, try_healthy
from scene_support import bursts, direction, place, save_scene
from support import (
    TETRA,
    UMA16,
    as_json,
    degrees_between,
    mapped,
    noise_recording,
    parse_rows,
    places,
    refusal,
    run,
    sample_matrix,
    save_array,
    save_matrices,
    spiral,
    transfer,
    unit,
)

SOURCE = (0.1, 0.05, 0.5)
MAP = ["--array", "uma16", "--distance", 0.5, "--freq", 3150, "--band", "third"]
FAN = noise_recording(UMA16, [SOURCE], 0.02, seconds=2, hiss=3e-4)
TRUTH = (60, 20)


def save(samples, path="in.wav") -> str:
    soundfile.write(path, samples, 16000, "FLOAT")
    return path


def faulted(*arguments) -> set[int]:
    found = as_json("check", *arguments)
    channels = {row["channel"] for row in found["channels"] if row["fault"] != "ok"}
    assert found["sound"] == (not channels)
    return channels


def scene(*arguments, **options) -> tuple[list, str]:
    done = run("scene", *arguments, "--format", "json", **options)
    return json.loads(done.stdout)["scenes"][0]["objects"], done.stderr


def check_talker(objects):
    (entry,) = objects
    assert degrees_between(direction(entry), TRUTH) < 10


def spoiled(samples, channels, fault):
    samples, rng = samples.copy(), np.random.default_rng(3)
    kind, size = fault
    for channel in channels:
        own = samples[:, channel]
        if kind == "gain":
            own *= size
        elif kind == "late":
            own[:] = np.roll(own, int(16 * size))
        elif kind == "dies":
            own[int(size * len(own)) :] = 1e-5 * rng.normal(size=len(own) - int(size * len(own)))
        else:
            own += size * own.std() * draw_wind(rng, len(own))
    return samples


@pytest.mark.parametrize(
    ("channels", "fault"),
    [
        ([5], ("gain", 3.16)),
        ([0, 1, 2, 3], ("gain", 0.1)),
        (range(8, 16), ("gain", -1)),
        (range(12, 16), ("late", 1)),
        (range(8, 16), ("late", 1)),
        (range(8, 16), ("late", 100)),
        ([6], ("dies", 0.5)),
        (range(8), ("dies", 0.7)),
        ([0, 5, 10, 11], ("wind", 30)),
    ],
)
def test_a_map_is_right_and_says_what_it_did(channels, fault):
    (clean,) = mapped(save(FAN), *MAP)
    done = run("map", save(spoiled(FAN, channels, fault)), *MAP, "--format", "csv")
    (row,) = parse_rows(done.stdout)
    assert places([row])[0] == pytest.approx(SOURCE[:2], abs=0.01)
    assert row["level_db"] == pytest.approx(clean["level_db"], abs=0.7)
    assert faulted("in.wav", "--array", "uma16") == set(channels)
    assert done.stderr.count("corrected" if fault[0] == "gain" else "left out") == len(channels)


def test_a_map_does_not_guess_which_half_has_the_right_gain():
    assert "half of the channels" in refusal(
        "map", save(spoiled(FAN, range(8), ("gain", 10))), *MAP
    )
    np.savetxt("factors.csv", [0.1] * 8 + [1] * 8)
    assert run("map", "in.wav", *MAP, "--calibration", "factors.csv").stderr == ""


@pytest.mark.parametrize("through", [(0, 0), (0.021, 0), (0.03, 0.02)])
@pytest.mark.parametrize("angle", [0, 45, 70])
def test_microphones_in_a_dipoles_null_stay(through, angle):
    point, axis = np.array([*through, 0.5]), 1e-3 * unit(angle, 0)
    gradient = (UMA16 - point) @ axis
    samples = noise_recording(UMA16, [point], 1, hiss=0) * gradient / np.abs(gradient).max() * 0.1
    samples += 1e-4 * np.random.default_rng(0).normal(size=samples.shape)
    assert faulted(save(samples), "--array", "uma16") == set()


@pytest.mark.parametrize(
    ("channels", "gain"), [([1], 3.16), ([0], 10), ([2], 0.1), ([1, 3], -1), ([0, 1], -3.5)]
)
def test_a_scene_is_corrected(channels, gain):
    samples = soundfile.read(save_scene(place(bursts(2), *TRUTH), hiss=1e-4))[0]
    objects, messages = scene(save(spoiled(samples, channels, ("gain", gain))), "--array", "tetra")
    check_talker(objects)
    assert messages.count("corrected") == len(channels)


@pytest.mark.parametrize(("channels", "fault"), [([2, 3], ("late", 1)), ([1], ("dies", 0))])
def test_a_scene_that_has_too_few_channels_left_is_refused(channels, fault):
    samples = spoiled(place(bursts(2), *TRUTH), channels, fault)
    assert "cannot tell directions" in refusal(
        "scene", save_scene(samples, hiss=1e-5), "--array", "tetra"
    )


@pytest.mark.parametrize("channel", range(4))
def test_a_known_talker_is_followed_after_a_channel_dies(channel):
    samples = soundfile.read(save_scene(place(bursts(11), *TRUTH)))[0]
    objects, messages = scene(save(spoiled(samples, [channel], ("dies", 0.5))), "--array", "tetra")
    check_talker(objects)
    assert objects[0]["end_s"] > 10
    assert f"channel {channel} is dead after 3 s" in messages


def test_a_stream_is_tested_once_it_has_sound_and_again_later():
    samples = soundfile.read(save_scene(place(bursts(12), *TRUTH, UMA8), hiss=3e-4))[0] * [
        1,
        1,
        -1,
        1,
        1,
        1,
        1,
    ]
    samples[:80000] = 0
    samples[:110000, 4] = 0
    options = ["--array", save_array(UMA8)]
    piped = {"input": Path(save(samples)).read_bytes().decode("latin1"), "encoding": "latin1"}
    done = run("scene", "-", *options, "--format", "csv", **piped)
    check_talker(parse_rows(done.stdout))
    for said in ("channel 2 is inverted", "channel 4 is dead", "channel 4 fits again"):
        assert said in done.stderr
    (live,) = parse_rows(done.stdout)
    (whole,) = parse_rows(run("scene", "in.wav", *options, "--format", "csv").stdout)
    for name in ("start_s", "end_s", "azimuth_deg", "elevation_deg", "level_dbfs"):
        assert live[name] == pytest.approx(whole[name], abs=0.2)


RING = 0.06 * unit(45.0 * np.arange(8), np.zeros(8))
GRID = 0.04 * np.array([(x - 1.5, y - 0.5, 0) for y in range(2) for x in range(4)])


@pytest.mark.parametrize(
    "stated", [RING[[0, 5, 2, 7, 4, 3, 6, 1]], RING[[2, 0, 3, 1, 4, 5, 6, 7]], GRID]
)
def test_sound_that_fits_the_geometry_nowhere(stated):
    options = [save_scene(place(bursts(2), *TRUTH, RING)), "--array", save_array(stated)]
    assert "does not fit the geometry" in run("scene", *options).stderr
    said = run("check", *options).stdout
    assert "does not fit the geometry" in said
    assert "Nothing is amiss" not in said
    assert "Nothing is amiss" in run("check", "in.wav", "--array", save_array(RING)).stdout


def test_hydrophones():
    save_scene(place(bursts(2), *TRUTH))
    check_talker(
        scene("in.wav", "--array", save_array(TETRA * 1480 / 343), "--speed-of-sound", 1480)[0]
    )


@pytest.mark.parametrize(("array", "distance"), [(spiral(), 1), (UMA16, 0.5)])
def test_a_matrix_with_the_other_sign_of_the_phase(array, distance):
    point = (0.1, -0.15, distance)
    matrix = sample_matrix(np.random.default_rng(0), transfer(array, [point], 3500), [1])
    options = [
        save_matrices([matrix.conj()], 3500),
        "--array",
        save_array(array),
        "--distance",
        distance,
    ]
    assert "give --conjugate" in refusal("map", *options)
    assert places(mapped(*options, "--conjugate"))[0] == pytest.approx(point[:2], abs=0.005)


@pytest.mark.release
def test_drawn_faults_come_out_right_or_are_refused():
    """A share of bench/channel_faults.py."""
    outcomes = [try_fault(seed)[:2] for seed in range(40)]
    assert [drawn for drawn, outcome in outcomes if outcome == "wrong"] == []
    assert sum(outcome == "right" for _, outcome in outcomes) >= 30


@pytest.mark.release
def test_drawn_healthy_recordings_keep_their_channels():
    found = [try_healthy(seed) for seed in range(44)]
    assert [each for each in found if each[1] or each[2]] == []


@pytest.mark.release
def test_measured_rooms_keep_their_channels(shared):
    rooms = sorted((shared / "rooms/train").iterdir())
    found = [
        try_healthy(seed, shared / "sounds/valid", rooms) for seed in range(48) if seed % 16 > 10
    ]
    assert [each for each in found if each[1] or each[2]] == []
