"""The recogniser's training with a teacher."""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from scene_support import FIRST, train_first
from support import BUILD, ROOT, run
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel
from tyto.twins.batches import Generator, pack_sounds
from tyto.twins.distillation import RECIPE, distil, wanted_traits
from tyto.twins.files import Model
from tyto.twins.separated import SeparatedSounds

pytestmark = pytest.mark.release
torch.set_num_threads(1)


@pytest.fixture
def generator(sounds):
    train_first(sounds, "dropout=0")
    pack_sounds(sounds, Path("sounds"))
    with Generator(BUILD / "tyto-batches", FIRST, Path("sounds")) as opened:
        yield opened


def classes_as_traits(model, sounds):
    names = model.network["classes"]
    return [
        row.expand(len(list(sounds.glob(f"{name}/*"))), -1)
        for name, row in zip(names, torch.eye(len(names)), strict=True)
    ]


def test_a_teachers_traits_are_blended_as_the_classes_are(generator, sounds):
    traits = classes_as_traits(Model.load(FIRST), sounds)
    shards = [generator.ask(("draw", 1, case, 1))[0] for case in range(4)]
    assert any(shard["example_clips"][:, 2].any() for shard in shards)
    for shard in shards:
        wanted = wanted_traits(traits, shard["example_clips"])
        assert torch.allclose(wanted, shard["example_classes"], atol=1e-6)


def test_the_recogniser_grows_like_its_teacher(generator, sounds):
    torch.manual_seed(0)
    model = Model.load(FIRST)
    shards = [generator.ask(("draw", 1, case, 1))[0] for case in range(2)]
    recipe = model.runs[-1]["recipe"] | RECIPE
    recipe |= {"steps": 30, "batch": 1, "warmup": 1, "rate": 0.01}
    separated, traits = SeparatedSounds(model, shards), classes_as_traits(model, sounds)
    likeness = list(distil(model, recipe, itertools.cycle(shards), separated, traits))
    assert likeness[0] < 0.5 < likeness[-1]


@pytest.mark.usefixtures("generator")
def test_only_the_recogniser_changes_and_tyto_goes_on_from_it(sounds):
    sizes = {"encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    WhisperModel(WhisperConfig(d_model=12, **sizes)).save_pretrained("teacher")
    WhisperFeatureExtractor().save_pretrained("teacher")
    command = [sys.executable, "-m", "tyto.twins.distillation", FIRST, "-o", "taught"]
    command += ["--generator", BUILD / "tyto-batches", "--sounds", sounds, "--teacher", "teacher"]
    command += ["--scenes", "3", "--minutes", "0.02"]
    subprocess.run(command, check=True, env={"PYTHONPATH": str(ROOT / "python")})
    before, after = Model.load(FIRST), Model.load(Path("taught"))
    assert after.network == before.network
    changed = {name for name, w in after.weights.items() if not w.equal(before.weights[name])}
    assert "class.out.weight" in changed
    assert all(name.startswith("class.") for name in changed)
    run("train", "scene", "--sounds", sounds, "--from", "taught", "-o", "next", "--steps", 1)
    assert len(Model.load(Path("next/model.safetensors")).runs) == 3
