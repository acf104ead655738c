"""A pool of sounds as the separator gives them, with its leaks and gaps, for the recogniser."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .files import Model, Tensors
from .layers import Layer
from .recogniser import SUBBANDS, describe_sounds, from_levels, to_levels
from .steered import count_frames, pair_objects, separate

CROP_STEPS = 40
BALANCE = 0.6  # a class of n sounds is drawn as if it had n ** (1 - BALANCE)
COLOUR_KNOTS, MIXUP_SHARE = 6, 0.4


def crop(sound: Tensor) -> Tensor:
    """Likelier where more of its energy lies."""
    steps = min(CROP_STEPS, sound.shape[1])
    energy = from_levels(sound[..., :4]).sum((0, 2)).unfold(0, steps, 1).sum(1)
    start = int(torch.multinomial(energy.square() + 1e-9, 1))
    return sound[:, start : start + steps]


def colour(sounds: Tensor) -> Tensor:
    knots = torch.randn(len(sounds), 1, COLOUR_KNOTS) * torch.rand(len(sounds), 1, 1)
    gains = functional.interpolate(knots, SUBBANDS, mode="linear")[:, 0, :, None, None].exp()
    return torch.cat([to_levels(from_levels(sounds[..., :4]) * gains), sounds[..., 4:]], -1)


def load_separator(path: Path, device: str) -> Model:
    model = Model.load(path, device)
    if not model.network.get("recogniser_width") or model.network["causal"]:
        raise SystemExit(f"{path} is not an offline scene model with a recogniser")
    return model


@torch.no_grad()
def separate_sounds(model: Model, scenes: Iterable[Tensors]) -> Iterator[tuple[Tensor, Tensor]]:
    """For each scene, the features and the classes of the sources that were found."""
    for scene in scenes:
        if count_frames(scene) == model.network["frames"]:
            (outputs,) = separate(Layer(model.weights), model.network, [scene])
            pairing = pair_objects(scene, outputs)
            sounds = describe_sounds(scene, outputs["masks"])[pairing.objects]
            yield sounds, scene["classes"][pairing.sources, 0].long()


class SeparatedSounds:
    def __init__(self, model: Model, scenes: Iterable[Tensors]) -> None:
        self.sounds: list[Tensor] = []
        classes = []
        for sounds, own_classes in separate_sounds(model, scenes):
            self.sounds += sounds.half().cpu()
            classes.append(own_classes.cpu())
        self.classes = torch.cat(classes)
        self.chances = self.classes.bincount()[self.classes] ** -BALANCE
        self.class_count = len(model.network["classes"])

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """The recogniser's features, and each class's share in them."""
        chosen = torch.multinomial(self.chances, count, replacement=True)
        sounds = colour(torch.stack([crop(self.sounds[i].float()) for i in chosen]))
        shares = functional.one_hot(self.classes[chosen], self.class_count).float()
        blend = 0.5 * torch.rand(count, 1) * (torch.rand(count, 1) < MIXUP_SHARE)
        return (
            sounds.lerp(sounds.roll(-1, 0), blend[..., None, None]),
            shares.lerp(shares.roll(-1, 0), blend),
        )
