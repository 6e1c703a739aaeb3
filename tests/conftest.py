import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

import wwys
from tests.commands import write_inputs
from tests.studies import make_study, simulate

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip, except in a full installation, where nothing may be missing."""
    (pytest.fail if os.environ.get("WWYS_TEST_EVERYTHING") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.exists():
        pytest.skip("the reference data in ../shared are not distributed with wwys")
    return SHARED / "data"


@pytest.fixture(scope="session")
def tess(shared):
    return shared / "tess"


@pytest.fixture(scope="session")
def tess_analysis(tess):
    return wwys.analyze(tess / "study.yaml", tess / "responses.csv", method="laplace")


@pytest.fixture(scope="session")
def cmdstan():
    if wwys.stan.choose_engine() != "cmdstan":
        unavailable("CmdStan is not installed, so only the embedded engine is tested")
    return "cmdstan"


@pytest.fixture(scope="session", params=["embedded", "cmdstan"])
def engine(request):
    return request.getfixturevalue("cmdstan") if request.param == "cmdstan" else "embedded"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("WWYS_CHROMIUM") or shutil.which("chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        program = None
    if not program:
        unavailable("pages are tested only where Playwright and Chromium are installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def study():
    return make_study()


@pytest.fixture(scope="session")
def _frame(study):
    return simulate(study, 400, effects=[(0, 0), (0, -0.8)]).to_frame().astype(object)


@pytest.fixture
def frame(_frame):
    """400 simulated respondents, one column a phrase. Tests may change it."""
    return _frame.copy()


@pytest.fixture(scope="session")
def calibration(study):
    """Fitted to other people than those in ``frame``."""
    return wwys.calibrate(study, simulate(study, 1500, seed=99), method="laplace")


@pytest.fixture(scope="session")
def command_inputs(tmp_path_factory, calibration):
    folder = tmp_path_factory.mktemp("commands") / "in"
    write_inputs(folder, calibration)
    return folder


@pytest.fixture
def desk(command_inputs, monkeypatch):
    """An empty working folder, in which the lines of ``tests.commands`` can be run."""
    folder = Path(tempfile.mkdtemp(dir=command_inputs.parent))
    monkeypatch.chdir(folder)
    return folder
