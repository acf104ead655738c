"""What a pretrained Whisper encoder hears in each training clip."""

from pathlib import Path

import soundfile
import torch
from torch import Tensor
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from .batches import SCENE_RATE, list_clips

LONGEST, LEAD, TOKEN_SAMPLES = 4 * SCENE_RATE, 800, 320
TRAITS = 128


class Teacher:
    def __init__(self, name: str, device: str) -> None:
        self.extractor = WhisperFeatureExtractor.from_pretrained(name)
        self.encoder = WhisperModel.from_pretrained(name).encoder.eval().to(device)

    @torch.no_grad()
    def hear(self, clip: Path) -> Tensor:
        """The mean and deviation of each layer but the first."""
        samples = torch.from_numpy(soundfile.read(clip, LONGEST, dtype="float32")[0])
        padded = functional.pad(samples, (LEAD, max(2 * LEAD, SCENE_RATE - len(samples))))
        mel = self.extractor(
            padded.numpy(), sampling_rate=SCENE_RATE, padding="longest", return_tensors="pt"
        ).input_features.to(self.encoder.device)
        # The encoder's own call insists on 30 s, which would take ten times as long.
        x = functional.gelu(self.encoder.conv2(functional.gelu(self.encoder.conv1(mel)))).mT
        x = x + self.encoder.embed_positions.weight[: x.shape[1]]
        moments: list[Tensor] = []
        for layer in self.encoder.layers:
            x = layer(x, None)
            moments += torch.std_mean(x[0, : (len(samples) + 2 * LEAD) // TOKEN_SAMPLES], 0)
        return torch.cat(moments[2:])


def principal_traits(heard: Tensor) -> Tensor:
    """Unit vectors of the strongest components, half whitened so that the weaker ones count."""
    left, strength, _ = torch.svd_lowrank(
        (heard - heard.mean(0)) / (heard.std(0) + 1e-6), min(TRAITS + 32, *heard.shape)
    )
    return functional.normalize((left * strength.sqrt())[:, :TRAITS])


def describe_clips(teacher: Teacher, sounds: Path, classes: list[str]) -> list[Tensor]:
    """For each class, (clips, traits)."""
    clips = [list_clips(sounds / name) for name in classes]
    heard = torch.stack([teacher.hear(clip) for own in clips for clip in own])
    return list(principal_traits(heard).split([len(own) for own in clips]))
