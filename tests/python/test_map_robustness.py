"""Measurements that depart from monopoles in free field."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from support import (
    UMA16,
    as_json,
    column,
    complex_normal,
    decibels,
    mapped,
    noise_recording,
    parse_rows,
    places,
    run,
    sample_matrix,
    save_acoular,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

ARRAY = spiral(48)
POINTS = np.array([(0.21, -0.13, 1), (-0.3, 0.24, 1), (0.02, 0.33, 1)])
POWERS = np.array([4, 2, 1.0])


def map_cases(cases, frequency, *options):
    done = run(
        "map",
        save_matrices(cases, frequency),
        "--array",
        save_array(ARRAY),
        "--distance",
        1,
        "--format",
        "csv",
        *options,
    )
    return parse_rows(done.stdout), done.stderr


def level_in(rows, x_min, x_max):
    return decibels(sum(row["power"] for row in rows if x_min <= row["x_m"] < x_max))


def test_uncertainty_covers_the_truth_under_transfer_errors():
    rng = np.random.default_rng(0)
    exact = transfer(ARRAY, POINTS, 2000)
    rows, _ = map_cases(
        [
            sample_matrix(rng, exact * (1 + 0.16 * complex_normal(rng, 48, 3)), POWERS)
            for _ in range(60)
        ],
        2000,
        "--speed-of-sound",
        343,
    )
    assert len(rows) == 180
    errors = places(rows) - POINTS[cdist(places(rows), POINTS[:, :2]).argmin(1), :2]
    covered = (
        np.abs(errors) <= np.c_[column(rows, "x_uncertainty_m"), column(rows, "y_uncertainty_m")]
    )
    assert 0.9 <= covered.mean() <= 0.99


def test_unequal_noise_neither_hides_nor_invents_sources():
    rng = np.random.default_rng(0)
    powers = [1, 0.1, 0.01]
    matrix = sample_matrix(
        rng, transfer(ARRAY, POINTS, 2500), powers, 10 ** rng.uniform(-2, 0.7, 48), 2000
    )
    rows, _ = map_cases([matrix], 2500)
    assert places(rows) == pytest.approx(POINTS[:, :2], abs=0.005)
    assert decibels(column(rows, "power")) == pytest.approx(decibels(powers), abs=0.5)


@pytest.mark.parametrize("band", ["narrow", "octave"])
def test_short_blocks_leave_one_source_at_its_level(band):
    path = save_acoular(noise_recording(ARRAY, [(0.45, 0.4, 1)], 1, seconds=6), 16000)
    options = [
        path,
        "--array",
        save_array(ARRAY),
        "--distance",
        1,
        "--freq",
        2000,
        "--band",
        band,
        "--block",
        64,
    ]
    (row,) = mapped(*options)
    assert decibels(row["power"]) == pytest.approx(
        decibels((250 if band == "narrow" else 1414.2) / 8000), abs=0.3
    )


def echoing_matrix(ground_y, reflection, frequency=2800):
    distances = [cdist(ARRAY, POINTS), cdist(ARRAY, POINTS * [1, -1, 1] + [0, 2 * ground_y, 0])]
    direct, echo = (np.exp(-2j * np.pi * frequency * r / 343) / r for r in distances)
    both = (direct + reflection * echo) / direct[0]
    return sample_matrix(np.random.default_rng(0), both, POWERS), POWERS * np.abs(both[0]) ** 2


def test_a_given_ground_adds_its_echo_to_the_level():
    matrix, with_echo = echoing_matrix(-0.6, 0.8)
    rows, _ = map_cases([matrix], 2800, "--ground", "y=-0.6")
    rows.sort(key=lambda row: -row["direct_power"])
    assert places(rows) == pytest.approx(POINTS[:, :2], abs=0.003)
    assert decibels(column(rows, "direct_power")) == pytest.approx(decibels(POWERS), abs=0.2)
    assert decibels(column(rows, "power")) == pytest.approx(decibels(with_echo), abs=0.3)
    assert rows[0]["reflection"] == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("options", [(), ("--region=-1,1,-2,1",)])
def test_an_unmentioned_ground_gives_echoes_and_no_rows(options):
    path = save_matrices([echoing_matrix(-0.6, 0.8)[0]], 2800)
    (case,) = as_json("map", path, "--array", save_array(ARRAY), "--distance", 1, *options)["cases"]
    assert places(case["ranking"]) == pytest.approx(POINTS[:, :2], abs=0.003)
    assert decibels(column(case["ranking"], "power")) == pytest.approx(decibels(POWERS), abs=0.2)
    assert list(column(case["echoes"], "source")) == [1, 2, 3]
    assert places(case["echoes"]) == pytest.approx(POINTS[:, :2] * [1, -1] - [0, 1.2], abs=0.02)


@pytest.mark.parametrize("shape", ["line", "patch"])
def test_extended_sources_give_their_regions_level(shape):
    rng = np.random.default_rng(0)
    width = 0 if shape == "line" else 0.3
    points = np.c_[
        -0.2 + width * rng.uniform(-0.5, 0.5, 400), np.linspace(-0.3, 0.3, 400), np.ones(400)
    ]
    transfers = transfer(ARRAY, np.vstack([points, (0.35, 0, 1)]), 3000)
    rows, warnings = map_cases(
        [sample_matrix(rng, transfers, [*np.full(400, 1 / 400), 0.25], 0.01, 2000)], 3000
    )
    assert "extended" in warnings
    assert {(row["source"], row["extended"], row["x_m"] < 0.15) for row in rows} == {
        (1, 1, True),
        (2, 0, False),
    }
    assert [level_in(rows, -1, 0.15), level_in(rows, 0.15, 1)] == pytest.approx([0, -6], abs=0.7)


def test_coherent_pair_gives_each_level():
    pair = transfer(ARRAY, [(-0.25, 0.05, 1), (0.25, -0.05, 1)], 3000) @ [1, 0.7j]
    rows, warnings = map_cases([sample_matrix(np.random.default_rng(0), pair[:, None], [1])], 3000)
    assert "coherent" in warnings
    assert [(row["source"], row["group"]) for row in rows] == [(1, 1), (2, 1)]
    assert [level_in(rows, -1, 0), level_in(rows, 0, 1)] == pytest.approx([0, -3.1], abs=0.7)


@pytest.mark.parametrize("length", [0.1, 0.25, 0.5])
def test_coherent_line_gives_its_level_at_the_reference(length):
    line = np.c_[np.full(60, 0.1), np.linspace(-length / 2, length / 2, 60), np.ones(60)]
    distance = cdist(ARRAY, line)
    field = np.sum(np.exp(-2j * np.pi * 3000 * distance / 343) / distance, 1)
    rows, warnings = map_cases(
        [sample_matrix(np.random.default_rng(0), (field / field[0])[:, None], [1], 1e-3)], 3000
    )
    assert ("extended" in warnings) == (length > 0.15)  # the beam's width
    assert set(column(rows, "source")) == {1}
    assert level_in(rows, -1, 1) == pytest.approx(0, abs=1)


def test_distance_is_found_for_each_source():
    points = np.array([(0.1, -0.1, 0.7), (-0.3, 0.2, 1.3)])
    rows, warnings = map_cases(
        [sample_matrix(np.random.default_rng(0), transfer(ARRAY, points, 3000), [2, 1])],
        3000,
        "--distance",
        "auto",
    )
    assert np.c_[places(rows), column(rows, "z_m")] == pytest.approx(points, abs=0.01)
    assert "range" not in warnings


def test_a_far_source_has_a_direction_but_no_range():
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(ARRAY, [(20, -10, 100)], 700), [1], 0.3
    )
    (row,), warnings = map_cases([matrix], 700, "--distance", "auto")
    assert places([row])[0] / row["z_m"] == pytest.approx((0.2, -0.1), abs=0.01)
    assert "cannot see a source's range" in warnings
    assert abs(row["z_m"] - 100) < row["z_uncertainty_m"]


def test_a_range_beyond_sight_is_a_least_distance_with_no_sound_power():
    rng = np.random.default_rng(0)
    far = transfer(UMA16, [(3, 1, 15)], 4000)
    cases = [
        sample_matrix(rng, far * (1 + 0.1 * complex_normal(rng, 16, 1)), [1]) for _ in range(20)
    ]
    rows = mapped(save_matrices(cases, 4000), "--array", "uma16", "--distance", "auto")
    unbounded = [row for row in rows if row["z_uncertainty_m"] == np.inf]
    assert len(unbounded) >= 18
    assert all(row["z_m"] < 15 and row["sound_power_db"] == "" for row in unbounded)


def test_shear_layer_refracts():
    def path(microphone):
        def time(crossing):
            inside, outside = np.r_[crossing, 0.6] - POINTS[0], microphone - np.r_[crossing, 0.6]
            along = 0.25 * inside[0]
            return (np.sqrt(along**2 + (1 - 0.25**2) * inside @ inside) - along) / (
                1 - 0.25**2
            ) + np.linalg.norm(outside)

        return minimize(time, POINTS[0, :2], tol=1e-9).fun

    paths = np.array([path(microphone) for microphone in ARRAY])
    matrix = sample_matrix(
        np.random.default_rng(0), (np.exp(-2j * np.pi * 3000 * paths / 343) / paths)[:, None], [1]
    )
    for method in ("fit", "das"):
        rows, _ = map_cases(
            [matrix],
            3000,
            "--mach",
            "0.25,0,0",
            "--shear-layer",
            "z=0.6",
            "--method",
            method,
            "--grid",
            0.01,
        )
        assert places(rows)[0] == pytest.approx(POINTS[0, :2], abs=1e-3)
    assert places(map_cases([matrix], 3000)[0])[0, 0] > POINTS[0, 0] + 0.08


def test_background_is_subtracted():
    rng, transfers = np.random.default_rng(0), transfer(ARRAY, POINTS, 2500)
    for _ in range(4):
        background = sample_matrix(rng, transfers[:, 1:], 10 + 0.4 * rng.normal(size=2), 1, 600)
        total = sample_matrix(rng, transfers, [1, 10, 10], 1, 600)
        (row,), _ = map_cases(
            [total], 2500, "--background", save_matrices([background], 2500, "background.h5")
        )
        assert (row["x_m"], row["y_m"]) == pytest.approx(POINTS[0, :2], abs=0.005)
        assert decibels(row["power"]) == pytest.approx(0, abs=0.5)
    assert (
        as_json(
            "map",
            "background.h5",
            "--array",
            "array.csv",
            "--distance",
            1,
            "--background",
            "background.h5",
        )["cases"][0]["bands"][0]["sources"]
        == []
    )


@pytest.mark.parametrize(("error_columns", "tolerance_db"), [(3, 1), (1, 2)], ids=["own", "shared"])
def test_a_close_pair_shares_its_power_rightly_under_transfer_errors(error_columns, tolerance_db):
    rng = np.random.default_rng(1)
    points = np.array([(0, 0, 1), (0.06, 0, 1), (-0.3, 0.24, 1)])
    exact = transfer(ARRAY, points, 1400)
    flawed = [exact * (1 + 0.15 * complex_normal(rng, 48, error_columns)) for _ in range(20)]
    rows, _ = map_cases([sample_matrix(rng, each, POWERS) for each in flawed], 1400)
    levels = [level_in([row for row in rows if row["case"] == case], 0.03, 1) for case in range(20)]
    assert np.median(np.abs(levels - decibels(POWERS[1]))) < tolerance_db


def test_a_matrix_with_too_much_noise_subtracted_keeps_its_sources():
    matrix = sample_matrix(np.random.default_rng(0), transfer(ARRAY, POINTS, 2500), POWERS, 1)
    rows, _ = map_cases([matrix - 1.5 * np.eye(len(ARRAY))], 2500)
    assert places(rows) == pytest.approx(POINTS[:, :2], abs=0.003)
    assert decibels(column(rows, "power")) == pytest.approx(decibels(POWERS), abs=0.7)


def test_microphones_with_wrong_phases_do_not_lower_the_levels():
    transfers = transfer(ARRAY, POINTS, 2500)
    transfers[5:40:5] = transfers[5:40:5].conj()
    matrix = sample_matrix(np.random.default_rng(0), transfers, POWERS)
    rows, _ = map_cases([matrix], 2500, "--trust-channels")
    assert decibels(column(rows, "power")) == pytest.approx(decibels(POWERS), abs=0.3)


@pytest.mark.parametrize("z", [0.7, 1.4, 5])
def test_a_source_off_the_plane_is_one_row_at_its_own_depth(z):
    point = np.array([0.3, -0.2, 1]) * z
    matrix = sample_matrix(np.random.default_rng(0), transfer(ARRAY, [point], 3000), [1])
    (row,), _ = map_cases([matrix], 3000)
    assert (row["x_m"], row["y_m"], row["z_m"]) == pytest.approx(point, rel=0.01)
    assert abs(row["z_m"] - z) < row["z_uncertainty_m"] < 0.1 * z
    assert decibels(row["power"]) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_a_dipole_is_one_row_within_30_db_at_its_level(seed):
    rng = np.random.default_rng(seed)
    point = np.r_[rng.uniform(-0.3, 0.3, 2), 1]
    axis = np.r_[np.cos(seed), np.sin(seed), 0] + 0.5 * point
    poles = cdist(ARRAY, [point + 1e-3 * axis, point - 1e-3 * axis])
    field = (np.exp(-2j * np.pi * 2500 * poles / 343) / poles) @ [1, -1]
    (row, *others), _ = map_cases([sample_matrix(rng, (field / field[0])[:, None], [1])], 2500)
    assert sum(other["power"] for other in others) < 1e-3
    assert (row["x_m"], row["y_m"]) == pytest.approx(point[:2], abs=0.01)
    assert decibels(row["power"]) == pytest.approx(0, abs=1)


@pytest.mark.parametrize(("width", "height"), [(0.2, 0.2), (0.3, 0.4), (0.5, 0.5)])
def test_a_coherent_panel_is_one_source_at_its_level(width, height):
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, 30), np.linspace(-0.5, 0.5, 30))
    distance = cdist(ARRAY, np.c_[0.1 + width * x.ravel(), height * y.ravel(), np.ones(x.size)])
    field = np.sum(np.exp(-2j * np.pi * 3000 * distance / 343) / distance, 1)
    matrix = sample_matrix(np.random.default_rng(0), (field / field[0])[:, None], [1], 1e-3)
    rows, _ = map_cases([matrix], 3000)
    assert {(row["source"], row["extended"]) for row in rows} == {(1, 1)}
    assert level_in(rows, -1, 1) == pytest.approx(0, abs=1.5)


def test_an_unstated_speed_of_sound_widens_the_intervals():
    warm = transfer(ARRAY, POINTS, 2500 * 343 / 345)
    matrix = sample_matrix(np.random.default_rng(0), warm, POWERS)
    for options, covers in (((), True), (("--speed-of-sound", 343), False)):
        rows, _ = map_cases([matrix], 2500, *options)
        seen = places(rows) / column(rows, "z_m")[:, None]
        inside = np.abs(seen[:2, 0] - POINTS[:2, 0]) < column(rows, "x_uncertainty_m")[:2]
        assert list(inside) == [covers, covers]


def test_sound_that_fits_no_source_is_reported():
    rng = np.random.default_rng(0)
    matrix = sample_matrix(rng, rng.permutation(transfer(ARRAY, POINTS[:1], 4000)), [1])
    rows, warnings = map_cases([matrix], 4000, "--trust-channels")
    assert rows == []
    assert "fits no source" in warnings
