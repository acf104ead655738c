"""Universal DeFT-Mamba as published, SELD-Net, and their joint loss."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import gelu, layer_norm

from .blocks import FRAME_SAMPLES, Design, block, decode
from .files import Tensors
from .layers import Layer, to_signal, to_spectrum


def network(net: Layer, design: Design, mixture: Tensor) -> Tensors:
    slots, (channels, samples) = design["slots"], mixture.shape
    spectra = to_spectrum(mixture)
    if not design["separates"]:
        spectra = spectra * spectra[0].conj() * (spectra[0].abs().square() + 1e-6) ** -0.85
    x = torch.view_as_real(spectra).permute(1, 2, 0, 3).flatten(2)[None]
    x = (net / "encoder").convolve(x, (3, 3), (1, 1))
    x = layer_norm(x, x.shape) * net["encoder_norm.gain"] + net["encoder_norm.bias"]
    for index in range(design["blocks"]):
        x = block(net / "block" / index, design, x)
    outputs = {}
    if design["separates"]:
        x = (
            (net / "splitter")
            .convolve(x, (3, 3), (1, 1))[0]
            .unflatten(-1, (slots, -1))
            .permute(2, 0, 1, 3)
        )
        planes = (net / "audio").convolve(x, (3, 3), (1, 1)).unflatten(-1, (channels, 2))
        planes = planes.permute(0, 3, 1, 2, 4).flatten(0, 1).contiguous()
        outputs["audio"] = to_signal(torch.view_as_complex(planes), samples).reshape(
            slots, channels, -1
        )
    else:
        x = gelu(x)
    for name, layer, dropout in (
        ("classes", "class", design["dropout"]),
        ("directions", "direction", 0),
    ):
        y = decode(net / layer, x, samples // FRAME_SAMPLES, halvings=2, dropout=dropout)
        outputs[name] = (
            y if design["separates"] else y[0].unflatten(-1, (slots, -1)).transpose(0, 1)
        )
    outputs["directions"] = outputs["directions"].tanh()
    return outputs


def sa_sdr_loss(audio: Tensor, images: Tensor) -> Tensor:
    floor = 1e-6 * audio.shape[-1]
    return (
        10 * (((audio - images).square().sum() + floor) / (images.square().sum() + floor)).log10()
    )


def scene_loss(net: Layer, design: Design, scene: Tensors) -> tuple[Tensor, Tensors]:
    outputs, slots = network(net, design, scene["mixture"]), design["slots"]
    with_audio = "images" in scene and "audio" in outputs
    wanted = scene["directions"].reshape(slots, -1, 3)
    classes = torch.where(wanted.any(-1), scene["classes"].long(), len(design["classes"]))
    frames = torch.arange(classes.shape[1], device=classes.device)
    # Each is (slots, sources).
    entropy = -outputs["classes"].log_softmax(-1)[:, frames, classes].mean(-1)
    miss = (outputs["directions"][:, None] - wanted).square().mean((2, 3))
    cost = labels = (miss + (0.01 if with_audio else 0.1) * entropy) / slots
    if with_audio:
        audio = outputs["audio"]
        images = scene["images"].reshape(audio.shape)
        cost = (audio[:, None, 0] - images[:, 0]).square().sum(-1)
    rows, sources = linear_sum_assignment(cost.detach().cpu().numpy())
    loss = labels[rows, sources].sum()
    if with_audio:
        loss = loss + sa_sdr_loss(audio[:, 0], images[sources, 0])
        loss = loss + 0.1 * sa_sdr_loss(audio[:, 1:], images[sources, 1:])
    return loss, outputs


def blind_loss(net: Layer, design: Design, scenes: list[Tensors]) -> tuple[Tensor, Tensors]:
    """Summed over the scenes, with the last one's outputs."""
    results = [scene_loss(net, design, scene) for scene in scenes]
    return torch.stack([loss for loss, _ in results]).sum(), results[-1][1]
