"""A result's maps, points and matrices in Python."""

import pickle

import h5py
import numpy as np
import pytest
import tyto
from support import noise_recording, sample_matrix, spiral, transfer

pytestmark = pytest.mark.release
ARRAY, SOURCE, HERTZ = spiral(24), (0.2, -0.1, 1), np.array([2000.0, 3000.0])
SETUP = {"array": ARRAY, "distance": 1, "region": (-0.5, 0.5, -0.3, 0.3), "grid": 0.05}


def matrices(power=4):
    rng = np.random.default_rng(0)
    stack = [sample_matrix(rng, transfer(ARRAY, [SOURCE], hertz), [power]) for hertz in HERTZ]
    return tyto.Matrices(np.array(stack), HERTZ)


def test_the_arrays_give_the_map_again():
    given = matrices()
    result = tyto.map(given, method="das", keep_diagonal=True, **SETUP)
    assert result.csm == pytest.approx(given.csm) and list(result.frequencies) == list(HERTZ)
    assert np.shape(result.maps) == (2, 21, 13) and result.points.shape == (21 * 13, 3)
    h = transfer(ARRAY, result.points, 3000)
    beams = np.sum(h.conj() * (result.csm[1] @ h), 0).real / np.sum(abs(h) ** 2, 0) ** 2
    assert result.maps[1].ravel() == pytest.approx(beams, abs=1e-4)
    assert np.array_equal(result.maps[3000], result.maps[-1])
    assert np.array_equal(pickle.loads(pickle.dumps(result)).maps[0], result.maps[0])
    with pytest.raises(IndexError):
        result.maps[2]


@pytest.mark.parametrize("method", ["fit", "clean-sc", "damas"])
def test_a_map_holds_the_rows_and_is_the_one_that_is_saved(method):
    result = tyto.map(matrices(), method=method, output="out", report=False, **SETUP)
    power = sum(row.power for row in result.sources if row.frequency_hz == 2000)
    assert result.maps[0].sum() == pytest.approx(power, rel=1e-5)
    assert result.points[result.maps[0].argmax()] == pytest.approx(SOURCE)
    with h5py.File("out/maps.h5") as file:
        assert np.array_equal(file["0/map"], result.maps)


def test_only_the_cases_that_are_asked_for_keep_arrays(tmp_path):
    assert len(tyto.map(matrices(), matrices(1), **SETUP).arrays) == 1
    first, second = tyto.map(matrices(), matrices(1), arrays=5, **SETUP).arrays
    assert first.maps[0].sum() == pytest.approx(4 * second.maps[0].sum(), rel=0.02)
    with pytest.raises(tyto.ArgumentError):
        _ = tyto.map(matrices(), arrays=0, output="out", **SETUP).csm
    tyto.map(matrices(), output="out", **SETUP)
    assert not list(tmp_path.glob("out/csm*"))


def test_directions_are_unit_vectors():
    recording = tyto.Recording(noise_recording(ARRAY, [(60, 0, 80)], 1, seconds=0.2), 16000)
    result = tyto.map(recording, array=ARRAY, distance=np.inf, freq=2000, method="das")
    assert result.points[result.maps[2000].argmax()] == pytest.approx((0.6, 0, 0.8), abs=0.02)
    assert np.isnan(result.points[0]).all()


def test_a_surface_has_a_value_for_each_of_its_points():
    points = np.array([(x, y, 1) for x in np.arange(-4, 5) / 10 for y in np.arange(-3, 4) / 10])
    np.savetxt("points.txt", points)
    result = tyto.map(matrices(), array=ARRAY, surface="points.txt", method="cmf")
    assert result.points == pytest.approx(points) and result.maps[0].shape == (len(points),)
    assert points[result.maps[0].argmax()] == pytest.approx(SOURCE)
    assert "<circle" in result._repr_html_()


def wide_band(points, powers, low, high):
    rng, hertz = np.random.default_rng(1), np.linspace(low, high, 12)
    stack = [sample_matrix(rng, transfer(ARRAY, points, f), powers) for f in hertz]
    return tyto.Matrices(np.array(stack), hertz)


@pytest.mark.parametrize("centre", [1000, 8000])
@pytest.mark.parametrize("keep_diagonal", [False, True])
def test_a_pictures_map_is_within_two_per_cent_of_every_beam(centre, keep_diagonal):
    given = wide_band([SOURCE, (-0.3, 0.2, 1)], [4, 1], 0.92 * centre, 1.08 * centre)
    options = {"freq": centre, "band": "third", "keep_diagonal": keep_diagonal, "grid": 0.01}
    result = tyto.map(given, output="out", report=False, **SETUP | options)
    beams = 0
    for hertz, matrix in zip(result.frequencies, result.csm, strict=True):
        h = transfer(ARRAY, result.points, hertz)
        kept = matrix if keep_diagonal else (matrix - np.diag(matrix.diagonal())) * 24 / 23
        beams += np.sum(h.conj() * (kept @ h), 0).real / np.sum(abs(h) ** 2, 0) ** 2
    with h5py.File("out/maps.h5") as file:
        drawn = file["0/das"][0].ravel()
    assert drawn == pytest.approx(np.maximum(beams, 0), abs=0.02 * beams.max())


def test_clean_sc_finds_on_a_default_grid_what_a_whole_scan_finds():
    points = [SOURCE, (-0.3, 0.2, 1), (-0.1, -0.25, 1), (0.37, 0.21, 1), (0, 0.05, 1)]
    given = wide_band(points, [1, 1, 1, 1, 0.05], 3700, 4300)
    options = SETUP | {"method": "clean-sc", "freq": 4000, "band": "third", "grid": None}
    climbed = tyto.map(given, **options)
    scanned = tyto.map(given, **options | {"grid": 1 / (len(climbed.maps[0]) - 1)})
    for point in points:
        near = np.linalg.norm(climbed.points - point, axis=1) < 0.02
        powers = [result.maps[0].ravel()[near].sum() for result in (climbed, scanned)]
        assert powers[0] == pytest.approx(powers[1], rel=0.1) and powers[0] > 0.3
