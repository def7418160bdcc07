"""Shows a replay where its player points, in a window, in the console or in both."""

import math
import time
from collections.abc import Iterator

from msgspec.structs import replace

from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.supervisor import Stop
from streamasym.recording.history import History
from streamasym.recording.player import Player, PlayerState
from streamasym.views.live.overlay import Overlay
from streamasym.views.live.scene import TRACE_S
from streamasym.views.window.display import Window
from streamasym.views.window.screen import SHORTEST_REFRESH_S
from streamasym.views.window.transport import press, with_strip

NOTE = "Replay"
POLL_S = 0.005
# When computing is slower than the speed asked for, playback slows down rather than running ahead of it.
LONGEST_TICK_S = 0.1


class Playback:
    """Follows the player: back through `history`, and forward by reading `results`, once and in order."""

    def __init__(
        self,
        results: Iterator[FrameResult],
        history: History,
        player: Player,
        window: Window | None,
        console: Sink,
    ) -> None:
        self._results, self._history, self._player = results, history, player
        self._window, self._console = window, console
        self._overlay = Overlay(note=NOTE)
        self._position = self._frame = -1
        self._bests_shown: dict[int, int] = {}
        self._drawn: PlayerState | None = None
        self._drawn_s = -math.inf

    def run(self, stop: Stop) -> None:
        """Until the window is closed or a stop is asked for."""
        self._compute()
        if self._window:
            self._player.watch()
        ticked_s = time.monotonic()
        while not stop.asked and (self._window is None or self._window.is_open):
            if self._window:
                for key in self._window.pressed():
                    press(self._player, key)
                    self._overlay.press(key)
                    self._drawn = None
            if self._player.position == self._position:
                elapsed_s, ticked_s = time.monotonic() - ticked_s, time.monotonic()
                self._player.advance(min(elapsed_s, LONGEST_TICK_S))
            wanted = self._player.position
            if wanted >= len(self._history):
                self._compute()
            elif wanted != self._position:
                self._show(wanted, self._history.result(wanted))
            else:
                self._console.idle()
                time.sleep(POLL_S)
            self._draw()

    def _compute(self) -> None:
        result = next(self._results)
        self._history.add(result)
        self._show(len(self._history) - 1, result)

    def _show(self, position: int, result: FrameResult) -> None:
        """After a leap, the views are first given any best frame that they have missed."""
        bests = {face.track: self._history.best_so_far(face.track, position) for face in result.faces}
        missed = {best for track, best in bests.items() if best not in (position, self._bests_shown.get(track))}
        for shown in [*map(self._history.result, sorted(missed)), self._history.with_traces(result, TRACE_S)]:
            self._console.add(shown)
            if self._window:
                self._overlay.update(shown)
        self._position, self._frame, self._bests_shown = position, result.frame, bests

    def _draw(self) -> None:
        """While a seek is still being computed, the counter is that of the picture."""
        now = replace(self._player.state, frame=self._frame)
        if self._window and now != self._drawn and time.monotonic() - self._drawn_s >= SHORTEST_REFRESH_S:
            self._window.show(with_strip(self._overlay.draw_for_window(), now))
            self._drawn, self._drawn_s = now, time.monotonic()
