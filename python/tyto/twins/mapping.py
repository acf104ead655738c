"""The mapping Transformer and its set loss."""

from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import gelu

from .files import Tensors
from .layers import Layer

SLOTS = 10
EPSILON = 1e-6


def transformer(net: Layer, shape: dict[str, Any], tokens: Tensor) -> Tensor:
    """(cases, SLOTS, token width) -> (cases, SLOTS, 3)"""
    rate = shape["dropout"]
    x = (net / "embedding").linear(tokens) if "embedding.weight" in net else tokens
    for index in range(shape["layers"]):
        layer = net / "layers" / index
        y = (layer / "attention").attention(
            (layer / "attention_norm").norm(x, EPSILON), shape["heads"]
        )
        x = x + net.dropout(y, rate)
        y = gelu((layer / "up").linear((layer / "mlp_norm").norm(x, EPSILON)))
        y = (layer / "down").linear(net.dropout(y, rate))
        x = x + net.dropout(y if shape["anchored"] else gelu(y), rate)
    x = (net / "final_norm").norm(x, EPSILON)
    if shape["head_hidden"]:
        x = net.dropout(gelu((net / "head_hidden").linear(x.flatten(1))), rate)
    return (net / "head").linear(x).reshape(-1, SLOTS, 3)


def assign(distance: Tensor, counts: Tensor) -> Tensor:
    """Each estimate's true source, given their distances (cases, estimates, truths)."""
    targets = []
    for apart, count in zip(distance.detach().cpu().numpy(), counts.tolist(), strict=True):
        owners = np.tile(apart[:, :count].argmin(1)[:, None], SLOTS)
        claimed = SLOTS // count * count
        owners[:, :claimed] = np.arange(claimed) % count
        targets.append(owners[linear_sum_assignment(np.take_along_axis(apart, owners, 1))])
    return torch.as_tensor(np.array(targets), device=distance.device)


def mapping_loss(
    net: Layer, shape: dict[str, Any], shards: list[Tensors]
) -> tuple[Tensor, Tensors]:
    """Equation 3 of the paper, summed over the cases, and the outputs."""
    tokens, starts, truth = (
        torch.cat([shard[name] for shard in shards]).unflatten(0, (-1, SLOTS))
        for name in ("tokens", "starts", "truth")
    )
    outputs = transformer(net, shape, tokens)
    places = starts[..., :2] + starts[..., 3:] * outputs[..., :2]
    shares = (starts[..., 2] + outputs[..., 2]).softmax(-1)
    distance = torch.linalg.vector_norm(places[:, :, None] - truth[:, None, :, :2], dim=-1)
    targets = assign(distance, (truth[..., 2] > 0).sum(1))
    excess = torch.zeros_like(shares).scatter_add(1, targets, shares) - truth[..., 2]
    loss = distance.gather(2, targets[..., None]).sum() + excess.square().sum()
    return loss, {"outputs": outputs}
