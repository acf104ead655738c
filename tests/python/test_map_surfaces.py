"""Maps on meshes and on tables of points."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from browser import COLOURS, centre_of, until
from map_surface import car, first_hit, save_recording, save_stl, sources_on, worst_errors
from PIL import Image
from selenium.webdriver import ActionChains
from support import (
    column,
    decibels,
    mapped,
    noise_recording,
    parse_rows,
    refusal,
    run,
    sample_matrix,
    save_acoular,
    save_array,
    save_matrices,
    spiral,
    transfer,
)

ARRAY = spiral(32)
# A plate stands half a metre before a wall, and hides a part of it.
VERTICES = np.array(
    [(x, y, 1.5) for x, y in ((-0.8, -0.5), (0.8, -0.5), (0.8, 0.5), (-0.8, 0.5))]
    + [(x, y, 1.0) for x, y in ((0.1, -0.2), (0.4, -0.2), (0.4, 0.2), (0.1, 0.2))]
)
QUADS = np.array([(0, 1, 2, 3), (4, 5, 6, 7)])
FACES = VERTICES[np.r_[QUADS[:, :3], QUADS[:, [0, 2, 3]]]]
SOURCES = np.array([(0.3, 0.05, 1), (-0.45, -0.2, 1.5)])


def inputs(sources=SOURCES, powers=(4, 1), hertz=4000):
    matrix = sample_matrix(np.random.default_rng(0), transfer(ARRAY, sources, hertz), powers)
    return [save_matrices([matrix], hertz), "--array", save_array(ARRAY)]


def positions(rows):
    return np.array([(row["x_m"], row["y_m"], row["z_m"]) for row in rows])


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def lines(form, rows):
    return "".join(form.format(*row) + "\r\n" for row in rows)


def binary_ply(order, name):
    header = f"ply\nformat {name} 1.0\ncomment by hand\nelement vertex 8\nproperty short id\n"
    header += lines("property double {}", "xyz") + "element face 2\nproperty uchar flags\n"
    header += "property list uint8 int32 vertex_index\nend_header\n"
    body = [struct.pack(order + "h3d", -1, *vertex) for vertex in VERTICES]
    return header.encode() + b"".join(body + [struct.pack(order + "2B4i", 0, 4, *q) for q in QUADS])


FACET = "facet normal 0 0 1\n outer loop\n" + 3 * "\tvertex {:e} {:e} {:e}\n" + "endloop\nendfacet"
TEXT_PLY = "ply\r\nformat ascii 1.0\nelement vertex 8\n" + lines("property float {}", "xyz")
TEXT_PLY += "element face 2\nproperty list uchar int vertex_indices\nend_header\r\n"
TEXT_PLY += lines("{} {} {}", VERTICES) + lines("4 {} {} {} {}", QUADS)
OBJ = "\ufeff# a plate\no plate\n" + lines("v {} {} {} 1 0 0\nvn 0 0 1", VERTICES)
FILES = {
    "text.STL": "solid a b\n" + lines(FACET, FACES.reshape(-1, 9)) + "endsolid a b",
    "plate.obj": OBJ + "f 1/1/1 2//1 \\\n 3 4\nf -4 -3 -2 -1 # the near one\n",
    "text.ply": TEXT_PLY,
    "little.ply": binary_ply("<", "binary_little_endian"),
    "big.ply": binary_ply(">", "binary_big_endian"),
}


def plate():
    return ["--surface", save_stl(Path("plate.stl"), FACES)]


def test_four_sources_on_a_car():
    faces = car()
    sources = sources_on(faces)
    assert len(faces) > 50000 and np.diff(sources[:, 2]) == pytest.approx(1, abs=0.1)
    options = ["--array", "car.csv", "--range", "1600,4000", "--format", "json"]
    options += ["--surface", save_stl(Path("car.stl"), faces), "--block", 512]
    printed = run("map", save_recording(Path("car.h5"), sources, 0.5), *options).stdout
    metres, level_db = worst_errors(printed, sources)
    assert metres < 0.02 and level_db < 1


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_rows(name):
    rows = mapped(*inputs(), "--surface", saved(name, FILES[name]))
    assert positions(rows) == pytest.approx(SOURCES, abs=0.002)
    assert decibels(column(rows, "power")) == pytest.approx([6, 0], abs=0.2)


def test_the_fit_keeps_a_source_on_the_surface_and_leaves_out_one_beside_it():
    sources = [(0.105, 0.1, 1), (-0.4, 0.2, 1.3), (0, 0.9, 1.5)]
    done = run("map", *inputs(sources, [2, 1, 6]), *plate(), "--format", "csv")
    rows = parse_rows(done.stdout)
    assert positions(rows) == pytest.approx(np.array([sources[0], (-0.46, 0.23, 1.5)]), abs=0.006)
    assert list(column(rows, "z_m")) == [1, 1.5] and "beside the mapped part" in done.stderr


@pytest.mark.parametrize("method", ["das", "capon", "clean-sc", "damas", "cmf"])
def test_the_methods_on_a_grid_map_the_faces(method):
    rows = mapped(*inputs(hertz=2000), *plate(), "--method", method, "--grid", 0.06)
    apart = np.linalg.norm(positions(rows)[:, None] - SOURCES, axis=2)
    assert apart.min(0).max() < 0.03
    if method == "das":
        assert list(apart[:2].argmin(1)) == [0, 1]
    elif method != "capon":
        assert decibels(column(rows, "power") @ (apart < 0.15)) == pytest.approx([6, 0], abs=1)


def test_a_table_of_points_in_its_own_unit_and_place():
    x, y = np.mgrid[-600:601:40, -400:401:40].reshape(2, -1)
    slope = np.c_[np.arange(len(x)), x / 2, y, x]
    table = saved("slope.csv", "no;z [mm];y [mm];x [mm]\n" + lines("{:.0f};{};{};{}", slope))
    sources = np.array([(0.41, 0.13, 1.405), (-0.3, -0.22, 1.05)])
    rows = mapped(*inputs(sources), "--surface", table, "--surface-origin", "0,0,1.2")
    assert positions(rows) == pytest.approx(sources, abs=0.015)


def read_ply(path):
    header, body = Path(path).read_bytes().split(b"end_header\n")
    count = int(header.split(b"element face ")[1].split()[0])
    names = [line.split()[2] for line in header.decode().splitlines() if "float level" in line]
    vertices = np.frombuffer(body, [("at", "<f4", 3), ("colour", "u1", 3)], 3 * count)
    face = [("n", "u1"), ("corners", "<i4", 3), *[(name, "<f4") for name in names]]
    return vertices, np.frombuffer(body, face, offset=vertices.nbytes)


def test_the_files_hold_the_faces_that_are_seen():
    sums = ["--sum", "plate=0.25,0.35,0,0.1", "--region=-0.6,1,-1,1"]
    run("map", *inputs(), *plate(), *sums, "--no-report", "-o", "out")
    with h5py.File("out/maps.h5") as file:
        points, das = file["0/points_m"][:], file["0/das"][0]
    centre = ARRAY.mean(0)
    for point in points[::20]:
        assert first_hit(FACES - centre, point - centre) == pytest.approx(point - centre, abs=1e-6)
    assert points[das.argmax()] == pytest.approx(SOURCES[0], abs=0.02)
    vertices, faces = read_ply("out/map-0.ply")
    corners = vertices["at"][faces["corners"]]
    assert corners.mean(1) == pytest.approx(points, abs=1e-6)
    area = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1) / 2
    assert area.sum() == pytest.approx(1.4 - 0.45 * 0.6 + 0.3 * 0.4, rel=0.01)
    top = das > das.max() / 100
    assert faces["level_db_4000Hz"][top] == pytest.approx(decibels(das[top] / 4e-10), abs=0.01)
    assert (
        vertices["colour"][3 * das.argmax()].sum()
        < 220
        < vertices["colour"][3 * das.argmin()].sum()
    )
    summed = [
        row for row in parse_rows(Path("out/spectra.csv").read_text()) if "plate" in row.values()
    ]
    assert decibels(summed[0]["power"]) == pytest.approx(6, abs=0.2)
    assert np.asarray(Image.open("out/map-0.png").convert("RGB"))[100, 114].min() == 255
    again = mapped(*inputs(), "--surface", "out/map-0.ply")
    assert positions(again) == pytest.approx(SOURCES, abs=0.002)


BAD = {
    "is empty": ("a.stl", ""),
    "an empty mesh": ("a.stl", bytes(84)),
    "no faces and no points": ("a.obj", "# nothing\n"),
    "none of its faces has an area": ("a.obj", "v 0 0 1\nv 1 0 1\nf 1 2 2\n"),
    "not among its 8": ("a.obj", OBJ + "f 1 2 9\n"),
    "line 2: this should be a vertex": ("a.obj", "o a\nv 0,5 0,1 1,0\n"),
    "not finite": ("a.obj", "v nan 0 1\n"),
    "states 9 faces": ("a.stl", bytes(80) + struct.pack("<I", 9) + bytes(60)),
    "endsolid": ("a.stl", FILES["text.STL"][:300]),
    "less than its header states": ("a.ply", FILES["big.ply"][:-3]),
    "no table of points": ("a.csv", "1,2\n3,4\n"),
    "limit of 1000000": ("a.obj", OBJ + "f" + " 1 2 3" * 333335),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused(cause):
    said = refusal("map", *inputs(), "--surface", saved(*BAD[cause]))
    assert cause in said and BAD[cause][0] in said


def test_a_mesh_in_the_wrong_place_is_refused():
    def on(faces):
        return [*inputs(), "--surface", save_stl(Path("moved.stl"), faces)]

    assert "--surface-unit mm" in refusal("map", *on(1000 * FACES))
    rows = mapped(*on(1000 * FACES), "--surface-unit", "mm")
    assert positions(rows) == pytest.approx(SOURCES, abs=0.002)
    assert "behind the array" in refusal("map", *on(-FACES))
    assert "beside the array" in refusal("map", *on(FACES + np.array([20, 0, 0])))
    assert "reaches back past the array" in run("map", *on(FACES - [0, 0, 1.1])).stderr
    assert "within --region" in refusal("map", *on(FACES), "--region", "2,3,2,3")
    assert "limit of" in refusal("map", *on(FACES), "--grid", 0.0005, status=2)
    assert "not both" in refusal("map", *on(FACES), "--distance", 1, status=2)


@pytest.mark.release
def test_the_report_turns_the_mesh(page):
    path = save_acoular(noise_recording(ARRAY, SOURCES, [1, 0.6], seconds=0.5), 16000)
    options = ["--array", save_array(ARRAY), "--range", "2000,2500", "--no-audio", "-o", "out"]
    run("map", path, *options, *plate())

    def marker(number):
        return centre_of(page.pixels(".map"), COLOURS[number])

    page.open(Path("out/report.html"))
    near, far = marker(1), marker(2)
    assert near[0] < far[0] and near[1] < far[1]  # The array has +x to its left.
    page.point_at(".map", *near)
    level, _, _, *place = page.texts(".readout")[0].replace(",", "").split()
    assert np.array(place, float) == pytest.approx(SOURCES[0], abs=0.02)
    assert float(level) == pytest.approx(float(page.rows("[data-source]")[0][1][:4]), abs=1)
    assert page.pixels(".map")[int(near[1]) + 14, int(near[0])].sum() < 400

    ActionChains(page.driver, duration=0).click_and_hold().move_by_offset(80, 0).release().perform()
    scale = (far[0] - near[0]) / 0.75
    turned = scale * (0.75 * np.cos(0.8) - 0.5 * np.sin(0.8))
    until(lambda: abs(marker(2)[0] - marker(1)[0] - turned) < 5)
    ActionChains(page.driver, duration=0).double_click().perform()
    until(lambda: abs(marker(1) - near).max() < 2)
    page.tick("flat")
    assert "Seen from the array." in page.texts(".legend")[0] and page.errors() == []
    assert not page.open(Path("out/report.html"), width=360).overflows()
