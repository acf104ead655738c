"""What the user knows of a scene, the files for meetings, and arrays of every size."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tyto
from scene_support import (
    bursts,
    chime,
    direction,
    in_room,
    place,
    read_objects,
    save_scene,
    si_sdr_db,
    talker,
)
from support import (
    TETRA,
    UMA16,
    as_json,
    column,
    degrees_between,
    parse_rows,
    refusal,
    run,
    save_array,
    unit,
)


def objects_of(*arguments):
    return as_json("scene", *arguments)["scenes"][0]["objects"]


def talker_and_chime(array=TETRA):
    return place(talker(), 60, 10, array), place(chime(4), -70, 10, array)


def test_classes_only_and_sources():
    options = [save_scene(*talker_and_chime()), "--array", "tetra"]
    (speech,) = objects_of(*options, "--only", "speech")
    assert speech["class"].endswith("speech") and degrees_between(direction(speech), (60, 10)) < 8
    named = objects_of(*options, "--classes", "male_speech,instrument")
    assert {e["class"]: e["azimuth_deg"] > 0 for e in named} == {
        "male_speech": True,
        "instrument": False,
    }
    assert len(objects_of(*options, "--sources", 1)) == 1
    assert "has no class 'yeti'" in refusal("scene", *options, "--only", "yeti", status=2)
    assert "in common" in refusal("scene", *options, "--only", "dog", "--classes", "cat", status=2)


@pytest.mark.release
def test_given_directions_part_like_sounds():
    first = np.arange(8 * 16000) // 32000 % 2 == 0
    sound = np.tile(talker(), 2)
    path = save_scene(place(sound * first, 30), place(sound * ~first, 46))
    found = tyto.scene(path, array="tetra", at=[(30, 0), (46, 0)], sources=2).objects
    assert [each.azimuth_deg for each in found] == pytest.approx([30, 46], abs=4)
    assert all(end - start < 2.6 for each in found for start, end in each.turns)


@pytest.mark.release
def test_a_talker_returns_after_two_minutes_and_the_lists_agree():
    silence = np.zeros(120 * 16000)
    there = place(np.r_[talker(), silence, talker()], 60)
    between = place(np.r_[silence[:960000], bursts(4), silence[:1024000]], -100)
    run(
        "scene",
        save_scene(there, between, path="a talk.wav"),
        "--array",
        "tetra",
        "-o",
        "out",
        "--no-report",
    )
    first, second = json.loads(Path("out/a talk/objects.json").read_text())["objects"]
    assert first["start_s"] < 0.5 and first["end_s"] > 127 and first["active_s"] < 9
    assert (second["start_s"], second["end_s"]) == pytest.approx((60, 64), abs=0.5)
    lines = [line.split() for line in Path("out/a talk.rttm").read_text().splitlines()]
    assert {(len(line), line[0], line[1], line[7]) for line in lines} == {
        (10, "SPEAKER", "a_talk", "object-1")
    }
    spans = [(float(line[3]), float(line[3]) + float(line[4])) for line in lines]
    assert np.allclose(spans, [(turn["start_s"], turn["end_s"]) for turn in first["turns"]])
    rows = [row for row in parse_rows(Path("out/a talk/tracks.csv").read_text()) if row["id"] == 1]
    assert len(rows) == round(10 * first["active_s"])
    assert np.median(column(rows, "azimuth_deg")) == pytest.approx(60, abs=4)


@pytest.mark.release
def test_the_enhanced_file_is_nearer_to_the_direct_sound():
    size = np.array([6.0, 5, 3])
    images = in_room(size, 0.6, (40, 10), talker()), in_room(size, 0.6, (-90, 0), bursts(4))
    direct = in_room(size, 0.6, (40, 10), talker(), order=0)[:, 0]
    run(
        "scene",
        save_scene(*images, hiss=1e-4),
        "--array",
        "tetra",
        "--enhance",
        "--pad",
        "-o",
        "out",
    )
    entry = min(read_objects("out/in")[0], key=lambda e: degrees_between(direction(e), (40, 10)))
    enhanced = soundfile.read(Path("out/in") / entry["enhanced_file"])[0]
    assert si_sdr_db(direct, enhanced) > si_sdr_db(direct, entry["audio"][:, 0]) + 1


def test_an_array_that_turns_gives_the_rooms_directions():
    sound, yaws = bursts(5), np.linspace(0, 120, 21)
    pieces = [
        place(piece, 50 - yaw)
        for piece, yaw in zip(np.split(sound, 20), yaws[:-1] + 3, strict=True)
    ]
    np.savetxt(
        "turn.csv", np.c_[yaws / 24, yaws], "%g", ";", header="Time (s);Yaw (deg)", comments=""
    )
    options = [save_scene(np.concatenate(pieces)), "--array", "tetra", "--orientation", "turn.csv"]
    run("scene", *options, "-o", "out", "--no-report")
    rows = parse_rows(Path("out/in/tracks.csv").read_text())
    assert set(column(rows, "id")) == {1}
    assert np.quantile(np.abs(column(rows, "azimuth_deg") - 50), 0.9) < 10
    Path("turn.csv").write_text("time,yaw\n1,0\n0,5\n")
    assert "turn.csv" in refusal("scene", *options)


RING32 = 0.1 * unit(np.arange(32) * 11.25, np.zeros(32))
PAIR = np.array([(0, 0.05, 0), (0, -0.05, 0)])


@pytest.mark.parametrize(
    ("array", "options"),
    [
        (PAIR, ["stereo", "--aperture", 0.1]),
        pytest.param(UMA16, None, marks=pytest.mark.release),
        (RING32, None),
    ],
)
def test_two_to_thirty_two_microphones(array, options):
    images = talker_and_chime(array)
    run(
        "scene",
        save_scene(*images),
        "--array",
        *(options or [save_array(array)]),
        "-o",
        "out",
        "--no-report",
    )
    objects = sorted(read_objects("out/in")[0], key=lambda entry: -entry["azimuth_deg"])
    assert [entry["azimuth_deg"] for entry in objects] == pytest.approx([60, -70], abs=12)
    for entry, image in zip(objects, images, strict=True):
        assert si_sdr_db(image[:, -1], entry["audio"][:, -1]) > 10


@pytest.mark.release
@pytest.mark.parametrize("preset", ["a-format", "hoa"])
def test_capsules_and_higher_orders(preset):
    def heard(sound, angles):
        x, y, z = towards = unit(*angles)
        if preset == "a-format":
            return place(sound, *angles, TETRA * 0.015 / 0.042) * (1 + TETRA @ towards / 0.042) / 2
        second = np.sqrt(3) * np.array(
            [x * y, y * z, (3 * z * z - 1) / np.sqrt(12), x * z, (x * x - y * y) / 2]
        )
        return np.outer(sound, [1, y, z, x, *second])

    truths = [(130, 25), (-20, -15)]
    path = save_scene(heard(talker(), truths[0]), heard(bursts(4), truths[1]))
    objects = sorted(objects_of(path, "--array", preset), key=lambda entry: -entry["azimuth_deg"])
    assert max(degrees_between(direction(e), t) for e, t in zip(objects, truths, strict=True)) < 10


@pytest.mark.release
def test_training_through_measured_rooms(sounds):
    folder = Path("rooms/office")
    folder.mkdir(parents=True)
    save_array(TETRA, folder / "array.csv")
    pulse = np.r_[1.0, np.zeros(63999)]
    for azimuth in (0, 120):
        response = in_room(np.array([5.0, 4, 3]), 0.3, (azimuth, 0), pulse)[:6000]
        soundfile.write(folder / f"{azimuth}.wav", response, 16000, "FLOAT")
    (folder / "sources.csv").write_text(
        "file,azimuth_deg,elevation_deg\n0.wav,0,0\n120.wav,120,0\n"
    )
    command = [
        "train",
        "scene",
        "--sounds",
        sounds,
        "--from",
        "shipped",
        "--steps",
        2,
        "--batch",
        6,
    ]
    command += ["--validation-cases", 1, "--set", "field_share=1,examples=1"]
    run(*command, "-o", "plain")
    run(*command, "--rooms", "rooms", "-o", "measured")
    losses = [
        parse_rows(Path(name, "log.csv").read_text())[-1]["training_loss"]
        for name in ("plain", "measured")
    ]
    assert np.isfinite(losses).all() and losses[0] != losses[1]
    (folder / "120.wav").unlink()
    assert "120.wav" in refusal(*command, "--rooms", "rooms", "-o", "broken")
