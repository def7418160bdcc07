"""The door's state machine. It does no I/O and reads no clock."""

from collections.abc import Callable

from streamasym.checkpoint.events import Challenge, Claim, Decision, DoorStatus, Interruption, Veto
from streamasym.checkpoint.settings import DoorSettings
from streamasym.pipeline.results import FrameResult

MOST_IDENTIFIED = 100
"""The largest gallery in which a face without a claim is looked for."""
RECHECK_S = 0.4
"""How often the verifier must sample a face at the door."""


def draw_challenge() -> Challenge:
    """A new challenge that nobody can foresee."""
    raise NotImplementedError


class DoorPolicy:
    """Equal calls give equal decisions, given the same challenges from `draw`."""

    def __init__(self, settings: DoorSettings, draw: Callable[[], Challenge]) -> None:
        self.status = DoorStatus("waiting", "")

    def claim(self, claim: Claim) -> None:
        """Takes effect with the next frame."""

    def see(self, result: FrameResult) -> Decision | None:
        """The next frame. Its `latency_ms` is its age by now; none of its arrays is kept."""
        return None

    def interrupt(self, interruption: Interruption) -> Decision | None:
        """Denies the passage under way, if there is one."""
        return None

    def veto(self, veto: Veto) -> Decision:
        """Turns the grant that `see` has just returned into a denial."""
        raise NotImplementedError
