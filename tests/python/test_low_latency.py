"""The causal scene model, and the player."""

import json
import subprocess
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
from scipy.signal import resample_poly
from support import BUILD, ROOT, TYTO, UMA16, as_json, degrees_between, refusal, run

LOW = ["--array", "tetra", "--low-latency"]
DELAY_S = 0.25


def two_sounds():
    return place(talker(), 60, 10), place(bursts(4), -70, 10)


def with_hiss(samples):
    return samples + 1e-3 * np.random.default_rng(9).normal(size=samples.shape)


def findings(samples, rate, block):
    """Each with the samples that had been pushed when it came."""
    with tyto.SceneStream("tetra", rate, 4, enhance=True) as stream:
        found = [
            (min(at + block, len(samples)), stream.push(samples[at : at + block]))
            for at in range(0, len(samples), block)
        ]
        return [*found, (len(samples), stream.finish())]


def before(found, rate, time_s):
    events = [event for _, new in found for event in new.events if event.time_s < time_s]
    end = int(time_s * rate)
    blocks = [
        block for _, new in found for block in new.audio + new.enhanced if block.start_sample < end
    ]
    return events, sorted(
        (b.start_sample, b.id, b.samples[: end - b.start_sample].tobytes()) for b in blocks
    )


@pytest.mark.release
@pytest.mark.parametrize("rate", [16000, 44100])
def test_later_input_changes_nothing_that_was_given_out(rate):
    samples = with_hiss(
        resample_poly(np.tile(sum(two_sounds()), (2, 1))[:88000], rate, 16000, axis=0)
    )
    found, rng = findings(samples, rate, rate // 250), np.random.default_rng(rate)
    for pushed, new in found:
        times = [e.time_s for e in new.events] + [
            b.start_sample / rate for b in new.audio + new.enhanced
        ]
        assert pushed / rate - min(times, default=np.inf) < DELAY_S
    for time_s in rng.uniform(1, 5.2, 4):
        changed = samples.copy()
        changed[int(time_s * rate) :] = rng.normal(size=changed[int(time_s * rate) :].shape)
        other = findings(changed, rate, int(rng.integers(100, 9000)))
        events, blocks = before(other, rate, time_s - DELAY_S)
        assert len(events) > 4 and (events, blocks) == before(found, rate, time_s - DELAY_S)
        assert before(other, rate, time_s + DELAY_S) != before(found, rate, time_s + DELAY_S)


@pytest.mark.parametrize("rate", [8000, 48000])
def test_objects_and_residual_add_up_to_a_file(rate):
    images = [resample_poly(image, rate, 16000, axis=0)[:-77] for image in two_sounds()]
    run("scene", save_scene(*images, rate=rate), *LOW, "--enhance", "-o", "out")
    objects, residual = read_objects("out/in")
    assert (
        abs(sum(e["audio"] for e in objects) + residual - soundfile.read("in.wav")[0]).max() < 1e-5
    )
    objects.sort(key=lambda entry: -entry["azimuth_deg"])
    for entry, image, truth in zip(objects, images, [(60, 10), (-70, 10)], strict=True):
        assert degrees_between(direction(entry), truth) < 8
        assert si_sdr_db(image[:, 2], entry["audio"][:, 2]) > 8
        heard = image[entry["start_sample"] :, 0][: entry["samples"]]
        assert si_sdr_db(heard, soundfile.read(Path("out/in", entry["enhanced_file"]))[0]) > 8
        assert entry["level_dbfs"] == pytest.approx(
            10 * np.log10(np.sum(image[:, 0] ** 2) / rate / entry["active_s"]), abs=2
        )
    assert objects[0]["class"].endswith("speech")


@pytest.mark.parametrize("frames", [1, 300, 2048])
def test_the_shortest_inputs_and_silence(frames):
    soundfile.write("in.wav", np.zeros((frames, 4)), 16000)
    run("scene", "in.wav", *LOW, "-o", "out")
    objects, residual = read_objects("out/in")
    assert objects == [] and residual.shape == (frames, 4)


@pytest.mark.release
def test_talkers_in_a_room_keep_their_numbers_over_a_long_pause():
    size, pause = np.array([6.0, 5, 3]), np.zeros((70 * 16000, 4))
    first, second = (
        in_room(size, 0.4, (40, 10), talker()),
        in_room(size, 0.4, (-60, 0), resample_poly(np.roll(talker(), 22000), 3, 2)),
    )
    path = save_scene(np.vstack([first, second, pause, 0.1 * first, second]), hiss=1e-4)
    lines = map(json.loads, run("scene", path, *LOW, "--format", "jsonl").stdout.splitlines())
    events = [line for line in lines if line["type"] == "event"]
    assert -45 < np.median([e["level_dbfs"] for e in events]) < -15
    for start_s, number in [(0.5, 1), (4.5, 2), (78.5, 1), (82.5, 2)]:
        assert {e["id"] for e in events if start_s < e["time_s"] < start_s + 3} == {number}


def test_what_the_user_knows_holds_too():
    path = save_scene(*two_sounds())
    (speech,) = as_json("scene", path, *LOW, "--only", "speech")["scenes"][0]["objects"]
    assert degrees_between(direction(speech), (60, 10)) < 8
    (chosen,) = as_json("scene", path, *LOW, "--sources", 1, "--at=-70,10")["scenes"][0]["objects"]
    assert degrees_between(direction(chosen), (-70, 10)) < 8
    assert "causal" in refusal("scene", path, *LOW, "--model", "shipped", status=2)


def test_a_channel_that_dies_is_left_out():
    samples = with_hiss(place(bursts(10), 30, 40, UMA16))
    samples[32000:, 0] = 0
    done = run(
        "scene",
        save_scene(samples, hiss=0),
        "--array",
        "uma16",
        "--low-latency",
        "--format",
        "json",
    )
    objects = json.loads(done.stdout)["scenes"][0]["objects"]
    assert "channel 0 " in done.stderr and "left out" in done.stderr
    assert degrees_between(direction(objects[0]), (30, 40)) < 8 and objects[0]["end_s"] > 9


@pytest.mark.parametrize(
    ("choice", "wanted"), [("speech", 0), ("-70,10", 1), ("loudest", 0), ("-65", 1)]
)
def test_play_gives_one_sound_and_no_text(choice, wanted):
    images = place(talker(), 60, 10), 0.5 * place(chime(4), -70, 10)
    piped = Path(save_scene(*images)).read_bytes()
    done = subprocess.run(
        [TYTO, "scene", "-", "--array", "tetra", f"--play={choice}"],
        input=piped,
        capture_output=True,
        check=True,
    )
    played = np.frombuffer(done.stdout, "<i2") / 32768
    assert len(played) == len(images[0]) and b"S16_LE at 16000 Hz" in done.stderr
    assert si_sdr_db(images[wanted][8000:, 0], played[8000:]) > 8


def test_play_refuses_an_unknown_class():
    assert "'yeti'" in refusal("scene", save_scene(*two_sounds()), *LOW, "--play", "yeti", status=2)


@pytest.mark.release
def test_a_stream_allocates_nothing_between_the_tests_of_its_channels():
    with_hiss(np.tile(sum(two_sounds()), (5, 1))).astype("float32").tofile("in.raw")
    source = ROOT / "tests/programs/count_allocations.c"
    subprocess.run(
        [
            "cc",
            source,
            "-I",
            ROOT / "include",
            BUILD / "libtyto.so",
            f"-Wl,-rpath,{BUILD}",
            "-o",
            "count",
        ],
        check=True,
    )
    counts = np.array(
        subprocess.run(["./count", "in.raw"], capture_output=True, check=True).stdout.split(), int
    )
    assert len(counts) == 156 and counts[0] > 0
    assert set(np.flatnonzero(counts[32:]) % 32) <= {31}
