import pytest

from tests.support.sitter import looks_of, webcam_view


@pytest.fixture(scope="session")
def looks(data):
    return looks_of(webcam_view(data))
