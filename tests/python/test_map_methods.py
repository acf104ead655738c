"""The mapping methods find planted sources."""

import numpy as np
import pytest
import soundfile
from support import (
    UMA16,
    as_json,
    column,
    decibels,
    mapped,
    noise_recording,
    places,
    refusal,
    run,
    sample_matrix,
    save_acoular,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

ARRAY = spiral()
POINTS = np.array([(0.21, -0.13, 1), (-0.3, 0.24, 1), (0.02, 0.33, 1)])
POWERS = np.array([4, 2, 1.0])


def map_matrices(cases, frequency, *options):
    return mapped(
        save_matrices(cases, frequency), "--array", save_array(ARRAY), "--distance", 1, *options
    )


@pytest.mark.parametrize("seed", range(4))
def test_fit_finds_random_sources(seed):
    rng = np.random.default_rng(seed)
    count = 2 + 2 * seed
    lattice = rng.permutation([(x, y) for x in range(-2, 3) for y in range(-2, 3)])[:count]
    points = np.c_[0.18 * lattice + rng.uniform(-0.04, 0.04, (count, 2)), np.ones(count)]
    powers = 0.75 ** np.arange(count)
    rows = map_matrices([sample_matrix(rng, transfer(ARRAY, points, 2500), powers)], 2500)
    assert places(rows) == pytest.approx(points[:, :2], abs=0.003)
    assert decibels(column(rows, "power")) == pytest.approx(decibels(powers), abs=0.3)


def test_fit_finds_more_than_ten_sources():
    points = np.array(
        [(x, y, 1) for x in np.linspace(-0.4, 0.4, 4) for y in np.linspace(-0.4, 0.4, 4)]
    )
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(ARRAY, points, 3000), np.ones(16), snapshots=2000
    )
    assert len(map_matrices([matrix], 3000)) == 16


def test_fit_finds_a_source_20_db_below_its_neighbours():
    matrix = sample_matrix(np.random.default_rng(0), transfer(ARRAY, POINTS, 8 * 343), [1, 1, 0.01])
    rows = map_matrices([matrix], 8 * 343)
    assert len(rows) == 3
    assert places(rows)[2] == pytest.approx(POINTS[2, :2], abs=0.005)
    assert decibels(rows[2]["power"]) == pytest.approx(-20, abs=0.5)


def test_fit_needs_fewer_snapshots_than_microphones():
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(ARRAY, POINTS, 2500), POWERS, snapshots=12
    )
    assert places(map_matrices([matrix], 2500)) == pytest.approx(POINTS[:, :2], abs=0.005)


def test_noise_alone_gives_no_source():
    rng = np.random.default_rng(0)
    cases = [
        sample_matrix(rng, np.zeros((len(ARRAY), 1)), [1], 1, snapshots)
        for snapshots in [20, 100, 1000] * 10
    ]
    assert map_matrices(cases, 2000) == []


def test_unexplained_share_is_the_noise():
    transfers = transfer(ARRAY, POINTS, 2500)
    noise = np.mean(np.abs(transfers) ** 2 @ POWERS) / 3
    rows = map_matrices(
        [sample_matrix(np.random.default_rng(0), transfers, POWERS, noise, 5000)], 2500
    )
    assert rows[0]["unexplained"] == pytest.approx(0.25, abs=0.01)


def test_clean_sc_rows_add_up_to_the_sources():
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(ARRAY, POINTS, 4000), POWERS, snapshots=5000
    )
    rows = map_matrices([matrix], 4000, "--method", "clean-sc", "--grid", 0.005)
    near = np.linalg.norm(places(rows)[:, None] - POINTS[:, :2], axis=2) < 0.03
    assert decibels(column(rows, "power") @ near) == pytest.approx(decibels(POWERS), abs=0.3)


@pytest.mark.parametrize(
    ("steering", "diagonal", "expected"),
    [
        ("classic", "keep", 0.96685),
        ("classic", "remove", 0.96668),
        ("inverse", "keep", 1),
        ("inverse", "remove", 1),
        ("true-level", "keep", 1),
        ("true-level", "remove", 0.99931),
        ("true-location", "keep", 0.96939),
        ("true-location", "remove", 0.96872),
    ],
)
def test_steering_formulations_give_acoulars_values(steering, diagonal, expected):
    vector = transfer(np.vstack([np.zeros(3), UMA16]), [(0.1, -0.06, 0.3)], 4000)[1:]
    options = ["--array", "uma16", "--distance", 0.3, "--reference", "0,0,0", "--method", "das"]
    options += [
        "--region",
        "0.1,0.5,-0.06,0.3",
        "--grid",
        "2x2",
        "--steering",
        steering,
        "--diagonal",
        diagonal,
    ]
    rows = mapped(save_matrices([vector @ vector.conj().T], 4000), *options)
    assert rows[0]["power"] == pytest.approx(expected, abs=2e-5)


def test_white_noise_in_a_24_bit_wav_is_one_source_at_its_level():
    samples = noise_recording(UMA16, [(0.12, -0.07, 0.5)], 0.05, rate=48000, seconds=2, hiss=1e-4)
    soundfile.write("uma.wav", samples, 48000, "PCM_24")
    rows = mapped("uma.wav", "--array", "uma16", "--distance", 0.5)
    assert len(rows) == len(set(column(rows, "frequency_hz"))) >= 4
    for row in rows:
        width = (
            1000
            * 2 ** (round(3 * np.log2(row["frequency_hz"] / 1000)) / 3)
            * (2 ** (1 / 6) - 2 ** (-1 / 6))
        )
        assert row["level_db"] == pytest.approx(decibels(0.05**2 * width / 24000), abs=0.5)
        assert (row["x_m"], row["y_m"]) == pytest.approx((0.12, -0.07), abs=0.005)


