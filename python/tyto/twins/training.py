"""Trains a tyto model with PyTorch, on cases from the C generator.

    python -m tyto.twins.training MODEL -o OUTPUT --generator build/tyto-batches --minutes 9

MODEL gives the design, the recipe and the first weights. A scene model's tracks come from its
locator as it is at the start.
"""

import argparse
import itertools
import math
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .batches import Generator, Request, draw_ahead, pack_sounds
from .blind import blind_loss
from .files import Model, Tensors
from .layers import Layer
from .mapping import mapping_loss
from .steered import steered_loss

Recipe = dict[str, Any]
MUON_DECAY, MUON_RMS, MUON_LEAST_SIDE = 0.95, 0.2, 16
SECONDS_BETWEEN_SAVES = 30


def model_loss(
    model: Model, shards: list[Tensors], training: bool = True
) -> tuple[Tensor, Tensors]:
    """The loss summed over the cases, and the outputs."""
    function = (
        mapping_loss
        if model.job == "map"
        else steered_loss
        if model.network["steered"]
        else blind_loss
    )
    return function(Layer(model.weights, training=training), model.network, shards)


def orthogonalise(x: Tensor) -> Tensor:
    """For matrices of shape (count, rows, columns)."""
    if x.shape[1] > x.shape[2]:
        return orthogonalise(x.mT).mT
    x = x / (x.square().sum((1, 2), keepdim=True).sqrt() + 1e-20)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x


class Optimiser:
    """AdamW, with Muon for the matrices if the recipe says so."""

    def __init__(self, weights: Tensors, recipe: Recipe) -> None:
        self.recipe, self.weights = recipe, list(weights.values())
        self.momenta = {
            w: torch.zeros_like(w)
            for w in self.weights
            if recipe["muon"] and min(w.shape) >= MUON_LEAST_SIDE
        }
        rest = [w for w in self.weights if w not in self.momenta]
        groups = [
            {"params": [w for w in rest if len(w) > 1], "weight_decay": recipe["weight_decay"]},
            {"params": [w for w in rest if len(w) == 1], "weight_decay": 0},
        ]
        self.adam = torch.optim.AdamW(groups, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        if self.recipe["clip"] > 0:
            torch.nn.utils.clip_grad_norm_(
                self.weights, self.recipe["clip"], error_if_nonfinite=True
            )
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.adam.step()
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
        for weight, momentum in self.momenta.items():
            if weight.grad is not None:
                momentum.mul_(MUON_DECAY).add_(weight.grad)
                by_shape.setdefault(weight.shape, []).append(
                    (weight, weight.grad + MUON_DECAY * momentum)
                )
        for shape, pairs in by_shape.items():
            steps = orthogonalise(torch.stack([step for _, step in pairs]))
            for (weight, _), step in zip(pairs, steps, strict=True):
                weight.mul_(1 - rate * self.recipe["weight_decay"])
                weight.sub_(step, alpha=rate * MUON_RMS * math.sqrt(max(shape)))
        for weight in self.weights:
            weight.grad = None


def requests(recipe: Recipe) -> Iterator[Request]:
    for start in itertools.count(0, recipe["batch"]):
        for skipped in range(0, recipe["batch"], recipe["shard"]):
            yield (
                "draw",
                recipe["seed"],
                start + skipped,
                min(recipe["shard"], recipe["batch"] - skipped),
            )


def schedule(model: Model, recipe: Recipe) -> Iterator[float]:
    """Adds a run to the model, and yields each step's learning rate."""
    run = {"recipe": recipe, "cases": 0, "seconds": 0.0, "validation_loss": None}
    model.runs.append(run)
    began = time.monotonic()
    for step in itertools.count():
        seconds = time.monotonic() - began
        run |= {"cases": step * recipe["batch"], "seconds": seconds}
        done = step / recipe["steps"] if recipe["steps"] else seconds / recipe["seconds"]
        if done >= 1:
            return
        warm = min((step + 1) / max(recipe["warmup"], 1), 1)
        yield recipe["rate"] * warm * (1 - done if recipe["decay"] else 1)


def train(model: Model, recipe: Recipe, generators: list[Generator]) -> Iterator[float]:
    """Adds a run to the model, and yields each step's loss."""
    optimiser, device = Optimiser(model.weights, recipe), next(iter(model.weights.values())).device
    shards = draw_ahead(generators, requests(recipe))
    for rate in schedule(model, recipe):
        batch = itertools.islice(shards, -(-recipe["batch"] // recipe["shard"]))
        loss = (
            model_loss(model, [{k: v.to(device) for k, v in shard.items()} for shard in batch])[0]
            / recipe["batch"]
        )
        torch.autograd.backward(loss)
        optimiser.step(rate)
        yield loss.item()


def model_parser(description: str) -> argparse.ArgumentParser:
    """For a program that makes one model from another."""

    def new_file(name: str) -> Path:
        if Path(name).exists():
            raise argparse.ArgumentTypeError(f"{name} exists")
        return Path(name)

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=new_file, required=True)
    parser.add_argument("--generator", type=Path, required=True, help="tyto-batches")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return parser


def run_parser(description: str) -> argparse.ArgumentParser:
    parser = model_parser(description)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--learning-rate", type=float)
    return parser


def next_recipe(model: Model, args: argparse.Namespace) -> Recipe:
    """The last run's, with the options' changes, and with other cases than any earlier run's."""
    last: Recipe = model.runs[-1]["recipe"]
    return last | {
        "steps": 0,
        "seconds": 60 * args.minutes,
        "rate": args.learning_rate or last["rate"],
        "seed": args.seed + (len(model.runs) << 48),
    }


def follow_run(model: Model, output: Path, figure: str, steps: Iterator[float]) -> None:
    """Saves now and then and at the end, and prints the steps' mean figure."""
    saved, values = time.monotonic(), []
    for step, value in enumerate(steps, 1):
        values.append(value)
        if time.monotonic() > saved + SECONDS_BETWEEN_SAVES:
            print(f"step {step}, {figure} {sum(values) / len(values):.4f}", flush=True)
            model.save(output)
            saved, values = time.monotonic(), []
    model.save(output)


def main() -> None:
    parser = run_parser(__doc__)
    parser.add_argument("--sounds", type=Path, help="for a scene model: mono clips at 16 kHz")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--workers", type=int, default=max((os.cpu_count() or 1) - 1, 1))
    args = parser.parse_args()
    model = Model.load(args.model, args.device)
    recipe = next_recipe(model, args)
    recipe["batch"] = args.batch or recipe["batch"]
    with ExitStack() as stack:
        sounds = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())) / "sounds"
            if args.sounds
            else None
        )
        if sounds:
            pack_sounds(args.sounds, sounds)
        generators = [
            stack.enter_context(Generator(args.generator, args.model, sounds))
            for _ in range(args.workers)
        ]
        follow_run(model, args.output, "loss", train(model, recipe, generators))


if __name__ == "__main__":
    main()
