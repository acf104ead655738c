"""Run-ups and narrow-band spectra. The sound is written down in closed form, at each microphone."""

import re
from pathlib import Path

import numpy as np
import pytest
import tyto
from scipy.signal import resample_poly
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select
from support import SPEED, column, parse_rows, refusal, run, save_acoular, save_array, spiral

RATE, SECONDS = 16000, 4
ARRAY = spiral(24)
SETUP = ["--distance", 1, "--region=-0.6,0.6,-0.6,0.6", "--range", "1000,2500"]


def rpm_at(time_s):
    """From 600 to 6000, and not evenly."""
    share = time_s / SECONDS
    return 600 + 5400 * (0.6 * share + 0.4 * share**2)


def turns_at(time_s):
    share = time_s / SECONDS
    return SECONDS * (600 * share + 5400 * (0.3 * share**2 + 0.4 * share**3 / 3)) / 60


def resonance(rpm):
    return 66 + 10 * np.exp(-(((rpm - 3500) / 700) ** 2))


# Each source's place, and each of its orders' level at the reference against the rpm.
GEARBOX = {
    (-0.3, 0.2): {4: lambda rpm: 72 + 0 * rpm, 17: resonance, 23: lambda rpm: 60 + rpm / 400},
    (0.3, -0.1): {17: lambda rpm: 68 + 0 * rpm, 20: lambda rpm: 70 - rpm / 1000},
}


def run_up(sources, turning=False, seconds=SECONDS):
    """Pascals at the microphones, and a last channel that pulses twice a turn."""
    rng = np.random.default_rng(0)
    time_s = np.arange(round(seconds * RATE))[:, None] / RATE
    heard = 0.01 * rng.normal(size=(len(time_s), len(ARRAY)))
    for (x, y), orders in sources.items():
        emitted_s = time_s
        for _ in range(6 if turning else 1):
            place = complex(x, y) * np.exp(2j * np.pi * turning * turns_at(emitted_s))
            distance = np.hypot(abs(place - (ARRAY[:, 0] + 1j * ARRAY[:, 1])), 1)
            emitted_s = time_s - distance / SPEED
        # A monopole that comes nearer is louder by the Doppler factor.
        gain = np.gradient(emitted_s, axis=0) * RATE * np.hypot(abs(complex(x, y)), 1) / distance
        if turning:
            rush = resample_poly(0.03 * rng.normal(size=len(time_s)), 8, 1)
            heard += gain * np.interp(emitted_s, np.arange(len(rush)) / (8 * RATE), rush)
        for order, level in orders.items():
            pascals = 2e-5 * np.sqrt(2) * 10 ** (level(rpm_at(emitted_s)) / 20)
            heard += (
                gain * pascals * np.cos(2 * np.pi * (order * turns_at(emitted_s) + rng.random()))
            )
    tacho = np.clip(3 * np.sin(4 * np.pi * turns_at(time_s)), -1, 1)
    return np.hstack([heard, tacho])


def errors_of(sources, ranking, rows):
    """Of each order at each rpm; a missing level is an infinite error. Also the other rows."""
    errors, others = [], list(rows)
    for place, orders in sources.items():
        radius = np.hypot(*place)
        own = min(ranking, key=lambda row: abs(np.hypot(row["x_m"], row["y_m"]) - radius))
        for order, level in orders.items():
            cut = [row for row in rows if (row["source"], row["order"]) == (own["source"], order)]
            levels = np.array([np.inf if row["level_db"] == "" else row["level_db"] for row in cut])
            errors.extend(levels - level(column(cut, "rpm")))
            others = [row for row in others if row not in cut]
    return np.array(errors), [row for row in others if row["source"] != "" != row["level_db"]]


def tracked(samples, *options):
    path = save_acoular(samples, RATE)
    done = run("map", path, "--array", save_array(ARRAY), *SETUP, "--tacho", "24,2", "--orders", 24,
               "-o", "out", *options)  # fmt: skip
    tables = (parse_rows(Path(f"out/{name}.csv").read_text()) for name in ("ranking", "orders"))
    return done.stdout, *tables


@pytest.mark.release
def test_a_gearbox_runs_up_from_600_to_6000_rpm(page):
    said, ranking, rows = tracked(run_up(GEARBOX), "--still")
    rpm = column(rows, "rpm")
    assert rpm.min() < 950 and rpm.max() > 5850
    assert column(rows, "frequency_hz") == pytest.approx(column(rows, "order") * rpm / 60, rel=1e-3)
    assert rpm_at(column(rows, "time_s")) == pytest.approx(rpm, rel=0.01)
    errors, others = errors_of(GEARBOX, ranking, rows)
    assert len(errors) > 200 and abs(errors).max() < 0.2
    assert all(row["level_db"] < 45 for row in others)
    peak_db, peak_rpm = map(float, re.search(r"1 +17 +(\S+) +(\S+)", said).groups())
    assert (peak_db, peak_rpm) == (pytest.approx(76, abs=0.5), pytest.approx(3500, abs=150))
    assert Path("out/campbell-0.png").stat().st_size > 10000

    page.open(Path("out/report.html"))
    assert page.find("img[alt^=Campbell]").size["height"] > 300
    Select(page.find(".chart select")).select_by_visible_text("Source 2 of time.h5")
    page.point_at(".chart canvas", 600, 200)
    (readout,) = page.texts(".chart .readout")
    at_rpm, level = re.match(r"(\S+) rpm;.* order 20: (\S+) dB SPL", readout).groups()
    assert float(level) == pytest.approx(70 - float(at_rpm) / 1000, abs=1)
    assert "order 23" not in readout and not page.errors() and not page.overflows()


