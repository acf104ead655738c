"""Scenes made without tyto, and reading what it writes."""

import json
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import butter, resample_poly, sosfilt
from support import TETRA, as_json, propagate, run, unit

SPEECH = "/usr/share/sounds/alsa/{}.wav"  # from alsa-utils
LENGTH = 64000
FIRST = Path("first/model.safetensors")


def train_first(sounds, *settings):
    """Writes FIRST: a tiny model with a recogniser, after one step."""
    design = ["frames=10,slots=3,width=16,blocks=2,recogniser_width=2,examples=12", *settings]
    run("train", "scene", "--sounds", sounds, "--set", ",".join(design), "-o", FIRST.parent,
        "--steps", 1, "--batch", 1, "--validation-cases", 1, "--threads", 1)  # fmt: skip


def bursts(seconds, rate=16000, seed=0):
    """Noise that is switched on and off four times a second."""
    t = np.arange(int(seconds * rate)) / rate
    noise = sosfilt(
        butter(2, (300, 3000), "band", fs=rate, output="sos"),
        np.random.default_rng(seed).normal(size=len(t)),
    )
    return noise * np.exp(-25 * (t % 0.25)) * 0.3


def chime(seconds, rate=16000):
    t = np.arange(int(seconds * rate)) / rate
    partials = sum(np.sin(2 * np.pi * 620 * k * t) / k for k in (1, 2, 2.76, 4.1, 5.4, 8.9))
    return 0.08 * partials * np.exp(-2 * (t % 0.8))


def place(signal, azimuth, elevation=0, array=TETRA, rate=16000):
    return propagate(array, 2 * unit(azimuth, elevation)[None], signal[None], rate)


def talker() -> np.ndarray:
    words = [
        soundfile.read(SPEECH.format(name))[0] for name in ("Front_Left", "Rear_Right", "Side_Left")
    ]
    return np.resize(resample_poly(np.concatenate(words), 1, 3), LENGTH)


def in_room(size, reverberation_s, towards, sound, order=20) -> np.ndarray:
    import pyroomacoustics

    absorption, _ = pyroomacoustics.inverse_sabine(reverberation_s, size)
    room = pyroomacoustics.ShoeBox(
        size, fs=16000, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    middle = size * (0.45, 0.55, 0.45)
    room.add_microphone_array((middle + TETRA).T)
    room.add_source(middle + 1.5 * unit(*towards), signal=sound)
    room.simulate()
    heard = room.mic_array.signals.T[:LENGTH]
    return 0.02 * heard / heard.std()


def si_sdr_db(truth, estimate) -> float:
    target = truth * (truth @ estimate) / (truth @ truth)
    return 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))


def save_scene(*images, rate=16000, path="in.wav", hiss=1e-3):
    mixture = sum(images)
    mixture = mixture + hiss * np.random.default_rng(9).normal(size=mixture.shape)
    soundfile.write(path, mixture, rate, "FLOAT")
    return path


def analysed(*arguments) -> dict:
    """What objects.json would hold."""
    return as_json("scene", *arguments, "--threads", 1)["scenes"][0]


def read_objects(folder):
    """Each entry of objects.json, with its `audio` at full length; and the residual."""
    folder = Path(folder)
    residual = soundfile.read(folder / "residual.wav", always_2d=True)[0]
    objects = json.loads((folder / "objects.json").read_text())["objects"]
    for entry in objects:
        audio, start = soundfile.read(folder / entry["file"])[0], entry["start_sample"]
        entry["audio"] = np.pad(audio, ((start, len(residual) - start - len(audio)), (0, 0)))
    return objects, residual


def direction(entry):
    return entry["azimuth_deg"], entry["elevation_deg"]


def snr_db(truth, estimate):
    return 10 * np.log10(np.sum(truth**2) / np.sum((estimate - truth) ** 2))


def write_sounds(folder: Path) -> Path:
    """A few synthetic clips in three classes, and noise."""
    rng = np.random.default_rng(0)
    t = np.arange(48000) / 16000
    for number in range(2):
        pitch = 300 + 170 * number
        clips = {
            "bell": sum(np.sin(2 * np.pi * pitch * k * t) / k for k in (1, 2.4, 4.1, 6.7))
            * np.exp(-3 * (t % 1)),
            "knock": rng.normal(size=len(t)) * np.exp(-40 * (t % 0.31)),
            "water_tap": np.diff(rng.normal(size=len(t)), prepend=0) * (1.2 + np.sin(23 * t)),
            "noise": rng.normal(size=len(t)),
        }
        for name, clip in clips.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / name / f"{number}.wav", 0.7 * clip / np.abs(clip).max(), 16000)
    return folder
