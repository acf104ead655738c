"""Talkers are told apart, and named, by their voices."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scene_support import place, save_scene, talker
from scipy.signal import resample_poly
from support import BUILD, ROOT, as_json, parse_rows, refusal, run

TURN, GAP = 48000, 8000
WOMAN, MAN, OTHER_MAN = "librispeech-237", "librispeech-260", "librispeech-908"


def speech(shared, speaker):
    clips = sorted((shared / "voices").glob(f"*/{speaker}_*"))
    sound = np.concatenate([soundfile.read(clip)[0] for clip in clips])
    return 0.05 * sound / sound.std()


def meeting(shared, *turns):
    """Each turn is a speaker and an azimuth, and has other words than the rest."""
    voices = {speaker: speech(shared, speaker) for speaker, _ in turns}
    parts = [
        place(np.pad(voices[speaker][index * TURN :][:TURN], (GAP, 0)), azimuth, 15)
        for index, (speaker, azimuth) in enumerate(turns)
    ]
    return save_scene(np.vstack(parts))


def owners(path, turns, *options):
    """The event that most of each turn's last second has."""
    printed = run("scene", path, "--array", "tetra", "--format", "jsonl", *options).stdout
    events = [line for line in map(json.loads, printed.splitlines()) if line["type"] == "event"]
    found = []
    for end_s in np.arange(1, turns + 1) * (TURN + GAP) / 16000:
        own = [event for event in events if end_s - 1 < event["time_s"] < end_s]
        found.append(max(own, key=lambda event, own=own: sum(e["id"] == event["id"] for e in own)))
    return found


def numbers(*arguments):
    return [event["id"] for event in owners(*arguments)]


@pytest.mark.release
@pytest.mark.parametrize("options", [[], ["--low-latency"]])
def test_voices_split_a_direction_and_follow_a_change_of_seat(shared, options):
    path = meeting(shared, (WOMAN, 40), (MAN, 40), (WOMAN, 40), (MAN, 40), (WOMAN, -90))
    assert numbers(path, 5, *options) == [1, 2, 1, 2, 1]


@pytest.mark.release
def test_seats_ten_degrees_apart_are_two_unless_there_is_one_speaker(shared):
    path = meeting(shared, (MAN, 40), (WOMAN, 50), (MAN, 40), (WOMAN, 50))
    assert numbers(path, 4) == [1, 2, 1, 2]
    assert numbers(path, 4, "--speakers", 1) == [1, 1, 1, 1]


@pytest.mark.release
def test_the_number_of_speakers_parts_like_voices_in_close_seats(shared):
    path = meeting(shared, (MAN, 40), (OTHER_MAN, 50), (MAN, 40), (OTHER_MAN, 50))
    assert numbers(path, 4, "--speakers", 2) == [1, 2, 1, 2]


@pytest.mark.release
def test_a_voice_gives_its_name_to_its_talker_in_every_output(shared):
    path, name = meeting(shared, (MAN, 40), (WOMAN, -60)), 'Zoë "Z", <b>'
    soundfile.write("her.wav", resample_poly(speech(shared, WOMAN)[-160000:], 3, 1), 48000)
    soundfile.write("absent.flac", speech(shared, OTHER_MAN)[-160000:], 16000)
    voices = ["--voice", f"{name}=her.wav", "--voice", "Absent=absent.flac"]
    printed = run("scene", path, "--array", "tetra", *voices, "-o", "out", "--format", "csv").stdout
    assert [row["speaker"] for row in parse_rows(printed)] == ["", name]
    objects = json.loads(Path("out/in/objects.json").read_text())["objects"]
    assert [entry["speaker"] for entry in objects] == [None, name]
    with open("out/in/tracks.csv", newline="") as file:
        assert {(r["id"], r["speaker"]) for r in csv.DictReader(file)} == {("1", ""), ("2", name)}
    turns = [line.split(" ") for line in Path("out/in.rttm").read_text().splitlines()]
    assert {turn[7] for turn in turns} == {"object-1", name.replace(" ", "_")}
    report = Path("out/in/report.html").read_text()
    assert "Zo" in report and '", <b>' not in report
    assert [e.get("speaker") for e in owners(path, 2, *voices, "--low-latency")] == [None, name]


def test_one_voice_from_two_sides_at_once_is_two_talkers():
    path = save_scene(place(talker(), 60), place(np.roll(talker(), 22000), 140))
    objects = as_json("scene", path, "--array", "tetra")["scenes"][0]["objects"]
    assert sorted(entry["azimuth_deg"] for entry in objects) == pytest.approx([60, 140], abs=8)


def test_what_cannot_be_a_voice_is_refused():
    path = save_scene(place(talker(), 60))
    soundfile.write("short.wav", talker()[:8000], 16000)
    soundfile.write("silent.wav", np.zeros(32000), 16000)
    scene = ["scene", path, "--array", "tetra"]
    assert "NAME=FILE" in refusal(*scene, "--voice", "short.wav", status=2)
    assert "missing.wav" in refusal(*scene, "--voice", "Ann=missing.wav")
    for clip in ("short.wav", "silent.wav"):
        assert f"{clip} has 0." in refusal(*scene, "--voice", f"Ann={clip}")
    assert "speech" in refusal(*scene, "--speakers", 2, "--only", "dog", status=2)
    soundfile.write("her.wav", talker(), 16000)
    (found,) = as_json(*scene, "--voice", "Ann=her.wav")["scenes"][0]["objects"]
    assert found["speaker"] == "Ann"


@pytest.mark.release
def test_the_speaker_network_is_its_twin():
    import torch
    from tyto.twins.files import Model
    from tyto.twins.layers import Layer
    from tyto.twins.speaker import embed, subband_powers

    # The hiss leaves no pause, which the library would cut out.
    clip = talker()[: 79 * 256] + 0.02 * np.random.default_rng(0).normal(size=79 * 256)
    soundfile.write("clip.wav", clip, 16000, "FLOAT")
    printed = subprocess.check_output([BUILD / "tyto-voices", "clip.wav"], text=True)
    net = Layer(Model.load(ROOT / "models/speaker.safetensors").weights) / "speaker"
    wanted = embed(net, subband_powers(torch.tensor(np.pad(clip, 256)).float()[None]))
    assert np.array(printed.split(), float) == pytest.approx(wanted[0].detach().numpy(), abs=2e-3)


@pytest.mark.release
def test_training_goes_on_from_the_shipped_weights(sounds):
    from tyto.twins.files import Model

    Path("voices").mkdir()
    for speed in (2, 3):
        soundfile.write(f"voices/speaker{speed}_1.wav", resample_poly(talker(), 3, speed), 16000)
    shipped = ROOT / "models/speaker.safetensors"
    subprocess.run(
        [sys.executable, "-m", "tyto.twins.speaker_training", "--from", shipped, "--steps", "1",
         "--voices", Path("voices").resolve(), "--noise", sounds / "noise",
         "-o", Path("more.safetensors").resolve()],
        cwd=ROOT / "python",
        check=True,
    )  # fmt: skip
    before, after = Model.load(shipped), Model.load(Path("more.safetensors"))
    name = "speaker.gather.weight"
    assert len(after.runs) == len(before.runs) + 1
    assert 0 < (after.weights[name] - before.weights[name]).abs().max() < 0.01
