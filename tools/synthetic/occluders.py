"""Drawn things that cover a face, and changes that do not. Pictures are grey, and faces roughly upright."""

import cv2
import numpy as np

from streamasym.face.landmarks.anatomy import anchored, face_axes
from streamasym.face.quality.eyes import eye_span_px
from tools.data import OUTER_EYE_SPAN_MM
from tools.synthetic.palsy import pulled, random_pulls
from tools.synthetic.warps import droop

KINDS = ("hand", "finger", "mask", "cup", "hair", "sunglasses", "patch", "other")
UPPER_LIDS = ([33, 160, 159, 157, 133], [263, 387, 386, 384, 362])
LIP_SEAM = [61, 80, 13, 310, 291]


def mottle(shape: tuple[int, ...], grain_px: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit spread."""
    coarse = rng.standard_normal([int(length / grain_px) + 2 for length in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def millimetres_from(at_px: np.ndarray, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """How far each column lies to the right of `at_px` and each row below it, and the pixels to a millimetre."""
    px, (y, x) = eye_span_px(points) / OUTER_EYE_SPAN_MM, np.indices(image.shape, np.float32, sparse=True)
    return (x - float(at_px[0])) / px, (y - float(at_px[1])) / px, px


def laid_over(image: np.ndarray, thing: np.ndarray | float, opacity: np.ndarray) -> np.ndarray:
    return np.clip(opacity * thing + (1 - opacity) * image, 0, 255).astype(np.uint8)


def covered(
    image: np.ndarray, points: np.ndarray, kind: str, at_px: np.ndarray, other: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A copy with a thing over `at_px`, and the thing's opacity. `other` is a picture to take texture from."""
    (x, y, px), shape, between = millimetres_from(at_px, image, points), image.shape, rng.uniform
    angles = {"hair": rng.normal(1.57, 0.4), "finger": rng.normal(-1.57, rng.choice([0.25, 1.2]))}
    angle = angles.get(kind, between(0, 6.3))
    skin = float(np.median(cv2.getRectSubPix(image, (int(60 * px), int(20 * px)), points[5, :2].tolist())))
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    along, across = cos * x + sin * y, cos * y - sin * x
    level = between(25, 235)
    if kind == "hand":
        width = between(13, 24)
        fingers = across / width + between(1, 3) + along * across * between(-2e-4, 3e-4)
        fingers += np.minimum(along**2, 3600) * rng.normal(0, 0.004) / width
        within = 2 * (fingers % 1) - 1
        tips = rng.uniform(8, 50, 4)[np.clip(fingers, 0, 3).astype(int)] + width / 2 * np.sqrt(1 - within**2)
        inside = (fingers > 0) & (fingers < 4) & (along < tips)
        creases = np.clip((along - between(-60, 10)) / 15, 0, 1) * between(0.1, 0.7)
        shade = 1 - creases * np.abs(within) ** between(2, 10) + creases * between(-0.25, 0.25) * within
        gaps = np.interp(fingers, np.arange(5), rng.uniform(-0.5, 0.45, 5)) * np.clip(along / 40 + between(0, 1), 0, 1)
        shade = np.where(1 - np.abs(within) < gaps, between(0.1, 0.5), shade)
        thing = skin * between(0.75, 1.3) * (shade + between(0, 0.06) * mottle(shape, 6 * px, rng))
    elif kind == "finger":
        radius, tip = between(6.5, 10.5), between(4, 40)
        within = np.hypot(across, np.maximum(along - tip + radius, 0)) / (radius - along * between(0, 0.025))
        inside, nail = np.abs(within) < 1, np.hypot(across / 5, (along - tip + 8) / 6.5) < between(-0.5, 1.1)
        joints = np.maximum(np.cos((along - between(0, 25)) / 4), 0) ** 30 * between(0, 0.25)
        shade = 1 - between(0.12, 0.5) * np.minimum(within**2, 1) + between(-0.2, 0.2) * across / radius - joints
        thing = skin * between(0.75, 1.3) * (shade + between(-0.1, 0.25) * nail + 0.02 * mottle(shape, 3 * px, rng))
    elif kind == "patch":
        power = between(2, 6)
        inside = np.abs(along / between(17, 34)) ** power + np.abs(across / between(13, 25)) ** power < 1
        inside |= np.abs(across + between(-12, 12)) < between(-3, 3)
        weave = between(0, 0.08) * (mottle(shape, between(1, 6) * px, rng) + np.sin(along * between(0.3, 2)))
        thing = rng.choice([between(0, 40), between(190, 255), skin * between(0.8, 1.3)]) * (1 + weave)
    elif kind == "mask":
        inside = (np.abs(x) < 62) & (y > between(-42, -15) + x**2 * between(0, 0.006)) & (y < 60)
        thing = level * (1 - between(0, 0.3) * ((y + x**2 * between(-0.004, 0.004)) / between(9, 25) % 1))
    elif kind == "cup":
        inside = (np.abs(x - between(-15, 15)) < between(28, 42)) & (y > between(-25, -8) + x**2 * 0.003)
        thing = level * (1 - between(0, 0.5) * np.minimum((x / 40) ** 2, 1))
    elif kind == "hair":
        strands = across + along**2 * between(-0.005, 0.005)
        inside = (np.abs(strands - between(-8, 8)) < between(18, 32)) & (along < between(15, 70))
        thing = between(15, 130) * (1 + np.interp(strands, np.linspace(-60, 60, 70), rng.normal(0, 0.2, 70)))
    elif kind == "sunglasses":
        middle = (points[168, :2] - at_px) / px
        lens = np.abs((np.abs(x - middle[0]) - 33) / between(24, 30)) ** 3 + np.abs(y / between(15, 24)) ** 3
        inside = lens < 1
        thing = between(5, 70) + between(0, 50) * np.maximum(mottle(shape, 12 * px, rng) - 0.7, 0)
    else:
        inside = np.hypot(along / between(22, 70), across / between(20, 45)) < 1
        turn = cv2.getRotationMatrix2D(rng.uniform(0, other.shape[::-1]).tolist(), between(50, 310), between(1, 3))
        thing = cv2.warpAffine(other, turn, shape[::-1], borderMode=cv2.BORDER_REFLECT)
    opacity = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), between(0.4, 1.2) * px)
    shadow = 1 - between(0, 0.5) * np.roll(cv2.blur(opacity, (9, 9)), rng.integers(-4, 5, 2), (0, 1))
    thing = thing * (1 + between(0, 0.12) * mottle(shape, 25 * px, rng))
    return laid_over(shadow * image, thing, opacity), opacity


