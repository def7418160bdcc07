"""Spectacles, glare, and the ways in which eyes are masked for privacy. Pictures are grey, and faces roughly upright.

Each function gives a changed copy, and the opacity of what it has laid over the face.
"""

import cv2
import numpy as np

from tools.synthetic.occluders import laid_over, millimetres_from, mottle

PRIVACY_KINDS = ("bar", "blur", "mosaic")
IRISES, BROWS = [468, 473], [105, 66, 52, 65, 334, 296, 282, 295]
Random = np.random.Generator


def _along_eyes(image: np.ndarray, points: np.ndarray, slant: float) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Millimetres from between the eyes, along them and down; pixels to a millimetre; and how far out each eye lies."""
    right, left = points[[[33, 133], [263, 362]], :2].mean(axis=1)
    x, y, px = millimetres_from((right + left) / 2, image, points)
    slant += float((left - right)[1] / (left - right)[0])
    return x + slant * y, y - slant * x, px, float(left[0] - right[0]) / 2 / px


def anonymised(image: np.ndarray, points: np.ndarray, kind: str, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """One of `PRIVACY_KINDS`, across both eyes or on each, and now and then on one alone."""
    (x, y, px, eye_mm), between = _along_eyes(image, points, rng.normal(0, 0.03)), rng.uniform
    half_height, power = 5.5 + 20 * rng.random() ** 2, rng.choice([2.5, 30, 30])
    if rng.random() < 0.6:
        across = (x + between(-4, 4)) / (eye_mm + between(14, 40))
    else:
        across = ((np.abs(x) if rng.random() < 0.7 else x * float(rng.choice([-1, 1]))) - eye_mm) / between(13, 25)
    down = (y + 1 + between(-0.35, 0.35) * half_height) / half_height
    opacity = np.float32(np.minimum(np.abs(across), 2) ** power + np.minimum(np.abs(down), 2) ** power < 1)
    if kind == "bar":
        thing = rng.choice([0, 0, between(0, 40), 255, between(0, 255), float(np.median(image[opacity > 0]))])
    elif kind == "blur":
        thing = cv2.GaussianBlur(image, (0, 0), (2.8 + 8 * rng.random() ** 2) * px)
        opacity = cv2.GaussianBlur(opacity, (0, 0), between(0.1, 0.2 * half_height) * px)
    else:
        cell = round((3.8 + 10 * rng.random() ** 1.7) * px)
        rows, columns = (
            np.minimum((np.arange(length) + rng.integers(cell)) // cell * cell, length - 1) for length in image.shape
        )
        blocks = cv2.blur(image, (cell, cell)) if rng.random() < 0.7 else image
        thing = np.roll(blocks[rows][:, columns], (cell // 2, cell // 2), (0, 1))
    return laid_over(image, thing, opacity), opacity


def spectacled(image: np.ndarray, points: np.ndarray, rng: Random, *, thick: bool) -> tuple[np.ndarray, np.ndarray]:
    """Clear lenses in thin or thick rims, whose top lies anywhere from below the eye to above the brow."""
    (x, y, px, eye_mm), between = _along_eyes(image, points, rng.normal(0, 0.02)), rng.uniform
    brow_mm = float(points[IRISES, 1].mean() - points[BROWS, 1].mean()) / px
    top_mm = between(-5, 7) if rng.random() < 0.18 else between(7, max(brow_mm + 2, 12) if thick else 25)
    half_width, half_height = between(22, 29), between(13, 23)
    outward = np.abs(x + between(-3, 3)) - eye_mm - between(0, 4)
    down, power = y + top_mm - half_height + between(-0.05, 0.3) * outward, between(2, 5)
    radius = (np.abs(outward / half_width) ** power + np.abs(down / half_height) ** power) ** (1 / power)
    beyond_mm = (radius - 1) * np.hypot(outward, down) / (radius + 1e-6)
    top_width = 3.2 + 4 * rng.random() ** 2 if thick else between(0.7, 2.4)
    width = top_width * np.clip(0.8 - down / half_height, between(0.1, 1), 1) * (1 + between(-0.003, 0.02) * outward)
    rim = np.clip((width / 2 - np.abs(beyond_mm)) * px + 0.5, 0, 1)
    joins = (beyond_mm > 0) & (np.abs(down + half_height * between(0.3, 0.7)) < top_width / 2) & (outward < 42)
    opacity = cv2.GaussianBlur(np.maximum(rim, joins).astype(np.float32), (0, 0), 0.4 * px)
    shadow = 1 - between(0, 0.35) * np.roll(cv2.blur(opacity, (4, 4)), rng.integers(1, 7), 0)
    shadow = shadow * (1 + (beyond_mm < 0) * between(-0.2, 0.3))
    haze = (beyond_mm < 0) * between(0, 0.3) * rng.random()
    level = between(5, 70) if rng.random() < 0.8 else between(70, 230)
    if rng.random() < 0.4:  # Only the top is dark, as a brow is.
        paler = np.clip(np.maximum(down / half_height + 0.6, -outward / half_width - 0.6) * 4, 0, 1)
        level = level + paler * (between(0.6, 1.1) * float(np.median(image)) - level)
    shine = between(0, 90) * np.maximum(mottle(image.shape, between(2, 8) * px, rng) - 0.8, 0)
    if rng.random() < 0.5:  # Specks and faint streaks of light, through which the eye still shows.
        haze = haze + (beyond_mm < 0) * np.clip(mottle(image.shape, between(2, 7) * px, rng) - 1.2, 0, between(0, 0.35))
    return laid_over(laid_over(image * shadow, between(60, 255), haze), level + shine, opacity), opacity


def glared(image: np.ndarray, points: np.ndarray, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """A window or a lamp mirrored in one lens or both: from a glint beside the eye to a sheet across it."""
    opacity, between = np.zeros(image.shape, np.float32), rng.uniform
    size = between(1, 3.5, 2) if rng.random() < 0.3 else (4, 3) + rng.random(2) ** 1.5 * (13, 9)
    offset, power, slant = rng.normal((0, -2), (6, 6.5)), between(2, 8), rng.normal(0, 0.25)
    for iris in rng.permutation(IRISES)[: rng.integers(1, 3)]:
        x, y, px = millimetres_from(points[iris, :2], image, points)
        across, down = (x + slant * y - offset[0]) / size[0], (y - slant * x - offset[1]) / size[1]
        opacity[np.abs(across) ** power + np.abs(down) ** power < 1] = min(between(0.75, 1.2), 1)
    opacity = cv2.GaussianBlur(opacity, (0, 0), between(0.3, 1.6) * px)
    level = between(min(float(np.percentile(image[opacity >= opacity.max() / 2], 90)) + 60, 255), 270)
    return laid_over(image, level + between(0, 12) * mottle(image.shape, 4 * px, rng), opacity), opacity
