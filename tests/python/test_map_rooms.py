"""Recordings in a reverberant room, made by pyroomacoustics."""

from functools import cache

import numpy as np
import pyroomacoustics
import pytest
from scipy.signal import fftconvolve
from scipy.spatial.distance import cdist
from support import UMA16, as_json, column, decibels, places, save_acoular, save_array, spiral

RATE, LEAD_IN, LENGTH = 16000, 6000, 24000
SIZE, ORIGIN = np.array([6.3, 3.4, 5.6]), np.array([2.9, 1.3, 1.4])
ARRAYS = {"spiral": spiral(40, 0.6), "uma16": UMA16}
PAIR = ((0.45, 0.3, 1.7), (-0.4, -0.2, 1.5))
TIME = np.arange(LEAD_IN + LENGTH) / RATE


@cache
def responses(array, point, order):
    room = pyroomacoustics.ShoeBox(
        SIZE, fs=RATE, materials=pyroomacoustics.Material(0.25), max_order=order
    )
    room.set_sound_speed(343)
    room.add_microphone_array((ORIGIN + ARRAYS[array]).T)
    room.add_source(ORIGIN + point)
    room.compute_rir()
    return [row[0] for row in room.rir]


def heard(array, point, signal, order):
    sound = [
        fftconvolve(signal, h)[LEAD_IN : LEAD_IN + LENGTH] for h in responses(array, point, order)
    ]
    return np.transpose(sound)


def third_octave(samples, hertz):
    frequency = np.fft.rfftfreq(LENGTH, 1 / RATE)
    centre = 1000 * 2 ** (round(3 * np.log2(hertz / 1000)) / 3)
    inside = (frequency >= centre * 2 ** (-1 / 6)) & (frequency < centre * 2 ** (1 / 6))
    return 2 * np.sum(np.abs(np.fft.rfft(samples)[inside] / LENGTH) ** 2)


def map_room(points, signals, bands, array="spiral", distance=1.6, order=10):
    """The case, and the direct power [bands, points] at the reference."""
    rng, microphones = np.random.default_rng(0), ARRAYS[array]
    sources = list(zip(points, signals, strict=True))
    samples = sum(heard(array, *source, order) for source in sources)
    samples *= 10 ** rng.normal(0, 0.02, len(microphones))
    samples += 0.03 * samples.std() * rng.normal(size=samples.shape)
    options = ["--array", save_array(microphones), "--distance", distance, "--band", "third"]
    options += ["--freq", ",".join(map(str, bands))]
    (case,) = as_json("map", save_acoular(samples, RATE), *options)["cases"]
    reference = cdist([case["setup"]["reference_m"]], microphones).argmin()
    direct = [heard(array, *source, 0)[:, reference] for source in sources]
    return case, np.array([[third_octave(each, band) for each in direct] for band in bands])


def noises(*rms):
    return np.reshape(rms, (-1, 1)) * np.random.default_rng(1).normal(size=(len(rms), len(TIME)))


def levels(case):
    by_number = [sorted(band["sources"], key=lambda row: row["source"]) for band in case["bands"]]
    return decibels(np.array([column(rows, "power") for rows in by_number]))


@pytest.mark.parametrize("bands", [(1000, 2000, 4000), (1000,)])
def test_sources_have_their_direct_levels_and_echoes_have_no_rows(bands):
    case, direct = map_room(PAIR, noises(1, 0.6), bands)
    ranking = case["ranking"]
    assert levels(case) == pytest.approx(decibels(direct), abs=1)
    assert not any(column(ranking, "extended"))
    assert list(column(ranking, "group")) == [1, 2]
    for found, point in zip(ranking, PAIR, strict=True):
        at_its_depth = np.array(point[:2]) * found["z_m"] / point[2]
        errors = np.abs(places([found])[0] - at_its_depth)
        assert np.all(errors < 1.5 * np.array(found["uncertainty_m"][:2]))
        assert max(found["uncertainty_m"][:2]) < 0.04


def test_the_floors_echo_is_named_and_placed():
    case, _ = map_room(PAIR[:1], noises(1), (2000, 4000))
    image = np.array(PAIR[0]) * [1, -1, 1] - [0, 2 * ORIGIN[1], 0]
    strongest = case["echoes"][0]
    assert set(column(case["echoes"], "source")) == {1}
    assert [strongest[axis] for axis in ("x_m", "y_m", "z_m")] == pytest.approx(image, abs=0.15)
    extra_path = np.linalg.norm(image) - np.linalg.norm(PAIR[0])
    assert strongest["delay_s"] == pytest.approx(extra_path / 343, abs=3e-4)


def test_sound_power_is_that_of_the_monopoles():
    case, direct = map_room(PAIR, noises(1, 0.6), (1000, 2000, 4000))
    watts = 4 * np.pi * np.sum(np.square(PAIR), 1) * direct.sum(0) / (1.204 * 343)
    assert column(case["ranking"], "sound_power_db") == pytest.approx(
        decibels(watts / 1e-12), abs=0.7
    )


def test_a_small_array_lists_one_source_and_not_the_wall_behind_it():
    case, direct = map_room([(0.2, 0.15, 0.8)], noises(1), (3150, 4000, 5000), "uma16", 0.8)
    assert levels(case) == pytest.approx(decibels(direct), abs=1)


def test_one_tone_is_one_point_at_its_place():
    case, direct = map_room(
        [(0.3, 0.2, 1.2)], [np.sin(2 * np.pi * 2937 * TIME)], (3150,), distance=1.2
    )
    (found,) = case["ranking"]
    assert not found["extended"]
    assert (found["x_m"], found["y_m"]) == pytest.approx((0.3, 0.2), abs=0.03)
    assert levels(case) == pytest.approx(decibels(direct), abs=3)


def test_two_machines_keep_their_own_harmonics():
    tones = [
        sum(np.sin(2 * np.pi * k * pitch * TIME + k * k) for k in range(2, 20))
        for pitch in (337, 262)
    ]
    case, direct = map_room(PAIR, [[1], [0.5]] * (tones + noises(0.3, 0.3)), (2000, 4000))
    assert list(column(case["ranking"], "group")) == [1, 2]
    assert levels(case) == pytest.approx(decibels(direct), abs=3)


def test_two_loudspeakers_with_one_signal_are_a_group_and_no_echo():
    (signal,) = noises(1)
    case, direct = map_room(PAIR, [signal, 0.7 * signal], (2000, 4000))
    assert list(column(case["ranking"], "group")) == [1, 1]
    assert levels(case) == pytest.approx(decibels(direct), abs=1)


def test_a_line_is_one_extended_source_at_its_level():
    line = [(-0.1, y, 1.6) for y in np.linspace(-0.35, 0.35, 15)]
    case, direct = map_room(line, noises(*np.ones(15)), (1000, 2000), order=7)
    assert list(column(case["ranking"], "extended")) == [True]
    sums = [sum(column(band["sources"], "power")) for band in case["bands"]]
    assert decibels(np.array(sums)) == pytest.approx(decibels(direct.sum(1)), abs=1.5)
