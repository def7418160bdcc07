"""A models folder for tests and tools, filled without a visit to dlib's site."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from streamasym.face import models


def with_embedding_model(folder: Path) -> Path:
    """Copy in Google's models, and dlib's from the `face-recognition-models` package, which has the same file."""
    for model in models.MEDIAPIPE_MODELS:
        shutil.copy(models.model_path(model), folder)
    name = models.EMBEDDING.name
    shutil.copy(
        str(distribution("face-recognition-models").locate_file(f"face_recognition_models/models/{name}")), folder
    )
    return folder
