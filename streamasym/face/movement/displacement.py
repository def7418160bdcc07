"""How far each point has moved from rest, once the head's own movement is taken out.

The upper face's turn in space undoes yaw and pitch. The eye corners then set the place, the roll and the size, since a
brow raise drags the forehead and a smile drags the nose and cheeks. docs/reference/movement.md has the method.
"""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import LIDS, OUTWARD, Point
from streamasym.face.measurement.scale import TEMPLES, face_width_px
from streamasym.face.movement.series import FaceSeries
from streamasym.face.quality.pose import steady_points

OUT, UP = range(2)
"""The last axis of a displacement."""

_NETWORK_CORNERS = [mesh.EYE_OUTER_RIGHT, mesh.EYE_OUTER_LEFT, mesh.EYE_INNER_RIGHT, mesh.EYE_INNER_LEFT]
_NOSE_BRIDGE = [6, 197, 195, 5]
# The anchors follow the anatomical points: the network's eye corners, its temples and its nose bridge.
_ANCHORS = [*_NETWORK_CORNERS, *np.ravel(TEMPLES), *_NOSE_BRIDGE]
_CORNERS = np.r_[:4, len(Point) : len(Point) + 4]
_BONES = np.arange(len(Point) + 2, len(Point) + len(_ANCHORS))
# A wide smile lifts the outer corners more than the inner.
_ORIGIN_WEIGHTS = np.array([1, 1, 3, 3, 0, 0, 0, 0]) / 8
# The corners of an eye move as it shuts, so between these closures the temples and nose take over.
OPEN_CLOSURE, SHUT_CLOSURE = 0.5, 0.9
# The network puts the lower face too far forward, which a turn would show as a move.
LOWER_FACE_DEPTH_MM = 3.5
_IS_LOWER_FACE = np.array([not point.name.startswith(("EYE", "IRIS", "LID", "BROW")) for point in Point])
_SIGNS = np.stack([np.where(OUTWARD, OUTWARD, 1), -np.ones(len(Point))], axis=1)


@dataclass(frozen=True)
class HeadFrame:
    """A series in the head's own axes.

    `moves_mm` is (rows, `Point`, 2): toward the point's own ear (on the midline, toward the left), and up; NaN if
    unknown. `gaps_mm` is what `lid_gaps_mm` gives. For each row, `turn_deg` is how far the head has turned or nodded
    since rest, `misfit_mm` how far the eye corners have moved among themselves, and `to_pixels` takes a move across
    and down the face into the picture.
    """

    moves_mm: Floats
    gaps_mm: Floats
    turn_deg: Floats
    misfit_mm: Floats
    to_pixels: Floats

    def move_px(self, row: int) -> Floats:
        """(`Point`, 2): the moves of one row, along its picture's axes."""
        return (self.moves_mm[row] * _SIGNS) @ self.to_pixels[row]


def lid_gaps_mm(series: FaceSeries) -> Floats:
    """(rows, 2): the gap between the lids of the right eye and of the left."""
    return _gaps_mm(series, _held_scale(series))


def head_frame(series: FaceSeries, rest_rows: Indices) -> HeadFrame:
    """Lays every row on the face at rest."""
    scale, (chosen, model) = _held_scale(series), steady_points()
    steady = series.points[:, chosen].astype(float)
    centre = steady.mean(axis=1, keepdims=True)
    steady = np.nan_to_num((steady - centre) * scale[:, None, None])
    resting = (steady[rest_rows] @ _turns(steady[rest_rows], model)).mean(axis=0)
    turns = _turns(steady, resting)
    # The last row of a turn is the line of sight, in the head's axes.
    sight = turns[:, 2] - np.median(turns[rest_rows, 2], axis=0)

    solid = (np.concatenate([series.anatomy, series.points[:, _ANCHORS]], axis=1) - centre) @ turns
    places = (solid[..., 0] + 1j * solid[..., 1]) * scale[:, None]
    by_corners = _laid_on_rest(places, rest_rows, _CORNERS, _ORIGIN_WEIGHTS)
    by_bones = _laid_on_rest(places, rest_rows, _BONES, np.full(len(_BONES), 1 / len(_BONES)))
    gaps = _gaps_mm(series, scale)
    closure = (1 - gaps / np.maximum(np.median(gaps[rest_rows], axis=0), 1)).max(axis=1)
    shut = np.clip((closure - OPEN_CLOSURE) / (SHUT_CLOSURE - OPEN_CLOSURE), 0, 1)[:, None]
    moves = ((1 - shut) * by_corners + shut * by_bones)[:, : len(Point)]
    moves += LOWER_FACE_DEPTH_MM * sight[:, :1] * _IS_LOWER_FACE
    return HeadFrame(
        np.stack([moves.real, moves.imag], axis=-1) * _SIGNS,
        gaps,
        np.degrees(np.linalg.norm(sight, axis=1)),
        np.sqrt((np.abs(by_corners[:, :4]) ** 2).mean(axis=1)),
        turns[:, :2, :2].transpose(0, 2, 1) / scale[:, None, None],
    )


def _laid_on_rest(places: Floats, rest_rows: Indices, anchors: Indices, origin_weights: Floats) -> Floats:
    """The moves of complex `places`. The anchors set the roll, and share the size equally with the face's width."""
    places = places - (places[:, anchors] @ origin_weights)[:, None]
    spokes = places[:, anchors] - places[:, anchors].mean(axis=1, keepdims=True)
    fit = spokes.conj() @ spokes[rest_rows].mean(axis=0) * (1 / (np.abs(spokes) ** 2).sum(axis=1))
    places = places * (fit * np.abs(fit) ** -0.5)[:, None]
    return places - (np.median(places[rest_rows].real, axis=0) + 1j * np.median(places[rest_rows].imag, axis=0))


def _turns(centred: Floats, model: Floats) -> Floats:
    """For each row, the 3x3 turn that lays its points on `model`."""
    left, _, right = np.linalg.svd(centred.transpose(0, 2, 1) @ model)
    return left @ right


def _held_scale(series: FaceSeries) -> Floats:
    """Each row's mm per pixel at one size of the face: a size that is still being learnt would look like a move."""
    widths_px = np.array([face_width_px(*face) for face in zip(series.points, series.anatomy, strict=True)])
    widths_mm = widths_px * series.mm_per_px
    known = widths_mm[np.isfinite(widths_mm)]
    return (np.median(known) if len(known) else np.nan) / widths_px


def _gaps_mm(series: FaceSeries, scale: Floats) -> Floats:
    """`lid_gaps_px` for all rows at once, which on a long series is ten times as quick."""
    lids = series.anatomy[:, LIDS, :2]
    return np.linalg.norm(lids[:, :2] - lids[:, 2:], axis=2) * scale[:, None]
