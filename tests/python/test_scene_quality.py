"""The shipped scene model in rooms that pyroomacoustics renders."""

import numpy as np
import pyroomacoustics
import pytest
import soundfile
from scene_support import bursts, chime, direction, read_objects, save_scene
from scipy.signal import resample_poly
from support import TETRA, degrees_between, run, unit

SPEECH = "/usr/share/sounds/alsa/{}.wav"  # from alsa-utils
LENGTH = 64000


def talker() -> np.ndarray:
    words = [
        soundfile.read(SPEECH.format(name))[0] for name in ("Front_Left", "Rear_Right", "Side_Left")
    ]
    return np.resize(resample_poly(np.concatenate(words), 1, 3), LENGTH)


def image(size, reverberation_s, towards, sound) -> np.ndarray:
    absorption, _ = pyroomacoustics.inverse_sabine(reverberation_s, size)
    room = pyroomacoustics.ShoeBox(
        size, fs=16000, materials=pyroomacoustics.Material(absorption), max_order=20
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


@pytest.mark.release
def test_a_talker_and_another_sound_in_six_rooms():
    gains, errors, counts, named = [], [], [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        size, azimuth = rng.uniform([5, 4, 2.8], [8, 7, 3.5]), rng.uniform(-180, 180)
        truths = [(azimuth + turn, rng.uniform(-20, 30)) for turn in (0, rng.uniform(60, 180))]
        sounds = talker(), chime(4) if seed % 2 else bursts(4, seed=seed)
        images = [
            image(size, 0.25 + 0.05 * seed, *pair) for pair in zip(truths, sounds, strict=True)
        ]
        run("scene", save_scene(*images), "--array", "tetra", "-o", "out", "--no-report")
        objects, _ = read_objects("out/in")
        counts.append(len(objects))
        for truth, heard in zip(truths, images, strict=True):
            nearest = min(
                objects, key=lambda entry, truth=truth: degrees_between(direction(entry), truth)
            )
            errors.append(degrees_between(direction(nearest), truth))
            gains.append(
                si_sdr_db(heard[:, 0], nearest["audio"][:, 0])
                - si_sdr_db(heard[:, 0], sum(images)[:, 0])
            )
            named.append(nearest["class"])
    # The shipped model has 17.7 dB and 1.8 degrees.
    assert np.mean(gains) > 16.5
    assert np.median(errors) < 3
    assert counts == [2] * 6
    assert named[::2] == ["female_speech"] * 6
