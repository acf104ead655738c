"""A user's classifier in place of the model's."""

import json
from pathlib import Path

import numpy as np
import pytest
import tyto
from scene_support import bursts, chime, place, save_scene, si_sdr_db
from support import parse_rows

pytestmark = pytest.mark.release
SETUP = {"array": "tetra", "threads": 1}


def by_flatness(sound, rate):
    power = np.abs(np.fft.rfft(sound)) ** 2
    peaked = np.sort(power)[-len(power) // 50 :].sum() / power.sum() > 0.7
    return {"knock": 0.9, "other": 0.1} if peaked else {"Speech, <whispered>": 0.6, "knock": 0.3}


def test_its_classes_are_in_the_result_and_in_every_file():
    path = save_scene(place(bursts(2), 60), place(chime(2), -70))
    result = tyto.scene(path, classifier=by_flatness, output="out", **SETUP)
    noise, tone = sorted(result.objects, key=lambda found: -found.azimuth_deg)
    assert (noise.class_name, noise.confidence, noise.doubtful) == (
        "Speech, <whispered>",
        0.6,
        True,
    )
    assert (tone.class_name, tone.confidence, tone.doubtful) == ("knock", 0.9, False)
    saved = json.loads(Path("out/in/objects.json").read_text())["objects"]
    assert {entry["id"]: entry["class_index"] for entry in saved} == {noise.id: -1, tone.id: 12}
    rows = parse_rows(Path("out/in/tracks.csv").read_text())
    assert {row["class"] for row in rows} == {noise.class_name, "knock"}
    assert {line.split(",")[1] for line in Path("out/in.csv").read_text().split()} == {"12"}
    talkers = {line.split()[7] for line in Path("out/in.rttm").read_text().splitlines()}
    assert talkers == {f"object-{noise.id}"}
    assert "<whispered>" not in Path("out/in/report.html").read_text()


def test_it_hears_the_turns_alone_and_may_keep_the_models_class():
    heard = []
    image = place(np.r_[np.zeros(16000), bursts(1), np.zeros(32000), bursts(1, seed=1)], 60)
    path = save_scene(image)
    keep = lambda *given: heard.append(given) or {}  # noqa: E731
    (found,) = tyto.scene(path, classifier=keep, start=0.5, **SETUP).objects
    ((sound, rate),) = heard
    truth = [image[round(start * rate) : round(end * rate), 0] for start, end in found.turns]
    assert (rate, len(truth)) == (16000, 2)
    assert si_sdr_db(np.concatenate(truth), sound) > 20
    assert found.class_name == tyto.scene(path, start=0.5, **SETUP).objects[0].class_name


@pytest.mark.parametrize(
    ("classifier", "error", "said"),
    [
        (lambda *_: 1 / 0, ZeroDivisionError, "division"),
        (lambda *_: [0.2, 0.8], tyto.ArgumentError, "dictionary"),
        (lambda *_: {"dog": 4.2}, tyto.ArgumentError, "from 0 to 1"),
    ],
)
def test_its_failures_reach_the_caller(classifier, error, said):
    with pytest.raises(error, match=said):
        tyto.scene(save_scene(place(bursts(1), 60)), classifier=classifier, **SETUP)
