"""What is drawn on the video. Each function is a `preview.Layer`."""

import cv2
import numpy as np

from streamasym.core.crop import transform
from streamasym.core.normalise import normalising_matrix
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import TRIANGLE
from streamasym.views import text, theme
from streamasym.views.heat import draw_heat
from streamasym.views.preview import Viewport
from streamasym.views.scene import Scene
from streamasym.views.shapes import Box, dot, lines, plate
from streamasym.views.wording import status_of

# In the normalised face's pixels: dashes along the mirror axis, from the forehead to below the chin.
_MIDLINE = np.array([[[63.5, row], [63.5, row + 4]] for row in range(8, 132, 7)])
_LABEL_HEIGHT_PX = 26
_MARGIN_PX = 8
# A face narrower than this gets no side marks, which would crowd it.
_ROOMY_FACE_PX = 70


def heat_maps(viewport: Viewport, scene: Scene) -> None:
    for track in scene.tracks.values():
        triangle = viewport.place(track.face.anatomy[TRIANGLE])
        draw_heat(viewport.pixels, track.maps.dh, normalising_matrix(triangle))


def heat_key(viewport: Viewport, scene: Scene) -> None:
    """What the heat map's colours mean."""
    if not scene.tracks:
        return
    pane = viewport.pixels
    box = Box(10, pane.shape[0] - 54, 116, 44)
    plate(pane, box, theme.CARD, 8, 0.85)
    text.write(pane, "Asymmetry", box.x + 10, box.y + 14, text.SMALL)
    Box(box.x + 35, box.y + 30, 41, 4).of(pane)[:] = cv2.resize(theme.HEAT.reshape(1, -1, 3), (41, 1))
    text.write(pane, "low", box.x + 10, box.y + 31, text.SMALL, theme.MUTED)
    text.write(pane, "high", box.right - 9, box.y + 31, text.SMALL, theme.MUTED, "right")


def face_geometry(viewport: Viewport, scene: Scene) -> None:
    """The face triangle of Liu et al. 2001, and the midline about which the face is mirrored."""
    for track in scene.tracks.values():
        triangle = viewport.place(track.face.anatomy[TRIANGLE])
        lines(viewport.pixels, transform(_MIDLINE, normalising_matrix(triangle)), theme.INK)
        lines(viewport.pixels, triangle, theme.INK, closed=True)
        radius_px = min(3.0, float(np.linalg.norm(triangle[0] - triangle[1])) / 12)
        for x, y in triangle:
            dot(viewport.pixels, x, y, radius_px, theme.INK)


def side_marks(viewport: Viewport, scene: Scene) -> None:
    """R and L beside the main face, on the subject's own sides."""
    if scene.main is None:
        return
    right, left = viewport.place(scene.main.face.points[[mesh.EYE_OUTER_RIGHT, mesh.EYE_OUTER_LEFT]])
    points = viewport.place(scene.main.face.points)
    across = (left - right) / max(float(np.linalg.norm(left - right)), 1e-6)
    middle = points.mean(axis=0)
    reach = (points - middle) @ across
    if np.ptp(reach) >= _ROOMY_FACE_PX:
        for letter, offset_px in (("R", reach.min() - 26), ("L", reach.max() + 26)):
            x, y = np.rint(middle + across * offset_px).astype(int).tolist()
            plate(viewport.pixels, Box(x - 10, y - 10, 20, 20), theme.WELL, 10, 0.7)
            text.write(viewport.pixels, letter, x, y, text.MARK, align="centre")


def track_labels(viewport: Viewport, scene: Scene) -> None:
    """Each track's number and verdict, above its face and clear of the other labels."""
    pane, taken = viewport.pixels, list[Box]()
    for number, track in scene.tracks.items():
        status, tag = status_of(track.face.verdict), f"#{number}"
        headline = text.fit(status.headline, text.LABEL, 190)
        tag_px = text.width_of(tag, text.NUMBERS)
        width = tag_px + text.width_of(headline, text.LABEL) + 32
        xs, ys = viewport.place(track.face.points).T
        x = min(max(round((xs.min() + xs.max() - width) / 2), _MARGIN_PX), pane.shape[1] - width - _MARGIN_PX)
        wanted_y = max(round(ys.min() - 0.12 * np.ptp(ys)) - _LABEL_HEIGHT_PX, _MARGIN_PX)
        rows = (wanted_y + step * (_LABEL_HEIGHT_PX + 4) for step in (0, -1, -2, -3, 1, 2, 3, 4, 5, 6))
        places = [Box(x, y, width, _LABEL_HEIGHT_PX) for y in rows if y >= _MARGIN_PX]
        box = next((place for place in places if not any(map(place.overlaps, taken))), places[0])
        taken.append(box)
        plate(pane, box, theme.CARD, _LABEL_HEIGHT_PX // 2, 0.9)
        text.write(pane, tag, box.x + 12, box.middle_y, text.NUMBERS, theme.MUTED)
        text.write(pane, headline, box.x + tag_px + 19, box.middle_y, text.LABEL, status.colour)


def hint(viewport: Viewport, scene: Scene) -> None:
    """What the main subject could do for a better frame, or that nobody is seen."""
    words = scene.main.face.quality.hint if scene.main else "no face in view"
    if not words:
        return
    height, width = viewport.pixels.shape[:2]
    line = text.fit(words[0].upper() + words[1:], text.BODY, width - 320)
    plate_px = text.width_of(line, text.BODY) + 52
    box = Box((width - plate_px) // 2, height - 50, plate_px, 36)
    plate(viewport.pixels, box, theme.CARD, 18, 0.9)
    dot(viewport.pixels, box.x + 19, box.middle_y - 0.5, 3.5, theme.NOTICE if scene.main else theme.FAINT)
    text.write(viewport.pixels, line, box.x + 33, box.middle_y, text.BODY)