@pytest.mark.release
def test_sources_on_the_rotor_are_tracked_where_they_turn():
    fan = {(0.1, 0): {20: lambda rpm: 62 + rpm / 200}, (-0.2, 0.1): {24: lambda rpm: 70 + 0 * rpm}}
    _, ranking, rows = tracked(
        run_up(fan, turning=True, seconds=2.5), "--no-report", "--hub", "0,0"
    )
    errors, _ = errors_of(fan, ranking, rows)
    assert len(errors) > 20 and abs(errors).max() < 2
    # Lower down, these two sources lie within a third of a wavelength of each other.
    errors, _ = errors_of(fan, ranking, [row for row in rows if row["frequency_hz"] > 350])
    assert len(errors) > 20 and abs(errors).max() < 1


@pytest.mark.release
def test_half_orders_through_microphones_with_errors():
    engine = {
        (-0.3, 0.2): {15.5: resonance, 16: lambda rpm: 62 + 0 * rpm},
        (0.3, -0.1): {20: lambda rpm: 66 + 0 * rpm},
    }
    gains = 10 ** (np.random.default_rng(1).normal(0, 0.5, len(ARRAY) + 1) / 20)
    _, ranking, rows = tracked(
        gains * run_up(engine), "--still", "--order-step", 0.5, "--no-report"
    )
    errors, _ = errors_of(engine, ranking, rows)
    assert len(errors) > 100 and abs(errors).max() < 1


def steady_tones(frequencies, seconds=0.6):
    time_s = np.arange(round(seconds * RATE))[:, None] / RATE
    distance = np.linalg.norm(ARRAY - (0.2, 0.1, 1), axis=1)
    waves = sum(np.cos(2 * np.pi * hertz * (time_s - distance / SPEED)) for hertz in frequencies)
    hiss = 1e-3 * np.random.default_rng(0).normal(size=waves.shape)
    return 0.2 * np.sqrt(2) * waves * distance[0] / distance + hiss


@pytest.mark.release
def test_a_stated_rate_from_python():
    recording = tyto.Recording(steady_tones([1500]), RATE, pascals=True)
    result = tyto.map(
        recording, array=ARRAY, distance=1, freq=1500, rpm=-3000, still=True, orders=200
    )
    (found,) = [row for row in result.orders if row.source == 1 and (row.level_db or 0) > 40]
    assert (found.order, found.rpm, found.level_db) == pytest.approx((30, 3000, 80), abs=0.05)
    assert all(row.level_db is None for row in result.orders if row.frequency_hz >= RATE / 2)
    assert len(result.document["cases"][0]["orders"]) == len(result.orders) == 2 * 200


def test_what_cannot_be_tracked_is_refused_with_its_cause():
    command = ["map", save_acoular(steady_tones([1500], 0.2), RATE), "--array", save_array(ARRAY)]
    command += ["--distance", 1, "--freq", 1500, "--orders", 10]
    assert "needs --tacho or --rpm" in refusal(*command, status=2)
    assert "needs --tacho or --rpm" in refusal(*command, "--still", "--rpm", "auto", status=2)
    assert "--interval" in refusal(*command, "--rpm", 600, "--interval", 0.1, status=2)
    assert "2.0 turns of the shaft" in refusal(*command, "--still", "--rpm", 600)
    run(*command, "--still", "--rpm", 9000, "-o", "out", "--no-report")
    assert len(parse_rows(Path("out/orders.csv").read_text())) == 2 * 10


@pytest.mark.release
def test_narrow_bands_have_round_ticks_and_a_zoom(page):
    path = save_acoular(steady_tones([1250, 1750]), RATE)
    narrow = ["--band", "narrow", "--block", 512, "--range", "1130,1870", "--method", "clean-sc"]
    run(
        "map",
        path,
        "--array",
        save_array(ARRAY),
        "--distance",
        1,
        *narrow,
        "--grid",
        "21x21",
        "-o",
        "out",
    )
    assert Path("out/narrow-band-0.png").exists()

    def ticks():
        label = page.find(".chart canvas").get_attribute("aria-label")
        return [int(tick) for tick in re.search(r"over (.*) Hz", label)[1].split(", ")]

    page.open(Path("out/report.html"))
    whole = ticks()
    assert whole == list(range(1200, 1801, 50))
    canvas = page.find(".chart canvas")
    page.run("arguments[0].scrollIntoView({block: 'center'})", canvas)
    drag = ActionChains(page.driver, duration=0).move_to_element_with_offset(canvas, 250, 0)
    drag.click_and_hold().move_by_offset(280, 0).release().perform()
    assert 1600 < ticks()[0] < 1750 < ticks()[-1] and set(np.diff(ticks())) <= {10, 20}
    page.tick("whole")
    assert ticks() == whole
    page.tick("closer")
    assert 300 <= ticks()[-1] - ticks()[0] <= 370
    page.open(Path("out/report.html"), width=380)
    assert not page.errors() and not page.overflows()
