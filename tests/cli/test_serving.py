import pytest

from tests.support.commands import streamasym


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("clip.mp4 --record", "--record needs --out DIR"),
        ("clip.mp4 --port 9000", "need --serve"),
        ("browser --points click", "--points cannot be used"),
        ("browser --host 0.0.0.0 --gallery new.db", "needs a certificate and key"),
    ],
)
def test_options_that_do_not_go_together_get_one_line_and_leave_nothing(arguments, cause, tmp_path):
    done = streamasym("run", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())
