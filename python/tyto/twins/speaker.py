"""The speaker network, as in src/scene/recognise/speaker.c."""

import torch
from torch import Tensor
from torch.nn import functional

from .files import Tensors
from .layers import Layer

SUBBANDS, LEVEL_FLOOR, EPSILON = 96, 1e-4, 1e-5
STEM_TAPS, STEM_WIDTH, IMAGE_WIDTH, IMAGE_BANDS = 5, 16, 32, 12
WIDTH, POOLED_WIDTH, EMBEDDING = 192, 384, 128
DILATIONS = (1, 2, 3)
# The inputs and outputs of each layer that has a batch norm.
SHAPES = {
    "stem": (STEM_TAPS**2, STEM_WIDTH),
    "0.image": (9 * STEM_WIDTH, IMAGE_WIDTH),
    "1.image": (9 * IMAGE_WIDTH, 2 * IMAGE_WIDTH),
    "gather": (IMAGE_BANDS * 2 * IMAGE_WIDTH, WIDTH),
    **{f"{index}.temporal": (3 * WIDTH, WIDTH) for index in range(len(DILATIONS))},
    "expand": (WIDTH, POOLED_WIDTH),
    "embedding": (2 * POOLED_WIDTH, EMBEDDING),
}


def new_weights() -> Tensors:
    weights = {}
    for name, (inputs, outputs) in SHAPES.items():
        weights[f"speaker.{name}.weight"] = torch.randn(inputs, outputs) / inputs**0.5
        for part, start in (("bias", 0), ("gain", 1), ("shift", 0), ("mean", 0), ("variance", 1)):
            weights[f"speaker.{name}.{part}"] = torch.full((1, outputs), float(start))
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def subband_means() -> Tensor:
    """(sub-bands, bins), as src/scene/steered/cells.h divides them."""
    edges = [*range(48), *range(48, 96, 2), *range(96, 160, 4), *range(160, 256, 12), 257]
    means = torch.zeros(SUBBANDS, edges[-1])
    for subband in range(SUBBANDS):
        first, end = edges[subband : subband + 2]
        means[subband, first:end] = 1 / (end - first)
    return means


def subband_powers(sounds: Tensor) -> Tensor:
    """(sounds, samples) -> (sounds, sub-bands, hops), of the hops that lie within the sounds."""
    window = (torch.arange(512) * torch.pi / 512).sin()
    spectra: Tensor = torch.fft.rfft(sounds.unfold(1, 512, 256) * window)
    return subband_means() @ (spectra.real.square() + spectra.imag.square()).mT


def batch_norm(layer: Layer, x: Tensor) -> Tensor:
    """For (rows, channels)."""
    mean, variance = layer["mean"].detach()[0], layer["variance"].detach()[0]
    gain, shift = layer["gain"][0], layer["shift"][0]
    return functional.batch_norm(x, mean, variance, gain, shift, layer.training, 0.02)


def rectify(layer: Layer, x: Tensor) -> Tensor:
    return batch_norm(layer, x.flatten(0, -2)).relu_().view_as(x)


def embed(net: Layer, power: Tensor) -> Tensor:
    """(sounds, sub-bands, hops) -> (sounds, EMBEDDING), of unit length."""

    def block(
        layer: Layer,
        x: Tensor,
        taps: tuple[int, int],
        padding: tuple[int, int],
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
    ) -> Tensor:
        return rectify(layer, layer.convolve(x, taps, padding, stride, dilation))

    relative = power / (power.mean((1, 2), keepdim=True) + 1e-20)
    x = (0.3 * (relative + LEVEL_FLOOR).log() + 1.5)[..., None]
    x = block(net / "stem", x, (STEM_TAPS, STEM_TAPS), (2, 2), (2, 2))
    x = block(net / 0 / "image", x, (3, 3), (1, 1), (2, 1))
    x = block(net / 1 / "image", x, (3, 3), (1, 1), (2, 1))
    x = (net / "gather").linear(x.transpose(1, 2).flatten(2))
    x = rectify(net / "gather", x)[:, None]
    for index, reach in enumerate(DILATIONS):
        x = x + block(net / index / "temporal", x, (1, 3), (0, reach), dilation=(1, reach))
    x = rectify(net / "expand", (net / "expand").linear(x[:, 0]))
    mean = x.mean(1)
    deviation = (((x * x).mean(1) - mean.square()).relu() + EPSILON).sqrt()
    x = (net / "embedding").linear(torch.cat([mean, deviation], 1))
    return functional.normalize(batch_norm(net / "embedding", x), dim=1)
