"""What masks say about their objects. Cells are (objects, bands, steps, 16), as in the C code."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from .blocks import FRAME_SAMPLES
from .files import Tensors
from .layers import FFT_SIZE

BANDS, SUBBANDS, CELLS, BLOCK = 24, 96, 16, 32
SUBBAND_OF_BIN = torch.repeat_interleave(
    torch.tensor([1] * 48 + [2] * 24 + [4] * 16 + [12] * 7 + [13])
)


def to_planes(cells: Tensor) -> Tensor:
    """-> (objects, SUBBANDS, hops)"""
    return (
        cells.reshape(len(cells), BANDS, -1, 4, 4).transpose(2, 3).reshape(len(cells), SUBBANDS, -1)
    )


def to_cells(planes: Tensor) -> Tensor:
    return planes.reshape(len(planes), BANDS, 4, -1, 4).transpose(2, 3).flatten(3)


def modulate(y: Tensor, features: Tensor) -> Tensor:
    """The cells' logits: y's first columns, and the features by the weights in its others."""
    basis = features.unflatten(-1, (-1, CELLS))[..., : y.shape[-1] - CELLS, :]
    logits: Tensor = y[..., :CELLS] + (y[..., CELLS:, None] * basis).sum(-2)
    return logits


def masked_power(scene: Tensors, masks: Tensor) -> Tensor:
    """The power is that of one scene, or has a row for each object."""
    return masks.square() * scene["power"].reshape(-1, *masks.shape[1:])


def masked_level(scene: Tensors, masks: Tensor) -> Tensor:
    power = masked_power(scene, masks)
    return (
        0.35 * (power * power[0].numel() / (power.sum((1, 2, 3), keepdim=True) + 1e-9) + 1e-3).log()
        + 1.5
    )


def lead(nearness: Tensor, channels: int) -> Tensor:
    """Over the best of the other objects, or a diffuse field."""
    best = pad(nearness, (0, 0, 0, 0, 0, 1), value=1 / channels).topk(2, 0).values
    return nearness - torch.where(nearness == best[0], best[1], best[0])


def covariance_similarity(scene: Tensors, masks: Tensor) -> list[Tensor]:
    shares, subband = scene["shares"], SUBBAND_OF_BIN.to(masks.device)
    (bins, stride), planes = shares.shape, to_planes(masks)
    parts = scene["unit"].reshape(bins, -1, 2, stride)
    unit, channels = torch.complex(parts[:, :, 0], parts[:, :, 1]), parts.shape[1]
    patterns = torch.view_as_real(unit[:, :, None] * unit[:, None].conj()).permute(0, 3, 1, 2, 4)
    patterns = patterns.reshape(bins, stride // BLOCK, BLOCK, -1)
    weights = pad(planes.square(), (0, stride - planes.shape[2]))[:, subband].unflatten(
        2, (-1, BLOCK)
    )
    sums, totals = torch.einsum("ofbt,fbtp->ofbp", weights, patterns), weights.sum(-1, keepdim=True)
    diffuse = pad(torch.eye(channels, device=masks.device)[..., None], (0, 1)).flatten() / channels
    whole = (sums.sum(2, keepdim=True) + 2 * diffuse) / (totals.sum(2, keepdim=True) + 2)

    def with_neighbours(x: Tensor) -> Tensor:
        padded = pad(x, (0, 0, 1, 1))
        return x + (padded[:, :, :-2] + padded[:, :, 2:]) / 2

    recent = (with_neighbours(sums) + 2 * whole) / (with_neighbours(totals) + 2)
    features = []
    for centre in (whole.expand_as(recent), recent):
        nearness = 2 * torch.einsum("ofbp,fbtp->ofbt", centre, patterns) - centre.square().sum(
            -1, keepdim=True
        )
        of_bins = (6 * lead(nearness.flatten(2), channels) * shares)[..., : planes.shape[2]]
        features.append(to_cells(torch.zeros_like(planes).index_add(1, subband, of_bins)))
    return features


@torch.no_grad()
def describe_masks(scene: Tensors, masks: Tensor) -> Tensor:
    return torch.cat(
        [*covariance_similarity(scene, masks), 4 * masks - 1, masked_level(scene, masks)], -1
    )


def frame_energies(scene: Tensors, masks: Tensor, frames: int) -> Tensor:
    hops = to_planes(masked_power(scene, masks)).sum(1)
    frame = (
        torch.arange(hops.shape[1], device=hops.device) * FFT_SIZE // 2 // FRAME_SAMPLES
    ).clamp(max=frames - 1)
    return hops.new_zeros(len(hops), frames).index_add(1, frame, hops)


@torch.no_grad()
def describe_loudness(scene: Tensors, masks: Tensor, frames: int) -> Tensor:
    own, whole = (frame_energies(scene, m, frames) for m in (masks, torch.ones_like(masks[:1])))
    loudest = own.amax(1, keepdim=True).clamp(min=1e-6)
    level = (own / loudest + 1e-4).log10() + 2
    share = (own / (whole + 1e-6) + 1e-3).log10() + 1
    peak = (loudest / FRAME_SAMPLES + 1e-4).log10() + 1
    return torch.stack([level, pad(2 * level.diff(), (1, 0)), share, peak.expand_as(level)], -1)


@torch.no_grad()
def describe_timbre(scene: Tensors, masks: Tensor) -> Tensor:
    layers = (masked_level(scene, masks), 2 * masks - 0.5)
    return torch.cat([to_planes(layer).unflatten(2, (-1, 4)) for layer in layers], -1)
