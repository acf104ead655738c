"""The simulator and the scorer."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from support import UMA16, as_json, column, mapped, places, run, spiral, transfer


def simulate(*options, path="set.h5"):
    run("simulate", "map", "-o", path, *options)
    with h5py.File(path) as file:
        return [{key: value[()] for key, value in file[str(i)].items()} for i in range(len(file))]


SMALL = ["--array", "uma16", "--aperture", 1, "--he", 4.0625]


def test_cases_follow_table_1():
    cases = simulate(*SMALL, "--cases", 600)
    counts = np.bincount([case["loc"].shape[1] for case in cases], minlength=11)
    assert counts[0] == 0
    assert counts[1:].min() > 35
    points = np.hstack([case["loc"] for case in cases])
    assert np.abs(points[:2]).max() <= 0.5
    assert points[:2].std() == pytest.approx(0.167, abs=0.006)
    assert min(pdist(case["loc"].T).min() for case in cases if case["loc"].shape[1] > 1) >= 0.015
    strengths = 64 * np.hstack([case["source_strength_analytic"][0] for case in cases])
    assert strengths.mean() == pytest.approx(5 * np.sqrt(np.pi / 2), rel=0.04)


def test_analytic_matrix_is_equation_4():
    microphones = UMA16 / pdist(UMA16).max()
    for case in simulate(*SMALL, "--cases", 5, "--mode", "analytic"):
        transfers = transfer(microphones, case["loc"].T, case["f"][0], 2)
        expected = transfers * case["source_strength_analytic"][0] @ transfers.conj().T + np.diag(
            case["noise_strength_analytic"][0]
        )
        assert np.linalg.norm(case["csm"][0] - expected) < 0.03 * np.linalg.norm(expected)


def test_wishart_noise_is_unbiased_on_every_microphone():
    cases = simulate(*SMALL, "--cases", 400)
    ratios = np.array(
        [case["noise_strength_estimated"][0] / case["noise_strength_analytic"][0] for case in cases]
    )
    assert ratios.mean(0) == pytest.approx(1, abs=0.007)


def test_seed_fixes_the_cases():
    first, again, other = (
        simulate(*SMALL, "--cases", 3, "--seed", seed, "--threads", threads)[2]["csm"]
        for seed, threads in ((1, 1), (1, 2), (2, 1))
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("mode", ["wishart", "analytic", "time"])
def test_mapping_a_data_set_scores_well(mode):
    run("simulate", "map", "-o", "set.h5", "--cases", 3, "--he", 8.125, "--mode", mode)
    Path("sources.csv").write_text(run("map", "set.h5", "--format", "csv").stdout)
    assert as_json("score", "map", "set.h5", "sources.csv")["bands"][0]["loss"] < 0.1


def test_score_is_equation_3():
    with h5py.File("truth.h5", "w") as file:
        file["0/loc"], file["0/f"] = np.array([(0.0, 0.4), (0, 0), (2, 2)]), [1000.0]
        file["0/source_strength_estimated"], file["0/csm"] = (
            [[3.0, 1.0]],
            np.eye(16, dtype=complex)[None],
        )
    Path("found.csv").write_text(
        "case,frequency_hz,x_m,y_m,z_m,power\n0,1000,0.06,0,2,3\n0,1000,0.4,0.08,2,3\n"
    )
    score = as_json(
        "score", "map", "truth.h5", "found.csv", "--array", "uma16", "--aperture", 2, "-o", "out"
    )["bands"][0]
    assert score["loss"] == pytest.approx(5 * 0.03 + 5 * 0.04 + 2 * 0.25**2)
    assert score["within_1db"] == 0.5
    assert Path("out/level-errors.png").read_bytes().startswith(b"\x89PNG")


def test_recording_has_the_placed_sources():
    run(
        "simulate",
        "map",
        "-o",
        "r.h5",
        "--array",
        "uma16",
        "--distance",
        0.4,
        "--rate",
        16000,
        "--seconds",
        1,
        "--source=-0.1,0.05,70,3000",
        "--source",
        "0.1,0.1,80,2000",
        "--noise",
        30,
    )
    rows = mapped("r.h5", "--freq", "2000,3150", "--band", "third")
    assert places(rows) == pytest.approx(np.array([(0.1, 0.1), (-0.1, 0.05)]), abs=1e-3)
    assert column(rows, "level_db") == pytest.approx([80, 70], abs=0.1)


def test_measured_responses_are_equation_7():
    rng, microphones = np.random.default_rng(0), spiral(8)
    points = np.array(
        [(x, y, 0.7) for x in np.linspace(-0.5, 0.5, 9) for y in np.linspace(-0.5, 0.5, 9)]
    )
    responses = rng.normal(size=(len(points), 8, 300)).astype(np.float32)
    with h5py.File("miracle.h5", "w") as file:
        file["data/impulse_response"] = responses
        file["data/location/source"], file["data/location/receiver"] = points, microphones
        file["metadata/sampling_rate"], file["metadata/c0"] = 32000, np.full(len(points), 344.0)
    for case in simulate(
        "--responses", "miracle.h5", "--cases", 3, "--mode", "analytic", "--freq", 1000
    ):
        chosen = np.linalg.norm(points[:, None] - case["loc"].T, axis=2).argmin(0)
        spectra = responses[chosen] @ np.exp(-2j * np.pi * case["f"][0] * np.arange(300) / 32000)
        transfers = (spectra / spectra[:, :1]).T
        expected = transfers * case["source_strength_analytic"][0] @ transfers.conj().T + np.diag(
            case["noise_strength_analytic"][0]
        )
        assert case["csm"][0] == pytest.approx(expected, rel=1e-4)
