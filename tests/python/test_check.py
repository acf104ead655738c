"""Faulty channels and wrongly described arrays."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    TETRA,
    UMA16,
    as_json,
    decibels,
    noise_recording,
    parse_rows,
    places,
    run,
    sample_matrix,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

SOURCE = (0.25, -0.12, 0.5)


def spoil(samples, fault, channel=2):
    own = samples[:, channel]
    spoiled = samples.copy()
    spoiled[:, channel] = {
        "dead": 1e-5 * np.random.default_rng(1).normal(size=len(own)),
        "stuck": np.full_like(own, 0.25),
        "duplicated": samples[:, 0],
        "noise-only": np.random.default_rng(1).normal(0, own.std(), len(own)),
        "inverted": -own,
        "late": np.roll(own, 24),
        "clipped": np.clip(own, -own.std(), own.std()),
        "none": own,
    }[fault]
    return spoiled


def save(samples):
    soundfile.write("in.wav", samples, 16000, "PCM_24")
    return "in.wav"


def faults(*arguments):
    channels = as_json("check", *arguments)["channels"]
    return {
        c["channel"]: "clipped" if c["clipped"] else c["fault"]
        for c in channels
        if c["clipped"] or c["fault"] != "ok"
    }


def expected(fault):
    return {} if fault == "none" else {0: fault, 2: fault} if fault == "duplicated" else {2: fault}


FAULTS = ["none", "dead", "stuck", "duplicated", "noise-only", "inverted", "late", "clipped"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("array", [UMA16, TETRA, spiral()], ids=["uma16", "tetra", "spiral"])
def test_check_names_the_fault(array, fault):
    samples = noise_recording(array, [SOURCE, (-0.6, 0.3, 0.4)], [0.1, 0.04], hiss=0.01)
    assert faults(save(spoil(samples, fault)), "--array", save_array(array)) == expected(fault)


@pytest.mark.parametrize("fault", FAULTS[1:])
def test_map_names_the_fault_and_is_right(fault):
    path = save(spoil(noise_recording(UMA16, [SOURCE], 0.1, hiss=0.01), fault))
    done = run(
        "map",
        path,
        "--array",
        "uma16",
        "--distance",
        0.5,
        "--region=-0.4,0.4,-0.4,0.4",
        "--freq",
        2500,
        "--band",
        "third",
        "--format",
        "csv",
    )
    assert "channel 2 is" in done.stderr
    (row,) = parse_rows(done.stdout)
    assert places([row])[0] == pytest.approx(SOURCE[:2], abs=0.003)
    assert row["level_db"] == pytest.approx(decibels(0.01 * 583 / 8000), abs=0.6)


@pytest.mark.parametrize("fault", ["none", "dead", "duplicated", "noise-only", "inverted"])
@pytest.mark.parametrize("frequency", [900, 3500])
def test_stored_matrices_are_tested_too(fault, frequency):
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(UMA16, [SOURCE], frequency), [1], 0.05
    )
    mixing = np.eye(16)
    mixing[2] = {
        "dead": 0,
        "duplicated": mixing[0],
        "noise-only": 0,
        "inverted": -mixing[2],
        "none": mixing[2],
    }[fault]
    matrix = mixing @ matrix @ mixing.T + np.diag(np.arange(16) == 2) * (fault == "noise-only")
    assert faults(save_matrices([matrix], frequency), "--array", "uma16") == expected(fault)
    assert (
        "channel 2 is" in run("map", "cases.h5", "--array", "uma16", "--distance", 0.5).stderr
    ) == (fault != "none")


def test_sound_arrays_raise_no_alarm(shared):
    folder = shared / "measured"
    for name, array in (
        ("miracle-a1.h5", "vogel64"),
        ("chardon-four-sources.h5", folder / "chardon-mics.csv"),
        ("dtu-airfoil.h5", folder / "dtu-mics.csv"),
        ("tau2019-mic.wav", "tetra"),
        ("tau2019-foa.wav", "foa"),
        ("respeaker-two-sources.wav", "respeaker-usb"),
    ):
        assert faults(folder / name, "--array", array) == {}, name


def test_symmetry_noise_and_tones_raise_no_alarm():
    assert (
        faults(save(noise_recording(UMA16, [(0, 0, 0.5)], 0.1, hiss=0)), "--array", "uma16") == {}
    )
    assert (
        faults(save(np.random.default_rng(0).normal(0, 0.1, (16000, 16))), "--array", "uma16") == {}
    )
    tone = 0.5 * np.sin(
        2
        * np.pi
        * 1000
        * (np.arange(16000)[:, None] / 16000 + UMA16[:, 0] / 700 + UMA16[:, 1] / 900)
    )
    assert faults(save(tone), "--array", "uma16") == {}


def turned(points, degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]])


SWAPPED = np.array([0, 1, 2, 12, 4, 5, 6, 7, 8, 9, 10, 11, 3, 13, 14, 15])


@pytest.mark.parametrize(
    ("actual", "remedy"),
    [
        (UMA16, None),
        (UMA16 * [-1, 1, 1], "--flip x"),
        (UMA16 * [1, -1, 1], "--flip y"),
        (turned(UMA16, 90), "--yaw 90"),
        (turned(UMA16, -30), "--yaw -30"),
        (UMA16[SWAPPED], "--channels " + ",".join(map(str, SWAPPED))),
        (np.roll(UMA16, 1, 0), "--channels " + ",".join(map(str, np.roll(range(16), -1)))),
    ],
)
def test_a_known_source_gives_the_remedy(actual, remedy):
    options = [
        save(noise_recording(actual, [SOURCE], 0.1, hiss=0.01)),
        "--array",
        "uma16",
        "--source",
        ",".join(map(str, SOURCE)),
    ]
    assert as_json("check", *options)["remedy"] == remedy
    assert as_json("check", *options, *(remedy or "").split())["sound"]


def test_check_describes_the_array():
    found = as_json(
        "check", save(noise_recording(UMA16, [SOURCE], 0.1)), "--array", "uma16", "-o", "out"
    )
    assert (found["aperture_m"], found["least_spacing_m"]) == pytest.approx(
        (0.1782, 0.042), abs=1e-4
    )
    assert found["usable_hz"] == pytest.approx([343 / 0.1782, 343 / 0.042], rel=0.1)
    assert found["channels"][0]["level_db"] == pytest.approx(-20, abs=0.3)
    assert {p.name for p in Path("out").glob("[!.]*")} == {
        "check.json",
        "channels.csv",
        "channels.png",
        "microphones.png",
    }


@pytest.mark.parametrize("array", ["vogel64", "uma16"])
@pytest.mark.parametrize("hertz", [700, 2000, 5311])
def test_pure_tones_make_no_channel_seem_faulty(array, hertz):
    tones = ["--source", f"0.2,0.1,70,{hertz}", "--source", f"-0.3,0,60,{0.6 * hertz}"]
    run(
        "simulate",
        "map",
        "--array",
        array,
        "--distance",
        1,
        *tones,
        "--seconds",
        0.5,
        "--rate",
        16000,
        "-o",
        "time.h5",
    )
    assert {channel["fault"] for channel in as_json("check", "time.h5")["channels"]} == {"ok"}
