import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import as_json, refusal, run, unit

FIGURES = ("er", "f", "le", "lr", "seld")


def rows(frames, azimuth=0, label=0):
    return "".join(f"{frame},{label},0,{azimuth},0\n" for frame in frames)


def score(reference, prediction):
    for folder, text in (("reference", reference), ("prediction", prediction)):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "a.csv").unlink(missing_ok=True)
        if text is not None:
            Path(folder, "a.csv").write_bytes(text.encode())
    found = as_json("score", "scene", "reference", "prediction")
    return [found[name] for name in FIGURES]


TEN, RIGHT, NONE = rows(range(10)), (0, 0.0769, 166.15, 0.0769, 0.6923), (1, 0, 180, 0, 1)


@pytest.mark.parametrize(
    ("reference", "prediction", "official"),
    [
        (TEN, TEN, RIGHT),
        (TEN, rows([3]), RIGHT),
        (TEN, rows(range(50)), RIGHT),
        (rows(range(11)), TEN, RIGHT),
        (TEN, rows(range(10), 25), (1, 0, 168.08, 0.0769, 0.9642)),
        (TEN, TEN + rows(range(10), 90), (1, 0.0513, 166.15, 0.0769, 0.9487)),
        (TEN, "", NONE),
        (TEN, None, NONE),
        (TEN, rows(range(10), label=1), NONE),
        (rows(range(5)), rows(range(5, 10)), NONE),
    ],
)
def test_check_values_of_the_official_scorer(reference, prediction, official):
    assert score(reference, prediction) == pytest.approx(official, rel=1e-4, abs=1e-4)


def test_official_scores_of_eight_clips(shared):
    folder = shared / "seld-scoring"
    official, found = (
        json.loads((folder / "expected.json").read_text()),
        as_json("score", "scene", folder / "reference", folder / "prediction"),
    )
    assert {name: found[name] for name in FIGURES} == pytest.approx(official["macro"], abs=1e-5)
    assert found["micro"] == pytest.approx(official["micro"], abs=1e-5)


VECTOR = ",".join(f"{v:.6f}" for v in unit(-179, 0))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{},2,0,-179,0\n"),
        ("", "{},2,0,181,0,230\n"),
        ("", "{},2,-179,0\n"),
        ("", "{},2,0," + VECTOR + "\n"),
        ("", "{},2,0," + VECTOR + ",0\n"),
        ("\ufeffframe,class,source,azimuth,elevation\r\n", "{},2,0,-179,0\r\n"),
        ("Take 3\n\nframe;class;source;azimuth;elevation\n", "{};2;0;-179,0;0,0\n"),
        ("", "{} 2 0  -179 0\n"),
        (",frame,class,elevation,azimuth\n", "{0},{0},2,0,-179\n"),
        (",0,1,2,3,4\n", "{0},{0},2,0,-179,0\n"),
    ],
)
def test_labels_as_people_save_them(head, row):
    prediction = head + "".join(row.format(frame) for frame in range(10))
    assert score(rows(range(10), 179, 2), prediction)[:3] == pytest.approx(
        [0, 1 / 13, (2 + 12 * 180) / 13], abs=1e-4
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0,13,0,0,0", "class 13"),
        ("0.5,0,0,0,0", "frame"),
        ("0,0,0,0,95", "elevation"),
        ("0,0,0", "columns"),
        ("0,0,0,20,(10)", "(10)"),
        ("#N/A,#N/A,#N/A,#N/A,#N/A\n1,0,0,20,0", 'line 1: "#N/A"'),
        ("0,0,0,20,0\n#DIV/0!,0,0,20,0\n2,0,0,20,0", 'line 2: "#DIV/0!"'),
        ("0,0,0,20,0\n#NAME?,#REF!,#REF!,#REF!,#REF!", 'line 2: "#NAME?"'),
        ("frame,class,source,azimuth\n0,0,0,20", "no elevations"),
    ],
)
def test_bad_labels_name_their_cause(row, cause):
    score(TEN, TEN)
    Path("prediction/a.csv").write_text(row)
    assert cause in refusal("score", "scene", "reference", "prediction")


def test_separation_gain_is_that_of_the_definition(sounds):
    run(
        "simulate",
        "scene",
        "--sounds",
        sounds,
        "-o",
        "set",
        "--scenes",
        1,
        "--sources",
        2,
        "--seconds",
        1,
    )
    mixture = soundfile.read("set/mix/0000.wav")[0][:, 0]
    images = [soundfile.read(f"set/images/0000/source-{s}.wav")[0][:, 0] for s in range(2)]
    estimate = np.r_[np.zeros(500), (0.8 * images[1] + 0.1 * images[0])[500:]]
    Path("out/0000").mkdir(parents=True)
    soundfile.write("out/0000/x.wav", estimate[500:], 16000, "FLOAT")
    Path("out/0000/objects.json").write_text(
        '{"objects": [{"file": "x.wav", "start_sample": 500}]}'
    )

    def ratio(signal, scaled):
        target = images[1] * (signal @ images[1] / (images[1] @ images[1]) if scaled else 1)
        return 10 * np.log10(np.sum(target**2) / np.sum((signal - target) ** 2))

    found = as_json("score", "scene", "set", "out")
    for name, scaled in (("si_sdri_db", True), ("sdri_db", False)):
        assert found[name] == pytest.approx(
            (ratio(estimate, scaled) - ratio(mixture, scaled)) / 2, abs=1e-3
        )


def test_the_results_of_several_scenes_are_scored_as_they_are_saved(sounds):
    run("simulate", "scene", "--sounds", sounds, "--scenes", 2, "--seconds", 1, "-o", "set")
    run("scene", *Path("set/mix").glob("*.wav"), "--array", "tetra", "--no-report", "-o", "found")
    assert Path("found/0001/tracks.csv").exists()
    Path("labels").mkdir()
    for path in Path("found").glob("*.csv"):
        (Path("labels") / path.name).write_text(path.read_text())
    assert run("score", "scene", "labels", "found").stderr == ""
