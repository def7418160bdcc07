"""Whatever shows a guided exam to its person, and the plainest such thing: lines of text."""

from collections.abc import Callable
from dataclasses import dataclass

from streamasym.exam.session import ExamSession
from streamasym.exam.status import Phase
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.supervisor import Stop
from streamasym.views.exam.prompts import prompt_of

# Advice that comes and goes at a limit would otherwise fill the terminal.
ADVICE_GAP_S = 1.0
TYPED_KEYS = "Type r to retake, s to skip or f to finish, and then Enter."


@dataclass(frozen=True)
class ExamResult:
    """`findings` are plain sentences. `report` is the whole HTML page, or empty if nothing was measured.

    `closing_message` says where it was saved.
    """

    findings: list[str]
    report: str
    closing_message: str


class ExamDisplay(Sink):
    """It has each frame after the session has, and outlasts the run, so as to show the result before it is closed."""

    def present(self, result: ExamResult, stop: Stop) -> None:
        """The exam is over and saved. This may wait a while for the user, but not beyond a signal."""


class ExamLines(ExamDisplay):
    """Says each new prompt once."""

    def __init__(self, session: ExamSession, say: Callable[[str], None]) -> None:
        self._session, self._say = session, say
        self._said, self._phase, self._due_s = "", Phase.DONE, 0.0

    def add(self, result: FrameResult) -> None:
        status = self._session.status
        if status.phase is Phase.DONE or (status.phase is self._phase and result.time_s < self._due_s):
            return
        prompt = prompt_of(status)
        line = prompt.headline if prompt.headline.endswith("?") else f"{prompt.headline}."
        if status.phase is Phase.REVIEW:
            line += f" {', '.join(f'{item.label}: {item.note}' for item in prompt.items)}."
        if status.obstacles or status.phase not in (Phase.HOLD, Phase.RELAX):
            line += f" {prompt.detail}"
        if status.phase is Phase.MAKE and not status.obstacles:
            line = f"{prompt.caption}: {line}"
        if not self._said:
            self._say(TYPED_KEYS)
        self._phase = status.phase
        if line != self._said:
            self._said, self._due_s = line, result.time_s + ADVICE_GAP_S
            self._say(line)
