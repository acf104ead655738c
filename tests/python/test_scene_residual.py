"""What stays in the residual is stated, and the report shows it."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from browser import COLOURS
from scene_support import analysed, bursts, direction, in_room, place, save_scene, talker
from support import decibels, degrees_between, run

TETRA = ["--array", "tetra"]
NOTHING = ["--only", "aircraft"]


def late_bursts():
    return place(np.r_[np.zeros(16000), bursts(1.5), np.zeros(8000)], -120, 25)


@pytest.mark.parametrize("options", [[], ["--low-latency"]])
def test_a_sound_that_is_left_out_is_listed_with_its_time_and_direction(options):
    path = save_scene(late_bursts())
    residual = analysed(path, *TETRA, *NOTHING, "--start", 0.5, *options)["residual"]
    (sound,) = residual["directional"]
    assert (sound["start_s"], sound["end_s"]) == (1, 2.5)
    assert degrees_between(direction(sound), (-120, 25)) < 8
    first = soundfile.read(path)[0][:, 0]
    assert sound["level_dbfs"] == pytest.approx(decibels(np.mean(first[16000:40000] ** 2)), abs=0.1)
    assert residual["level_dbfs"] == pytest.approx(decibels(np.mean(first[8000:] ** 2)), abs=0.1)


def test_the_table_says_so_too():
    line = run("scene", save_scene(late_bursts()), *TETRA, *NOTHING).stdout.splitlines()[-1]
    assert "100 % of the input's energy, with sound from one direction at 1.0-2.5 s" in line


def test_what_an_object_leaves_in_a_room_is_not_listed():
    path = save_scene(in_room(np.array([6, 5, 3]), 0.3, (40, 10), talker(), order=8))
    residual = analysed(path, *TETRA, "-o", "out", "--no-report")["residual"]
    assert residual["directional"] == []
    for key, file in (("level_dbfs", "out/in/residual.wav"), ("input_level_dbfs", path)):
        first = soundfile.read(file)[0][:, 0]
        assert residual[key] == pytest.approx(decibels(np.mean(first**2)), abs=0.05)


def test_sound_above_8_khz_is_listed_in_the_rooms_directions():
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=48000))
    spectrum[:9000] = spectrum[13000:] = 0
    path = save_scene(place(0.1 * np.fft.irfft(spectrum), 100, 10, rate=48000), rate=48000)
    Path("turn.csv").write_text("time,yaw\n0,30\n")
    scene = analysed(path, *TETRA, *NOTHING, "--orientation", "turn.csv")
    (sound,) = scene["residual"]["directional"]
    assert degrees_between(direction(sound), (130, 10)) < 8


def test_silence_has_no_level():
    residual = analysed(save_scene(np.zeros((16000, 4)), hiss=0), *TETRA)["residual"]
    assert residual == {"level_dbfs": None, "input_level_dbfs": None, "directional": []}


def columns_with(pixels, shade):
    """Their first and last, as shares of the time axis."""
    columns = np.flatnonzero(shade(pixels[:-40, 58:-16]).sum(0) > 2)
    return columns[[0, -1]] / (pixels.shape[1] - 70)


@pytest.mark.release
def test_the_report_shows_objects_and_what_was_left_out_against_time(page):
    def blue(pixels):
        return pixels[..., 2] - pixels[..., 0] > 100

    def grey(pixels):
        return abs(pixels - (223, 223, 224)).max(2) < 3

    path, report = save_scene(late_bursts()), Path("out/in/report.html")
    run("scene", path, *TETRA, "-o", "out")
    page.open(report)
    azimuths = page.pixels("#azimuths")
    assert columns_with(page.pixels("#spectrograms"), blue) * 3 == pytest.approx((1, 2.4), abs=0.2)
    rows = np.nonzero(abs(azimuths - COLOURS[1]).max(2) < 6)[0]
    assert 190 - (np.median(rows) - 4) / 170 * 380 == pytest.approx(-120, abs=10)
    assert page.errors() == []

    run("scene", path, *TETRA, *NOTHING, "-o", "out")
    page.open(report)
    page.slide("time", 1.5)
    assert columns_with(page.pixels("#azimuths"), grey) * 3 == pytest.approx((1, 2.5), abs=0.1)
    assert "sound from one direction at 1.0-2.5 s" in page.texts("#residual")[0]
    assert page.find("#levels").is_displayed()
    assert not page.find("#spectrograms").is_displayed()
    assert page.errors() == []


@pytest.mark.parametrize("options", [["--no-audio"], NOTHING])
def test_a_report_without_a_sound_has_no_spectrogram_of_it(options):
    path, report = save_scene(place(bursts(1), 60)), Path("out/in/report.html")
    run("scene", path, *TETRA, "-o", "out")
    assert report.read_text().count("data:;base64,") == 2
    run("scene", path, *TETRA, *options, "-o", "out")
    assert "data:;base64," not in report.read_text()
