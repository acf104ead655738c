"""The locator, which turns votes into a map of where sources are."""

import functools
import math

import torch
from torch import Tensor
from torch.nn import functional

from .files import Tensors
from .layers import Layer, trailing_mean

DIRECTIONS, RING, SECTORS = 400, 7, 24
DILATIONS = (1, 2, 4, 1)
USUAL_LOGIT = -4
COURSE_RATE = 0.0625
WEIGHT = 0.3


@functools.cache
def sphere(device: torch.device) -> tuple[Tensor, Tensor]:
    """Matrices that average over each direction's ring, and that give its sector."""
    number = torch.arange(DIRECTIONS, dtype=torch.float64)
    z, turns = 1 - (2 * number + 1) / DIRECTIONS, (number + 0.5) * (3 - math.sqrt(5)) / 2 % 1
    radius, azimuth = (1 - z * z).sqrt(), 2 * math.pi * turns
    points = torch.stack([radius * azimuth.cos(), radius * azimuth.sin(), z], 1)
    ring = torch.zeros(DIRECTIONS, DIRECTIONS).scatter(
        1, (points @ points.T).topk(RING).indices, 1 / RING
    )
    return ring.to(device), functional.one_hot((turns * SECTORS).long()).float().to(device)


def refine(layer: Layer, x: Tensor, dilation: int, causal: bool) -> Tensor:
    ring, sector = sphere(x.device)
    if causal:
        past = trailing_mean(x, 1 / dilation), x, trailing_mean(x, 0.5 / dilation)
        y, course = (layer / "time").linear(torch.cat(past, -1)), trailing_mean(x, COURSE_RATE)
    else:
        y = (layer / "time").convolve(x[None], (3, 1), (dilation, 0), dilation=(dilation, 1))[0]
        course = x.mean(0)
    y = y + (layer / "ring").linear(ring @ x)
    y = y + sector @ (layer / "sector").linear(sector.T @ x * SECTORS / DIRECTIONS)
    y = y + (layer / "frame").linear(x.mean(1, keepdim=True)) + (layer / "course").linear(course)
    return x + (layer / "out").linear(functional.gelu(y))


def locator_loss(net: Layer, scene: Tensors, causal: bool) -> tuple[Tensor, Tensor]:
    """The loss, and the logits (frames, DIRECTIONS)."""
    net, wanted = net / "locator", scene["wanted_map"].reshape(-1, DIRECTIONS)
    x = functional.gelu((net / 0 / "weigh").linear(scene["votes"]))
    x = functional.softplus(
        (net / 2 / "weigh").linear(functional.gelu((net / 1 / "weigh").linear(x)))
    )
    places = scene["choices"][:, 0].long() + 1  # the first takes the unused votes
    sharp = (
        x.new_zeros(wanted.numel() + 1, x.shape[1])
        .index_add(0, places, x)[1:]
        .reshape(*wanted.shape, -1)
    )
    ring = sphere(x.device)[0]
    near = ring @ sharp
    x = (net / "embedding").linear(torch.cat([sharp, near, ring @ (ring @ near)], -1).log1p())
    x = x + (net / "place").linear(scene["places"])
    for index, dilation in enumerate(DILATIONS):
        x = refine(net / index, x, dilation, causal)
    logits = (net / "head").linear(x)[..., 0] + USUAL_LOGIT
    return WEIGHT * DIRECTIONS * functional.binary_cross_entropy_with_logits(logits, wanted), logits
