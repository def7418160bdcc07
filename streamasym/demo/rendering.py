"""Pictures of a solid head with any mix of shapes, gaze and pose before a perspective camera, and their exact truth."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from streamasym.core.arrays import Floats, Mask, Pixels
from streamasym.demo.head import MOUTH, SKIN, SOCKET, TEETH, Head
from streamasym.demo.raster import normals, rasterise, shade
from streamasym.face.landmarks.points import Point
from streamasym.face.quality.pose import Pose, rotation_of

NECK_MM = np.array([0, 45, 85], np.float32)
"""The head turns about this point."""
EYEBALL_MM, IRIS_MM = 12.0, 5.85
"""Radii."""
BACKGROUND = 205.0
FRONTAL = Pose(0.0, 0.0, 0.0)
_ENDS = ("_R", "_L")


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with the unmoved eyes at `distance_mm`, where the scale is `px_per_mm`.

    `eyes_mm` is their middle's place to the right of the axis and below it. A pixel is the mean of `samples` squared.
    """

    size: tuple[int, int] = (640, 480)
    px_per_mm: float = 1.7
    distance_mm: float = 600.0
    eyes_mm: tuple[float, float] = (0.0, -15.0)
    samples: int = 2

    def project(self, places_mm: Floats) -> Floats:
        """(x, y) in pixels and the depth, of places in the camera's axes."""
        flat = places_mm[..., :2] * (self.px_per_mm * self.distance_mm / places_mm[..., 2:])
        return np.concatenate([flat + np.subtract(self.size, 1) / 2, places_mm[..., 2:]], axis=-1, dtype=np.float32)


@dataclass(frozen=True)
class Appearance:
    """What one frontal photo does not tell of a person, and the lamp, whose direction is in the camera's axes.

    `sclera` is its brightness as a share of the lids' skin, and `lid_shade` how much the upper lid's shadow takes.
    `lash_droop` turns the lashes from curling up (0) to hanging (1). `folds` is the depth of an old face's wrinkles.
    """

    sclera: float = 1.1
    sclera_tint: tuple[float, float, float] = (1.0, 0.95, 0.92)
    lid_shade: float = 0.45
    lashes: float = 0.6
    lash_mm: float = 7.0
    lash_droop: float = 0.2
    liner_mm: float = 0.5
    lid_cover: float = 0.9
    folds: float = 0.0
    lamp: tuple[float, float, float] = (0.0, -0.4, -1.0)
    lamp_share: float = 0.3
    seed: int = 0

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Appearance":
        """Anyone from young to old, under any one lamp."""
        redness = random.random() ** 2
        return cls(
            sclera=random.uniform(0.55, 1.4),
            sclera_tint=(1.0, 1 - 0.2 * redness, 1 - 0.2 * redness + random.uniform(-0.12, 0.08)),
            lid_shade=random.uniform(0.1, 0.75),
            lashes=random.uniform(0.1, 1.0),
            lash_mm=random.uniform(3.5, 9.0),
            lash_droop=random.random() ** 1.5,
            liner_mm=0.3 + 1.7 * random.random() ** 2,
            lid_cover=random.uniform(0.6, 1.0),
            folds=max(random.uniform(-0.4, 0.6), 0.0),
            lamp=(random.normal(0, 0.6), random.uniform(-1.5, 0.3), -1.0),
            lamp_share=random.uniform(0.1, 0.75),
            seed=int(random.integers(2**31)),
        )


@dataclass(frozen=True)
class Shot:
    """A picture and its truth. `anatomy_mm` has each `Point` in the head's axes, and `anatomy_px` in the picture.

    `eyeballs` is the share of each pixel that shows one, lashes aside, and `lids_px` has the margins of `Head.lids`.
    `px_per_mm` is the scale at the eyes.
    """

    image: Pixels
    anatomy_mm: Floats
    anatomy_px: Floats
    eyeballs: Floats
    lids_px: list[list[Floats]]
    px_per_mm: float

    def margins_px(self, side: int) -> tuple[Floats, Floats]:
        """In each column of an upright face, the rows between which an eyeball shows. They meet where none does."""
        columns = np.arange(self.image.shape[1])
        upper, lower = (np.interp(columns, *lid[np.argsort(lid[:, 0])].T) for lid in self.lids_px[side])
        gap = self.eyeballs.sum(axis=0)
        middle = (np.arange(len(self.eyeballs)) @ self.eyeballs + 0.05 * (upper + lower) / 2) / (gap + 0.05)
        return middle - gap / 2, middle + gap / 2


