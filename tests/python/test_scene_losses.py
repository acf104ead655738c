"""Sound that comes from one direction is an object's, in files and in streams."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scene_support import direction, in_room, place, read_objects, save_scene, snr_db, talker
from scipy.signal import butter, resample_poly, sosfilt
from support import TYTO, as_json, degrees_between, run

ROOM = np.array([6.0, 5, 3])


def objects_of(path, *options):
    return as_json("scene", path, *options)["scenes"][0]["objects"]


@pytest.mark.release
@pytest.mark.parametrize("cut_s", [0, 0.35, 1, 1.75, 2.4, 3])
def test_no_cut_loses_the_last_sentence_in_a_city_square(shared, cut_s):
    samples, rate = soundfile.read(shared / "measured/square-talker.flac")
    soundfile.write("cut.wav", samples[int(cut_s * rate) :], rate, "FLOAT")
    objects = objects_of("cut.wav", "--array", shared / "measured/square-talker-mics.csv")
    (man,) = (entry for entry in objects if entry["class"].endswith("speech"))
    last = sum(max(t["end_s"] - max(t["start_s"], 6.6 - cut_s), 0) for t in man["turns"])
    assert man["start_s"] < 2 and last > 2


@pytest.mark.parametrize("with_talker", [False, True])
def test_a_sound_above_8_khz_is_an_object(with_talker):
    t = np.arange(5 * 48000) / 48000
    sweep = 0.07 * np.sin(2 * np.pi * np.cumsum(8500 + 2500 * (6 * t % 1)) / 48000)
    chirp = place(sweep * np.sin(6 * np.pi * t) ** 2, 100, 10, rate=48000)
    speech = place(np.resize(resample_poly(talker(), 3, 1), len(t)), -40, 0, rate=48000)
    path = save_scene(chirp, with_talker * speech, rate=48000, hiss=1e-4)
    run("scene", path, "--array", "tetra", "-o", "out", "--no-report")
    objects, _ = read_objects("out/in")
    (found,) = (entry for entry in objects if not entry["class"].endswith("speech"))
    assert len(objects) == 1 + with_talker and found["class"] == "unknown"
    assert degrees_between(direction(found), (100, 10)) < 5
    assert snr_db(chirp, found["audio"]) > 10


def test_hiss_above_8_khz_has_no_direction():
    noise = np.random.default_rng(0).normal(size=(96000, 4))
    hiss = 0.01 * sosfilt(butter(8, 10000, "high", fs=48000, output="sos"), noise, axis=0)
    assert objects_of(save_scene(hiss, rate=48000, hiss=1e-5), "--array", "tetra") == []


@pytest.mark.release
def test_each_clap_comes_through_a_stream():
    rng, images = np.random.default_rng(1), []
    for index in range(3):
        clap = rng.normal(size=320) * np.exp(-np.arange(320) / 64)
        sound = np.roll(np.pad(clap, (0, 63680)), 11200 + 21000 * index)
        images.append(in_room(ROOM, 0.35, (30 + 120 * index, 15), sound, order=12))
    objects = objects_of(save_scene(*images, hiss=0), "--array", "tetra", "--low-latency")
    assert [e["azimuth_deg"] % 360 for e in objects] == pytest.approx([30, 150, 270], abs=8)


@pytest.mark.release
def test_the_first_word_is_played_as_loud_from_a_pipe_as_from_a_file():
    word = np.pad(talker()[:7000], (16500, 40500))
    path = save_scene(in_room(ROOM, 0.35, (60, 15), word, order=12), hiss=1e-4)
    levels = []
    for name in (path, "-"):
        command = [TYTO, "scene", name, "--array", "tetra", "--play", "speech"]
        played = subprocess.check_output(command, input=Path(path).read_bytes())
        levels.append(20 * np.log10(np.frombuffer(played, "<i2").std() + 1e-9))
    assert levels[0] > 40 and levels[1] == pytest.approx(levels[0], abs=3)


@pytest.mark.release
def test_a_stream_of_speech_alone_lists_no_motor(shared):
    clips = sorted((shared / "sounds/valid/machine_hum").iterdir())
    hums = [np.resize(soundfile.read(clip)[0], 96000) for clip in clips[:4]]
    motors = [place(0.008 * hum / hum.std(), 45 + 90 * i, -40) for i, hum in enumerate(hums)]
    path = save_scene(*motors, place(np.pad(talker(), (32000, 0)), 100, 20))
    (found,) = objects_of(path, "--array", "tetra", "--low-latency", "--only", "speech")
    assert degrees_between(direction(found), (100, 20)) < 10 and found["start_s"] < 2.6
