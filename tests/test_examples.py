"""The programs in examples/ run as they are."""

import io
import runpy
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from PIL import Image

from tests.support.scenes import drifting, write_clip

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(portrait, tmp_path, monkeypatch, capsys):
    write_clip(tmp_path / "face.mp4", drifting(portrait, 4))

    def printed(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path / "face.mp4"), *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return printed


def test_own_frames(run, tmp_path):
    assert len(run("own_frames.py", tmp_path / "best.png").splitlines()) == 4
    with Image.open(tmp_path / "best.png") as picture:
        assert picture.size == (320, 240)


def test_clip_table(run):
    (chin_y_px,) = pd.read_csv(io.StringIO(run("clip_table.py")))["chin_y_px"]
    assert 100 < chin_y_px < 240


def test_jupyter_shows_a_picture_and_a_table(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/photo.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT}}).execute()
    face, table = (cell.outputs[-1].data for cell in notebook.cells[1:])
    assert "<img" in face["text/html"] and "<table" in face["text/html"]
    assert len(face["text/plain"]) < 100
    assert "mouth_left_x_px" in table["text/html"]
