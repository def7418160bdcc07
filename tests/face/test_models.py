import bz2
import contextlib
import functools
import hashlib
import http.server
import random
import shutil
import threading
import zipfile

import pytest

from streamasym.errors import ModelError
from streamasym.face import models
from streamasym.face.landmarks.network import CUT_NETWORK_FILE, LandmarkNetwork


@pytest.fixture
def local_wheel(tmp_path, monkeypatch):
    """Points pip at a folder alone; returns a function that puts a wheel of the given files in it."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    def build(files):
        with zipfile.ZipFile(tmp_path / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
            info = "mediapipe-0.10.21.dist-info"
            wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            for name, content in files.items():
                wheel.writestr(f"mediapipe/modules/{name}", content)

    return build


@pytest.fixture(scope="module")
def genuine():
    return {model.name: models.model_path(model).read_bytes() for model in models.MEDIAPIPE_MODELS}


def test_missing_and_damaged_files_are_fetched(genuine, local_wheel, tmp_path):
    local_wheel(genuine)
    folder = tmp_path / "models"
    folder.mkdir()
    (folder / models.LANDMARKS.name).write_bytes(b"damaged")
    models.fetch_mediapipe_models(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == genuine


def test_a_download_with_the_wrong_hash_is_not_installed(genuine, local_wheel, tmp_path):
    local_wheel(dict.fromkeys(genuine, b"something else"))
    with pytest.raises(ModelError, match="wrong SHA-256"):
        models.fetch_mediapipe_models(tmp_path / "models")
    assert not list((tmp_path / "models").iterdir())


@pytest.mark.parametrize("kept_bytes", [None, 1000])
def test_dlibs_model_is_downloaded_whole_or_not_at_all(tmp_path, monkeypatch, kept_bytes):
    content = b"weights " * 5000 + bytes(range(256)) * 99 + random.Random(0).randbytes(5000)
    model = models.Model(models.EMBEDDING.name, hashlib.sha256(content).hexdigest())
    (tmp_path / f"{model.name}.bz2").write_bytes(bz2.compress(content)[:kept_bytes])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(models, "DLIB_FILES", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(models, "EMBEDDING", model)
        with pytest.raises(ModelError) if kept_bytes else contextlib.nullcontext():
            models.fetch_embedding_model(tmp_path / "models")
    assert [path.read_bytes() for path in (tmp_path / "models").iterdir()] == ([] if kept_bytes else [content])


def test_a_damaged_copy_of_the_cut_network_is_made_again(tmp_path, monkeypatch):
    shutil.copy(models.model_path(models.LANDMARKS), tmp_path)
    monkeypatch.setenv("STREAMASYM_MODELS", str(tmp_path))
    LandmarkNetwork()
    whole = (tmp_path / CUT_NETWORK_FILE).read_bytes()
    (tmp_path / CUT_NETWORK_FILE).write_bytes(whole[:1000] + bytes(100) + whole[1100:])
    LandmarkNetwork()
    assert (tmp_path / CUT_NETWORK_FILE).read_bytes() == whole
