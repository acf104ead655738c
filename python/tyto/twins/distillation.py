"""Trains a scene model's recogniser alone, and with a teacher.

    python -m tyto.twins.distillation MODEL -o OUTPUT --generator build/tyto-batches \\
        --sounds DIR --minutes 90

Besides its class, the recogniser learns what a Whisper encoder hears in each clean clip, which says
more than a label does. It also learns from what the model's own separator gives.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Generator, draw_ahead, pack_sounds
from .files import Model, Tensors
from .layers import Layer
from .recogniser import SUBBANDS, class_loss, origin_loss, recognise, run_heads, summarise
from .separated import SeparatedSounds
from .teacher import Teacher, describe_clips
from .training import SECONDS_BETWEEN_SAVES, Optimiser, Recipe, schedule

EXAMPLES, SEPARATED = 32, 28  # in a shard, and in a step
TEACHER_WEIGHT, LOSS_SCALE = 6, 1 / 36
RECIPE = {"batch": 3, "steps": 0, "warmup": 30, "decay": True, "weight_decay": 0.1}


def wanted_traits(traits: list[Tensor], clips: Tensor) -> Tensor:
    own = torch.stack([traits[int(kind)][int(number)] for kind, number, _ in clips.tolist()])
    return own.lerp(own.roll(-1, 0), clips[:, 2:])


def distil(
    model: Model,
    recipe: Recipe,
    shards: Iterator[Tensors],
    separated: SeparatedSounds,
    traits: list[Tensor],
) -> Iterator[float]:
    """Adds a run to the model, and yields each step's mean likeness to the teacher."""
    net = Layer(model.weights, training=True) / "class"
    inner = (net / "embedding")["weight"]
    guess = (0.03 * torch.randn(len(inner), traits[0].shape[1])).to(inner).requires_grad_()
    own = {name: w for name, w in model.weights.items() if name.startswith(net.prefix)}
    optimiser = Optimiser(own | {"guess": guess}, recipe)
    for rate in schedule(model, recipe):
        likeness = 0.0
        for shard in itertools.islice(shards, recipe["batch"]):
            origins = shard["example_origins"]
            with torch.autocast(inner.device.type, torch.bfloat16):
                x = summarise(net, shard["examples"].unflatten(0, (len(origins), SUBBANDS, -1)))
            logits, embeddings = run_heads(net, model.network, x.float())
            wanted = wanted_traits(traits, shard["example_clips"])
            alike = (functional.normalize(x.float() @ guess) * wanted).sum()
            loss = class_loss(logits, shard["example_classes"]) + origin_loss(embeddings, origins)
            torch.autograd.backward(LOSS_SCALE * (loss - TEACHER_WEIGHT * alike))
            likeness += alike.item() / len(origins)
        sounds, shares = (part.to(inner) for part in separated.draw(SEPARATED))
        with torch.autocast(inner.device.type, torch.bfloat16):
            logits = recognise(net, model.network, sounds)[0]
        torch.autograd.backward(LOSS_SCALE * class_loss(logits.float(), shares))
        optimiser.step(rate)
        yield likeness / recipe["batch"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--generator", type=Path, required=True, help="tyto-batches")
    parser.add_argument("--sounds", type=Path, required=True, help="mono clips at 16 kHz")
    parser.add_argument("--teacher", default="openai/whisper-base", help="a name or a folder")
    parser.add_argument("--scenes", type=int, default=20000, help="to separate beforehand")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--learning-rate", type=float, default=2e-3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    if args.output.exists():
        parser.error(f"{args.output} exists")
    model = Model.load(args.model, args.device)
    if not model.network.get("recogniser_width") or model.network["causal"]:
        parser.error(f"{args.model} is not an offline scene model with a recogniser")
    seed = args.seed + (len(model.runs) << 48)
    torch.manual_seed(seed)
    recipe = model.runs[-1]["recipe"] | RECIPE
    recipe |= {"seconds": 60 * args.minutes, "rate": args.learning_rate, "seed": seed}

    with tempfile.TemporaryDirectory() as scratch:
        sounds, drawn = Path(scratch, "sounds"), Path(scratch, "model")
        pack_sounds(args.sounds, sounds)

        def draw(examples: int) -> Iterator[Tensors]:
            """Scenes, or else this many single sounds at a time."""
            parts = {"examples": examples, "train_objects": not examples, "train_locator": False}
            replace(model, network=model.network | parts).save(drawn)
            with Generator(args.generator, drawn, sounds) as generator:
                requests = (("draw", seed, case, 1) for case in itertools.count())
                for shard in draw_ahead([generator], requests):
                    yield {name: tensor.to(args.device) for name, tensor in shard.items()}

        teacher = Teacher(args.teacher, args.device)
        traits = describe_clips(teacher, args.sounds, model.network["classes"])
        separated = SeparatedSounds(model, itertools.islice(draw(0), args.scenes))
        saved = time.monotonic()
        for step, likeness in enumerate(distil(model, recipe, draw(EXAMPLES), separated, traits)):
            if time.monotonic() > saved + SECONDS_BETWEEN_SAVES:
                print(f"step {step}, likeness to the teacher {likeness:.2f}", flush=True)
                model.save(args.output)
                saved = time.monotonic()
    model.save(args.output)


if __name__ == "__main__":
    main()
