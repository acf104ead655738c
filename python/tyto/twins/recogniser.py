"""The recogniser of classes and voices, and its losses."""

import torch
from torch import Tensor
from torch.nn import functional

from .blocks import Design
from .feedback import masked_power, to_planes
from .files import Tensors
from .layers import Layer

SUBBANDS = 96
STRIDES = ((2, 1), (2, 2), (1, 1), (1, 1), (2, 1), (1, 1), (2, 1))
LABEL_SMOOTHING, LEVEL_FLOOR = 0.05, 3e-5


def to_levels(power: Tensor) -> Tensor:
    """Relative to each sound's mean cell."""
    relative = power * power[0].numel() / (power.sum((1, 2, 3), keepdim=True) + 1e-9)
    return 0.3 * (relative + LEVEL_FLOOR).log() + 1.8


def from_levels(levels: Tensor) -> Tensor:
    return (((levels - 1.8) / 0.3).exp() - LEVEL_FLOOR).relu()


def describe_sounds(scene: Tensors, masks: Tensor) -> Tensor:
    """(sounds, sub-bands, steps, 8)"""
    layers = (to_levels(masked_power(scene, masks)), masks - 0.5)
    return torch.cat([to_planes(layer).unflatten(2, (-1, 4)) for layer in layers], -1).detach()


def summarise(net: Layer, features: Tensor) -> Tensor:
    """One vector for each sound, from which the heads work."""

    def activated(layer: Layer, x: Tensor) -> Tensor:
        return functional.gelu((layer / "norm").norm(x))

    x = (net / "stem").convolve(features, (3, 3), (1, 1), (2, 1))
    for index, stride in enumerate(STRIDES):
        layer = net / index / "spectral"
        y = layer.convolve(activated(layer, x), (3, 3), (1, 1), stride)
        x = x + y if x.shape == y.shape else y
    x = (net / "gather").convolve(activated(net / "gather", x), (x.shape[1], 1), (0, 0))
    for index in range(3):
        layer, reach = net / index / "temporal", 2**index
        x = x + layer.convolve(activated(layer, x), (1, 3), (0, reach), dilation=(1, reach))
    x = (net / "frame_norm").norm(x[:, 0])
    gate, value = (net / "gated").linear(x).chunk(2, -1)
    mean = (net / "mean_norm").norm((gate.sigmoid() * value).mean(1))
    return torch.cat([mean, (net / "peaks").linear(x).exp().mean(1).log1p()], -1)


def run_heads(net: Layer, design: Design, x: Tensor) -> tuple[Tensor, Tensor]:
    """The class logits and the embeddings."""
    hidden = functional.gelu((net / "hidden").linear(net.dropout(x, design["dropout"])))
    logits = (net / "out").linear(net.dropout(hidden, design["dropout"]))
    return logits, (net / "embedding").linear(x)


def recognise(net: Layer, design: Design, features: Tensor) -> tuple[Tensor, Tensor]:
    return run_heads(net, design, summarise(net, features))


def class_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(
        logits, wanted, reduction="sum", label_smoothing=LABEL_SMOOTHING
    )


def origin_loss(embeddings: Tensor, origins: Tensor) -> Tensor:
    unit = embeddings / (embeddings.square().sum(1, keepdim=True) + 1e-6).sqrt()
    counts = ((origins >= 0) & (origins.T >= 0)).tril(-1)
    same = (origins == origins.T)[counts]
    losses = functional.binary_cross_entropy_with_logits(
        10 * (unit @ unit.T)[counts] - 5, same.to(unit), reduction="none"
    )
    return 2 * (losses * torch.where(same, 1, same.sum() / (~same).sum().clamp(min=1))).sum()


def examples_loss(net: Layer, design: Design, shard: Tensors) -> tuple[Tensor, Tensors]:
    origins = shard["example_origins"]
    features = shard["examples"].unflatten(0, (len(origins), SUBBANDS, -1))
    logits, embeddings = recognise(net / "class", design, features)
    loss = class_loss(logits, shard["example_classes"]) + origin_loss(embeddings, origins)
    return loss / 6, {"example_classes": logits, "embeddings": embeddings}
