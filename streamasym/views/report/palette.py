"""Colours for a white page. No pair is red against green."""

from streamasym.views.theme import ramp

INK, MUTED, GRID = "#18202c", "#7b8596", "#e6eaf0"
BLUE, ORANGE, TEAL, PURPLE = "#1c62ad", "#c25a12", "#0d7d76", "#8c3a84"
SERIES = (BLUE, ORANGE, TEAL, PURPLE, INK, MUTED)
SIDES = {"left": BLUE, "right": ORANGE}

# The hues of the live view's maps, with white for zero.
DIFFERENCE = ramp((14, 56, 120), (84, 150, 216), (250, 250, 250), (232, 142, 66), (128, 48, 6))
SIZE = ramp((250, 250, 250), (232, 142, 66), (128, 48, 6))
AGREEMENT = ramp((112, 20, 100), (204, 124, 190), (250, 250, 250), (104, 190, 178), (4, 88, 86))
