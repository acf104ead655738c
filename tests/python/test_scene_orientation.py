"""Arrays that turn: the units of a table, and poses that are told as a stream runs."""

from pathlib import Path

import numpy as np
import pytest
import tyto
from scene_support import analysed, bursts, direction, place, save_scene
from scipy.spatial.transform import Rotation
from support import TETRA, degrees_between, refusal

OPTIONS = ["--array", "tetra", "--orientation", "turn.csv"]


def write_table(header, times, yaws):
    np.savetxt("turn.csv", np.c_[times, yaws], "%g", ",", header=header, comments="")


@pytest.mark.parametrize(
    ("times", "yaws", "asked", "header"),
    [
        ([0, 20, 40, 1000], [0, 50, 50, 50], "'time (ms)'", "time (ms),yaw"),
        ([0, 0.02, 0.04, 1], [0, 0.873, 0.873, 0.873], "'yaw (rad)'", "time,yaw (rad)"),
    ],
)
def test_milliseconds_and_radians_without_a_unit_are_asked_for(times, yaws, asked, header):
    path = save_scene(place(bursts(1), 30))
    write_table("time,yaw", times, yaws)
    assert asked in refusal("scene", path, *OPTIONS)
    with open(path, "rb") as piped:
        assert asked in refusal("scene", "-", *OPTIONS, stdin=piped)
    write_table(header, times, yaws)
    assert analysed(path, *OPTIONS)["objects"][0]["azimuth_deg"] == pytest.approx(80, abs=5)


@pytest.mark.parametrize(
    ("header", "times", "yaw"),
    [
        ("time,yaw", np.arange(0, 1000, 0.5), 50),
        ("time (s),yaw", [0, 1000], 50),
        ("time,yaw (deg)", [0, 1], 3),
        ("time,yaw", [0, 1], 0),
    ],
)
def test_long_tables_and_small_angles_that_are_plain(header, times, yaw):
    write_table(header, times, np.full(len(times), yaw))
    (found,) = analysed(save_scene(place(bursts(1), 30)), *OPTIONS)["objects"]
    assert found["azimuth_deg"] == pytest.approx(30 + yaw, abs=5)


@pytest.mark.release
@pytest.mark.parametrize("low_latency", [True, False])
def test_a_stream_that_is_told_its_poses_gives_the_rooms_directions(low_latency):
    rng, events = np.random.default_rng(0), []
    with tyto.SceneStream("tetra", 16000, 4, low_latency=low_latency, threads=1) as ears:
        for _ in range(700):  # Poses come faster than blocks, and of one time the last counts.
            ears.set_orientation(170)
        for step, piece in enumerate(np.split(bursts(5), 80)):
            yaw, pitch, roll = 1.5 * step, 0.4 * step, -0.3 * step
            turned = Rotation.from_euler("ZYX", (yaw, -pitch, roll), degrees=True).apply(TETRA)
            ears.set_orientation(yaw, pitch, roll)
            block = place(piece, 50, 10, turned) + 1e-3 * rng.normal(size=(len(piece), 4))
            events += ears.push(block).events
        events += ears.finish().events
    errors = [degrees_between(direction(vars(event)), (50, 10)) for event in events]
    assert {event.id for event in events} == {1}
    assert len(errors) > 25
    assert np.quantile(errors, 0.9) < 10


@pytest.mark.release
def test_a_pose_holds_after_old_ones_are_forgotten():
    with tyto.SceneStream("tetra", 16000, 4, audio=False, threads=1) as ears:
        for yaw in [10, 20, 30, 40] * 3:
            ears.set_orientation(yaw)
            ears.push(np.zeros((160, 4)))
        ears.push(np.zeros((31 * 16000, 4)))
        ears.set_orientation(-100)
        hiss = 1e-3 * np.random.default_rng(0).normal(size=(24000, 4))
        events = ears.push(place(bursts(1.5), 30) + hiss).events
    assert np.median([event.azimuth_deg for event in events]) == pytest.approx(-70, abs=6)


@pytest.mark.release
def test_poses_are_finite_and_come_from_one_place():
    Path("turn.csv").write_text("time,yaw\n0,30\n")
    with tyto.SceneStream("tetra", 16000, 4, orientation="turn.csv") as ears:
        with pytest.raises(tyto.ArgumentError, match="finite"):
            ears.set_orientation(np.nan)
        with pytest.raises(tyto.ArgumentError, match="not both"):
            ears.set_orientation(10)
