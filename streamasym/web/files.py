"""The Files tab: takes uploads, and tells how their measuring goes."""

from starlette.routing import Route

from streamasym.jobs.drafts import Drafts
from streamasym.web.access import Tokens


class Files:
    """What is measured is added to `drafts`. Close it when the app ends."""

    def __init__(self, tokens: Tokens, drafts: Drafts) -> None:
        self._tokens, self._drafts = tokens, drafts
        self.routes: list[Route] = []

    def close(self) -> None:
        pass
