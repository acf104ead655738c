"""Voices as the speaker network hears them: at other speeds, in rooms, and separated from noise."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from .speaker import SUBBANDS, subband_powers

RATE = 16000
# A voice at another speed counts as another speaker. They are in tenths, with their probabilities.
SPEEDS = {8: 0.12, 9: 0.23, 10: 0.3, 11: 0.23, 12: 0.12}
# In samples, with their probabilities. Each is a multiple of ten hops, to suit every speed.
LENGTHS = {12800: 0.2, 20480: 0.3, 30720: 0.35, 40960: 0.15}
ROOMS, RESPONSE = 1000, 10240


def read_clip(path: Path) -> NDArray[np.float32]:
    clip, rate = soundfile.read(path, dtype="float32")
    if rate != RATE or clip.ndim != 1:
        raise ValueError(f"{path} is not mono at {RATE} Hz")
    return np.asarray(clip)


def read_speakers(folder: Path) -> list[NDArray[np.float32]]:
    """All of each speaker's clips, which are named SPEAKER_1, SPEAKER_2 and so on, end to end."""
    clips = defaultdict(list)
    for path in sorted(folder.iterdir()):
        clips[path.stem.rsplit("_", 1)[0]].append(read_clip(path))
    return [np.concatenate(own) for own in clips.values()]


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def draw_responses(count: int) -> Tensor:
    """A direct sound, sparse reflections that grow dense, and a tail whose treble dies sooner."""
    time = torch.arange(RESPONSE) / RATE
    density = (time / uniform(0.03, 0.12, count, 1)).square().clamp(0.003, 1)
    echoes = torch.randn(count, RESPONSE) * (torch.rand(count, RESPONSE) < density) / density.sqrt()
    bass = torch.fft.irfft(torch.fft.rfft(echoes) * torch.linspace(1, 0, RESPONSE // 2 + 1) ** 2)
    decay = -6.9 * time / uniform(0.15, 0.9, count, 1)
    tail = bass * decay.exp() + (echoes - bass) * (decay * uniform(1, 1.8, count, 1)).exp()
    responses = functional.normalize(tail, dim=1) * 10 ** (uniform(-14, 9, count, 1) / 20)
    responses[: count // 8] = 0
    responses[:, 0] = 1
    return responses


def smooth_field(count: int, knots: tuple[int, int], hops: int) -> Tensor:
    """(count, sub-bands, hops) of normal values, which are independent only at the knots."""
    field = torch.randn(count, 1, *knots)
    return functional.interpolate(field, (SUBBANDS, hops), mode="bilinear")[:, 0]


def unit_mean(power: Tensor) -> Tensor:
    return power / (power.mean((1, 2), keepdim=True) + 1e-20)


class Voices:
    """Draws batches of sub-band powers, and the number of each one's speaker and speed."""

    def __init__(self, voices: Path, noises: list[Path], seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.speech = read_speakers(voices)
        self.classes = len(self.speech) * len(SPEEDS)
        shares = np.array([len(own) for own in self.speech]) ** 0.75
        self.shares = shares / shares.sum()
        responses = draw_responses(ROOMS)
        self.rooms = {length: torch.fft.rfft(responses, length) for length in LENGTHS}
        clips = [read_clip(path) for folder in noises for path in sorted(folder.iterdir())]
        powers = [unit_mean(subband_powers(torch.from_numpy(clip)[None]))[0] for clip in clips]
        self.noise = torch.cat(powers, 1)

    def spectrum(self, speaker: int, speed: int, length: int) -> Tensor:
        speech, taken = self.speech[speaker], length * speed // 10
        start = self.random.integers(len(speech))
        piece = speech[start : start + taken]
        if len(piece) < taken:
            piece = np.resize(np.concatenate([piece, speech[:taken]]), taken)
        spectrum = torch.fft.rfft(torch.from_numpy(piece))
        return functional.pad(spectrum, (0, length // 2 + 1 - len(spectrum)))

    def separated(self, speech: Tensor) -> Tensor:
        """With noise or another talker, under a mask that is more or less wrong."""
        count, _, hops = speech.shape
        starts = self.random.integers(self.noise.shape[1] - hops, size=count)
        noise = unit_mean(torch.stack([self.noise[:, start : start + hops] for start in starts]))
        talks = uniform(0, 1, count, 1, 1) < 0.15
        noise = (noise + talks * speech.roll(1, 0)) * 10 ** (uniform(-35, -2, count, 1, 1) / 10)
        mixture = speech + noise + (speech * noise).sqrt() * uniform(-1.5, 1.5, *speech.shape)
        error = smooth_field(count, (24, hops // 4), hops) * uniform(0.3, 1.5, count, 1, 1)
        ratio = ((speech + 1e-9) / (noise + 1e-9)).log() * uniform(0.4, 1, count, 1, 1)
        mask = (ratio + error).sigmoid()
        return mixture * torch.where(uniform(0, 1, count, 1, 1) < 0.65, mask.square(), 1)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        length = self.random.choice(list(LENGTHS), p=list(LENGTHS.values()))
        speakers = self.random.choice(len(self.speech), count, p=self.shares)
        speeds = self.random.choice(list(SPEEDS), count, p=list(SPEEDS.values()))
        spectra = [self.spectrum(*own, length) for own in zip(speakers, speeds, strict=True)]
        # The convolution is circular, so a piece begins in a tail, as it does in running speech.
        heard = torch.stack(spectra) * self.rooms[length][torch.randint(ROOMS, (count,))]
        # Microphones differ, and the network must not know a speaker by one.
        colour = (0.9 * smooth_field(count, (7, 1), 1)).exp()
        speech = unit_mean(subband_powers(torch.fft.irfft(heard)) * colour)
        labels = speakers * len(SPEEDS) + speeds - min(SPEEDS)
        return self.separated(speech), torch.from_numpy(labels)