class Renderer:
    """Draws one head before one camera."""

    def __init__(self, head: Head, camera: Camera = Camera(), appearance: Appearance = Appearance()) -> None:
        self.head, self.camera, self.appearance = head, camera, appearance
        self._fine = replace(
            camera,
            size=(camera.samples * camera.size[0], camera.samples * camera.size[1]),
            px_per_mm=camera.samples * camera.px_per_mm,
        )
        random = np.random.default_rng(appearance.seed)
        self._texture, self._texture_px = self._skin(random)
        self._lamp = _single(appearance.lamp) / np.float32(np.linalg.norm(appearance.lamp))
        self._lid_skins = [self._colour_at(lower[len(lower) // 2], (0, 9), 4) for _, lower in head.lids]
        self._irises = [self._iris(side) for side in (0, 1)]
        self._pupil_mm, self._hairs = random.uniform(1.2, 2.6), random.random((4, random.integers(50, 160)))
        self._lid_tint = _single(random.uniform(0.7, 1.15) * np.exp(random.normal((0.03, -0.02, -0.02), 0.025)))
        self._is_socket = np.append(head.parts[head.triangles].max(axis=1) == SOCKET, False)

    def render(
        self,
        weights: Mapping[str, float] | None = None,
        pose: Pose = FRONTAL,
        gaze_deg: tuple[float, float] = (0.0, 0.0),
        shift_mm: tuple[float, float, float] = (0.0, 0.0, 0.0),
        lids_follow: bool = True,
    ) -> Shot:
        """The gaze is toward the subject's left and upward, from straight ahead of the face."""
        head, weights, turn = self.head, dict(weights or {}), _single(rotation_of(pose))
        for end in _ENDS if lids_follow else ():
            name = ("eyeLookUp" if gaze_deg[1] > 0 else "eyeLookDown") + end
            following = min(abs(gaze_deg[1]) / 45, 1.0) * max(1 - weights.get("eyeBlink" + end, 0.0), 0.0)
            weights[name] = weights.get(name, 0.0) + following
        offset = NECK_MM - NECK_MM @ turn.T + _single([*self.camera.eyes_mm, self.camera.distance_mm]) + shift_mm
        shaped = head.shaped(weights)
        placed = _single(shaped @ turn.T + offset)
        places = self._fine.project(placed)
        nearest, shares = rasterise(places, head.triangles, *self._fine.size)
        picture = shade(nearest, shares, head.triangles, self._paint(placed, weights), self._texture, BACKGROUND)
        eyeballs = self._is_socket.take(nearest)
        for side, (upper, lower) in enumerate(head.lids):
            centre = np.add(head.pupils_mm[side], (0, 0, EYEBALL_MM)) @ turn.T + offset
            gaze = turn @ rotation_of(Pose(*gaze_deg, 0.0)) @ (0, 0, -1)
            self._draw_eyeball(picture, eyeballs, side, places[upper], places[lower], centre, gaze)
            self._draw_lashes(picture, side, placed, turn, weights.get("eyeBlink" + _ENDS[side], 0.0))
        image, eyeballs = (
            cv2.resize(each, self.camera.size, interpolation=cv2.INTER_AREA) for each in (picture, _single(eyeballs))
        )
        return Shot(
            cv2.convertScaleAbs(image),
            shaped[head.anatomy],
            self.camera.project(placed[head.anatomy])[:, :2],
            eyeballs,
            [[self.camera.project(placed[lid])[:, :2] for lid in eye] for eye in head.lids],
            self.camera.px_per_mm * self.camera.distance_mm / float(offset[2]),
        )

    def _skin(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """The head's part of the photo, no finer than it is drawn, with wrinkles; and the vertices in it."""
        head = self.head
        used = head.texture_px[head.triangles.ravel()[::3]]
        low = np.maximum(used.min(axis=0), 0).astype(int)
        part = head.photo[low[1] : int(used[:, 1].max()) + 2, low[0] : int(used[:, 0].max()) + 2]
        zoom = min(self._fine.px_per_mm * head.mm_per_px, 1.0)
        texture = _single(cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        places, px_per_mm = (head.texture_px - low + 0.5) * zoom - 0.5, zoom / head.mm_per_px
        if self.appearance.folds:
            lines = np.zeros(texture.shape[:2], np.uint8)
            for eye in head.lids:
                for lid, away in zip(eye, (-1, 1), strict=True):
                    for apart_mm in random.uniform(2, 13, 4):
                        along = np.linspace(1, 0, len(lid))[:, None]
                        fold = places[lid] + (places[lid[0]] - places[lid[-1]]) * along * random.uniform(0, 0.4)
                        fold[:, 1] += (away * apart_mm + random.normal(0, 1.5) * along[:, 0]) * px_per_mm
                        cv2.polylines(
                            lines, [(16 * fold).astype(np.int32)], False, random.uniform(80, 255), 1, cv2.LINE_AA, 4
                        )
            lines = cv2.GaussianBlur(_single(lines), (0, 0), random.uniform(0.25, 0.6) * px_per_mm)
            texture *= 1 - self.appearance.folds * lines[..., None] / max(lines.max(), 1.0)
        return texture, _single(places)

    def _colour_at(self, vertex: int, offset_mm: ArrayLike, radius_mm: float) -> Floats:
        x, y = (self.head.texture_px[vertex] + np.divide(offset_mm, self.head.mm_per_px)).astype(int)
        reach = round(radius_mm / self.head.mm_per_px)
        return _single(cv2.mean(self.head.photo[y - reach : y + reach + 1, x - reach : x + reach + 1])[:3])

    def _iris(self, side: int) -> Floats:
        corner = self.head.lids[side][0][0]
        pupil_mm = self.head.pupils_mm[side, :2] - self.head.rest_mm[corner, :2]
        return np.median([self._colour_at(corner, pupil_mm + at, 0.5) for at in ((-4, 1), (4, 1), (-3, 2), (3, 2))], 0)

    def _paint(self, placed: Floats, weights: Mapping[str, float]) -> Floats:
        """As `shade` takes it. What the photo cannot show is painted: the mouth's inside, and an unfolded lid."""
        head, look = self.head, self.appearance
        facing = np.maximum(normals(placed, head.triangles) @ self._lamp, 0)
        light = 1 + look.lamp_share * (facing / 0.8 - 1)
        cover = _single(head.parts != SKIN)
        colours = np.zeros((len(placed), 3), np.float32)
        if head.coat is not None:
            cover, colours = np.maximum(cover, head.coat[:, 3]), head.coat[:, :3].copy()
        behind_lips_mm = head.rest_mm[:, 2] - head.rest_mm[head.anatomy[Point.UPPER_LIP_INNER_MIDDLE], 2]
        for part, colour, fade_mm in ((MOUTH, (150, 70, 70), 14), (TEETH, (235, 220, 195), 30)):
            chosen = head.parts == part
            colours[chosen] = np.exp(-np.maximum(behind_lips_mm[chosen, None] - 4, 0) / fade_mm) * colour
        for end, skin in zip(_ENDS, self._lid_skins, strict=True):
            drop_mm = head.shapes_mm["eyeBlink" + end][:, 1]
            lowered = weights.get("eyeBlink" + end, 0.0) + 0.6 * weights.get("eyeLookDown" + end, 0.0)
            lid = np.flatnonzero((drop_mm > 0.3) & (head.parts == SKIN))
            cover[lid] = look.lid_cover * np.clip(lowered * drop_mm[lid] / 2.5 - 0.1, 0, 1)
            colours[lid] = skin * self._lid_tint * (0.55 + 0.5 * facing[lid, None])
        return np.column_stack([self._texture_px, light * (1 - cover), colours * (light * cover)[:, None]])

    def _draw_eyeball(
        self, picture: Floats, eyeballs: Mask, side: int, upper: Floats, lower: Floats, centre: Floats, gaze: Floats
    ) -> None:
        look, px_per_mm = self.appearance, self._fine.px_per_mm * self._fine.distance_mm / centre[2]
        left, top, right, bottom = _box(np.vstack([upper, lower]), 3 * px_per_mm, picture)
        y, x = np.nonzero(eyeballs[top:bottom, left:right])
        x, y, middle = x + left, y + top, self._fine.project(centre)
        flat = np.column_stack([x - middle[0], y - middle[1]]) / (px_per_mm * EYEBALL_MM)
        outward = np.column_stack([flat, -np.sqrt(np.maximum(1 - (flat**2).sum(axis=1), 0))])
        # The eyeball is seen along the line from the camera to it, and not along the axis.
        gaze = gaze - np.append(centre[:2] / centre[2], 0) * gaze[2]
        radius_mm = EYEBALL_MM * np.linalg.norm(np.cross(outward, gaze / np.linalg.norm(gaze)), axis=1)[:, None]
        skin = self._lid_skins[side]
        sclera = look.sclera * (0.75 * skin.mean() + 45) * np.array(look.sclera_tint)
        nasal = np.abs(x - upper[-1, 0])[:, None] / px_per_mm
        colour = sclera + np.exp(-((nasal / 3.5) ** 2)) * (skin * (0.95, 0.7, 0.7) - sclera)
        colour *= 0.65 + 0.35 * -outward[:, 2:] + look.lamp_share * (np.maximum(outward @ self._lamp, 0)[:, None] - 0.7)
        iris = self._irises[side] * np.clip((IRIS_MM + 1 - radius_mm) / 2, 0.5, 1)
        iris = 12 + (iris - 12) * np.clip((radius_mm - self._pupil_mm) * 2, 0, 1)
        colour += np.clip((IRIS_MM - radius_mm) / 0.7 + 0.5, 0, 1) * (iris - colour)
        below_mm = np.maximum(y - np.interp(x, *upper[np.argsort(upper[:, 0]), :2].T), 0)[:, None] / px_per_mm
        colour *= 1 - look.lid_shade * np.exp(-below_mm / 2.5)
        glint = (self._lamp + np.array([0, 0, -4])) / np.linalg.norm(self._lamp + np.array([0, 0, -4]))
        colour += 200 * np.exp((outward @ glint - 1) * 700)[:, None] * np.clip(below_mm / 2 - 0.5, 0, 1)
        picture[y, x] = np.maximum(colour, 0)

    def _draw_lashes(self, picture: Floats, side: int, placed: Floats, turn: Floats, closure: float) -> None:
        """The upper ones. They leave the margin forward, and turn down as the lid does."""
        look, margin = self.appearance, placed[self.head.lids[side][0]]
        along, length, slant, tilt = self._hairs
        along = 0.03 + 0.8 * along
        roots = np.column_stack([np.interp(along, np.linspace(0, 1, len(margin)), axis) for axis in margin.T])
        angle = np.radians(-10 + 45 * look.lash_droop + 45 * np.clip(closure, 0, 1) + 24 * (tilt - 0.5))
        outward = (2 * side - 1) * (0.55 - along + 0.5 * (slant - 0.5))
        step_mm = look.lash_mm / 3 * (0.5 + 0.5 * length) * np.sin(np.pi * (0.15 + 0.85 * along))
        joints = [roots + _single([0, -0.3, -0.5]) @ turn.T]
        for step in range(3):
            bent = angle - step * np.radians(30) * (1 - look.lash_droop)
            direction = np.column_stack([outward, np.sin(bent), -np.cos(bent)])
            joints.append(joints[-1] + step_mm[:, None] * direction @ turn.T)
        strands = self._fine.project(np.stack(joints, axis=1))[..., :2]
        left, top, right, bottom = _box(strands.reshape(-1, 2), 4, picture)
        if right > left and bottom > top:
            dark = np.zeros((bottom - top, right - left), np.uint8)
            hairs = (16 * (strands - (left, top))).astype(np.int32)
            cv2.polylines(dark, hairs, False, min(45 * self._fine.px_per_mm, 230), 1, cv2.LINE_AA, 4)
            line = hairs[np.argsort(along), 0] - (0, round(6 * look.liner_mm * self._fine.px_per_mm))
            cv2.polylines(dark, [line], False, 255, max(round(look.liner_mm * self._fine.px_per_mm), 1), cv2.LINE_AA, 4)
            dark = cv2.GaussianBlur(_single(dark), (0, 0), (0.1 + 0.2 * look.liner_mm) * self._fine.px_per_mm)
            picture[top:bottom, left:right] *= 1 - np.float32(0.92 * look.lashes**0.5 / 255) * dark[..., None]


def _box(places: Floats, margin_px: float, picture: Floats) -> list[int]:
    corners = [places[:, :2].min(axis=0) - margin_px, places[:, :2].max(axis=0) + margin_px]
    return np.clip(corners, 0, picture.shape[1::-1]).astype(int).ravel().tolist()


def _single(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)
