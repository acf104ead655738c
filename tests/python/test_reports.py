"""Both reports, in a browser."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from browser import COLOURS, centre_of, until
from PIL import Image
from scene_support import bursts, chime, place, save_scene
from support import (
    noise_recording,
    parse_rows,
    propagate,
    run,
    save_acoular,
    save_array,
    spiral,
    unit,
)

ARRAY = spiral(24)
PLACES = [(-0.25, 0.2, 1), (0.3, -0.1, 1)]
MAP = ["--distance", 1, "--range", "1600,2500", "--region=-0.5,0.5,-0.5,0.5", "-o", "out"]
MARKUP = "<img src=x onerror=alert(1)>"
REPORT = Path("out/report.html")


def mapping(*options, samples=None, name="in.h5"):
    samples = noise_recording(ARRAY, PLACES, [1, 0.5]) if samples is None else samples
    return run(
        "map", save_acoular(samples, 16000, name), "--array", save_array(ARRAY), *MAP, *options
    )


def pixel_of(page, x, y):
    side = page.find(".map").size["width"] - 116
    return np.array([48 + side * (x + 0.5), 8 + side * (0.5 - y)])


def shaded(pixels):
    """How many have a colour of the scale's louder part."""
    return np.sum((pixels[..., 0] > pixels[..., 1] + 60) & (pixels[..., 0] > 90))


def first_level(page):
    return float(page.rows("[data-source]")[0][1].split("±")[0])


def bluish(pixels):
    return np.sum(
        (pixels[..., 2] > pixels[..., 0] + 50) & (abs(pixels[..., 1] - pixels[..., 2]) < 35)
    )


def test_the_map_report_holds_all_it_needs_and_no_folder(tmp_path):
    samples = noise_recording(ARRAY, [(0.9, 0, 1)], 1) * (np.arange(24) != 5)
    said = mapping("--title", MARKUP, samples=samples, name=str(tmp_path / "in.h5")).stderr
    text = REPORT.read_text()
    assert set(re.findall(r'(?:src|href)="(.{1,5})', text)) == {"data:"}
    assert "<img src=x" not in text and str(tmp_path) not in text
    caveats = text[text.index("<h2>Caveats") :]
    assert "in.h5: channel 5 is dead" in caveats and "outside the region" in caveats
    assert "--region" in said and "--" not in caveats


def test_the_map_report_has_the_account_and_the_tones(page):
    hum = np.sqrt(2) * np.sin(2 * np.pi * 2003 * np.arange(16000) / 16000)
    samples = noise_recording(ARRAY, PLACES[:1], 1) + propagate(ARRAY, PLACES[1:], hum[None], 16000)
    mapping(samples=samples)
    account = json.loads(Path("out/sources.json").read_text())["cases"][0]["account"]
    listed, left_out = page.open(REPORT).texts(".parts > span")
    assert listed == f"{100 * account['listed']:.0f} % the listed sources"
    assert left_out.startswith(f"{100 * account['outside_bands']:.0f} % sound outside the bands")
    assert page.rows(".tones tr")[1:] == [["2003.0", "94.0", "95.2", "1"]]
    assert not page.errors()


def test_the_overall_picture_takes_the_dynamic_range():
    counts = []
    for range_db in (6, 30):
        mapping("--dynamic-range", range_db, "--no-report")
        pixels = np.asarray(Image.open("out/map-0.png").convert("RGB")).astype(int)[96:816, 110:830]
        counts.append(shaded(pixels))
        assert pixels[216 + 14, 180].sum() < 330  # beside the first source
    assert counts[1] > 3 * counts[0]


