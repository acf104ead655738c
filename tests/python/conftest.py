import os

# Tests run side by side, and Acoular wants this set before NumPy loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "passive"

from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import BUILD, ROOT

os.environ["TYTO_LIBRARY"] = str(BUILD / "libtyto.so")


@pytest.fixture(scope="session")
def shared() -> Path:
    folder = Path(os.environ.get("TYTO_SHARED", ROOT.parent / "shared")) / "data"
    if not folder.is_dir():
        pytest.skip("TYTO_SHARED does not name the folder of measurements")
    return folder


@pytest.fixture(scope="session")
def sounds(tmp_path_factory) -> Path:
    """A few synthetic clips in three classes, and noise."""
    folder, rng = tmp_path_factory.mktemp("sounds"), np.random.default_rng(0)
    t = np.arange(48000) / 16000
    for number in range(2):
        pitch = 300 + 170 * number
        clips = {
            "bell": sum(np.sin(2 * np.pi * pitch * k * t) / k for k in (1, 2.4, 4.1, 6.7))
            * np.exp(-3 * (t % 1)),
            "knock": rng.normal(size=len(t)) * np.exp(-40 * (t % 0.31)),
            "water_tap": np.diff(rng.normal(size=len(t)), prepend=0) * (1.2 + np.sin(23 * t)),
            "noise": rng.normal(size=len(t)),
        }
        for name, clip in clips.items():
            (folder / name).mkdir(exist_ok=True)
            soundfile.write(folder / name / f"{number}.wav", 0.7 * clip / np.abs(clip).max(), 16000)
    return folder


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
