"""Simulated talk round a small array, for the benchmarks of `tyto scene`."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile
from numpy.typing import NDArray
from scipy.signal import oaconvolve

RATE = 16000
Floats = NDArray[np.float64]


def unit(azimuth_deg: Floats, elevation_deg: Floats) -> Floats:
    azimuth, elevation = np.radians(azimuth_deg), np.radians(elevation_deg)
    flat = np.cos(elevation)
    return np.column_stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)])


TETRA = 0.042 * unit(np.array([45, -45, 135, -135]), np.array([35, -35, -35, 35]))


def read_voices(sounds: Path, pattern: str = "*") -> list[Floats]:
    """Each adult's clips in a row, if those last 6 s. They are mono, 16 kHz and named NAME_N."""
    clips = defaultdict(list)
    for path in sorted(sounds.glob(f"*male_speech/{pattern}")):
        clips[path.stem.rpartition("_")[0]].append(soundfile.read(path)[0])
    voices = [np.concatenate(own) for own in clips.values()]
    return [voice / voice.std() for voice in voices if len(voice) > 6 * RATE]


def record(
    rng: np.random.Generator,
    speech: Floats,
    directions: Floats,
    path: Path,
    microphones: Floats = TETRA,
) -> None:
    """In a random shoebox, with a reverberation time of 0.3 to 0.7 s and hiss 30 dB down."""
    size = rng.uniform([5, 5, 3], [8, 8, 4])
    absorption, order = pra.inverse_sabine(rng.uniform(0.3, 0.7), size)
    room = pra.ShoeBox(size, RATE, materials=pra.Material(absorption), max_order=min(order, 40))
    room.add_microphone_array((size / 2 + microphones).T)
    for direction in directions:
        room.add_source(size / 2 + rng.uniform(1, 2) * direction)
    room.compute_rir()
    heard = np.zeros((speech.shape[1], len(microphones)), np.float32)
    for channel, responses in enumerate(room.rir):
        for signal, response in zip(speech, responses, strict=True):
            heard[:, channel] += oaconvolve(signal, response)[: len(heard)]
    hiss = 0.03 * heard.std() * rng.normal(size=heard.shape)
    soundfile.write(path, 0.05 * (heard + hiss) / heard.std(), RATE, "FLOAT")