def palsied(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Any mixture of sagging and pulled parts, and where it takes the points."""
    pulls = random_pulls(anchored(points, face_axes(points))[:, :2], eye_span_px(points) / OUTER_EYE_SPAN_MM, rng)
    moved = points.copy()
    image, moved[:, :2] = pulled(image, points[:, :2], pulls)
    return image, moved


def fringed(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A copy with hair down over the forehead, straight or swept aside, at most to the eyes; and the hair's opacity."""
    (x, y, px), between = millimetres_from(points[[33, 263], :2].mean(axis=0), image, points), rng.uniform
    sweep = float(rng.normal(0, 0.3))
    strands = x - y * (3 * sweep + between(-0.4, 0.4)) * between(0, 1) + x * y * between(0, 0.006)

    def streaks(count: int) -> np.ndarray:
        return rng.standard_normal(count + 1, np.float32)[(np.clip(strands / 300 + 0.5, 0, 1) * count).astype(int)]

    ends = np.minimum(between(-38, -6) + sweep * x + x**2 * between(0, 0.004) + between(0, 5) * streaks(70), -6)
    thick = np.clip(between(0.9, 1.6) + between(0, 0.4) * streaks(130), 0, 1)
    opacity = cv2.GaussianBlur(np.clip((ends - y) / between(1, 8), 0, 1) * thick, (0, 0), 0.6 * px)
    shine = 1 + between(0.05, 0.3) * streaks(200) + between(0, 0.2) * mottle(image.shape, 15 * px, rng)
    hair = np.median(image) * between(0.05, 0.9) ** 1.5 * cv2.GaussianBlur(shine, (0, 0), 0.5 * px)
    return laid_over(image, hair, opacity), opacity


def lids_lowered(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One or both upper lids come down, half way to all the way."""
    for side in rng.permutation(2)[: rng.integers(1, 3)]:
        lid = points[UPPER_LIDS[side], :2]
        if (np.abs(np.diff(np.sort(lid[:, 0]))) > 0.1).all():
            image = droop(image, lid, (points[(145, 374)[side], 1] - lid[2, 1]) * rng.uniform(0.5, 1.2))
    return image


def jaw_dropped(
    image: np.ndarray, points: np.ndarray, on_jaw: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The lips part by 3 to 25 mm over a dark gap, which may show teeth. `on_jaw` marks the points below the gap."""
    px, (seam_x, seam_y) = eye_span_px(points) / OUTER_EYE_SPAN_MM, points[LIP_SEAM, :2].T
    x, y = np.meshgrid(*(np.arange(length, dtype=np.float32) for length in image.shape[::-1]))
    drop, below = rng.uniform(3, 25) * px, y - np.interp(x[0], seam_x, seam_y)
    across = (2 * x[0] - seam_x[0] - seam_x[-1]) / (seam_x[-1] - seam_x[0])
    gap = drop * np.maximum(1 - across**2, 0) ** rng.uniform(0.5, 1)
    corner = rng.uniform(0.2, 0.5)
    stretch = np.clip(below / (30 * px) + 0.5, 0, 1) * corner * (drop - gap)
    lower = below - stretch
    sources = y - stretch - np.clip(lower, 0, gap)
    opened = cv2.remap(image, x, sources.astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    teeth = (lower < rng.uniform(-3, 7) * px) & (np.abs(across) < 0.7)
    inner = np.median(opened) * np.where(teeth, rng.uniform(0.7, 1.4), rng.uniform(0.1, 0.5))
    opacity = cv2.blur(((lower > 0) & (lower < gap)).astype(np.float32), (2, 2))
    moved, gaps, seam = points.copy(), np.interp(points[:, 0], x[0], gap), np.interp(points[:, 0], seam_x, seam_y)
    for _ in range(6):
        stretched = np.clip((moved[:, 1] - seam) / (30 * px) + 0.5, 0, 1) * corner * (drop - gaps)
        moved[:, 1] = points[:, 1] + stretched + on_jaw * gaps
    return laid_over(opened, inner, opacity), moved


def bearded(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A moustache that may hang over the upper lip, and mostly a beard too. The lower lip stays in view."""
    px, hair, lips = eye_span_px(points) / OUTER_EYE_SPAN_MM, np.zeros_like(image), np.zeros_like(image)
    beard = [98, 2, 327, 436, 432, 422, 291, 13, 61, 202, 212, 216]
    if rng.random() < 0.75:
        beard = [98, 2, 327, 426, 411, 361, 397, 378, 152, 149, 172, 132, 187, 206]
    top = [39, 0, 269] if rng.random() < 0.4 else [81, 13, 311]
    cv2.fillPoly(hair, [points[beard, :2].round().astype(np.int32)], [255])
    cv2.fillPoly(lips, [points[[78, *top, 308, 321, 17, 91], :2].round().astype(np.int32)], [255])
    opacity = cv2.GaussianBlur(hair / 255, (0, 0), 2 * px) * (1 - cv2.GaussianBlur(lips / 255, (0, 0), px))
    grain = 1 + rng.uniform(0.05, 0.25) * (mottle(image.shape, 2 * px, rng) + mottle(image.shape, 6 * px, rng) / 2)
    opacity *= rng.uniform(0.6, 1)
    return np.clip(image * (1 - opacity + opacity * grain * rng.uniform(0.15, 0.8)), 0, 255).astype(np.uint8)