@pytest.mark.release
def test_ranking_picture_and_each_control(page):
    Image.new("RGB", (400, 300), (0, 255, 0)).save("photo.png")
    texts = ["--title", MARKUP, "--notes", "</script>" + MARKUP, "--sum", MARKUP + "=0,1,-1,1"]
    mapping(*texts, "--photo", "photo.png", "--field-of-view", 90, name=MARKUP + ".h5")
    page.open(REPORT)
    assert page.texts("h1, .notes") == [MARKUP, "</script>" + MARKUP]
    assert page.texts("h3")[0].startswith(MARKUP) and not page.texts("img[src=x]")
    rows, listed = (
        page.rows(".panel:first-child [data-source]"),
        parse_rows(Path("out/ranking.csv").read_text()),
    )
    assert np.array([row[1].split("±") for row in rows], float) == pytest.approx(
        np.array([(row["level_dba"], row["level_uncertainty_db"]) for row in listed]), abs=0.06
    )
    assert [float(row[2]) for row in rows] == pytest.approx(10 * np.log10([0.2, 0.8]), abs=0.5)
    centre_of(page.pixels(".spectrum"), COLOURS[2])

    # The camera has +x to its left.
    until(lambda: page.pixels(".map")[30, 70, 0] < 80)
    assert centre_of(page.pixels(".map"), COLOURS[1]) == pytest.approx(
        pixel_of(page, 0.25, 0.2), abs=4
    )
    page.slide("opacity", 0)
    assert page.pixels(".map")[30, 70, 0] > 200
    page.tick("mirror")
    assert centre_of(page.pixels(".map"), COLOURS[1]) == pytest.approx(
        pixel_of(page, -0.25, 0.2), abs=4
    )
    narrow = shaded(page.pixels(".map"))
    page.slide("range", 35)
    assert shaded(page.pixels(".map")) > 2 * narrow

    page.slide("band", 2)
    assert page.texts("h3")[0].endswith("2000 Hz")
    page.point_at(".map", *pixel_of(page, -0.25, 0.2))
    rows = parse_rows(Path("out/sources.csv").read_text())
    level = max(row["level_db"] for row in rows if row["frequency_hz"] == 2000)
    assert float(page.texts(".readout")[0].split()[0]) == pytest.approx(level, abs=0.6)

    page.point_at(".map", *pixel_of(page, 0.3, -0.1), click=True)
    until(lambda: page.run("return document.querySelector('audio').currentTime") > 0)
    assert page.run("return document.querySelector('audio').duration") == pytest.approx(1, abs=0.01)
    first = page.run("return document.querySelector('audio').src")
    page.run("document.querySelector('[data-source] button').click()")
    assert page.run("return document.querySelector('audio').src") != first
    assert page.errors() == []
    assert not page.open(REPORT, width=360).overflows()


@pytest.mark.release
def test_times_side_by_side_on_a_common_scale(page):
    halves = [noise_recording(ARRAY, [at], rms) for at, rms in zip(PLACES, (1, 0.4), strict=True)]
    mapping("--interval", 1, "--no-audio", samples=np.vstack(halves))
    page.open(REPORT)
    assert "mean of the intervals" in page.texts("h3")[0] and not page.texts("button")
    mean = first_level(page)
    page.slide("case", 1)
    assert first_level(page) == pytest.approx(mean + 3, abs=0.2)
    page.tick("compare")
    assert [text[7:19] for text in page.texts("h3:has(+ .map)")] == ["0.00 to 1.00", "1.00 to 2.00"]
    common = shaded(page.pixels(".map", 1))
    page.tick("common")
    assert shaded(page.pixels(".map", 1)) > 1.3 * common
    assert page.errors() == []


@pytest.mark.release
def test_the_sharp_picture_shows_how_a_jet_fades(page):
    along = np.linspace(-0.4, 0.4, 41)
    fading_db = -12.5 * along
    jet = noise_recording(ARRAY, [(x, 0.2, 1) for x in along], 10 ** (fading_db / 20), seconds=2)
    mapping("--range", "4000,5000", "--block", 256, "--no-audio", samples=jet)

    def level_at(x, y):
        page.point_at(".map", *pixel_of(page, x, y))
        return float(page.texts(".readout")[0].split()[0])

    page.open(REPORT)
    assert "delay-and-sum" in page.texts(".legend")[0]
    assert level_at(-0.25, 0.2) - level_at(-0.25, 0.25) < 6
    page.tick("second")
    assert "likelihood fit" in page.texts(".legend")[0]
    assert level_at(-0.25, 0.2) - level_at(-0.25, 0.25) > 15
    profile = np.array([level_at(x, 0.2) for x in (-0.25, 0, 0.25)])
    assert profile - profile[1] == pytest.approx([3.1, 0, -3.1], abs=1.2)
    assert page.errors() == []


@pytest.mark.release
def test_the_pictures_show_the_chosen_method(page):
    counts = {}
    for method in ("das", "clean-sc"):
        mapping("--method", method, "--no-audio")
        pixels = np.asarray(Image.open("out/map-0-2000Hz.png").convert("RGB")).astype(int)
        assert pixels[312 + 4, 290 + 2].sum() < 330  # beside the first source
        counts[method] = shaded(pixels[96:816, 110:830])
    assert counts["clean-sc"] < counts["das"] / 10
    sharp = shaded(page.open(REPORT).pixels(".map"))
    page.tick("second")
    assert shaded(page.pixels(".map")) > 3 * sharp and page.errors() == []


