"""What age and weak lids do to a face, none of which covers it. Pictures are grey, and faces roughly upright."""

import cv2
import numpy as np

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.lids import CORNERS, eye_frames
from streamasym.face.quality.eyes import eye_span_px
from tools.data import OUTER_EYE_SPAN_MM
from tools.fitting.lid_examples import MESH_LIDS
from tools.synthetic import eyelids
from tools.synthetic.occluders import laid_over, millimetres_from, mottle
from tools.synthetic.palsy import Pull, pulled

# On the right side, by the network's points: from the nose past the mouth, down from its corner, in the cheek, across
# the chin, under and over the eye, crow's feet, between the brows, across the forehead, and in the lips.
FOLDS = (
    *([129, 203, 206, 216, 212, 202], [61, 43, 204, 211, 170], [50, 187, 207, 214, 210], [36, 205, 207, 214]),
    *([106, 182, 83, 18], [245, 232, 230, 228, 31], [128, 120, 118, 117, 111], [189, 222, 223, 225, 113]),
    *([130, 226, 143], [113, 124, 156], [31, 111, 116], [193, 55, 107], [104, 69, 108, 151], [63, 105, 66, 107]),
    *([39, 165], [37, 167], [40, 92], [181, 182], [91, 106], [78, 61, 57]),
)
BROW_OUTLINE = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46]
Random = np.random.Generator


def _both_sides(rows: list[int]) -> tuple[list[int], np.ndarray]:
    return rows, mesh.mirror_partners()[rows]


def folded(image: np.ndarray, points: np.ndarray, rng: Random) -> np.ndarray:
    """Deep folds with a lit ridge beside each, fine wrinkles, and blotches."""
    px, light = eye_span_px(points) / OUTER_EYE_SPAN_MM, np.ones(image.shape, np.float32)
    for width_mm, shake_mm, depth in ((rng.uniform(1, 2.2), 1.2, 1.6), (0.6, 1.5, 0.6), (0.5, 3.0, 0.35)):
        lines = np.zeros_like(image)
        for rows in (side for fold in FOLDS for side in _both_sides(fold) if rng.random() < 0.6):
            line = points[rows, :2] + px * (rng.normal(0, shake_mm, 2) + rng.normal(0, 0.6, (len(rows), 2)))
            cv2.polylines(lines, [np.int32(16 * line)], False, [int(rng.integers(70, 256))], 1, cv2.LINE_AA, 4)
        groove = cv2.GaussianBlur(np.float32(lines) / 255, (0, 0), width_mm * px) * depth * rng.uniform(0.4, 1.2)
        ridge = np.roll(cv2.blur(groove, (3, 3)), np.int32(rng.normal(0, 2 * px, 2)), (0, 1))
        light *= np.maximum(1 - groove + 0.45 * ridge, 0.2)
    light *= 1 + rng.uniform(0, 0.05) * (mottle(image.shape, 2 * px, rng) + mottle(image.shape, 7 * px, rng))
    return np.clip(image * light, 0, 255).astype(np.uint8)


def faded(image: np.ndarray, points: np.ndarray, outlines: list[list[int]], rng: Random) -> np.ndarray:
    """Within these outlines and their partners, dark hair or lips take on the skin's tone; thin lines stay."""
    px, area = eye_span_px(points) / OUTER_EYE_SPAN_MM, np.zeros_like(image)
    for rows in (side for outline in outlines for side in _both_sides(outline)):
        cv2.fillPoly(area, [np.int32(points[rows, :2].round())], [255])
    area = cv2.dilate(area, np.ones((round(4 * px),) * 2))
    outside, smooth = np.float32(area == 0), cv2.GaussianBlur(np.float32(image), (0, 0), px)
    skin = cv2.GaussianBlur(image * outside, (0, 0), 5 * px) / (cv2.GaussianBlur(outside, (0, 0), 5 * px) + 1e-4)
    opacity = cv2.GaussianBlur(1 - outside, (0, 0), 1.2 * px) * rng.uniform(0.6, 1)
    return laid_over(image, skin * rng.uniform(0.95, 1.15) + rng.uniform(0.3, 1) * (image - smooth), opacity)


def staring(image: np.ndarray, points: np.ndarray, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """Larger eyes, whose whites shine."""
    px, opening, pulls = eye_span_px(points) / OUTER_EYE_SPAN_MM, np.zeros_like(image), []
    rise, drop, aside = rng.uniform(0, 3.5), rng.uniform(0, 3), rng.normal(0, 2.5)
    for lids in (MESH_LIDS, mesh.mirror_partners()[MESH_LIDS]):
        cv2.fillPoly(opening, [np.int32(points[[*lids[0], *lids[1][::-1]], :2].round())], [1])
        for lid, shift_mm in zip(lids, (-rise, drop), strict=True):
            shift = np.array([aside / 2, shift_mm]) * px
            pulls.append(Pull(points[lid[4], :2] + shift, shift, np.array([11, 5]) * px))
    white = float(np.percentile(image[opening > 0], 85)) + 1 if opening.any() else 255
    shining = np.minimum((image / white) ** 1.5, 1.1) * min(white * rng.uniform(1.1, 2), 250)
    image = laid_over(image, shining, cv2.GaussianBlur(np.float32(opening), (0, 0), 0.6 * px))
    image, moved = pulled(image, points[:, :2], pulls)
    return image, np.column_stack([moved, points[:, 2]]).astype(np.float32)


def sunken(image: np.ndarray, points: np.ndarray, rng: Random) -> np.ndarray:
    """Deep sockets under a hard ceiling lamp."""
    x, y, _ = millimetres_from(points[[133, 362], :2].mean(axis=0), image, points)
    socket = ((np.abs(x) - rng.uniform(25, 33)) / rng.uniform(15, 26)) ** 2
    socket = socket + ((y + rng.uniform(1, 7)) / rng.uniform(6, 13)) ** 2
    light = rng.uniform(1, 1.5) * (1 - rng.uniform(0.4, 0.85) * np.exp(-(socket**2)))
    return np.minimum(image * light, 255).astype(np.uint8)


def lids_moved(image: np.ndarray, points: np.ndarray, rng: Random) -> np.ndarray:
    """Both eyes, or one, are shut, squeezed, narrow, rolled up or staring."""
    fade = np.outer(*(np.minimum(3 * np.hanning(length), 1) for length in (eyelids.HEIGHT, eyelids.WIDTH)))
    for side in rng.permutation(2)[: rng.choice([1, 2, 2])]:
        frame, lids = eye_frames(points, CORNERS)[side], mesh.mirror_partners()[MESH_LIDS] if side else MESH_LIDS
        eye = eyelids.cut_eye(np.dstack([image] * 3), frame, *points[lids, :2])
        if eye.gap_mm > 3:
            gap_mm = float(rng.choice([0, rng.uniform(1, 5), eye.gap_mm + rng.uniform(0, 4)], p=[0.55, 0.35, 0.1]))
            picture = eyelids.with_gap(eye, gap_mm, rng).picture[1]
            layers = cv2.blur(np.float32(np.dstack([picture, fade])), (2, 2))
            layers = cv2.warpAffine(layers, eyelids.to_photo(frame), image.shape[::-1])
            image = laid_over(image, layers[..., 0], layers[..., 1])
    return image
