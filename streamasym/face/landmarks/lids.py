"""Finds each eye's lids in its own pixels, and whether any eyeball shows between them.

The landmark network reads a shut eye as 2 to 4 mm open, and lets one eye follow the other. So a small convolutional
network of our own looks at a patch around each eye. The left patch is read along a mirrored axis, so both eyes share
the weights. Lengths are nominal millimetres: those of a face whose eyes lie `mesh.EYE_SPAN_MM` apart.
docs/reference/eyelids.md has the method.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats, Indices, Pixels
from streamasym.core.jit import kernel
from streamasym.core.lanes import LANES, absolute, count_from, load, packed, root, spread, store, sum_of
from streamasym.core.sampling import for_sampling, green_at
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.lid_network import COLUMNS, ROWS, run_network
from streamasym.face.landmarks.points import Point

WEIGHTS_FILE = Path(__file__).with_name("lids.npz")
CELL_ACROSS_MM, CELL_DOWN_MM = 1.1, 0.8
PATCH_RISE_MM = 1.5
"""How far above the eye's corners the patch has its middle."""
FAINT_CONTRAST = 0.12
"""In square roots of a grey level. A flatter patch is not stretched to full contrast."""
OPEN_LOGIT, SHUT_LOGIT = -0.5, 1.0
"""Between these odds of a shut eye the gap fades to nothing, so that noise cannot make a lid jump."""
EVEN_ODDS_GAP_MM, MAX_SHIFT = 4.5, 3.0
"""Each mm by which the landmark network's own gap is narrower adds one to the logit, within a bound either way."""
APART_MM = 4.0
"""Lids that are closer than this draw together sideways and in depth too."""
USUAL_DISAGREEMENT_MM = 1.5
"""Two readings of a clear eye's gap lie within this of each other, and the calibrated errors allow for that."""
EVEN_DOUBT_MM = 2.0
"""The flipped reading is the less exact on a clear eye. It counts as doubt grows, and from here on equally."""
CORNERS = np.array([[mesh.EYE_OUTER_RIGHT, mesh.EYE_INNER_RIGHT], [mesh.EYE_OUTER_LEFT, mesh.EYE_INNER_LEFT]])
MESH_LIDS = ((mesh.LID_UPPER_RIGHT, mesh.LID_LOWER_RIGHT), (mesh.LID_UPPER_LEFT, mesh.LID_LOWER_LEFT))


@cache
def shipped_weights() -> Floats:
    """What tools/fitting/lids.py learns."""
    with np.load(WEIGHTS_FILE) as file:
        return packed(file["weights"])


def place_lids(image: Pixels, points: Floats, anatomy: Floats) -> tuple[float, float]:
    """Move the four lid rows of `anatomy` onto the lids' margins. Those of a shut eye coincide.

    Each patch is read as it is and flipped, since a fold or a shadow seldom misleads both readings alike. Gives the
    doubt about the right and the left gap in mm: how much further apart the two readings are than usual.
    """
    frames = eye_frames(points, CORNERS)
    patches = eye_patches(for_sampling(image), frames)
    plain, flipped = run_network(np.concatenate([patches, patches[..., ::-1]]), shipped_weights()).reshape(2, 2, -1)
    right, left = (
        math.sqrt(max((lower - upper) ** 2 - USUAL_DISAGREEMENT_MM**2, 0.0))
        for upper, lower, _ in (plain - flipped).tolist()
    )
    for side, doubt_mm in enumerate((right, left)):
        if doubt_mm:
            plain[side] += min(doubt_mm / EVEN_DOUBT_MM, 1.0) / 2 * (flipped[side] - plain[side])
    move_lids(anatomy, points, frames, plain, image.shape[1], image.shape[0])
    return right, left


@kernel
def eye_frames(points: Floats, corners: Indices) -> Floats:
    """For each eye, rows of (x, y, z) in pixels: the middle of its corners, 1 mm toward the ear, and 1 mm down."""
    frames = np.empty((2, 3, 3))
    span = along = height = 1e-12
    for axis in range(3):
        for side in range(2):
            frames[side, 0, axis] = (float(points[corners[side, 0], axis]) + points[corners[side, 1], axis]) / 2
        frames[1, 1, axis] = frames[1, 0, axis] - frames[0, 0, axis]
        frames[1, 2, axis] = float(points[mesh.PHILTRUM, axis]) - points[mesh.BETWEEN_BROWS, axis]
        span += frames[1, 1, axis] ** 2
        along += frames[1, 1, axis] * frames[1, 2, axis]
    for axis in range(3):
        frames[1, 2, axis] -= frames[1, 1, axis] * along / span
        height += frames[1, 2, axis] ** 2
    for axis in range(3):
        frames[1, 1, axis] /= mesh.EYE_SPAN_MM
        frames[1, 2, axis] *= math.sqrt(span / height) / mesh.EYE_SPAN_MM
        frames[0, 1, axis], frames[0, 2, axis] = -frames[1, 1, axis], frames[1, 2, axis]
    return frames


