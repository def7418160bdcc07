import pytest

from tests.support.sitter import looks_of


@pytest.fixture(scope="session")
def looks(data):
    return looks_of()
