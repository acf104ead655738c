"""Trains the speaker network with an additive angular margin (Deng et al., ArcFace, 2019)."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .files import Model
from .layers import Layer
from .optimiser import Optimiser
from .runs import LEAST_WARMUP, begin_run, follow_run, follow_schedule, new_file
from .speaker import EMBEDDING, embed, new_weights
from .voices import Voices

BATCH, SCALE, MARGIN = 64, 24.0, 0.2
# How far one case draws its speaker's centre towards itself, at the highest learning rate.
CENTRE_STEP = 0.4


def margin_loss(embeddings: Tensor, centres: Tensor, labels: Tensor, margin: float) -> Tensor:
    cosines = embeddings @ centres.T
    own = cosines.gather(1, labels[:, None]).clamp(-0.999, 0.999)
    logits = cosines.scatter(1, labels[:, None], (own.acos() + margin).cos())
    return functional.cross_entropy(SCALE * logits, labels)


@torch.no_grad()
def find_centres(model: Model, voices: Voices) -> Tensor:
    """A model file does not keep the speakers' centres, so a further run finds them again."""
    centres = 0.01 * torch.randn(voices.classes, EMBEDDING)
    for _ in range(3 * voices.classes // BATCH if model.runs else 0):
        power, labels = voices.draw(BATCH)
        centres.index_add_(0, labels, embed(Layer(model.weights) / "speaker", power))
    return functional.normalize(centres, dim=1)


def train(model: Model, voices: Voices, centres: Tensor) -> Iterator[list[float]]:
    recipe = model.runs[-1]["recipe"]
    optimiser, net = Optimiser(model.weights, recipe), Layer(model.weights, training=True)
    for rate in follow_schedule(model.runs[-1:]):
        power, labels = voices.draw(BATCH)
        cases = sum(run["cases"] for run in model.runs)
        margin = MARGIN * min(cases / (15 * voices.classes), 1)
        loss = margin_loss(embed(net / "speaker", power), centres.requires_grad_(), labels, margin)
        loss.backward()
        assert centres.grad is not None
        optimiser.step(rate)
        step = CENTRE_STEP * max(rate / recipe["rate"], 0.25) * BATCH / SCALE
        centres = functional.normalize(centres.detach() - step * centres.grad, dim=1)
        yield [loss.item()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voices", type=Path, required=True, help="clips named SPEAKER_N")
    parser.add_argument("--noise", type=Path, nargs="+", required=True, help="folders of clips")
    parser.add_argument("--from", dest="start", type=Path, help="a speaker model to go on from")
    parser.add_argument("-o", "--output", type=new_file, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--learning-rate", type=float, default=0.004)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    model = Model.load(args.start) if args.start else Model("speaker", {}, [], new_weights())
    seed = args.seed + (len(model.runs) << 48)
    voices = Voices(args.voices, args.noise, seed)
    centres = find_centres(model, voices)
    recipe = {"batch": BATCH, "steps": args.steps, "seconds": 0.0, "rate": args.learning_rate}
    recipe |= {"warmup": LEAST_WARMUP, "decay": True, "weight_decay": 0.2, "muon": True}
    begin_run(model, recipe | {"clip": 0.0, "seed": seed})
    follow_run(model, "loss", train(model, voices, centres), [lambda: model.save(args.output)])


if __name__ == "__main__":
    main()
