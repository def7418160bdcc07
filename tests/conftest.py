import os
from collections import Counter
from pathlib import Path

import pytest

from tools.models import with_embedding_model


@pytest.fixture(scope="session")
def data():
    """The folder of real photos, clips and scans."""
    folder = os.environ.get("STREAMASYM_DATA")
    if not folder:
        pytest.skip("set STREAMASYM_DATA to the folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def portrait():
    """A public-domain portrait, as RGB pixels."""
    import numpy as np
    from matplotlib.cbook import get_sample_data
    from PIL import Image

    return np.array(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)))


@pytest.fixture(scope="session")
def finder():
    from streamasym.face.landmarks.finder import FaceFinder

    return FaceFinder()


@pytest.fixture(scope="session")
def portrait_points(finder, portrait):
    return finder.find(portrait)[0].points


@pytest.fixture
def broker(tmp_path):
    from tests.support.broker import Broker

    broker = Broker(tmp_path)
    yield broker
    broker.close()


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest's own `-rs` gives one for each test."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons:
        terminalreporter.section("skipped; pytest -rs lists each place")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:5}  {reason}")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and session.config.getoption("--forbid-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def models_folder(tmp_path_factory):
    """Every test and every command that it starts finds all the models, and writes to no cache but this."""
    folder = with_embedding_model(tmp_path_factory.mktemp("models"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREAMASYM_MODELS", str(folder))
        yield folder


@pytest.fixture(scope="session")
def people(data):
    """Three people of the London Set, as 450-pixel pictures: each neutral, then smiling."""
    import cv2

    from streamasym.media.images import read_image

    views = (sorted((data / "london" / view).glob("*.jpg"))[:3] for view in ("neutral_front", "smiling_front"))
    return [
        [cv2.resize(read_image(path), (450, 450), interpolation=cv2.INTER_AREA) for path in pair]
        for pair in zip(*views, strict=True)
    ]
