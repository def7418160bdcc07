import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from streamasym.identity.gallery_file import sqlite_uri


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\our people.db", "file:////server/share/our%20people.db"),
        (r"C:\doors\people.db", "file:///C:/doors/people.db"),
    ],
)
def test_windows_paths_have_no_host(path, uri):
    assert sqlite_uri(PureWindowsPath(path)) == uri


def test_sqlite_opens_the_uri_of_a_share(tmp_path):
    """Here //tmp/x is /tmp/x, so the first folder stands in for the server."""
    file = tmp_path / "Zoë's #1?mode=ro 100%.db"
    share = PureWindowsPath(f"/{file}")
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(sqlite_uri(share), uri=True)) as db:
        db.execute("CREATE TABLE people (name)")
    assert list(tmp_path.iterdir()) == [file]
