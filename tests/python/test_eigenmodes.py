"""The first paper's own network: its training cases, and the shipped model."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import (
    BUILD,
    ROOT,
    column,
    decibels,
    mapped,
    places,
    refusal,
    run,
    sample_matrix,
    save_array,
    save_matrices,
    transfer,
)
from tyto.twins.batches import Generator
from tyto.twins.files import Model

SHIPPED = Model.load(ROOT / "models/map-eigenmodes.safetensors").network
APERTURE = 1.2
ARRAY = APERTURE * np.array(SHIPPED["microphones"])
REFERENCE = np.linalg.norm(ARRAY - ARRAY.mean(0), axis=1).argmin()
POINTS = APERTURE * np.array([(0.17, -0.11, 1), (-0.22, 0.14, 1), (0.03, 0.27, 1)])
POWERS = np.array([4, 3, 2.0])


def describe_cases(cases):
    """Means of what noise decides: the rank, the weakest mode's power and how clean it is."""
    tokens, truth = (
        cases[name].numpy().reshape(-1, 10, cases[name].shape[1]) for name in ("tokens", "truth")
    )
    vectors = (tokens[..., :64] + 1j * tokens[..., 64:128]) / 8
    ranks = (tokens[..., 128] > 0).sum(1)
    gram = vectors @ vectors.conj().transpose(0, 2, 1)
    assert np.abs(gram - np.eye(10) * (tokens[..., 128:129] > 0)).max() < 1e-3
    microphones, overlaps = (ARRAY - ARRAY.mean(0)) / APERTURE, []
    for own, rank, sources in zip(vectors, ranks, truth, strict=True):
        points = sources[sources[:, 2] > 0] * [1, 1, 0] + [0, 0, 1]
        basis = np.linalg.qr(transfer(microphones, points, 3 * 343).reshape(64, -1))[0]
        overlaps.append(np.linalg.norm(basis.conj().T @ own[rank - 1]) ** 2)
    weakest = tokens[np.arange(len(ranks)), ranks - 1, 133]
    return ranks.mean(), weakest.mean(), np.mean(overlaps)


@pytest.mark.release
@pytest.mark.parametrize("flaws", ["false", "true"])
def test_cases_drawn_without_a_matrix_are_like_those_with_one(flaws):
    figures = []
    for spiked in ("true", "false"):
        settings = f"layers=0,filters=1,randomised={flaws},spiked={spiked}"
        options = ["--array", "vogel64", "--he", 3, "--preset", "eigenmodes", "--set", settings]
        run("train", "map", *options, "--steps", 1, "--validation-cases", 1, "-o", spiked)
        with Generator(BUILD / "tyto-batches", Path(spiked, "model.safetensors")) as generator:
            figures.append(describe_cases(generator.ask(("draw", 1, 0, 3000))[0]))
    # The laws are those of large matrices, so modes at the edge of the noise are a little commoner.
    assert figures[0] != figures[1]
    assert (np.abs(np.subtract(*figures)) < [0.1, 0.06, 0.03]).all(), figures


def map_with(matrix, frequency, array, *options):
    files = save_matrices([matrix], frequency), "--array", save_array(array)
    half = APERTURE / 2
    region = f"--region={-half},{half},{-half},{half}"
    return mapped(*files, "--distance", APERTURE, region, "--model", "eigenmodes", *options)


def planted(helmholtz, noise=0.05):
    frequency = helmholtz * 343 / APERTURE
    transfers = transfer(ARRAY, POINTS, frequency, REFERENCE)
    return sample_matrix(np.random.default_rng(0), transfers, POWERS, noise, 2000), frequency


def assert_found(rows, tolerance):
    """The network has ten slots and no count, so a spare slot may keep a little power."""
    own = cdist(POINTS[:, :2], places(rows)).argmin(1)
    power = column(rows, "power")
    assert places(rows)[own] == pytest.approx(POINTS[:, :2], abs=tolerance * APERTURE)
    assert decibels(power[own]) == pytest.approx(decibels(POWERS), abs=1)
    assert power[own].sum() > 0.95 * power.sum()


@pytest.mark.parametrize("helmholtz", [2, 5, 14])
@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_shipped_model_finds_sources_at_any_frequency(helmholtz, noise):
    assert_found(map_with(*planted(helmholtz, noise), ARRAY), 0.02)


def test_it_is_not_told_the_frequency():
    matrix, frequency = planted(4)
    told, misled = (map_with(matrix, f, ARRAY, "--raw") for f in (frequency, 2 * frequency))
    assert len(told) == 10
    assert places(misled) == pytest.approx(places(told), abs=1e-5)
    assert not SHIPPED["anchored"]


def test_the_microphones_may_come_in_any_order():
    matrix, frequency = planted(4)
    order = np.random.default_rng(1).permutation(64)
    shuffled = map_with(matrix[np.ix_(order, order)], frequency, ARRAY[order])
    assert places(shuffled) == pytest.approx(places(map_with(matrix, frequency, ARRAY)), abs=1e-3)


def test_it_does_without_a_few_microphones_but_not_many():
    assert_found(map_with(*planted(5), ARRAY, "--exclude", "3,40"), 0.02)
    options = ["--array", "array.csv", "--distance", APERTURE, "--model", "eigenmodes"]
    assert "at least 60 of its 64" in refusal("map", "cases.h5", *options, "--exclude", "1,2,3,4,5")
