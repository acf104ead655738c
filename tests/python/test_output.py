"""No run loses a file: clashes, earlier results, batches and live runs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scene_support import bursts, chime, place, read_objects, save_scene
from support import TYTO, UMA16, as_json, noise_recording, parse_rows, refusal, run

MAP = ["--array", "uma16", "--distance", 0.5, "--freq", 2500]
SCENE = ["--array", "tetra"]
RAW = ["--sample-format", "f32", "--rate", 16000, "--input-channels"]


def fan(path="fan.wav", x=0.1, seconds=0.5) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    samples = noise_recording(UMA16, [(x, 0.05, 0.5)], 0.1, seconds=seconds)
    soundfile.write(path, samples, 16000, "FLOAT")
    return path


def take(path="take.wav", azimuth=60, seconds=1.5) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    return save_scene(place(bursts(seconds), azimuth), path=path)


def contents(folder=".") -> dict[str, bytes]:
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def first_x(folder) -> float:
    return parse_rows(Path(folder, "sources.csv").read_text())[0]["x_m"]


def azimuths(folder) -> list[float]:
    return [entry["azimuth_deg"] for entry in read_objects(folder)[0]]


@pytest.mark.parametrize("name", ["take.csv", "take/objects.json", "take/object-7.wav", "take"])
def test_scene_refuses_to_replace_a_users_file_before_any_work(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    inputs = take("first.wav"), take()
    before = contents()
    assert name in refusal("scene", *inputs, *SCENE, "-o", ".")
    assert contents() == before


@pytest.mark.parametrize("name", ["sources.csv", "report.html", "map-0-2500Hz.png", "csm-0.h5"])
def test_map_replaces_a_users_file_only_with_overwrite(name):
    Path(name).write_text("mine")
    command = "map", fan(), *MAP, "--save-csm", "-o", "."
    before = contents()
    assert name in refusal(*command)
    assert contents() == before
    run(*command, "--overwrite")
    assert Path(name).read_bytes() != b"mine"
    run(*command)


def test_a_stream_is_refused_before_it_is_read():
    Path("sources.csv").write_text("mine")
    with start("map", "-", *MAP, *RAW, 16, "-o", ".") as process:
        assert process.wait(60) == 1


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_files_that_only_look_like_results_stay(options):
    names = ["report.html", "spectra.png", "csm-2024.h5", "map-1-500Hz.png", "map-0-500Hz.png"]
    for name in names:
        Path(name).write_text("mine")
    for _ in range(2):
        run("map", fan(), *MAP, "--no-report", "-o", ".", *options)
    assert [Path(name).read_text() for name in names] == ["mine"] * len(names)


def test_an_edited_result_is_the_users():
    run("map", fan(), *MAP, "-o", "out")
    Path("out/report.html").write_text("edited")
    assert "has changed" in refusal("map", "fan.wav", *MAP, "-o", "out")
    run("map", "fan.wav", *MAP, "-o", "out", "--no-report")
    assert Path("out/report.html").read_text() == "edited"


def test_the_record_goes_with_a_copied_folder():
    run("map", fan(), *MAP, "-o", "out")
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    run("map", "fan.wav", *MAP[:-1], 3000, "-o", "copy")
    assert [path.name for path in Path("copy").rglob("*Hz.png")] == ["map-0-3000Hz.png"]


def test_a_record_cannot_name_files_elsewhere():
    run("map", fan(), *MAP, "-o", "out")
    shutil.copy("out/report.html", "kept.html")
    Path("out/link").symlink_to("..")
    record = json.loads(Path("out/.tyto/map.json").read_text())
    report = next(entry for entry in record["files"] if entry["name"] == "report.html")
    for name in (
        "../kept.html",
        "%2E%2E/kept.html",
        "link/kept.html",
        os.path.abspath("kept.html"),
    ):
        record["files"].append(report | {"name": name})
    Path("out/.tyto/map.json").write_text(json.dumps(record))
    run("map", "fan.wav", *MAP, "-o", "out")
    assert Path("kept.html").exists()


def test_saved_matrices_outlast_a_mapping_of_one():
    run("map", fan(), fan("other.wav", -0.1), *MAP, "--save-csm", "-o", "out")
    matrices = {name: Path("out", name).read_bytes() for name in ("csm-0.h5", "csm-1.h5")}
    for _ in range(2):
        run("map", "out/csm-0.h5", "-o", "out")
    assert {name: Path("out", name).read_bytes() for name in matrices} == matrices
    assert "is an input" in refusal("map", "out/csm-0.h5", "-o", "out", "--save-csm", "--overwrite")


def test_a_mapping_of_other_input_moves_the_earlier_one_aside():
    run("map", fan("d1/ZOOM0001.wav"), *MAP, "-o", "out")
    for _ in range(2):
        run("map", fan("d2/ZOOM0001.wav", -0.1), *MAP, "-o", "out")
    assert [first_x("out/earlier-1"), first_x("out")] == pytest.approx([0.1, -0.1], abs=0.01)
    assert not Path("out/earlier-2").exists()


def test_scenes_of_one_name_are_both_kept():
    first, second = take("d1/ZOOM0001.wav"), take("d2/ZOOM0001.wav", -100)
    for path in (first, second, first, second):
        run("scene", path, *SCENE, "-o", "out")
    assert sorted(path.name for path in Path("out").glob("*.csv")) == [
        "ZOOM0001-2.csv",
        "ZOOM0001.csv",
    ]
    assert azimuths("out/ZOOM0001") + azimuths("out/ZOOM0001-2") == pytest.approx([60, -100], abs=8)


def test_audio_stays_while_it_belongs_to_the_results():
    run("scene", take(), *SCENE, "-o", "out")
    before = contents("out/take")
    run("scene", "take.wav", *SCENE, "-o", "out", "--no-audio")
    assert contents("out/take") == before
    run("scene", take(azimuth=-20), *SCENE, "-o", "out", "--no-audio")
    assert not list(Path("out").rglob("*.wav"))


def test_results_do_not_go_among_mono_inputs():
    Path("take").mkdir()
    for number, channel in enumerate(place(bursts(1), 60).T):
        soundfile.write(f"take/mic{number}.wav", channel, 16000)
    assert "is an input" in refusal("scene", "take", *SCENE, "-o", ".", "--overwrite")
    assert len(os.listdir("take")) == 4


def test_a_simulation_replaces_only_its_own():
    command = "simulate", "map", "--array", "uma16", "--source", "0,0,70", "--seconds", 0.1, "-o"
    real = Path(fan("rec.wav")).read_bytes()
    assert "rec.wav" in refusal(*command, "rec.wav")
    assert Path("rec.wav").read_bytes() == real
    for name in ("new.wav", "new.wav", os.fsdecode(b"caf\xe9 100%41.wav")) * 2:
        run(*command, name)


def test_simulated_scenes_are_replaced_by_themselves_or_on_request(sounds):
    command = "simulate", "scene", "--sounds", sounds, "--seconds", 0.5, "-o", "set", "--scenes"
    for _ in range(2):
        run(*command, 3)
    assert "already holds scenes" in refusal(*command, 2)
    run(*command, 2, "--overwrite")
    assert [len(os.listdir(f"set/{part}")) for part in ("mix", "labels", "images")] == [2, 2, 2]


def test_training_keeps_a_users_log_and_resumes_without_a_record():
    command = "train", "map", "--array", "uma16", "--validation-cases", 4, "--batch", 4, "-o", "run"
    Path("run").mkdir()
    Path("run/log.csv").write_text("mine")
    assert "log.csv" in refusal(*command, "--steps", 2)
    Path("run/log.csv").unlink()
    run(*command, "--steps", 100000, "--minutes", 0.002)
    shutil.rmtree("run/.tyto")
    for _ in range(2):
        run(*command, "--resume", "--minutes", 0.002)


@pytest.mark.parametrize("damage", ["text", "missing", "late NaN"])
def test_one_bad_input_does_not_cost_the_others(damage):
    for good in (fan, take):
        names = good("a.wav"), "bad.wav", good("c.wav")
        samples = soundfile.read("a.wav")[0]
        samples[-900, 1] = np.nan
        if damage == "text":
            Path("bad.wav").write_text("no audio")
        elif damage == "late NaN":
            soundfile.write("bad.wav", samples, 16000, "FLOAT")
        job = ["map", *MAP] if good is fan else ["scene", *SCENE]
        done = run(*job, *names, "-o", job[0], "--format", "csv", status=1)
        assert "bad.wav" in done.stderr.splitlines()[-1]
        assert len(parse_rows(done.stdout)) == 2
    assert [row["case"] for row in parse_rows(Path("map/sources.csv").read_text())] == [0, 2]
    assert sorted(path.name for path in Path("scene").glob("[a-z]*")) == [
        name + end for name in "ac" for end in ("", ".csv", ".rttm")
    ]


def test_each_scene_has_its_own_warnings():
    Path("cut.wav").write_bytes(Path(take()).read_bytes()[:-9000])
    cut, whole = as_json("scene", "cut.wav", "take.wav", *SCENE)["scenes"]
    assert len(cut["warnings"]) == 1
    assert whole["warnings"] == []


def test_a_padded_file_is_completed_after_its_object_ends_and_its_silence_takes_no_room():
    silence = np.zeros((16000 * 66, 4))
    save_scene(np.concatenate([place(bursts(1), 30), silence, place(chime(1), -90)]), hiss=0)
    run("scene", "in.wav", *SCENE, "-o", "out", "--pad")
    objects, residual = read_objects("out/in")
    assert [entry["samples"] for entry in objects] == [len(residual)] * 2
    assert soundfile.info("out/in/object-1.wav").frames == len(residual)
    whole = residual + sum(entry["audio"] for entry in objects)
    assert np.abs(whole - soundfile.read("in.wav")[0]).max() < 1e-5
    for file in (os.stat(f"out/in/object-{number}.wav") for number in (1, 2)):
        assert 512 * file.st_blocks < 0.1 * file.st_size


def start(*arguments, **options):
    return subprocess.Popen(
        [TYTO, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    )


def begin_live(job):
    """The process, once it has told of a finding; and samples to go on with."""
    path, options = (
        (fan(seconds=1.5), [*MAP, *RAW, 16])
        if job == "map"
        else (take(seconds=5), [*SCENE, *RAW, 4])
    )
    samples = soundfile.read(path, dtype="float32")[0]
    process = start(job, "-", *options, "-o", "out")
    process.stdin.write(samples.tobytes())
    process.stdin.flush()
    while json.loads(process.stdout.readline())["type"] == "hint":
        pass
    return process, samples


@pytest.mark.parametrize("job", ["map", "scene"])
@pytest.mark.parametrize("ending", ["hang-up", "closed pipe", "NaN"])
def test_a_live_run_saves_what_it_has(job, ending):
    process, samples = begin_live(job)
    with process:
        if ending == "hang-up":
            process.send_signal(signal.SIGHUP)
        else:
            if ending == "NaN":
                samples[100, 2] = np.nan
            else:
                process.stdout.close()
            with contextlib.suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), samples.tobytes() * 2)
        assert process.wait(120) == (ending != "hang-up")
    if job == "map":
        assert first_x("out") == pytest.approx(0.1, abs=0.01)
    else:
        assert azimuths("out/input")[0] == pytest.approx(60, abs=8)
    assert not list(Path("out").rglob("*unfinished*"))


def test_a_killed_live_run_leaves_readable_files_that_no_later_run_removes():
    process, _ = begin_live("scene")
    folder = Path("out/input-unfinished-1")
    with process:
        while (
            not (folder / "residual.wav").exists() or (folder / "residual.wav").stat().st_size < 1e5
        ):
            time.sleep(0.05)
        process.kill()
    with open("take.wav", "rb") as file:
        run("scene", "-", *SCENE, "-o", "out", stdin=file)
    assert soundfile.info(folder / "residual.wav").frames > 4000
    assert '"type":"event"' in (folder / "findings.jsonl").read_text()


def test_runs_side_by_side_leave_one_whole_set():
    fan()
    processes = [
        start("map", "fan.wav", *MAP[:-1], hertz, "-o", "out") for hertz in (2000, 3000, 4000)
    ]
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    (picture,) = Path("out").glob("*Hz.png")
    hertz = parse_rows(Path("out/sources.csv").read_text())[0]["frequency_hz"]
    assert picture.name == f"map-0-{hertz:g}Hz.png"
