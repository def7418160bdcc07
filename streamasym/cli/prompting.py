"""Tells the person at a camera what to do: in the terminal, and in a window if there is a display."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from streamasym.cli.console import say

if TYPE_CHECKING:
    from streamasym.jobs.sampling import Watcher
    from streamasym.pipeline.results import FrameResult
    from streamasym.views.screen import Screen

# A prompt that lasts less than this is a flicker, and is not printed.
STEADY_S = 0.3


class _Prompter:
    def __init__(self) -> None:
        self._screen: Screen | None = None
        self._said = self._prompt = ""
        self._prompt_since_s = 0.0

    def show(self, result: "FrameResult", prompt: str) -> None:
        from msgspec.structs import replace

        from streamasym.views.overlay import Overlay
        from streamasym.views.screen import Screen
        from streamasym.views.window import display_available

        if prompt != self._prompt:
            self._prompt, self._prompt_since_s = prompt, result.time_s
        if prompt != self._said and (not self._said or result.time_s - self._prompt_since_s >= STEADY_S):
            self._said = prompt
            say(prompt)
        if self._screen is None:
            has_window = display_available()
            self._screen = Screen(Overlay(mirror=True) if has_window else None, has_window=has_window)
            self._screen.on_quit = _quit
        prompted = [replace(face, quality=replace(face.quality, hint=prompt)) for face in result.faces]
        self._screen.add(replace(result, faces=prompted))

    def close(self) -> None:
        if self._screen:
            self._screen.close()


def _quit() -> None:
    raise typer.Exit(130)


@contextlib.contextmanager
def prompter() -> Iterator["Watcher"]:
    """Nothing is shown unless a source is live."""
    with contextlib.closing(_Prompter()) as prompts:
        yield prompts.show
