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
    save_acoular,
    save_array,
    spiral,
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
