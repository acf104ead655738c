"""Sources at infinity, for flat, open and rigid arrays; and regions of any shape."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import tyto
from motion_support import ARRAY, OCTAVE, OCTAVE_SHARE, RATE, saved
from scipy import special
from support import (
    SPEED,
    as_json,
    column,
    decibels,
    degrees_between,
    mapped,
    noise_recording,
    parse_rows,
    refusal,
    run,
    unit,
)

COUNT, RADIUS = 30, 0.09
HEIGHT = 1 - (2 * np.arange(COUNT) + 1) / COUNT
SPHERE = unit(np.arange(COUNT) * 137.508, np.degrees(np.arcsin(HEIGHT)))
SPHERE = RADIUS * SPHERE


def on_rigid_sphere(microphones, direction, frequency) -> np.ndarray:
    """(frequencies, microphones): the scattering series, for a time factor exp(+jwt)."""
    radius = np.linalg.norm(microphones[0])
    size, order = 2 * np.pi * np.maximum(frequency, 20)[:, None] / SPEED * radius, np.arange(28)
    slope = special.spherical_jn(order, size, True) - 1j * special.spherical_yn(order, size, True)
    terms = (2 * order + 1) * 1j ** (order - 1) / (size**2 * slope)
    return terms @ special.eval_legendre(order[:, None], microphones @ direction / radius)


def plane_waves(microphones, angles, rms, rigid=False) -> np.ndarray:
    frequency, spectrum = np.fft.rfftfreq(RATE, 1 / RATE), 0
    for seed, (direction, gain) in enumerate(zip(unit(*np.transpose(angles)), rms, strict=True)):
        response = (
            on_rigid_sphere(microphones, direction, frequency)
            if rigid
            else np.exp(2j * np.pi * np.outer(frequency, microphones @ direction) / SPEED)
        )
        sound = np.fft.rfft(gain * np.random.default_rng(seed).normal(size=RATE))
        spectrum = spectrum + response * sound[:, None]
    return np.fft.irfft(spectrum, axis=0)


def assert_directions(rows, angles, rms):
    found = column(rows, "azimuth_deg"), column(rows, "elevation_deg")
    assert len(rows) == len(angles) and degrees_between(found, np.transpose(angles)).max() < 1
    assert np.abs(decibels(column(rows, "power") / np.square(rms) / OCTAVE_SHARE)).max() < 0.5
    assert {row[name] for row in rows for name in ("x_m", "y_m", "z_m")} == {""}


def test_the_half_space_of_a_flat_array():
    angles = [(170, 20), (-40, 75)]
    options = [*saved(plane_waves(ARRAY, angles, [1, 0.5])), "--distance", "inf", *OCTAVE]
    run("map", *options, "-o", "out")
    assert_directions(parse_rows(Path("out/sources.csv").read_text()), angles, [1, 0.5])
    assert Path("out/map-0-2000Hz.png").exists()
    assert "in metres" in refusal("map", *options, "--rpm", 100, status=2)


@pytest.mark.parametrize("rigid", [False, True])
def test_all_round_a_sphere_whose_baffle_is_found(rigid):
    angles, rms = [(179.7, -10), (20, 88), (-60, -55)], [1, 0.7, 0.4]
    samples = plane_waves(SPHERE, angles, rms, rigid)
    options = [*saved(samples, microphones=SPHERE), "--distance", "inf", *OCTAVE]
    assert_directions(mapped(*options), angles, rms)
    assert as_json("map", *options)["cases"][0]["setup"]["rigid_sphere"] == rigid


@pytest.mark.release
def test_the_eigenmike_is_simulated_mapped_and_checked():
    setup = {"array": "eigenmike", "distance": np.inf, "seconds": 1, "rate": RATE, "noise": 50}
    tyto.simulate_recording("em.h5", [(30, 20, 93.98)], **setup)
    with h5py.File("em.h5") as file:
        microphones, spectrum = (
            file.attrs["microphone_positions_m"],
            np.fft.rfft(file["time_data"], axis=0),
        )
    truth = on_rigid_sphere(microphones, unit(30, 20), np.array([3000]))[0]
    ratio = spectrum[2990:3010].T @ spectrum[2990:3010, 0].conj()
    assert np.abs(ratio / ratio[0] - truth / truth[0]).max() < 0.03
    assert_directions(mapped("em.h5", *OCTAVE), [(30, 20)], [1])
    check = [
        "check",
        "em.h5",
        "--array",
        "eigenmike",
        "--source",
        ",".join(map(str, 5 * unit(30, 20))),
    ]
    assert "comes from where the source is" in run(*check).stdout
    assert "give --yaw 0" in run(*check, "--yaw", 90).stdout


def test_sums_over_circles_and_polygons():
    points = [(0.2, 0.2, 1), (-0.3, 0.1, 1), (0.1, -0.35, 1)]
    options = [*saved(noise_recording(ARRAY, points, [1, 0.7, 0.5])), "--distance", 1, *OCTAVE]
    # The notch of this polygon leaves the first source out.
    notched = "-0.4,0,0,-0.5,0.4,-0.5,0.4,0.4,0.3,0,-0.4,0.3"
    run("map", *options, "--sum", "disc=0.15,0.15,0.1", "--sum", f"notched={notched}", "-o", "out")
    rows = parse_rows(Path("out/spectra.csv").read_text())
    power = {row["region"]: row["power"] / OCTAVE_SHARE for row in rows}
    assert (power["disc"], power["notched"]) == pytest.approx((1, 0.74), rel=0.1)
    assert "an area" in refusal("map", *options, "--sum", "flat=0,0,1,1,2,2", status=2)
