"""Uneven light, laid on a photo of a face whose points are known."""

import cv2
import msgspec
import numpy as np
from scipy.interpolate import griddata

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import transform
from streamasym.face.landmarks import mesh
from streamasym.face.quality.eyes import eye_span_px
from streamasym.identity.sample import Sample
from tools.data import OUTER_EYE_SPAN_MM

DISPLAY_GAMMA = 2.2


def side_lit(image: Pixels, points: Floats, ratio: float, side: int) -> Pixels:
    """One side gets `ratio` times less light, with a soft edge along the nose. No shadow is cast."""
    across_mm = (np.arange(image.shape[1]) - points[mesh.NOSE_TIP, 0]) * OUTER_EYE_SPAN_MM / eye_span_px(points)
    light = ratio ** ((np.tanh(side * across_mm / 25) - 1) / 2)
    return (image * light[:, None] ** (1 / DISPLAY_GAMMA) + 0.5).astype(np.uint8)


def ramp(image: Pixels, points: Floats, *, side: int, darkest: float, width: float) -> Pixels:
    """Light that falls off across the face, over `width` eye spans, to `darkest` of its level."""
    across = side * (np.arange(image.shape[1]) - points[mesh.NOSE_TIP, 0]) / eye_span_px(points)
    return (image * np.interp(across, [-width / 2, width / 2], [darkest, 1])[:, None]).astype(np.uint8)


def lamp(image: Pixels, points: Floats, *, side: int, angle_deg: float, ambient: float) -> Pixels:
    """A lamp to one side: shading by the mesh's normals, and the shadow that the nose casts."""
    step = eye_span_px(points) / 60
    grid = np.mgrid[: round(image.shape[0] / step), : round(image.shape[1] / step)][::-1].transpose(1, 2, 0)
    surface = points[: mesh.SURFACE_POINTS] / step
    inside, nearest = (griddata(surface[:, :2], -surface[:, 2], grid, method) for method in ("linear", "nearest"))
    height = np.where(np.isnan(inside), cv2.GaussianBlur(nearest.astype(float), (0, 0), 3), inside)
    height = cv2.GaussianBlur(height, (0, 0), 1.2)[:, ::side]
    down, across = np.gradient(height)
    sin, cos = np.sin(np.radians(angle_deg)), np.cos(np.radians(angle_deg))
    rays = height - np.arange(height.shape[1]) * cos / sin
    open_sky = np.clip(1 + (rays - np.maximum.accumulate(rays[:, ::-1], axis=1)[:, ::-1]) / 2, 0, 1)
    direct = (
        np.maximum(cos - sin * across, 0) / np.sqrt(1 + across**2 + down**2) * cv2.GaussianBlur(open_sky, (0, 0), 1)
    )
    light = cv2.resize((ambient + (1.15 - ambient) * direct)[:, ::side] ** (1 / DISPLAY_GAMMA), image.shape[1::-1])
    return np.clip(image * light[..., None], 0, 255).astype(np.uint8)


def relit(sample: Sample, *, bearing_deg: float, angle_deg: float, ambient: float) -> Sample:
    """Under a lamp `angle_deg` off the camera's axis: at bearing 0 to the picture's right, at -90 above."""
    size = sample.pixels.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), bearing_deg, 1)
    points = np.column_stack([transform(sample.points[:, :2], turn), sample.points[:, 2]])
    light = lamp(np.full_like(sample.pixels, 200), points, side=1, angle_deg=angle_deg, ambient=ambient)
    light = cv2.warpAffine(light, cv2.invertAffineTransform(turn), size, borderMode=cv2.BORDER_REPLICATE)
    return msgspec.structs.replace(sample, pixels=np.clip(sample.pixels * (light / 200), 0, 255).astype(np.uint8))
