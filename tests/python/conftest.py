import os

# Tests run side by side, and Acoular wants this set before NumPy loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "passive"

from pathlib import Path

import pytest
from scene_support import write_sounds
from support import BUILD, ROOT

os.environ["TYTO_LIBRARY"] = str(BUILD / "libtyto.so")
SHARED = Path(os.environ.get("TYTO_SHARED", ROOT.parent / "shared")) / "data"


@pytest.fixture(scope="session")
def shared() -> Path:
    if not SHARED.is_dir():
        pytest.skip("TYTO_SHARED does not name the folder of measurements")
    return SHARED


def pytest_sessionfinish(session):
    """With the measurements there, a skip means that something is missing from the build."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and SHARED.is_dir() and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def sounds(tmp_path_factory) -> Path:
    return write_sounds(tmp_path_factory.mktemp("sounds"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def page():
    from browser import chromium

    with chromium() as opened:
        yield opened
