"""Intervals, impacts and levels against time."""

from pathlib import Path

import numpy as np
import pytest
import tyto
from motion_support import ARRAY, OCTAVE, OCTAVE_SHARE, RATE, saved
from scipy import signal
from support import SPEED, column, decibels, mapped, parse_rows, places, propagate, refusal, run

POINTS = np.array([(0.3, -0.2, 1.5), (-0.35, 0.25, 1.5)])
PLANE = ["--distance", 1.5, *OCTAVE]


def knock(start_s: float, seconds: float, seed=0) -> np.ndarray:
    """With an energy of 1, nearly all in the octave."""
    time = np.arange(RATE // 20) / RATE
    burst = np.random.default_rng(seed).normal(size=len(time)) * np.exp(-time / 0.003)
    burst = signal.sosfilt(signal.butter(4, (1700, 2400), "band", fs=RATE, output="sos"), burst)
    sound = np.zeros(round(seconds * RATE))
    first = round(start_s * RATE)
    sound[first : first + len(burst)] = burst[: len(sound) - first]
    return sound / np.sqrt(np.sum(burst**2) / RATE)


def energy(rows) -> float:
    return sum(column(rows, "power") * column(rows, "duration_s"))


@pytest.mark.release
def test_a_knock_counts_the_same_wherever_it_falls():
    for start_ms in (*range(100, 201), 8, 280):
        samples = propagate(ARRAY, POINTS[:1], knock(start_ms / 1000, 0.31)[None], RATE)
        rows = mapped(*saved(samples), *PLANE, "--interval", 0.1)
        assert abs(decibels(energy(rows))) < 0.3, start_ms


@pytest.mark.release
def test_impacts_are_timed_within_2_ms():
    delay = np.linalg.norm(POINTS[0]) / SPEED
    for start_ms in range(100, 200, 7):
        samples = propagate(ARRAY, POINTS[:1], knock(start_ms / 1000, 0.4, start_ms)[None], RATE)
        path, *_ = saved(samples)
        (found,) = tyto.map(
            path, array=ARRAY, distance=1.5, freq=2000, band="octave", transients=True
        ).ranking
        assert found.time_s == pytest.approx(start_ms / 1000 - delay, abs=0.002)
        assert found.exposure_db == pytest.approx(93.98, abs=0.5)


def test_intervals_add_up_and_sources_keep_their_numbers():
    rng, time = np.random.default_rng(0), np.arange(int(1.23 * RATE)) / RATE
    sounds = rng.normal(size=(2, len(time))) * [np.exp(-2 * time), 0.1 + time / 2]
    options = [*saved(propagate(ARRAY, POINTS, sounds, RATE), 0.01), *PLANE]
    run("map", *options, "--interval", 0.25, "-o", "out")
    rows = parse_rows(Path("out/sources.csv").read_text())
    assert sorted(set(column(rows, "start_s"))) == [0, 0.25, 0.5, 0.75, 1]
    history = parse_rows(Path("out/history-0.csv").read_text())
    for number, (point, sound) in enumerate(zip(POINTS, sounds, strict=True), 1):
        own = [row for row in rows if row["source"] == number]
        assert len(own) == 5 and np.abs(places(own) - point[:2]).max() < 0.02
        assert abs(decibels(energy(own) / (OCTAVE_SHARE * np.sum(sound**2) / RATE))) < 0.4
        assert column(history, f"source_{number}_db") == pytest.approx(
            column(own, "level_db"), abs=0.01
        )
    assert Path("out/history-0.png").read_bytes().startswith(b"\x89PNG")


def test_impacts_beside_a_steady_source():
    sounds = [knock(0.4, 1.6) + 0.5 * knock(1.3, 1.6, 2), 0.7 * knock(0.8, 1.6, 1)]
    steady = np.random.default_rng(3).normal(size=len(sounds[0]))
    samples = propagate(ARRAY, np.r_[POINTS, [(0, 0.5, 1.5)]], np.array([*sounds, steady]), RATE)
    run("map", *saved(samples), *PLANE, "--transients", "-o", "out")
    rows = parse_rows(Path("out/ranking.csv").read_text())
    assert list(column(rows, "source")) == [1, 2, 1]
    assert column(rows, "start_s") == pytest.approx([0.4, 0.8, 1.3], abs=0.002)
    assert np.abs(places(rows) - POINTS[[0, 1, 0], :2]).max() < 0.01
    assert column(rows, "exposure_db") == pytest.approx(
        93.98 + 2 * decibels([1, 0.7, 0.5]), abs=0.5
    )
    quiet = propagate(ARRAY, POINTS[:1], steady[None], RATE)
    assert "no impact stands out" in refusal("map", *saved(quiet), *PLANE, "--transients")


@pytest.mark.release
def test_simulated_knocks_in_a_room():
    knocks = [(0.3, -0.2, 0.4, 70), (-0.35, 0.25, 1.2, 64)]
    room = {"room": (-2, 3, -1.5, 1.5, -2, 3), "reverberation": 0.6}
    tyto.simulate_recording(
        "k.h5", knocks=knocks, array=ARRAY, distance=1.5, seconds=2, noise=40, **room
    )
    ranking = tyto.map("k.h5", range=(1000, 8000), transients=True).ranking
    for (x, y, time, level), found in zip(
        knocks, [s for s in ranking if s.share > 0.1], strict=True
    ):
        assert (found.x_m, found.y_m) == pytest.approx((x, y), abs=0.02)
        assert found.time_s == pytest.approx(time, abs=0.002)
        assert found.exposure_db == pytest.approx(level + decibels(8000 / 24000), abs=1.5)
