"""The Results tab: unsaved results, and those in the app's folder."""

from pathlib import Path

from starlette.routing import Route

from streamasym.jobs.drafts import Drafts
from streamasym.web.access import Tokens


class Results(Drafts):
    """Holds the unsaved results (`add`, `get`, `replace`, and `held` for a `MissedPhoto`), and serves them all."""

    def __init__(self, tokens: Tokens, folder: Path) -> None:
        super().__init__()
        self._tokens, self._folder = tokens, folder
        self.routes: list[Route] = []
