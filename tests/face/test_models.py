import zipfile

import pytest

from streamasym.errors import ModelError
from streamasym.face import models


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
