"""`streamasym models`."""

from pathlib import Path
from typing import Annotated

import typer

from streamasym.cli.console import say
from streamasym.errors import ModelError

models_app = typer.Typer(help="Get the networks' weights ahead of their first use.", no_args_is_help=True)


@models_app.command()
def fetch(
    folder: Annotated[Path | None, typer.Argument(help="By default STREAMASYM_MODELS, or the user's cache.")] = None,
) -> None:
    """Fill a folder with the weights. On an offline machine, name a copy of it in STREAMASYM_MODELS."""
    from streamasym.face import models

    folder = folder or models.models_folder()
    models.fetch_mediapipe_models(folder)
    try:
        models.fetch_embedding_model(folder)
    except ModelError as error:
        raise ModelError(f"the face models are in {folder}, but {error}") from error
    say(f"the models are in {folder}")
