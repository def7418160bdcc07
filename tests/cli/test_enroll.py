import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from streamasym.cli import gallery
from streamasym.cli.enroll import enroll
from streamasym.errors import InputError
from streamasym.media.images import write_image


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(enroll)
    app.add_typer(gallery.gallery_app, name="gallery")
    return lambda *words: CliRunner().invoke(app, [*map(str, words), "--gallery", str(tmp_path / "people.db")])


def test_enrol_list_and_forget(run, tmp_path, portrait):
    write_image(tmp_path / "photo.jpg", portrait)
    assert run("enroll", "[b]Zoë", tmp_path / "photo.jpg").stdout == "enrolled [b]Zoë: 1 sample in all\n"
    assert run("gallery", "list").stdout.startswith("[b]Zoë\t1\t")
    assert run("gallery", "forget", "[b]Zoë").exit_code == 0
    assert run("gallery", "list").stdout == ""


def test_one_bad_folder_does_not_stop_the_rest(run, tmp_path, portrait):
    for name, picture in [("Blank", np.zeros_like(portrait)), ("Grace", portrait), (".hidden", portrait)]:
        (tmp_path / "all" / name).mkdir(parents=True)
        write_image(tmp_path / "all" / name / "1.png", picture)
    result = run("enroll", "--from-folder", tmp_path / "all")
    assert result.exit_code == 3
    assert "1.png: no face found" in result.stderr
    assert [line.split("\t")[0] for line in run("gallery", "list").stdout.splitlines()] == ["Grace"]


@pytest.mark.parametrize("words", [[], ["Ada"], ["Ada", "absent.jpg"], ["Ada", "--from-folder", "."]])
def test_bad_usage_makes_no_gallery(run, tmp_path, words):
    assert isinstance(run("enroll", *words).exception, InputError)
    assert not list(tmp_path.iterdir())


def test_the_commands_import_no_numeric_library():
    code = "import sys, streamasym.cli.enroll, streamasym.cli.gallery; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
