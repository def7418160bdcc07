"""Tells the person at a camera what to do: in the terminal, and in a window if there is a display."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from streamasym.cli.console import say

if TYPE_CHECKING:
    from streamasym.jobs.identity.sampling import Watcher
    from streamasym.pipeline.results import FrameResult
    from streamasym.views.window.display import Window

# A prompt that lasts less than this is a flicker, and is not printed.
STEADY_S = 0.3


class _Prompter:
    def __init__(self) -> None:
        self._window: Window | None = None
        self._said = self._prompt = ""
        self._prompt_since_s = 0.0

    def show(self, result: "FrameResult", prompt: str) -> None:
        from streamasym.views.window.display import Window, display_available
        from streamasym.views.window.prompt_screen import draw_prompt

        if not self._said and display_available():
            self._window = Window("streamasym")
        if prompt != self._prompt:
            self._prompt, self._prompt_since_s = prompt, result.time_s
        if prompt != self._said and (not self._said or result.time_s - self._prompt_since_s >= STEADY_S):
            self._said = prompt
            say(prompt)
        if self._window and not self._window.show(draw_prompt(self._said, result.pixels)):
            raise typer.Exit(130)

    def close(self) -> None:
        if self._window:
            self._window.close()


@contextlib.contextmanager
def prompter() -> Iterator["Watcher"]:
    """Nothing is shown unless a source is live."""
    with contextlib.closing(_Prompter()) as prompts:
        yield prompts.show