@kernel
def eye_patches(image: Pixels, frames: Floats) -> Floats:
    """A patch in each of `frames`, with its brightness and contrast taken out. A cell is the mean of four samples."""
    size = ROWS * COLUMNS
    patches = np.empty((len(frames), ROWS, COLUMNS), np.float32)
    for eye in range(len(frames)):
        frame, total, squares = frames[eye], spread(0.0), spread(0.0)
        for cell in range(0, size, LANES):
            levels = spread(0.0)
            for sample in range(4):
                across = count_from(cell % COLUMNS + (sample % 2 + 0.5 - COLUMNS) / 2) * CELL_ACROSS_MM
                down = (cell // COLUMNS + (sample // 2 + 0.5 - ROWS) / 2) * CELL_DOWN_MM - PATCH_RISE_MM
                x, y = across * frame[1, 0] + down * frame[2, 0], across * frame[1, 1] + down * frame[2, 1]
                levels += green_at(image, frame[0, 0], frame[0, 1], x, y)
            roots = root(absolute(levels) / 4)
            store(patches, eye * size + cell, roots)
            total += roots
        mean = sum_of(total) / size
        for at in range(eye * size, (eye + 1) * size, LANES):
            squares += (load(patches, at) - mean) * (load(patches, at) - mean)
        gain = 1 / math.sqrt(sum_of(squares) / size + FAINT_CONTRAST**2)
        for at in range(eye * size, (eye + 1) * size, LANES):
            store(patches, at, (load(patches, at) - mean) * gain)
    return patches


@kernel
def move_lids(anatomy: Floats, points: Floats, frames: Floats, readings: Floats, width: int, height: int) -> None:
    """Each eye's reading is the upper and the lower lid's depth below its corners in mm, and the logit of being shut.

    It counts less in a strong turn, where the nose hides the far eye, and not at all beyond the picture's edge.
    """
    for side in range(2):
        middle, across, down = frames[side, 0], frames[side, 1], frames[side, 2]
        px_per_mm = math.sqrt(across[0] ** 2 + across[1] ** 2 + across[2] ** 2)
        area = across[0] * down[1] - across[1] * down[0]
        margin_mm = min(min(middle[0], width - 1 - middle[0]), min(middle[1], height - 1 - middle[1])) / px_per_mm
        facing = abs(area) / px_per_mm**2
        if not (facing > 0.5 and margin_mm > 0):
            continue
        trust = min((facing - 0.5) / 0.15, 1.0) * min(margin_mm / 6, 1.0)
        top, bottom = points[MESH_LIDS[side][0]], points[MESH_LIDS[side][1]]
        shift = EVEN_ODDS_GAP_MM - math.hypot(top[0] - bottom[0], top[1] - bottom[1]) / px_per_mm
        logit = readings[side, 2] + min(max(shift, -MAX_SHIFT), MAX_SHIFT)
        opened = min(max((SHUT_LOGIT - logit) / (SHUT_LOGIT - OPEN_LOGIT), 0.0), 1.0)
        gap_mm = opened * max(readings[side, 1] - readings[side, 0], 0.0)
        apart = min(gap_mm / APART_MM, 1.0)
        upper, lower = anatomy[Point.LID_UPPER_RIGHT.value + side], anatomy[Point.LID_LOWER_RIGHT.value + side]
        upper_mm = (across[0] * (upper[1] - middle[1]) - across[1] * (upper[0] - middle[0])) / area
        lower_mm = (across[0] * (lower[1] - middle[1]) - across[1] * (lower[0] - middle[0])) / area
        for axis in range(3):
            from_upper, from_lower = upper[axis] - upper_mm * down[axis], lower[axis] - lower_mm * down[axis]
            centre, half = (from_upper + from_lower) / 2, apart * (from_lower - from_upper) / 2
            upper[axis] = (1 - trust) * upper[axis] + trust * (
                centre - half + (readings[side, 1] - gap_mm) * down[axis]
            )
            lower[axis] = (1 - trust) * lower[axis] + trust * (centre + half + readings[side, 1] * down[axis])