def test_uniform_flow_is_corrected():
    mach, source = np.array([0.2, 0, 0]), POINTS[0]
    lines = ARRAY - source
    along = lines @ mach
    paths = (np.sqrt(along**2 + 0.96 * np.sum(lines**2, 1)) - along) / 0.96
    vector = (np.exp(-2j * np.pi * 2500 * paths / 343) / paths * paths[0])[:, None]
    matrix = sample_matrix(np.random.default_rng(0), vector, [1])
    assert places(map_matrices([matrix], 2500, "--mach", "0.2,0,0"))[0] == pytest.approx(
        source[:2], abs=1e-3
    )
    assert places(map_matrices([matrix], 2500))[0, 0] > source[0] + 0.15


def test_threads_do_not_change_the_result():
    path = save_acoular(noise_recording(ARRAY, POINTS, [1, 0.7, 0.5]), 16000)
    options = [
        path,
        "--array",
        save_array(ARRAY),
        "--distance",
        1,
        "--freq",
        1000,
        "--band",
        "third",
        "--format",
        "csv",
    ]
    assert (
        run("map", *options, "--threads", 1).stdout == run("map", *options, "--threads", 3).stdout
    )


def test_transformer_finds_sources_at_any_scale():
    run("simulate", "map", "--cases", 1, "-o", "probe.h5", "--aperture", 0.5)
    import h5py

    with h5py.File("probe.h5") as file:
        microphones = file.attrs["microphone_positions_m"][()]
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(microphones, POINTS / 2, 5000, 63), POWERS
    )
    options = [
        "--array",
        "vogel64",
        "--aperture",
        0.5,
        "--distance",
        0.5,
        "--method",
        "transformer",
    ]
    rows = mapped(save_matrices([matrix], 5000), *options)
    assert places(rows) == pytest.approx(POINTS[:, :2] / 2, abs=0.005)
    assert decibels(column(rows, "power")) == pytest.approx(decibels(POWERS), abs=0.7)
    assert (
        len(as_json("map", "cases.h5", *options, "--raw")["cases"][0]["bands"][0]["sources"]) == 10
    )


@pytest.mark.parametrize("seed", [2, 5, 7, 8])
def test_the_spread_within_a_bin_does_not_split_a_clean_source(seed):
    samples = noise_recording(UMA16, [(0.2, -0.05, 0.5)], 0.1, seconds=5, seed=seed)
    options = ["--array", "uma16", "--distance", 0.5, "--freq", 2500, "--block", 1024]
    assert len(mapped(save_acoular(samples, 16000), *options)) == 1


ON_GRID = np.array([(0.2, -0.15, 1), (-0.3, 0.25, 1)])
GRID = ["--region=-0.5,0.5,-0.5,0.5", "--grid", 0.05]


def two_on_the_grid(snapshots=2000, noise=0.01):
    transfers = transfer(ARRAY, ON_GRID, 2500)
    return sample_matrix(np.random.default_rng(0), transfers, [4, 1], noise, snapshots)


@pytest.mark.parametrize(
    "method",
    ["functional --gamma 20", "capon", "music --modes 2", "orthogonal --modes 2", "damas", "cmf"],
)
def test_the_fields_methods_find_two_sources(method):
    rows = map_matrices([two_on_the_grid()], 2500, *GRID, "--method", *method.split())[:2]
    assert places(rows)[np.argsort(places(rows)[:, 1])] == pytest.approx(ON_GRID[:, :2])
    if "music" not in method:
        assert decibels(column(rows, "power")) == pytest.approx([6, 0], abs=1.5)


@pytest.mark.parametrize("method", ["functional", "capon", "music", "orthogonal", "damas", "cmf"])
def test_the_fields_methods_give_directions_on_any_number_of_threads(method):
    path = save_acoular(noise_recording(UMA16, [(30, 0, 40)], 1, seconds=0.25, hiss=0.1), 16000)
    options = [path, "--array", "uma16", "--distance", "inf", "--method", method, "--grid", "21x21"]
    options += ["--freq", 3150, "--band", "third", "--block", 64]
    rows = mapped(*options, "--threads", 1)
    assert (rows[0]["azimuth_deg"], rows[0]["elevation_deg"]) == pytest.approx((0, 54), abs=1)
    assert mapped(*options, "--threads", 3) == rows


def test_capon_refuses_a_matrix_without_an_inverse():
    setup = ["--array", save_array(ARRAY), "--distance", 1, "--method", "capon"]
    for matrix in (two_on_the_grid(snapshots=20), two_on_the_grid(noise=0)):
        assert "without an inverse" in refusal("map", save_matrices([matrix], 2500), *setup)
    path = save_acoular(noise_recording(ARRAY, ON_GRID, 1, seconds=0.5), 16000)
    assert "shorter --block" in refusal("map", path, *setup, "--freq", 2500)


def test_a_setting_of_another_method_is_refused():
    setup = ["map", save_matrices([two_on_the_grid()], 2500), "--array", save_array(ARRAY)]
    assert "--method functional" in refusal(*setup, "--gamma", 4, status=2)
    assert "--modes" in run(*setup, "--distance", 1, "--method", "music").stderr
