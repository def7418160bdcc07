"""The programs in examples/ run as they are."""

import io
import runpy
import sys
import tempfile
from functools import partial
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from PIL import Image

import streamasym
from tests.support.commands import start
from tests.support.scenes import drifting, write_clip

ROOT = Path(__file__).parents[1]


@pytest.fixture
def clip(portrait, tmp_path):
    return write_clip(tmp_path / "face.mp4", drifting(portrait, 4))


@pytest.fixture
def run(monkeypatch, capsys):
    def printed(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_without_arguments_an_example_says_how_to_call_it(run, name):
    with pytest.raises(SystemExit, match=f"python {name} [A-Z]"):
        run(name)


def test_own_frames(run, clip, tmp_path):
    assert len(run("own_frames.py", clip, tmp_path / "best.png").splitlines()) == 4
    with Image.open(tmp_path / "best.png") as picture:
        assert picture.size == (320, 240)


def test_clip_table(run, clip):
    (chin_y_px,) = pd.read_csv(io.StringIO(run("clip_table.py", clip)))["chin_y_px"]
    assert 100 < chin_y_px < 240


def test_follow_run(run, clip, portrait, tmp_path, monkeypatch):
    monkeypatch.setattr(streamasym, "subscribe", partial(streamasym.subscribe, timeout_s=120))
    streamasym.enroll("Grace", portrait, gallery := tmp_path / "people.db")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own can be too long for a socket.
        address = f"ipc://{folder}/events"
        with start("run", clip, "--headless", "--gallery", gallery, "--publish", address):
            lines = run("follow_run.py", address).splitlines()
    assert [line[:6] for line in lines if line[0].isdigit()] == ["0.00 0", "0.03 0", "0.07 0", "0.10 0"]
    assert [line for line in lines if not line[0].isdigit()] == ["track 0 is Grace", "complete"]


def test_jupyter_shows_a_picture_and_a_table(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/photo.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT}}).execute()
    face, table = (cell.outputs[-1].data for cell in notebook.cells[1:])
    assert "<img" in face["text/html"] and "<table" in face["text/html"]
    assert len(face["text/plain"]) < 100
    assert "mouth_left_x_px" in table["text/html"]
