"""Training cases, through pipes from the C generator."""

import itertools
import struct
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from . import files
from .files import Tensors

SCENE_RATE = 16000
Request = tuple[str, int, int, int]  # verb, seed, first case, count


def list_clips(folder: Path) -> list[Path]:
    """Of one class, in the order of the generator's numbers."""
    return sorted(folder.glob("[!.]*"))


def pack_sounds(folder: Path, path: Path) -> None:
    """Writes a folder of mono 16 kHz clips per class as the one file that the generator reads."""
    import soundfile

    clips = {}
    for kind in sorted(p for p in folder.iterdir() if p.is_dir()):
        paths = list_clips(kind)
        origins = [path.name.rpartition("_")[0] or path.name for path in paths]
        for number, clip in enumerate(paths):
            samples, rate = soundfile.read(clip, dtype="float32")
            if rate != SCENE_RATE or samples.ndim > 1:
                raise ValueError(f"{clip} is not mono at {SCENE_RATE} Hz")
            peak = max(float(np.abs(samples).max()), 1e-30)
            sibling = "+" if number and origins[number] == origins[number - 1] else ""
            clips[f"{kind.name}/{number}{sibling}"] = torch.from_numpy(samples / peak)[None]
    files.write(path, clips, {})


class Generator(AbstractContextManager["Generator"]):
    """One process of tyto-batches."""

    def __init__(self, program: Path, model: Path, sounds: Path | None = None) -> None:
        command = [program, model, *([sounds] if sounds else [])]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, request: Request) -> tuple[Tensors, dict[str, str]]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        requests.write(" ".join(map(str, request)).encode() + b"\n")
        requests.flush()
        head = answers.read(8)
        if not head:
            raise RuntimeError(f"the generator ended with status {self._process.wait()}")
        return files.parse(answers.read(struct.unpack("<Q", head)[0]))

    def __exit__(self, *_: object) -> None:
        self._process.communicate()


def draw_ahead(generators: list[Generator], requests: Iterable[Request]) -> Iterator[Tensors]:
    """The answers in order, while the generators work on the next ones."""
    with ExitStack() as stack:
        threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in generators]
        waiting: deque[Future[tuple[Tensors, dict[str, str]]]] = deque()
        for number, request in enumerate(requests):
            turn = number % len(generators)
            waiting.append(threads[turn].submit(generators[turn].ask, request))
            if len(waiting) > 2 * len(generators):
                yield waiting.popleft().result()[0]
        while waiting:
            yield waiting.popleft().result()[0]


def draw_cases(
    program: Path, model: files.Model, sounds: Path, seed: int, examples: int = 0
) -> Iterator[Tensors]:
    """Scenes of the packed sounds without end, or else this many single sounds at a time."""
    device = next(iter(model.weights.values())).device
    parts = {"examples": examples, "train_objects": not examples, "train_locator": False}
    with tempfile.NamedTemporaryFile() as drawn:
        replace(model, network=model.network | parts).save(Path(drawn.name))
        with Generator(program, Path(drawn.name), sounds) as generator:
            requests = (("draw", seed, case, 1) for case in itertools.count())
            for shard in draw_ahead([generator], requests):
                yield {name: tensor.to(device) for name, tensor in shard.items()}
