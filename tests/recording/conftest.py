from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def kept():
    """The recording that tools/make_recording.py made."""
    return Path(__file__).with_name("baseline.bin")