@pytest.mark.release
def test_extended_sources_and_echoes_are_drawn_as_such(page):
    line = [(x, 0.2, 1) for x in np.linspace(-0.4, 0.4, 25)]
    mapping("--range", "3150,5000", samples=noise_recording(ARRAY, line, 1, seconds=2))
    pixels = page.open(REPORT).pixels(".map")
    for along in (-0.3, 0.3):
        x, y = pixel_of(page, along, 0.2).astype(int)
        drawn = centre_of(pixels[y - 20 : y + 20, x - 20 : x + 20], COLOURS[1])
        assert drawn == pytest.approx((20, 20), abs=3)

    panel = [(x, y, 1) for x in np.linspace(-0.2, 0.2, 9) for y in np.linspace(-0.15, 0.15, 7)]
    mapping("--range", "3150,5000", samples=noise_recording(ARRAY, panel, 1))
    assert bluish(page.open(REPORT).pixels(".map")) > 3000
    assert bluish(np.asarray(Image.open("out/map-0.png").convert("RGB")).astype(int)) > 5000
    assert "extended" in page.texts(".legend")[0]

    image = noise_recording(ARRAY, [(0.8, -0.6, 2.5)], 0.4, seconds=2, hiss=0)
    mapping(samples=noise_recording(ARRAY, PLACES[:1], 1, seconds=2) + np.roll(image, 78, 0))
    pixels = page.open(REPORT).pixels(".map")
    x, y = pixel_of(page, 0.32, -0.24).astype(int)
    assert centre_of(pixels[y - 20 : y + 20, x - 20 : x + 20], COLOURS[1]) == pytest.approx(
        (20, 20), abs=8
    )
    assert "echoes" in page.texts(".legend")[0] and len(page.rows("[data-source]")) == 1


@pytest.mark.release
def test_twenty_bands_and_a_hundred_intervals_stay_small(page):
    array = ["--array", save_array(ARRAY), "--distance", 1, "--method", "das", "--interval", 0.1]
    path = save_acoular(noise_recording(ARRAY, PLACES, [1, 0.5], seconds=10), 16000)
    bands = ",".join(str(hz) for hz in range(2000, 7000, 250))
    run("map", path, *array, "--freq", bands, "--grid", "61x61", "-o", "out")
    # These have no sources to hear, which would add up to 2.1 MB.
    assert REPORT.stat().st_size < 7.5e6
    page.open(REPORT).slide("case", 100)
    assert "9.90 to 10.00 s" in page.texts("h3")[0]
    assert page.find("[name=band]").get_attribute("max") == "20"


def playing(page):
    script = "return [...document.querySelectorAll('audio')]"
    script += ".filter((a) => !a.paused && a.readyState > 2)"
    return page.run(script + ".map((a) => [a.dataset.sound, a.currentTime])")


@pytest.mark.release
@pytest.mark.parametrize("seconds", [8, 100])
def test_the_scene_report_plays_what_is_clicked(page, seconds):
    ring = 0.05 * unit(np.arange(4) * 90, np.zeros(4))
    rest = np.zeros((seconds - 4) * 16000)
    images = place(np.r_[bursts(4), rest], 90, 0, ring), place(np.r_[rest, chime(4)], -90, 0, ring)
    path = save_scene(*images, path=MARKUP + ".wav")
    said = run("scene", path, "--array", save_array(ring), "--pad", "-o", "out").stderr
    report = Path("out", MARKUP, "report.html")
    assert "note: the array is flat" in said and "warning" not in said
    assert json.loads(report.with_name("objects.json").read_text())["warnings"] == []
    assert report.with_name("listen").exists() == (seconds == 100)
    page.open(report)
    assert page.texts("h1") == ["Sounds in " + MARKUP] and not page.texts("#caveats, img")
    assert "the array is flat" in "".join(page.texts("dd"))

    middle, width = (
        page.find("#above").size["width"] / 2,
        page.find("#timeline").size["width"] - 144,
    )
    for lane, time_s, side in [(1, 1.5, -1), (2, seconds - 2.5, 1)]:
        page.point_at("#timeline", 130 + width * time_s / seconds, 17 + 26 * lane, click=True)
        ((sound, now),) = until(lambda: playing(page))
        assert (sound, now) == (str(lane), pytest.approx(time_s, abs=1.5))
        page.run("document.querySelectorAll('audio').forEach((a) => a.pause())")
        page.slide("time", time_s)
        assert side * (centre_of(page.pixels("#above"), COLOURS[lane])[0] - middle) > middle / 3
    page.point_at("#timeline", 130 + width / 4, 17, click=True)
    assert until(lambda: playing(page))[0][0] == "mixture"
    assert page.run("return document.querySelector('[data-sound=residual]').duration") == seconds
    if seconds == 100:
        page.slide("zoom", 2)
        assert page.texts("output")[1] == "25 s"
        heard, whole = (
            soundfile.read(report.with_name("listen") / "preview-mixture.wav")[0],
            soundfile.read(path)[0],
        )
        assert np.corrcoef(heard, whole[:, 0])[0, 1] > 0.999
    assert page.errors() == []
    assert not page.open(report, width=360).overflows()
