"""Opens the web console for a command."""

from collections.abc import Callable
from pathlib import Path

from streamasym.checkpoint.door import Door
from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.cli.console import say
from streamasym.exam.session import ExamSession
from streamasym.jobs.identity.enrolment import create_gallery_if_new
from streamasym.pipeline.settings import RunSettings
from streamasym.recording.player import Player
from streamasym.web.access import Tokens
from streamasym.web.console import Console
from streamasym.web.page import Tab


def open_console(
    settings: RunSettings,
    console: ConsoleSettings,
    *,
    door: Door | None = None,
    player: Player | None = None,
    template: bool = False,
) -> Console:
    """Listen at once, or raise InputError, and say where once the run has started.

    A token from the settings is never printed.
    """
    opened = Console(settings, console, Tokens(console), door=door, player=player, template=template)

    def tell() -> None:
        say(f"console: {opened.url}/" + ("" if console.operator_token else f"#{opened.tokens.operator}"))
        if door:
            say(f"door page: {opened.url}/door" + ("" if console.door_token else f"#{opened.tokens.door}"))

    opened.on_started = tell
    return opened


def open_exam_page(settings: RunSettings, console: ConsoleSettings, session: ExamSession) -> Console:
    """Listen at once, or raise InputError, and say where once the run has started."""
    opened = Console(settings, console, Tokens(console), tabs=(Tab.EXAM,))
    opened.exam.begin(session)
    opened.on_started = lambda: say(f"open the exam at {opened.url}/#{opened.tokens.operator}")
    return opened


def replay_console(console: ConsoleSettings) -> Callable[[RunSettings, Player], Console]:
    """What a replay calls to open the console, once it knows its settings."""
    return lambda settings, player: open_console(settings, console, player=player)


def make_gallery_if_new(path: Path) -> None:
    """An empty one, for people to be enrolled into at the console."""
    if create_gallery_if_new(path):
        say(f"{path}: made an empty gallery; enrol people in the console")
