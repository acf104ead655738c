"""One list of sources for all bands."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt
from support import (
    as_json,
    column,
    decibels,
    mapped,
    noise_recording,
    parse_rows,
    places,
    propagate,
    run,
    sample_matrix,
    save_acoular,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

ARRAY = spiral()
POINTS = np.array([(0.25, -0.15, 1), (-0.3, 0.2, 1)])
HERTZ = (400, 2500)
POWERS = np.array([(9, 0.5), (0.3, 4)])  # [band, point]
A_WEIGHTING_DB = np.array([-4.8, 1.3])  # IEC 61672, Table 3


def hum_and_hiss():
    """The first point has more power, and the second is louder to the ear."""
    rng = np.random.default_rng(0)
    stack = [
        sample_matrix(rng, transfer(ARRAY, POINTS, hertz), powers, snapshots=5000)
        for hertz, powers in zip(HERTZ, POWERS, strict=True)
    ]
    return [save_matrices([stack], HERTZ), "--array", save_array(ARRAY), "--distance", 1]


def test_each_source_names_its_loudest_band_in_csv_and_json():
    (case,) = as_json("map", *hum_and_hiss(), "-o", "out", "--no-report")["cases"]
    for ranking in (case["ranking"], parse_rows(Path("out/ranking.csv").read_text())):
        assert list(column(ranking, "loudest_band_hz")) == [2500, 400]


def test_ranking_has_weighted_levels_sound_power_and_shares():
    run("map", *hum_and_hiss(), "-o", "out")
    ranking = parse_rows(Path("out/ranking.csv").read_text())
    powers, points = POWERS[:, ::-1], POINTS[::-1]
    weighted = 10 ** (A_WEIGHTING_DB / 10) @ powers
    watts_per_pascal2 = 4 * np.pi * np.sum(points**2, 1) / (1.204 * 343)
    expected = {
        "level_db": powers.sum(0) / 4e-10,
        "level_dba": weighted / 4e-10,
        "sound_power_db": powers.sum(0) * watts_per_pascal2 / 1e-12,
        "sound_power_dba": weighted * watts_per_pascal2 / 1e-12,
    }
    assert list(column(ranking, "source")) == [1, 2]
    assert places(ranking) == pytest.approx(points[:, :2], abs=0.002)
    for name, power in expected.items():
        assert column(ranking, name) == pytest.approx(decibels(power), abs=0.15), name
    assert column(ranking, "share") == pytest.approx(weighted / weighted.sum(), abs=0.01)
    assert ranking[0]["bands"] == "the narrow bands at 400 and 2500 Hz"


def test_a_source_has_one_number_place_and_direction_in_all_bands():
    rows = mapped(*hum_and_hiss())
    assert list(column(rows, "source")) == [2, 1, 1, 2]
    assert np.array_equal(places(rows[:2]), places(rows[:1:-1]))
    line = POINTS[0] - ARRAY.mean(0)
    assert rows[0]["azimuth_deg"] == pytest.approx(np.degrees(np.arctan2(*line[1::-1])), abs=0.3)
    assert rows[0]["elevation_deg"] == pytest.approx(
        np.degrees(np.arcsin(line[2] / np.linalg.norm(line))), abs=0.1
    )


def test_the_table_leads_with_the_ranking_and_names_its_bands():
    lines = run("map", *hum_and_hiss()).stdout.splitlines()
    assert lines[3] == "Ranking over the narrow bands at 400 and 2500 Hz"
    assert lines[5].split()[:4] == ["1", "-0.300", "0.200", "1.000"]
    assert "Overall levels, of the narrow bands at 400 and 2500 Hz" in lines


def test_clean_sc_links_its_points_across_bands():
    path = save_acoular(noise_recording(ARRAY, POINTS, [1, 0.5]), 16000)
    options = ["--array", save_array(ARRAY), "--distance", 1, "--range", "2000,3150"]
    (case,) = as_json("map", path, *options, "--method", "clean-sc")["cases"]
    assert places(case["ranking"][:2]) == pytest.approx(POINTS[:, :2], abs=0.01)
    assert column(case["ranking"][:2], "share") == pytest.approx([0.8, 0.2], abs=0.02)


def test_high_bands_part_what_a_low_one_cannot():
    close = np.array([(0.1, 0, 1), (-0.1, 0, 1)])
    path = save_acoular(noise_recording(ARRAY, close, [1, 0.5], seconds=3, hiss=0.3), 16000)
    rows = mapped(path, "--array", save_array(ARRAY), "--distance", 1, "--range", "250,4000")
    low = [row for row in rows if row["frequency_hz"] == 315]
    assert places(low) == pytest.approx(close[:, :2], abs=0.002)
    assert decibels(low[0]["power"] / low[1]["power"]) == pytest.approx(6, abs=1.5)


def test_a_source_has_rows_only_where_it_sounds_and_a_faint_tone_is_not_overlooked():
    noise = np.random.default_rng(0).normal(size=(2, 32000))
    low = sosfilt(butter(12, 1200, fs=16000, output="sos"), noise[0])
    tone = 0.03 * np.sin(2 * np.pi * 3210 * np.arange(32000) / 16000)
    points = np.vstack([POINTS, (0, 0.4, 1)])
    samples = propagate(ARRAY, points, np.array([noise[1], low, tone]), 16000)
    samples += 0.03 * np.random.default_rng(1).normal(size=samples.shape)
    rows = mapped(save_acoular(samples, 16000), "--array", save_array(ARRAY), "--distance", 1)
    bands = {n: [row["frequency_hz"] for row in rows if row["source"] == n] for n in (1, 2, 3)}
    assert 1000 in bands[2]
    assert max(bands[2]) <= 2000
    assert bands[3] == [3150]


def test_uncalibrated_input_has_no_sound_power_and_intervals_have_their_start():
    soundfile.write("a.wav", noise_recording(ARRAY, POINTS[:1], 0.1), 16000)
    options = ["--array", save_array(ARRAY), "--distance", 1, "--freq", 2000, "--band", "third"]
    rows = mapped("a.wav", *options, "--interval", 0.5)
    assert [(row["start_s"], row["sound_power_db"]) for row in rows] == [(0, ""), (0.5, "")]


def test_a_region_is_what_the_centre_sees_of_the_plane():
    matrix = sample_matrix(np.random.default_rng(0), transfer(ARRAY, [(0.21, 0, 0.7)], 3000), [1])
    options = ["--array", save_array(ARRAY), "--distance", 1, "--sum", "seen=0.25,0.35,-0.1,0.1"]
    (case,) = as_json("map", save_matrices([matrix], 3000), *options)["cases"]
    assert case["sums"][1]["overall"]["power"] == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_incoherent_rows_never_exceed_what_the_microphones_heard(seed):
    rng = np.random.default_rng(seed)
    points = np.c_[rng.normal(0, 0.1, (6, 2)), rng.uniform(0.8, 1.2, 6)]
    transfers = transfer(ARRAY, points, 500) * (1 + 0.3 * rng.normal(size=(len(ARRAY), 6)))
    path = save_matrices([sample_matrix(rng, transfers, np.ones(6))], 500)
    options = ["--array", save_array(ARRAY), "--distance", 1, "--trust-channels"]
    (band,) = as_json("map", path, *options)["cases"][0]["bands"]
    rows = band["sources"]
    at = np.c_[places(rows), column(rows, "z_m")]
    on_array = np.mean(np.abs(transfer(ARRAY, at, 500)) ** 2, 0) @ column(rows, "power")
    assert len(set(column(rows, "group"))) == len(rows)
    assert decibels(on_array / 4e-10) <= band["mean_level_db"] + 0.01


@pytest.mark.parametrize("along", [0, 1])
def test_a_linear_array_places_sources_along_its_axis(along):
    line = np.outer(np.linspace(-0.4, 0.4, 16), np.eye(3)[along])
    points = np.outer([0.25, -0.3], np.eye(3)[along]) + np.array([0, 0, 1.2])
    recording = save_acoular(noise_recording(line, points, [1, 0.5]), 16000)
    options = ["--array", save_array(line), "--distance", 1.2, "--range", "1000,2500"]
    (case,) = as_json("map", recording, *options)["cases"]
    assert places(case["ranking"]) == pytest.approx(points[:, :2], abs=0.01)
    assert not any(column(case["ranking"], "extended"))
