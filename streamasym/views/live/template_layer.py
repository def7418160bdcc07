"""The layer of the video that shows the template."""

import numpy as np

from streamasym.core.coding import GRID_COLUMNS, GRID_ROWS, PAPER, Grid
from streamasym.core.crop import transform
from streamasym.core.template import CROSSING_LINES, build_template
from streamasym.face.measurement.template_points import template_points
from streamasym.views import text, theme
from streamasym.views.live.preview import Viewport
from streamasym.views.live.scene import Scene
from streamasym.views.shapes import dot, lines

CROSSING_COLOURS = dict(zip(CROSSING_LINES, (theme.ACCENT, theme.NOTICE, theme.GOOD, theme.BAD), strict=True))
# Lines that are nearly parallel meet too far away to draw.
FURTHEST_MULD = 40


def template_layer(viewport: Viewport, scene: Scene) -> None:
    """Kubanek and Bobulski 2017, Figure 9: the points, the axis, the crossing lines and the paper's grids."""
    if scene.pixels is None:
        return

    def draw(paths: np.ndarray, colour: theme.Colour) -> None:
        if np.isfinite(paths).all():
            lines(viewport.pixels, viewport.place(paths), colour)

    for track in scene.tracks.values():
        points = template_points(track.face, (scene.pixels.shape[1], scene.pixels.shape[0]))
        template = build_template(points)
        draw(transform(np.array([[0, -9], [0, 16]]), template.to_image), theme.INK)
        for name, colour in CROSSING_COLOURS.items():
            draw(transform(_grid_lines(PAPER.grids[name]), template.to_image), theme.MUTED)
            if np.abs(template.crossings[name]).max() < FURTHEST_MULD:
                meeting = transform(template.crossings[name], template.to_image)
                for ends in zip(*(getattr(points, field) for field in CROSSING_LINES[name]), strict=True):
                    draw(np.array([*ends, meeting]), colour)
                x, y = viewport.place(meeting)
                dot(viewport.pixels, x, y, 3, colour)
                text.write(viewport.pixels, name, round(x) + 8, round(y), text.MARK, colour)
        circle = np.exp(np.linspace(0, 2j * np.pi, 25)).view(float).reshape(-1, 2)
        for centre, diameter_px in zip(points.iris, points.iris_diameter_px, strict=True):
            draw(centre + circle * diameter_px / 2, theme.INK)
        for pair in (points.eye_outer, points.eye_inner, points.nose_wing, points.mouth):
            for x, y in viewport.place(pair[np.isfinite(pair).all(axis=1)]):
                dot(viewport.pixels, x, y, 2, theme.INK)


def _grid_lines(grid: Grid) -> np.ndarray:
    xs = (np.arange(GRID_COLUMNS + 1) - GRID_COLUMNS / 2) * grid.cell_width
    ys = grid.top + np.arange(GRID_ROWS + 1) * grid.cell_height
    return np.array([[[x, ys[0]], [x, ys[-1]]] for x in xs] + [[[xs[0], y], [xs[-1], y]] for y in ys])
