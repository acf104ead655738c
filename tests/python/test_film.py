"""The intervals' maps as a film, read back by ffmpeg."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tyto
from PIL import Image
from support import UMA16, noise_recording, refusal, run, save_acoular

RATE = 16000
SETUP = [
    "--array",
    "uma16",
    "--distance",
    0.5,
    "--freq",
    4000,
    "--band",
    "third",
    "--method",
    "das",
]
SETUP += ["--region=-0.3,0.3,-0.3,0.3", "--interval", 0.25]
PHOTO_GREY = 90


def three_moments():
    """A source at -x, then at +x, and then there 30 dB fainter, for 0.25 s each."""
    moments = [(-0.2, 1), (0.2, 1), (0.2, 0.03)]
    return np.concatenate(
        [
            noise_recording(UMA16, [(x, 0, 0.5)], rms, seconds=0.25, seed=i)
            for i, (x, rms) in enumerate(moments)
        ]
    )


def decoded(path, *options):
    command = ["ffmpeg", "-v", "error", "-i", f"file:{path}", *map(str, options), "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def map_at(path, time_s):
    """The middle of the frame, which the map fills."""
    png = decoded(path, "-ss", time_s, "-frames:v", 1, "-f", "image2pipe", "-c:v", "png")
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)
    height, width, _ = pixels.shape
    return pixels[height // 3 : height // 2, width // 6 : 3 * width // 4]


def streams(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", f"file:{path}"]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {stream["codec_type"]: stream for stream in listed["streams"]}


@pytest.mark.release
def test_the_film_follows_the_source_over_the_photo_with_the_sound():
    samples, name = three_moments(), "-a film; $(of) %d:it.mp4"
    Image.new("L", (64, 64), PHOTO_GREY).save("photo.png")
    photo = ["--photo", "photo.png", "--field-of-view", 90]
    said = run("map", save_acoular(samples, RATE), *SETUP, *photo, f"--video={name}").stderr
    assert "holds the recording's sound" in said
    assert {path.name for path in Path().iterdir()} == {name, "photo.png", "time.h5", ".tyto"}
    assert float(streams(name)["video"]["duration"]) == pytest.approx(0.75, abs=0.05)
    first, second, quiet = (map_at(name, time_s) for time_s in (0.12, 0.37, 0.62))
    reddest = [(f[..., 0] - f[..., 1]).sum(0).argmax() / f.shape[1] for f in (first, second)]
    assert reddest[0] < 0.4 < 0.6 < reddest[1]
    assert np.ptp(quiet) < 10 and PHOTO_GREY <= quiet.mean() < 200
    sound = np.frombuffer(decoded(name, "-ar", RATE, "-f", "f32le"), np.float32)[: len(samples)]
    assert max(np.corrcoef(sound, channel)[0, 1] for channel in samples.T) > 0.9
    assert 0.3 < abs(sound).max() < 1


@pytest.mark.release
def test_python_films_samples_in_memory_without_their_sound():
    recording = tyto.Recording(three_moments()[:8000], RATE)
    options = {"array": "uma16", "distance": 0.5, "freq": 4000, "interval": 0.1, "average": 0.2}
    tyto.map(recording, **options, video="silent.mkv", audio=False)
    assert list(streams("silent.mkv")) == ["video"]
    assert np.abs(map_at("silent.mkv", 0.05) - map_at("silent.mkv", 0.45)).mean() > 20


def test_no_file_of_the_users_is_lost_and_a_refusal_names_its_cause():
    path = save_acoular(three_moments()[:4000], RATE)
    Path("holiday.mp4").write_text("mine")
    assert "not on record as tyto's own" in refusal("map", path, *SETUP, "--video", "holiday.mp4")
    assert Path("holiday.mp4").read_text() == "mine"
    Path("take.mov").symlink_to(path)
    assert "is an input" in refusal("map", path, *SETUP, "--video", "take.mov", "--overwrite")
    assert "must end in .mp4" in refusal("map", path, *SETUP, "--video", "a.gif", status=2)
    assert "--interval 0.1" in refusal("map", path, *SETUP[:-2], "--video", "a.mp4", status=2)
    assert "one recording" in refusal("map", path, path, *SETUP, "--video", "a.mp4", status=2)
    Path("bin").mkdir()
    elsewhere = os.environ | {"PATH": str(Path("bin").resolve())}
    assert "install ffmpeg" in refusal("map", path, *SETUP, "--video", "a.mp4", env=elsewhere)
    assert not Path("a.mp4").exists()
