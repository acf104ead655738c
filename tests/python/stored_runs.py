"""The runs in tests/stored. `python stored_runs.py FOLDER` stores them with TYTO_BUILD."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile
from scene_support import write_sounds
from support import BUILD, mapped, parse_rows, run

MAP = "width=8,layers=1,heads=1,head_width=8,hidden=8"
SCENE = "frames=10,slots=2,width=16,heads=1,head_width=8,mamba_width=16,mamba_state=8,hidden=8"
SCENE += ",class_width=1,direction_width=1,locator_width=4"
RUNS = {
    "map": ["map", "--array", "uma16", "--set", MAP],
    "map-paper": ["map", "--array", "uma16", "--preset", "paper", "--set", MAP + ",head_hidden=8"],
    "scene": ["scene", "--array", "tetra", "--set", SCENE + ",blocks=1,recogniser_width=1"],
    "scene-paper": ["scene", "--array", "tetra", "--preset", "paper", "--set", SCENE + ",blocks=1"],
    "seldnet": ["scene", "--array", "tetra", "--preset", "seldnet", "--set", SCENE],
    "eigenmodes": [
        "map",
        "--array",
        "uma16",
        "--preset",
        "eigenmodes",
        "--set",
        MAP + ",filters=4",
    ],
    "deft-mamba": [
        "scene",
        "--array",
        "tetra",
        "--preset",
        "deft-mamba",
        "--set",
        SCENE + ",blocks=1",
    ],
}


def resume(name: str, stored: Path, sounds: Path, copy: Path) -> float:
    """Gives the validation loss at the end of the run."""
    shutil.copytree(stored / name, copy)
    data = ["--sounds", sounds, "--array", "tetra"] if RUNS[name][0] == "scene" else []
    run("train", RUNS[name][0], *data, "--resume", "--single-precision", "-o", copy)
    return parse_rows((copy / "log.csv").read_text())[-1]["validation_loss"]


def estimates(name: str, stored: Path) -> list[list[float]]:
    rows = mapped(stored / "cases.h5", "--model", stored / name / "model.safetensors", "--raw")
    return [[row["x_m"], row["y_m"], row["level_db"] / 100] for row in rows]


def forward_pass(name: str, stored: Path, program=BUILD / "forward-pass") -> dict[str, list[float]]:
    """A scene model's outputs for the stored mixture."""
    samples = soundfile.read(stored / "scenes/mix/0000.wav", dtype="float32")[0]
    command = [program, stored / name / "model.safetensors"]
    lines = subprocess.check_output(command, input=samples.T.tobytes()).decode().splitlines()
    return {key: list(map(float, values)) for key, *values in map(str.split, lines)}


def store_forward_passes(folder: Path, program=BUILD / "forward-pass") -> None:
    names = [name for name in RUNS if RUNS[name][0] == "scene" and (folder / name).exists()]
    outputs = {name: forward_pass(name, folder, program) for name in names}
    folder.with_name(f"{folder.name}-forward.json").write_text(json.dumps(outputs) + "\n")


def store(folder: Path, scratch: Path) -> None:
    sounds, expected = write_sounds(scratch / "sounds"), {}
    folder.mkdir()
    run("simulate", "map", "--array", "uma16", "--cases", 2, "--he", 3, "-o", folder / "cases.h5")
    run(
        "simulate",
        "scene",
        "--sounds",
        sounds,
        "--scenes",
        1,
        "--seconds",
        1,
        "--sources",
        1,
        "-o",
        folder / "scenes",
    )
    run("map", folder / "cases.h5", "--save-csm", "-o", scratch / "mapped")
    shutil.copy(scratch / "mapped/csm-0.h5", folder)
    for name, design in RUNS.items():
        is_map = design[0] == "map"
        length = ["--steps", 400] if is_map else ["--steps", 12, "--sounds", sounds]
        run(
            "train",
            *design,
            *length,
            "--minutes",
            0.001,
            "--batch",
            2,
            "--validation-cases",
            2,
            "-o",
            folder / name,
        )
        (folder / name / "loss.png").unlink()
        expected[name] = {"loss": resume(name, folder, sounds, scratch / name)}
        shutil.copy(scratch / name / "model.safetensors", folder / name)
        shutil.rmtree(folder / name / ".tyto")  # it is the record of the model that was replaced
        if is_map:
            expected[name]["estimates"] = estimates(name, folder)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    store_forward_passes(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        store(Path(sys.argv[1]), Path(temporary))
