"""Levels through an open jet's shear layer, against Amiet's closed form and against plane waves."""

import numpy as np
import pytest
from scipy.optimize import brentq
from support import SPEED, decibels, mapped, save_array, save_matrices, spiral

MACH, LAYER, DISTANCE = 0.3, 0.6, 1.0


def in_uniform_flow(offset):
    """The amplitude of a unit monopole."""
    return 1 / np.sqrt(offset[0] ** 2 + (1 - MACH**2) * (offset[1] ** 2 + offset[2] ** 2))


def mapped_level(microphones, pressures, source, hertz, method):
    """Less the level that the reference would hear in the flow."""
    matrix = np.outer(pressures, pressures.conj())
    matrix += 1e-4 * abs(pressures[0]) ** 2 * np.eye(len(pressures))
    x, y, _ = source
    options = ["--array", save_array(microphones), "--distance", DISTANCE, "--method", method]
    options += [f"--region={x - 0.2},{x + 0.2},{y - 0.2},{y + 0.2}", "--grid", "9x9"]
    options += ["--mach", f"{MACH},0,0", "--shear-layer", f"z={LAYER}", "--reference", "0,0,0"]
    row = mapped(save_matrices([matrix], hertz), *options)[0]
    assert (row["x_m"], row["y_m"]) == pytest.approx((x, y), abs=0.005)
    return decibels(row["power"] / in_uniform_flow(source) ** 2)


def by_amiet(x, height):
    """Amiet's (1978) relations for a microphone this far downstream, in the plane of source and
    flow. Gives the path's length and the amplitude."""
    h = DISTANCE - LAYER

    def zeta(theta):
        return np.sqrt((1 - MACH * np.cos(theta)) ** 2 - np.cos(theta) ** 2)

    def ray_angle(theta):
        return np.arctan2(zeta(theta), (1 - MACH**2) * np.cos(theta) + MACH)

    def miss(theta):
        return h / np.tan(ray_angle(theta)) + (height - h) / np.tan(theta) - x

    theta = brentq(miss, np.arccos(1 / (1 + MACH)) + 1e-6, 3)
    z, sine, ray = zeta(theta), np.sin(theta), ray_angle(theta)
    widening = np.sqrt((1 + (height / h - 1) * z / sine) * (1 + (height / h - 1) * (z / sine) ** 3))
    transmission = 2 * z / (z + sine * (1 - MACH * np.cos(theta)) ** 2)
    amplitude = in_uniform_flow((h / np.tan(ray), 0, h)) * transmission / widening
    return x * np.cos(theta) + h * z + (height - h) * sine, amplitude


@pytest.mark.parametrize("x", [-0.9, 0, 0.8])
def test_levels_follow_amiets_closed_form(x):
    line = np.c_[np.linspace(-0.3, 0.3, 21), np.zeros((21, 2))]
    paths, amplitudes = np.transpose([by_amiet(along - x, DISTANCE) for along in line[:, 0]])
    pressures = amplitudes * np.exp(-2j * np.pi * 4000 * paths / SPEED)
    assert mapped_level(line, pressures, (x, 0, DISTANCE), 4000, "fit") == pytest.approx(
        0, abs=0.02
    )


def by_plane_waves(microphones, source, hertz):
    """Weyl's integral over the waves that leave the layer, each of which keeps its pressure and
    its displacement across it. A taper takes out those that graze it."""
    p, q = np.meshgrid(*2 * [np.linspace(-1, 1, 401)], indexing="ij")
    doppler = 1 - MACH * p
    inside, outside = (np.sqrt(np.maximum(top - p**2 - q**2, 1e-9)) for top in (doppler**2, 1))
    taper = np.sin(np.pi / 2 * np.clip(np.minimum(inside, outside) / 0.4, 0, 1)) ** 4
    k = 2 * np.pi * hertz / SPEED
    waves = 2 * taper / (inside + doppler**2 * outside) * k / (2j * np.pi) * 0.005**2
    waves = waves * np.exp(-1j * k * (inside * (DISTANCE - LAYER) + outside * LAYER))
    along, across = (np.exp(-1j * k * np.outer(d, p[:, 0])) for d in (microphones - source).T[:2])
    return np.sum(along @ waves * across, 1)


@pytest.mark.parametrize("method", ["fit", "das"])
def test_a_source_off_to_the_side_has_its_level_in_the_flow(method):
    microphones, source = spiral(32, 0.25), (0.6, 0.4, DISTANCE)
    pressures = by_plane_waves(microphones, source, 8000)
    assert abs(decibels(abs(pressures[0]) ** 2 / in_uniform_flow(source) ** 2)) > 0.7
    assert mapped_level(microphones, pressures, source, 8000, method) == pytest.approx(0, abs=0.1)
