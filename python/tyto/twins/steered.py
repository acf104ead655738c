"""The steered network and its loss. Scenes of one length run together."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from .blocks import Design, block, decode
from .causal import (
    course_loss,
    describe_running_masks,
    describe_steps,
    masks_of_sources,
    track_head,
)
from .feedback import BANDS, CELLS, describe_loudness, describe_masks, describe_timbre, modulate
from .files import Tensors
from .layers import Layer
from .locator import locator_loss
from .recogniser import class_loss, describe_sounds, examples_loss, recognise

NEAR = math.radians(25)


def make_masks(head: Layer, normal: Tensor, features: Tensor, counts: list[int]) -> list[Tensor]:
    logits = modulate((head / "out").linear(normal), features)
    noise = torch.zeros_like(logits[:1])
    return [torch.cat([own, noise]).softmax(0)[:-1] for own in logits.split(counts)]


def separate(net: Layer, design: Design, scenes: list[Tensors]) -> list[Tensors]:
    steps = scenes[0]["power"].shape[1] // (BANDS * CELLS)
    counts = [len(scene["features"]) // (BANDS * steps) for scene in scenes]
    features = torch.cat([scene["features"] for scene in scenes]).unflatten(0, (-1, BANDS, steps))
    cues = torch.cat([scene["cues"] for scene in scenes]).unflatten(0, (len(features), -1))
    frames, half = cues.shape[1], design["blocks"] // 2
    to_mean = torch.block_diag(*(features.new_full((n, n), 1 / n) for n in counts))

    def run_blocks(x: Tensor, indices: range) -> Tensor:
        for layer in (net / "block" / index for index in indices):
            x = block(layer, design, x)
            y = (layer / "norm").norm(x)
            y = (layer / "own").linear(y) + (layer / "mean").linear(
                (to_mean @ y.flatten(1)).reshape(y.shape)
            )
            x = x + (layer / "out").linear(functional.gelu(y))
        return x

    x = run_blocks(
        (net / "embedding").linear(features) + net["embedding.bands"][:, None], range(half)
    )
    drafts = make_masks(net / "draft", (net / "draft" / "norm").norm(x), features, counts)
    describe = describe_running_masks if design["causal"] else describe_masks
    feedback = torch.cat([describe(*pair) for pair in zip(scenes, drafts, strict=True)])
    x = run_blocks(x + (net / "feedback").linear(feedback), range(half, design["blocks"]))
    x = (net / "final" / "norm").norm(x)
    masks = make_masks(net / "final", x, torch.cat([feedback, features], -1), counts)
    pairs = list(zip(scenes, masks, strict=True))
    if design["causal"]:
        levels = torch.cat([describe_steps(*pair) for pair in pairs])
        courses = track_head(net / "course", x, torch.cat([cues, levels], -1))
    else:
        loudness = torch.cat([describe_loudness(*pair, frames) for pair in pairs])
        courses = decode(net / "direction", x, frames, extras=torch.cat([cues, loudness], -1))
    outputs = {"draft": drafts, "masks": masks, "courses": list(courses.split(counts))}
    if not design["recogniser_width"]:
        timbre = torch.cat([describe_timbre(*pair) for pair in pairs])
        classes = decode(net / "class", timbre, frames, dropout=design["dropout"])
        outputs["classes"] = list(classes.split(counts))
    return [dict(zip(outputs, parts, strict=True)) for parts in zip(*outputs.values(), strict=True)]


def distortion(scene: Tensors, masks: Tensor) -> Tensor:
    """The mean of the negative SDR and SI-SDR, (objects, sources)."""
    masks, unit = masks.flatten(1), 1 / (scene["energies"].T + 1e-6)
    own = unit * (masks.square() @ scene["power"].T) + 1e-6
    shared = unit * (masks @ scene["overlaps"].T)
    right = shared.square() / own
    return (
        5
        * (
            ((own - 2 * shared + 1).relu() + 3e-3) * ((1 - right).relu() + 3e-3) / (right + 1e-2)
        ).log10()
    )


class Pairing(NamedTuple):
    """Which object has which source. The tensors begin (objects, sources)."""

    objects: NDArray[np.intp]
    sources: NDArray[np.intp]
    along: Tensor
    angle: Tensor
    audio: Tensor


def pair_objects(scene: Tensors, outputs: Tensors) -> Pairing:
    count, frames = outputs["courses"].shape[:2]
    tracks, wanted = (
        scene["tracks"].reshape(count, frames, 3, 3),
        scene["directions"].reshape(-1, frames, 3),
    )
    along = torch.einsum("ofac,sfc->osfa", tracks, wanted)
    active, angle = wanted.any(-1), along[..., 0].clamp(-1, 1).acos()
    nearness = ((-(angle / NEAR).square()).exp() * active).sum(-1) / (active.sum(-1) + 1e-6)
    audio = (
        distortion(scene, outputs["masks"]) if "overlaps" in scene else torch.zeros_like(nearness)
    )
    objects, sources = linear_sum_assignment((audio - 6 * nearness).detach().cpu().numpy())
    return Pairing(objects, sources, along, angle, audio)


def object_loss(net: Layer, design: Design, scene: Tensors, outputs: Tensors) -> Tensor:
    courses, entropy = outputs["courses"], functional.binary_cross_entropy_with_logits
    count, frames = courses.shape[:2]
    objects, sources, along, angle, audio = pair_objects(scene, outputs)
    active = scene["directions"].reshape(-1, frames, 3).any(-1)
    present = torch.as_tensor(np.isin(np.arange(count), objects)).to(courses)
    loss = 3 * entropy(courses[..., 3].mean(1), present, reduction="sum")
    loss = loss + audio[objects, sources].sum()
    if "overlaps" in scene:
        loss = loss + 0.3 * distortion(scene, outputs["draft"])[objects, sources].sum()
    courses, near = courses[objects], angle[objects, sources] < NEAR
    activity = torch.where(near, 1, 0.35 * active[sources])
    loss = loss + 3 * entropy(courses[..., 0], activity, reduction="sum") / frames
    miss = (
        (courses[..., 1:3] - 10 * along[objects, sources][..., 1:]).square().sum(-1) + 0.1
    ).sqrt()
    classes = scene["classes"][sources, 0].long()
    if "classes" in outputs:
        weights = 0.01 + courses[..., :1].detach().sigmoid()
        logits = (weights * outputs["classes"][objects]).sum(1) / weights.sum(1)
        loss = loss + functional.cross_entropy(
            logits, classes, reduction="sum", label_smoothing=0.1
        )
    elif len(objects):
        features = describe_sounds(scene, outputs["masks"][objects])
        loss = loss + class_loss(recognise(net / "class", design, features)[0], classes)
    return (loss + 0.5 * (miss * near).sum() / frames) / 3


def causal_loss(scene: Tensors, outputs: Tensors) -> Tensor:
    loss = course_loss(scene, outputs["courses"])
    if "overlaps" in scene:
        truth = scene | {"power": scene["true_power"]}
        for name, weight in (("masks", 1), ("draft", 0.3)):
            loss = loss + weight * distortion(truth, masks_of_sources(scene, outputs[name])).trace()
    return loss / 3


def count_frames(scene: Tensors) -> int:
    objects = len(scene["features"]) * CELLS // scene["power"].shape[1]
    return len(scene["tracks"]) // objects


def steered_loss(net: Layer, design: Design, scenes: list[Tensors]) -> tuple[Tensor, Tensors]:
    """Summed over the scenes, with the last one's outputs."""
    losses, outputs = [], Tensors()
    if design["train_objects"]:
        for _, alike in itertools.groupby(scenes, count_frames):
            group = list(alike)
            for scene, outputs in zip(group, separate(net, design, group), strict=True):
                losses.append(
                    causal_loss(scene, outputs)
                    if design["causal"]
                    else object_loss(net, design, scene, outputs)
                )
    if design["train_locator"]:
        for scene in scenes:
            loss, outputs["map"] = locator_loss(net, scene, design["causal"])
            losses.append(loss)
    for scene in scenes:
        if "examples" in scene:
            loss, recognised = examples_loss(net, design, scene)
            losses.append(loss)
            outputs |= recognised
    return torch.stack(losses).sum(), outputs
