import numpy as np
import pytest

import streamasym as api
from streamasym.media.images import write_image
from tests.support.commands import json_lines, read_rows, streamasym
from tests.support.scenes import scene


def test_each_input_gets_its_own_status_and_the_worst_is_returned(portrait, tmp_path):
    write_image(tmp_path / "=Zoë.png", portrait)
    write_image(tmp_path / "wall.png", scene([]))
    (tmp_path / "text.jpg").write_text("no picture")
    done = streamasym("measure", "text.jpg", "=Zoë.png", "wall.png", "--json", "--out", "out", cwd=tmp_path)
    records = json_lines(done)
    assert done.returncode == 3
    assert [(record["path"], record["status"]) for record in records] == [
        ("text.jpg", "unreadable"),
        ("=Zoë.png", "ok"),
        ("wall.png", "no_face"),
    ]
    expected = api.measure(portrait)
    assert records[1]["s_mean"] == pytest.approx(expected.s_mean)
    assert records[1]["landmarks"]["mouth_right"][0] < records[1]["landmarks"]["mouth_left"][0]
    assert [row["path"] for row in read_rows(tmp_path / "out/measurements.csv")] == [
        "text.jpg",
        "'=Zoë.png",
        "wall.png",
    ]


def test_a_mirror_image_declared_as_such_measures_the_same(portrait):
    plain, mirrored = api.measure(portrait), api.measure(portrait[:, ::-1], mirrored=True)
    assert (mirrored.pose, mirrored.d_mean) == (plain.pose, plain.d_mean)


def test_an_array_that_is_not_rgb_is_refused():
    with pytest.raises(api.InputError, match="uint8 RGB"):
        api.measure(np.zeros((9, 9)))
