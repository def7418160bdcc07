"""How a job tells its front end what it is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Reporter:
    """Takes a job's messages and progress. This one drops them; a terminal or a page overrides what it shows."""

    def say(self, message: str) -> None:
        """One line for the user."""

    def complain(self, error: Exception | str) -> None:
        """An input has failed, and the job goes on."""

    @contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        """Yields a function that takes the count done so far. That may raise, to cancel the job."""
        yield lambda _: None


SILENT = Reporter()
