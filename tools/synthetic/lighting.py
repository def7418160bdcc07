"""Uneven light, laid on a photo of a face whose points are known."""

import math

import cv2
import msgspec
import numpy as np
from scipy.interpolate import griddata
from scipy.ndimage import distance_transform_edt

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


class Relief:
    """The shape of an upright face, from its points, on which lamps can be tried quickly."""

    def __init__(self, image: Pixels, points: Floats) -> None:
        step = eye_span_px(points) / 60
        self._size, small = image.shape[1::-1], tuple(round(length / step) for length in image.shape[1::-1])
        grid = np.mgrid[: small[1], : small[0]][::-1].transpose(1, 2, 0)
        surface = (points[: mesh.SURFACE_POINTS] + 0.5) / step - 0.5
        height = griddata(surface[:, :2], -surface[:, 2], grid, "linear")
        away, nearest = distance_transform_edt(np.isnan(height), return_indices=True)
        # Beyond the mesh the head curves away, down to a neck and a wall that take the face's shadow.
        height = np.maximum(height[tuple(nearest)] - 2.5 * away, np.nanmin(height) - 5)
        self._height = cv2.GaussianBlur(height.astype(np.float32), (0, 0), 0.9)
        grey = np.log(cv2.resize(np.atleast_3d(image)[..., 0], small, interpolation=cv2.INTER_AREA) + np.float32(20))
        self._creases = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 4)

    def light(self, *, bearing_deg: float, angle_deg: float, ambient: float, creases: float = 2.0) -> Floats:
        """The gain of each pixel under a lamp `angle_deg` off the camera's axis, with shading and cast shadows.

        At bearing 0 the lamp is to the picture's right, and at -90 above. The mesh has no folds, so dark lines are
        taken to be `creases` deep.
        """
        height = self._height + creases * self._creases
        side = max(height.shape)
        turn = cv2.getRotationMatrix2D((height.shape[1] / 2, height.shape[0] / 2), bearing_deg, 1)
        turn[:, 2] += (side - np.array(height.shape[::-1])) / 2
        turned = cv2.warpAffine(height, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
        down, across = np.gradient(turned)
        sin, cos = math.sin(math.radians(angle_deg)), math.cos(math.radians(angle_deg))
        rays = turned - np.arange(side, dtype=np.float32) * (cos / sin)
        open_sky = np.clip(1 + (rays - np.maximum.accumulate(rays[:, ::-1], axis=1)[:, ::-1]) / 1.5, 0, 1)
        direct = np.maximum(cos - sin * across, 0) / np.sqrt(1 + across**2 + down**2) * open_sky
        gain = (ambient + (1.25 - ambient) * cv2.GaussianBlur(direct, (0, 0), 0.7)) ** (1 / DISPLAY_GAMMA)
        back = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        gain = cv2.warpAffine(gain, turn, height.shape[::-1], flags=back, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(gain, self._size)

    def under_any_lamp(self, plane: Pixels, rng: np.random.Generator) -> Pixels:
        """A grey picture of this face under a random lamp, mostly to one side, with shadows from faint to black."""
        bearing_deg = rng.choice([0, 180]) + rng.normal(0, 22) if rng.random() < 0.7 else rng.normal(-90, 45)
        ambient = np.exp(rng.uniform(np.log(0.01), np.log(0.5)))
        angle_deg, creases = rng.uniform(25, 85), rng.uniform(0, 4)
        gain = self.light(bearing_deg=bearing_deg, angle_deg=angle_deg, ambient=ambient, creases=creases)
        return np.asarray(cv2.multiply(plane, gain * rng.uniform(0.8, 1.4), dtype=cv2.CV_8U), np.uint8)


def relit(sample: Sample, *, bearing_deg: float, angle_deg: float, ambient: float) -> Sample:
    """Under a lamp `angle_deg` off the camera's axis: at bearing 0 to the picture's right, at -90 above."""
    size = sample.pixels.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), bearing_deg, 1)
    points = np.column_stack([transform(sample.points[:, :2], turn), sample.points[:, 2]])
    light = lamp(np.full_like(sample.pixels, 200), points, side=1, angle_deg=angle_deg, ambient=ambient)
    light = cv2.warpAffine(light, cv2.invertAffineTransform(turn), size, borderMode=cv2.BORDER_REPLICATE)
    return msgspec.structs.replace(sample, pixels=np.clip(sample.pixels * (light / 200), 0, 255).astype(np.uint8))
