"""Against the released Acoular, on one recording."""

import h5py
import numpy as np
import pytest
from support import (
    column,
    decibels,
    mapped,
    noise_recording,
    places,
    run,
    sample_matrix,
    save_acoular,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

pytestmark = pytest.mark.release
ARRAY, POINTS = spiral(24), np.array([(0.2, -0.15, 1), (-0.25, 0.3, 1)])
OPTIONS = [
    "--distance",
    1,
    "--block",
    256,
    "--freq",
    3000,
    "--region=-0.5,0.5,-0.5,0.5",
    "--grid",
    0.05,
]


def test_matrix_and_maps_agree():
    import acoular

    acoular.config.global_caching = "none"
    path = save_acoular(noise_recording(ARRAY, POINTS, [1, 0.6], seconds=1.024, hiss=0.1), 16000)
    spectra = acoular.PowerSpectra(
        source=acoular.TimeSamples(file=path), block_size=256, window="Hanning", overlap="50%"
    )
    grid = acoular.RectGrid(x_min=-0.5, x_max=0.5, y_min=-0.5, y_max=0.5, z=1, increment=0.05)
    steer = acoular.SteeringVector(grid=grid, mics=acoular.MicGeom(pos_total=ARRAY.T))
    options = [path, "--array", save_array(ARRAY), *OPTIONS]

    run("map", *options, "--method", "clean-sc", "-o", "out", "--save-csm")
    with h5py.File("out/csm-0.h5") as file:
        matrix = file["CsmData/csmReal"][..., 0] + 1j * file["CsmData/csmImaginary"][..., 0]
    assert np.abs(matrix - spectra.csm[48]).max() < 1e-4 * np.abs(matrix).max()

    with h5py.File("out/maps.h5") as file:
        das = acoular.BeamformerBase(freq_data=spectra, steer=steer).synthetic(3000, 0)
        assert file["0/das"][0] == pytest.approx(das, abs=1e-3 * das.max())
    clean = acoular.BeamformerCleansc(freq_data=spectra, steer=steer).synthetic(3000, 0)
    rows = mapped(*options, "--method", "clean-sc")[:2]
    assert places(rows) == pytest.approx(POINTS[:, :2])
    assert decibels(column(rows, "power")) == pytest.approx(
        decibels(clean[[14, 5], [7, 16]]), abs=0.1
    )


def test_a_saved_matrix_runs_through_acoular():
    import acoular
    from acoular.aiaa import CsmAIAABenchmark, MicAIAABenchmark

    acoular.config.global_caching = "none"
    path = save_acoular(noise_recording(ARRAY, POINTS, [1, 0.6], hiss=0.1), 16000)
    rows = mapped(path, "--array", save_array(ARRAY), *OPTIONS, "-o", "out", "--save-csm")
    grid = acoular.RectGrid(x_min=-0.5, x_max=0.5, y_min=-0.5, y_max=0.5, z=1, increment=0.05)
    steer = acoular.SteeringVector(grid=grid, mics=MicAIAABenchmark(file="out/csm-0.h5"))
    given = {"freq_data": CsmAIAABenchmark(file="out/csm-0.h5"), "steer": steer}
    for method in (
        acoular.BeamformerCleansc(**given),
        acoular.BeamformerCMF(method="NNLS", **given),
    ):
        powers = method.synthetic(3000, 0)[[14, 5], [7, 16]]
        assert decibels(powers) == pytest.approx(decibels(column(rows, "power")), abs=0.5)


# Each has Acoular's class and settings, and tyto's options.
METHODS = {
    "functional": ("Functional", {"gamma": 8}, ["--gamma", 8]),
    "capon": ("Capon", {}, []),
    "music": ("Music", {"n": 2}, ["--modes", 2]),
    "orthogonal": ("Orth", {"n": 3}, ["--modes", 3]),
    "damas": ("Damas", {}, []),
    "cmf": ("CMF", {}, []),
}


def both_maps(name, given, *options, steering="true level", **settings):
    """Of one stored matrix, on 21 by 21 points. Also gives their x and y."""
    import acoular

    acoular.config.global_caching = "none"
    matrix, hertz, microphones, distance = given
    setup = ["--array", save_array(microphones), "--distance", distance, "--trust-channels"]
    setup += ["--region=-0.5,0.5,-0.5,0.5", "--grid", 0.05, "--reference", "0,0,0"]
    setup += ["--method", name, "--steering", steering.replace(" ", "-"), "--no-report"]
    run("map", save_matrices([matrix], hertz), *setup, *options, "-o", "out")
    grid = acoular.RectGrid(
        x_min=-0.5, x_max=0.5, y_min=-0.5, y_max=0.5, z=distance, increment=0.05
    )
    geometry = acoular.MicGeom(pos_total=microphones.T)
    theirs = getattr(acoular, "Beamformer" + METHODS[name][0])(
        freq_data=acoular.PowerSpectraImport(
            csm=matrix[None], frequencies=np.array([hertz], float)
        ),
        steer=acoular.SteeringVector(grid=grid, mics=geometry, steer_type=steering),
        **settings,
    )
    with h5py.File("out/maps.h5") as file:
        return file["0/map"][0], theirs.synthetic(hertz, 0), grid.pos[:2].T


def assert_agreement(name, sources, ours, theirs, points):
    if name in ("damas", "cmf"):
        squares = abs(points - np.array(sources)[:, None, :2]).max(2) < 0.13
        ours, theirs = squares @ ours.ravel(), squares @ theirs.ravel()
        assert decibels(ours) == pytest.approx(decibels(theirs), abs=0.5)
    else:
        top = (theirs > theirs.max() / 10**1.5) | (ours > ours.max() / 10**1.5)
        assert decibels(ours[top]) == pytest.approx(decibels(theirs[top]), abs=0.1)


def between_the_points():
    sources = POINTS + np.array([0.017, 0.021, 0])
    matrix = sample_matrix(np.random.default_rng(0), transfer(ARRAY, sources, 2500), [1, 0.4], 0.1)
    return sources, (matrix, 2500, ARRAY, 1)


@pytest.mark.parametrize("name", METHODS)
def test_each_method_agrees_by_default_and_with_its_setting(name):
    sources, given = between_the_points()
    _, settings, options = METHODS[name]
    assert_agreement(name, sources, *both_maps(name, given))
    if options:
        assert_agreement(name, sources, *both_maps(name, given, *options, **settings))


@pytest.mark.parametrize("name", ["orthogonal", "damas", "cmf"])
def test_the_diagonal_and_the_iterations_agree(name):
    sources, given = between_the_points()
    options, settings = ([], {}) if name == "orthogonal" else (["--iterations", 7], {"n_iter": 7})
    maps = both_maps(name, given, "--diagonal", "keep", *options, r_diag=False, **settings)
    assert_agreement(name, sources, *maps)


def test_other_steering_vectors_agree():
    sources, given = between_the_points()
    for name in ("capon", "cmf"):
        assert_agreement(name, sources, *both_maps(name, given, steering="classic"))


@pytest.mark.parametrize("name", METHODS)
def test_each_method_agrees_on_a_measurement(name, shared):
    """Two loudspeakers of the MIRACLE data set."""
    with h5py.File(shared / "measured/miracle-a1-welch.h5") as file:
        matrix, hertz = file["0/csm"][0], file["0/f"][0]
    run("simulate", "map", "-o", "array.h5", "--source", "0,0,70", "--seconds", 0.01)
    with h5py.File("array.h5") as file:
        given = (matrix, hertz, file.attrs["microphone_positions_m"], 0.7375)
    _, settings, options = METHODS[name]
    maps = both_maps(name, given, *options, **settings)
    assert_agreement(name, [(0.26, 0.2), (-0.18, 0.18)], *maps)
