"""Machines with several kinds of source, none of which may be lost."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import (
    as_json,
    column,
    decibels,
    places,
    propagate,
    save_acoular,
    save_array,
    spiral,
)
from test_map_rooms import ARRAYS, RATE, TIME, heard, map_room, noises

ARRAY = spiral(48)


def white(count, seconds=1.5, seed=1):
    return np.random.default_rng(seed).normal(size=(count, int(seconds * RATE)))


def mapped_case(samples, *options, microphones=ARRAY, distance=1.5):
    setup = ["--array", save_array(microphones), "--distance", distance]
    (case,) = as_json("map", save_acoular(samples, RATE), *setup, *options)["cases"]
    return case


def in_free_field(points, signals, noise=1e-3):
    samples = propagate(ARRAY, np.array(points, float), np.array(signals), RATE)
    return samples + noise * np.random.default_rng(2).normal(size=samples.shape)


def row_at(case, point, reach=0.05):
    (row,) = [r for r in case["ranking"] if cdist(places([r]), [point[:2]])[0, 0] < reach]
    return row


def test_a_fans_tones_have_a_row_beside_three_noises_in_a_room():
    points = [(0.5, 0.35, 1.6), (-0.45, -0.25, 1.6), (-0.35, 0.45, 1.6), (0.3, -0.4, 1.6)]
    fan = sum(0.3 * np.sin(2 * np.pi * 1130 * order * TIME + order) for order in (2, 3, 4))
    case, direct = map_room(points, [*noises(1, 0.8, 0.6), fan], (2000, 2500, 3150, 4000, 5000))
    rows = [row_at(case, point) for point in points]
    errors = decibels(column(rows, "power")) - decibels(direct.sum(0))
    assert np.all(np.abs(errors) < [1, 1, 1, 3])
    assert np.all(np.abs(errors) < column(rows, "level_uncertainty_db"))
    assert sum(column(rows, "share")) > 0.95


@pytest.mark.release
def test_a_source_13_db_down_in_a_room_has_its_level_and_a_wider_interval():
    points = [(0.5, 0.35, 1.6), (-0.45, -0.25, 1.6)]
    case, direct = map_room(points, noises(1, 0.22), (2000, 2500, 3150, 4000, 5000))
    loud, faint = (row_at(case, point) for point in points)
    assert decibels(faint["power"]) == pytest.approx(decibels(direct[:, 1].sum()), abs=1.5)
    assert loud["level_uncertainty_db"] < faint["level_uncertainty_db"] < 3


def test_the_rooms_share_is_taken_out_at_long_wavelengths():
    point, signal = (0.45, 0.3, 1.7), noises(1)[0]
    case = mapped_case(
        heard("spiral", point, signal, 10),
        *("--range", "160,4000"),
        microphones=ARRAYS["spiral"],
        distance=1.7,
    )
    low = [band for band in case["bands"] if band["frequency_hz"] < 450]
    found = sum(row["power"] for band in low for row in band["sources"])
    spectrum = np.abs(np.fft.rfft(heard("spiral", point, signal, 0)[:, 0], norm="forward")) ** 2
    hertz = np.linspace(0, RATE / 2, len(spectrum))
    direct = 2 * spectrum[(hertz > 141) & (hertz < 447)].sum()
    assert decibels(found) == pytest.approx(decibels(direct), abs=2)


@pytest.mark.parametrize("delay_ms", [1.5, 4, 9])
def test_a_ducts_outlet_is_no_echo_of_its_inlet(delay_ms):
    points, (sound,) = [(-0.3, 0.1, 1.5), (0.35, -0.2, 1.5)], white(1)
    case = mapped_case(in_free_field(points, [sound, 0.4 * np.roll(sound, int(16 * delay_ms))]))
    inlet, outlet = (row_at(case, point, 0.01) for point in points)
    assert outlet["level_db"] - inlet["level_db"] == pytest.approx(decibels(0.16), abs=0.7)
    assert (outlet["group"], outlet["doubtful"], case["echoes"]) == (1, False, [])


@pytest.mark.release
def test_an_edge_under_flow_noise_is_one_line_with_its_ends_and_its_sum():
    ends = np.array([(0.1, -0.4, 1.5), (0.25, 0.4, 1.5)])
    edge = np.linspace(*ends, 40)
    signals = white(40) / np.sqrt(40)
    samples = in_free_field(edge, signals, noise=10 ** (15 / 20))
    case = mapped_case(samples, "--range", "1000,5000", "--sum", "edge=0,0.4,-0.5,0.5")
    (line,) = case["ranking"]
    direct = (5623 - 891) / 8000
    assert decibels(line["power"]) == pytest.approx(decibels(direct), abs=1)
    assert cdist(line["ends_m"], ends).min(0) == pytest.approx([0, 0], abs=0.08)


@pytest.mark.release
def test_noise_alone_has_no_rows():
    for seed in range(4):
        assert mapped_case(white(48, seed=seed).T, "--range", "500,6300")["ranking"] == []


def test_a_floors_images_in_the_region_are_echoes_or_doubtful():
    points = np.array([(0.3, -0.1, 1.5), (-0.4, 0.15, 1.5)])
    images, signals = points * [1, -1, 1] - [0, 1.1, 0], white(2)
    paths = cdist(ARRAY, np.vstack([points, images]))
    turns = np.fft.rfftfreq(signals.shape[1], 1 / RATE) / 343
    spectra = np.fft.rfft(np.vstack([signals, 0.9 * signals]))
    field = np.einsum(
        "mp,mpf,pf->mf", 1 / paths, np.exp(-2j * np.pi * paths[..., None] * turns), spectra
    )
    case = mapped_case(np.fft.irfft(field).T + 1e-3 * white(48, seed=3).T, "--region=-1,1,-1.5,1")
    sure = [row for row in case["ranking"] if not row["doubtful"]]
    assert cdist(places(sure), points[:, :2]).min(1) == pytest.approx([0, 0], abs=0.01)


def test_a_machine_behind_a_flat_array_is_doubtful():
    case = mapped_case(in_free_field([(0.6, 0.3, -3), (-0.3, -0.2, 1.5)], white(2) * [[2], [1]]))
    behind, in_front = case["ranking"]
    assert (behind["doubtful"], in_front["doubtful"]) == (True, False)
    assert "behind" in behind["doubt_reason"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.release
def test_independent_sources_at_several_depths_form_no_groups(seed):
    rng = np.random.default_rng(seed)
    seen = np.c_[rng.uniform(-0.42, 0.42, (10, 2)), np.ones(10)]
    points = seen * rng.uniform(1.1, 2, (10, 1))
    ranking = mapped_case(in_free_field(points, white(10, 1)), "--range", "1000,4000")["ranking"]
    assert len(set(column(ranking, "group"))) == len(ranking) >= 9


def test_a_dipole_with_the_reference_in_its_null_has_its_level_over_the_array():
    x, y, _ = ARRAY[np.linalg.norm(ARRAY - ARRAY.mean(0), axis=1).argmin()]
    paths = cdist(ARRAY, [(x + 1e-3, y, 1), (x - 1e-3, y, 1)])
    (sound,) = white(1)
    turns = np.fft.rfftfreq(len(sound), 1 / RATE) / 343
    field = np.einsum("mp,mpf->mf", [1, -1] / paths, np.exp(-2j * np.pi * paths[..., None] * turns))
    samples = np.fft.irfft(field * np.fft.rfft(sound)).T + 1e-5 * white(48, seed=3).T
    case = mapped_case(samples, "--freq", 2000, "--band", "third", distance=1)
    (row,) = case["ranking"]
    assert (row["directional"], row["extended"]) == (True, False)
    assert row["level_db"] == pytest.approx(case["bands"][0]["mean_level_db"], abs=1.5)


@pytest.mark.release
def test_a_region_has_its_level_where_its_points_are_too_faint_to_list():
    rng = np.random.default_rng(3)
    panel = np.c_[rng.uniform([-0.5, -0.3], [0.1, 0.3], (60, 2)), np.full(60, 1.5)]
    samples = in_free_field(panel, white(60) / np.sqrt(60), noise=10 ** (16 / 20))
    regions = ["--sum", "panel=-0.55,0.15,-0.35,0.35", "--sum", "empty=0.4,0.75,-0.7,0.7"]
    case = mapped_case(samples, "--freq", "2000,4000", "--band", "octave", *regions)
    listed, whole, empty = (each["overall"]["power"] for each in case["sums"])
    direct = (5623 - 1413) / 8000
    assert decibels(whole) == pytest.approx(decibels(direct), abs=1)
    assert listed < direct / 2 and empty == 0


def test_a_coherent_pair_before_a_ring_inverts_no_channel():
    """The two oppose each other at the few long wavelengths that sound."""
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ring = 0.375 * np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    hertz = np.fft.rfftfreq(2 * RATE, 1 / RATE)[:, None]
    paths = cdist([(-0.25, -0.1, 1.1), (0.2, 0.2, 1.1)], ring)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        sound = np.fft.rfft(rng.normal(size=2 * RATE))[:, None] * (hertz > 1150)
        delays = paths / 343 + np.array([[0], [rng.uniform(0, 0.01)]])
        clean = np.fft.irfft(sum(sound * np.exp(-2j * np.pi * hertz * d) for d in delays), axis=0)
        samples = clean + rng.normal(0, 0.1, clean.shape)
        assert as_json("check", save_acoular(samples, RATE), "--array", save_array(ring))["sound"]
