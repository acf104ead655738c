"""What a causal network has of its own: running similarity, the track head and the loss."""

import torch
from torch import Tensor
from torch.nn import functional

from .feedback import SUBBAND_OF_BIN, lead, masked_power, to_cells, to_planes
from .files import Tensors
from .layers import Layer

BLOCK_STEPS, BLOCK_HOPS, SHORT_STRIDE = 2, 8, 16
PATTERN_KEPT = (0.98, 0.7)


def running_similarity(scene: Tensors, masks: Tensor) -> list[Tensor]:
    subband, planes = SUBBAND_OF_BIN.to(masks.device), to_planes(masks)
    blocks, bins = planes.shape[2] // BLOCK_HOPS, len(subband)
    parts = scene["unit"].reshape(blocks, bins, -1, 2, SHORT_STRIDE)[..., :BLOCK_HOPS]
    unit, channels = torch.complex(parts[:, :, :, 0], parts[:, :, :, 1]), parts.shape[2]
    patterns = (
        torch.view_as_real(unit[:, :, :, None] * unit[:, :, None].conj())
        .permute(1, 0, 4, 2, 3, 5)
        .flatten(3)
    )
    weights = planes.square()[:, subband].unflatten(2, (blocks, BLOCK_HOPS))
    sums = torch.einsum("ofbt,fbtp->ofbp", weights, functional.pad(patterns, (0, 1), value=1))
    goes_on = scene["ages"].reshape(len(masks), 1, -1, 1)[:, :, ::BLOCK_STEPS] > 1
    shares = scene["shares"].reshape(blocks, bins, -1)[..., :BLOCK_HOPS].transpose(0, 1).flatten(1)
    centre = (
        functional.pad(torch.eye(channels, device=masks.device)[..., None], (0, 1)).flatten()
        / channels
    )
    features = []
    for kept in PATTERN_KEPT:
        running = sums.clone()
        for block in range(1, blocks):
            running[:, :, block] += kept * goes_on[:, :, block] * running[:, :, block - 1]
        centre = (running[..., :-1] + 2 * centre) / (running[..., -1:] + 2)
        nearness = 2 * torch.einsum("ofbp,fbtp->ofbt", centre, patterns) - centre.square().sum(
            -1, keepdim=True
        )
        of_bins = 6 * lead(nearness.flatten(2), channels) * shares
        features.append(to_cells(torch.zeros_like(planes).index_add(1, subband, of_bins)))
    return features


@torch.no_grad()
def describe_running_masks(scene: Tensors, masks: Tensor) -> Tensor:
    level = 0.35 * (2 * masked_power(scene, masks) + 1e-3).log() + 1.5
    return torch.cat([*running_similarity(scene, masks), 4 * masks - 1, level], -1)


@torch.no_grad()
def describe_steps(scene: Tensors, masks: Tensor) -> Tensor:
    power = masked_power(scene, torch.cat([masks, torch.ones_like(masks[:1])]))
    halves = power.unflatten(-1, (4, 2, 2)).sum((1, 3, 5))
    own, ages = halves[:-1], scene["ages"].reshape(len(masks), -1, 1)
    level, share = (own / 256 + 1e-5).log10() + 2, (own / (halves[-1] + 1e-6) + 1e-3).log10() + 1
    return torch.cat([level, share, torch.where(ages > 0, 3 / ages, -2)], -1)


def track_head(head: Layer, tokens: Tensor, cues: Tensor) -> Tensor:
    x = functional.gelu((head / "narrow").linear(tokens)).transpose(1, 2).flatten(2)
    x = (head / "gather").linear(x) + (head / "embedding").linear(cues)
    x = (head / 1 / "mixer").mamba((head / 0 / "mixer").mamba(x))
    return (head / "out").linear(functional.gelu((head / "hidden").linear((head / "norm").norm(x))))


def course_loss(scene: Tensors, courses: Tensor) -> Tensor:
    """The generator has paired the tracks with the sources."""
    labelled, active, present = scene["targets"][:, :3].T
    rows, entropy = courses.flatten(0, 1), functional.binary_cross_entropy_with_logits
    loss = 6 * entropy(rows[:, 0], active, labelled, reduction="sum")
    loss = loss + 3 * entropy(rows[:, 3], present, labelled, reduction="sum")
    shifts = 10 * torch.einsum(
        "rac,rc->ra", scene["tracks"].reshape(-1, 3, 3)[:, 1:], scene["targets"][:, 4:]
    )
    miss = ((rows[:, 1:3] - shifts).square().sum(-1) + 0.1).sqrt()
    total: Tensor = loss + 0.5 * (miss * active).sum()
    return total * 1600 / (1024 * courses.shape[1])


def masks_of_sources(scene: Tensors, masks: Tensor) -> Tensor:
    sources = torch.arange(len(scene["energies"]), device=masks.device)
    owned = scene["targets"][:, 3].reshape(len(masks), -1, 1) == sources
    return torch.einsum("obtc,ots->sbtc", masks, owned.to(masks))
