"""A replay's controls in the window: the keys, and the strip that shows them."""

import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.recording.player import Player, PlayerState
from streamasym.views import text, theme
from streamasym.views.shapes import Box, dot

STRIP_PX, MARGIN_PX = 56, 22
LEAP_FRAMES = 30
LEGEND = (
    ("Space", "pause"),
    ("← →", "step"),
    ("J L", f"{LEAP_FRAMES} frames"),
    ("0-9", "seek"),
    ("↓ ↑", "speed"),
    ("B", "best frame"),
    ("Q", "quit"),
)


def press(player: Player, key: str) -> None:
    """Act on one of `Window.pressed`."""
    state = player.state
    match key:
        case " ":
            player.pause(not state.paused)
        case "left" | "right":
            player.step(1 if key == "right" else -1)
        case "j" | "l":
            player.step(LEAP_FRAMES if key == "l" else -LEAP_FRAMES)
            player.pause(state.paused or player.state.frame == state.last_frame)
        case "up" | "down":
            player.set_speed(state.speed * (2 if key == "up" else 0.5))
        case "b":
            player.jump_to_best()
        case _ if key.isdecimal():
            player.seek(state.first_frame + (state.last_frame - state.first_frame) * int(key) // 10)


def with_strip(picture: Pixels, state: PlayerState) -> Pixels:
    """The picture, with the position, the speed and the keys below it."""
    strip = np.full((STRIP_PX, picture.shape[1], 3), theme.BACKGROUND, np.uint8)
    rail = Box(MARGIN_PX, 6, strip.shape[1] - 2 * MARGIN_PX, 4)
    played_px = round(rail.width * (state.frame - state.first_frame) / max(state.last_frame - state.first_frame, 1))
    rail.of(strip)[:] = theme.RULE
    rail.of(strip)[:, :played_px] = theme.ACCENT
    dot(strip, rail.x + played_px, rail.middle_y - 0.5, 6, theme.INK)

    y = 34
    word, colour = ("Paused", theme.NOTICE) if state.paused else ("Playing", theme.GOOD)
    text.write(strip, word, rail.x, y, text.LABEL, colour)
    text.write(strip, f"speed {state.speed:g}", rail.x + 76, y, text.NUMBERS, theme.MUTED)
    text.write(strip, f"frame {state.frame} of {state.last_frame}", rail.x + 170, y, text.NUMBERS, theme.MUTED)
    x = rail.right
    for keys, meaning in reversed(LEGEND):
        x -= text.write(strip, meaning, x, y, text.SMALL, theme.MUTED, "right") + 7
        x -= text.write(strip, keys, x, y, text.LABEL, theme.INK, "right") + 24
    return np.vstack([picture, strip])
