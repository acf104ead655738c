import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from support import (
    parse_rows,
    refusal,
    run,
    sample_matrix,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

ARRAY = spiral()


def save_case(path="cases.h5", frequency=3000):
    matrix = sample_matrix(
        np.random.default_rng(0), transfer(ARRAY, [(0.3, -0.2, 1)], frequency), [1]
    )
    return [save_matrices([matrix], frequency, path), "--array", save_array(ARRAY), "--distance", 1]


def darkest_place(path):
    """The middle of the map's darkest colour, as shares of the plot from its left and top."""
    pixels = np.asarray(Image.open(path).convert("RGB"))[96:816, 110:830].astype(int)
    rows, columns = np.nonzero(np.abs(pixels - (110, 24, 93)).max(-1) < 16)
    return columns.mean() / 720, rows.mean() / 720


def test_table_files_and_picture_agree():
    printed = run("map", *save_case(), "-o", "out", "--format", "csv").stdout
    assert printed.startswith("case,frequency_hz,x_m,y_m,z_m,power,level_db")
    assert printed == Path("out/sources.csv").read_text()
    (source,) = json.loads(Path("out/sources.json").read_text())["cases"][0]["bands"][0]["sources"]
    assert (source["x_m"], source["y_m"]) == pytest.approx((0.3, -0.2), abs=1e-3)
    with h5py.File("out/maps.h5") as file:
        x, y = np.unravel_index(np.argmax(file["0/das"][0]), file["0/das"][0].shape)
        assert (file["0/x_m"][x], file["0/y_m"][y]) == pytest.approx((0.3, -0.2), abs=0.015)
    assert darkest_place("out/map-0-3000Hz.png") == pytest.approx((0.8, 0.7), abs=0.02)
    assert run("map", *save_case(), "-o", "out", "--format", "csv", "--mirror").stdout == printed
    assert darkest_place("out/map-0-3000Hz.png") == pytest.approx((0.2, 0.7), abs=0.02)


def test_report_is_self_contained_and_names_stay_text():
    run("map", *save_case("<img src=x onerror=alert(1)>.h5"), "-o", "out")
    page = Path("out/report.html").read_text()
    assert "<img src=x" not in page
    assert "&#60;img src=x" in page
    assert set(re.findall(r'(?:src|href)="(.{1,5})', page)) == {"data:", "#band"}


def test_a_new_run_replaces_the_old_and_spares_the_rest():
    run("map", *save_case(), "-o", "out")
    Path("out/notes.txt").write_text("mine")
    run("map", *save_case(frequency=2000), "-o", "out", "--no-report")
    assert {p.name for p in Path("out").iterdir()} == {
        "map-0-2000Hz.png",
        "maps.h5",
        "notes.txt",
        "sources.csv",
        "sources.json",
    }


def test_an_input_is_never_overwritten():
    options = save_case("maps.h5")
    before = Path("maps.h5").read_bytes()
    assert "is an input" in refusal("map", *options, "-o", ".")
    assert Path("maps.h5").read_bytes() == before


def test_inputs_count_as_cases():
    options = save_case()
    assert [
        row["case"] for row in parse_rows(run("map", options[0], *options, "--format=csv").stdout)
    ] == [0, 1]
