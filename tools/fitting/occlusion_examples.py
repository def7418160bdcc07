"""Faces, bare and with things drawn over them, from which the occlusion network learns.

From the Face Research Lab London Set (DeBruine and Jones 2017), Pointing'04 (Gourier, Hall and Crowley 2004) and
the ORL faces (AT&T Laboratories Cambridge).
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from streamasym.core.normalise import normalise
from streamasym.face.landmarks.anatomy import locate_anatomy
from streamasym.face.landmarks.network import LandmarkNetwork, crop_around
from streamasym.face.landmarks.points import TRIANGLE, Point
from streamasym.face.quality.occlusion import BROW, CELLS, EYE, MOUTH, NOSE, PARTS, part_patches
from tools.data import london
from tools.synthetic import ageing, eyewear, occluders
from tools.synthetic.lighting import Relief, side_lit
from tools.synthetic.palsy import Reshaping, grimace_departure, palsy_departures, pulled, turn_departure
from tools.synthetic.retakes import Take, Takes, noisy, resized

# A pixel is about a millimetre.
SPAN_PX, PICTURE_PX = 90, 176
# Each changed face serves in several scenes, and each scene is filmed several times.
SCENES_PER_FACE, FILMINGS = 3, 3
# The people in the pictures that the tests use.
TESTED = {"025", "030", "042", "061", "101"}
# Real glare lies on these lenses in some poses, so they cannot stand for bare eyes.
GLARING_SITTING = "p05 1"
# Model-labelled from a contact sheet: their own rims touch their brows, which are thus neither bare nor hidden.
RIMS_AT_BROWS = {"s2", "s4", "s6", "s13", "s14", "s17", "s27", "s31", "s37"}
# For each part and side, the network's points at which it is seen or hidden.
MUST_SEE = np.array(
    [
        [[468, 159, 145, 33, 133], [473, 386, 374, 263, 362]],
        [[129, 98, 49, 64, 48], [358, 327, 279, 294, 278]],
        [[61, 81, 13, 178, 14], [291, 311, 13, 402, 14]],
        [[105, 66, 52, 65, 63], [334, 296, 282, 295, 293]],
    ]
)
OUTLINE = [103, 332, 251, 356, 454, 361, 397, 378, 152, 149, 172, 132, 234, 127, 21]
UPPER_COVERS = {"bar": 3, "blur": 4, "mosaic": 4, "glare": 8, "patch": 3, "fringe": 3}
UPPER_COVERS |= {"hand": 2, "finger": 0.5, "hair": 1.5, "sunglasses": 1.5, "other": 1}
LOWER_COVERS = {"finger": 6, "hand": 7, "mask": 1.5, "cup": 1, "patch": 0.5, "other": 2}
Random = np.random.Generator


def held_out_people() -> list[str]:
    """Those of the London Set who are left for the benchmark."""
    return sorted(TESTED.union(list(london("neutral_front"))[1::5]))


def training_faces(takes: Takes) -> Iterator[Take]:
    """Cuts of one size."""
    unseen = held_out_people()
    for take in itertools.chain(takes.london_fronts(), takes.london_fronts("smiling"), takes.pointing04(), takes.orl()):
        if take.person not in unseen and take.sitting != GLARING_SITTING:
            image, points = resized(take.image, take.points, SPAN_PX)
            corner = np.round(points[4] - PICTURE_PX / 2) * [1, 1, 0]
            shift = np.column_stack([np.eye(2), -corner[:2]])
            image = cv2.warpAffine(image, shift, (PICTURE_PX, PICTURE_PX), borderMode=cv2.BORDER_REPLICATE)
            yield replace(take, image=image, points=(points - corner).astype(np.float32))


class Studio:
    """Makes examples. The landmark network looks at each anew, since a cover drags its points."""

    def __init__(self, faces: list[Take], rng: Random) -> None:
        self._faces, self._rng, self._network = faces, rng, LandmarkNetwork()
        self._departures, self._reliefs = palsy_departures(held_out=False), dict[int, Relief]()
        people = [face.person for face in faces]
        # The London photos are few, but only they are sharp and show many tones of skin.
        chances = np.array([(3 if person.isdigit() else 1) / people.count(person) for person in people])
        self._chances = chances / chances.sum()

    def examples(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The patches of half faces, and for each part 1 if it is covered, 0 if it is bare, and NaN in between."""
        patches = np.empty((count, FILMINGS, 2, len(PARTS), CELLS, CELLS), np.float16)
        labels = np.empty(patches.shape[:4], np.float32)
        for row in range(count):
            if row % SCENES_PER_FACE == 0:
                index = self._rng.choice(len(self._faces), p=self._chances)
                face = self._bare_face(index)
            image, anatomy, labels[row] = self._scene(*face)
            if self._faces[index].person in RIMS_AT_BROWS:
                labels[row, ..., BROW] = np.nan
            for filming in range(FILMINGS):
                shaken = anatomy + self._rng.normal(0, 0.8, anatomy.shape).astype(np.float32)
                shaken[Point.PHILTRUM] += self._rng.normal((0, 0.5, 0), (1.5, 2.5, 0))
                normalised = normalise(np.dstack([filmed(image, self._rng)] * 3), shaken[TRIANGLE])
                patches[row, filming] = part_patches(normalised, shaken)
        return patches.reshape(-1, *patches.shape[3:]), labels.reshape(-1, len(PARTS))

    def _scene(self, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The face under any covers, the anatomy that is found in it, and its labels by side and part."""
        rng = self._rng
        rims = opacity = np.zeros(image.shape, np.float32)
        upper, lower = (_one_of(kinds, chance, rng) for kinds, chance in ((UPPER_COVERS, 0.42), (LOWER_COVERS, 0.25)))
        if rng.random() < (0.7 if upper == "glare" else 0.45):
            thick = rng.random() < 0.55
            if thick and rng.random() < 0.65:  # With no brow to see, the rim is the more readily taken for one.
                for _ in range(2):
                    image = ageing.faded(image, points, [ageing.BROW_OUTLINE], rng)
            image, rims = eyewear.spectacled(image, points, rng, thick=thick)
        for kind, targets in ((lower, [13, 13, 13, 81, 311, 61, 291, 1]), (upper, eyewear.IRISES)):
            if kind:
                image, added = self._covered(image, points, kind, targets)
                opacity = np.maximum(opacity, added)
        if rng.random() < 0.12:
            image = side_lit(image[..., None], points, rng.uniform(2, 15), rng.choice([-1, 1]))[..., 0]
        if rng.random() < 0.15:  # Some sets cut the face out of its picture.
            middle = points[4, :2] + rng.normal(0, 12, 2)
            outline = np.int32(middle + (points[OUTLINE, :2] - middle) * rng.uniform(0.8, 1.05, 2))
            image = image * cv2.fillPoly(np.zeros_like(image), [outline], [1])
        colour = np.dstack([image] * 3)
        found = self._network.infer(colour, crop_around(points), flipped=rng.random() < 0.5, quick=True).points
        anatomy = locate_anatomy(colour, found)
        return image, anatomy, labels_of(points, anatomy, opacity, rims)

    def _bare_face(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """A grey picture and its true points, after any mix of changes that cover nothing."""
        rng = self._rng
        face = self._faces[index]
        image, points = cv2.transform(face.image, rng.dirichlet([2, 3, 1])[None]), face.points
        if (chance := rng.random()) < 0.3:
            image = ageing.lids_moved(image, points, rng)
        elif chance < 0.55:
            image, points = ageing.staring(image, points, rng)
        if rng.random() < 0.2:
            image = ageing.sunken(image, points, rng)
        if rng.random() < 0.25:
            image = ageing.faded(image, points, [ageing.BROW_OUTLINE], rng)
        if rng.random() < 0.2:
            image = ageing.faded(image, points, [[0, 39, 61, 78, 81, 13], [14, 178, 78, 61, 181, 17]], rng)
        if rng.random() < 0.3:
            image = ageing.folded(image, points, rng)
        if rng.random() < 0.15:
            image = occluders.bearded(image, points, rng)
        if rng.random() < 0.25:
            if index not in self._reliefs:
                self._reliefs[index] = Relief(face.image, face.points)
            image = self._reliefs[index].under_any_lamp(image, rng)
        if rng.random() < 0.18:
            image, points = occluders.jaw_dropped(image, points, points[:, 1] > points[14, 1] - 0.1, rng)
        if (chance := rng.random()) < 0.1:
            image, points = occluders.palsied(image, points, rng)
        elif chance < 0.8:
            palsy = rng.choice(self._departures) * rng.uniform(0.8, 1.4)
            turn = turn_departure(points, rng.normal(0, 0.2), rng.uniform(-0.3, 0.55))
            departure = rng.choice([palsy, turn, grimace_departure(rng)], p=[0.3, 0.25, 0.45])
            image, moved = pulled(image, points[:, :2], [Reshaping(points, departure)])
            points = np.column_stack([moved, points[:, 2]])
        return image, points.astype(np.float32)

    def _covered(
        self, image: np.ndarray, points: np.ndarray, kind: str, targets: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        rng = self._rng
        if kind in eyewear.PRIVACY_KINDS:
            return eyewear.anonymised(image, points, kind, rng)
        if kind in ("glare", "fringe"):
            return (eyewear.glared if kind == "glare" else occluders.fringed)(image, points, rng)
        at_px = points[13 if kind in ("mask", "cup") else rng.choice(targets), :2] + rng.normal(0, 3, 2)
        other = self._faces[rng.integers(len(self._faces))].image[..., 1].copy()
        return occluders.covered(image, points, kind, at_px, other, rng)


def _one_of(kinds: dict[str, float], chance: float, rng: Random) -> str:
    shares = np.array(list(kinds.values()))
    return str(rng.choice(list(kinds), p=shares / shares.sum())) if rng.random() < chance else ""


def labels_of(points: np.ndarray, anatomy: np.ndarray, opacity: np.ndarray, rims: np.ndarray) -> np.ndarray:
    """An eye or a mouth is hidden with any of its main points. A brow is also hidden if it was found on a thick rim."""

    def at(layer: np.ndarray, places: np.ndarray, reach_px: int) -> np.ndarray:
        x, y = np.moveaxis(np.clip(places[..., :2].round().astype(int), 0, PICTURE_PX - 1), -1, 0)
        return cv2.blur(layer, (reach_px, reach_px))[y, x]

    shares = at(opacity, points[MUST_SEE], 5)
    hidden, bare = shares.mean(axis=-1) > 0.8, shares.max(axis=-1) < 0.1
    hidden[EYE] |= shares[EYE, :, :3].max(axis=-1) > 0.7
    hidden[MOUTH] |= shares[MOUTH].max(axis=-1) > 0.9
    bare[EYE] = (shares[EYE].max(axis=-1) < 0.25) & (at(rims, points[MUST_SEE[EYE]], 3).max(axis=-1) < 0.7)
    bare[NOSE] = shares[NOSE].mean(axis=-1) < 0.1
    on_rim = at(cv2.dilate(cv2.blur(rims, (5, 5)), np.ones((3, 3))), anatomy[[Point.BROW_RIGHT, Point.BROW_LEFT]], 1)
    hidden[BROW] |= on_rim > 0.55
    bare[BROW] &= on_rim < 0.45
    return np.where(hidden, 1, np.where(bare, 0, np.nan)).T


def filmed(image: np.ndarray, rng: Random) -> np.ndarray:
    """As another camera or an old print would show it: dark, washed out, hard, small, blurred or grainy."""
    tones = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))
    if (chance := rng.random()) < 0.2:
        tones *= rng.uniform(0.35, 0.8)
    elif chance < 0.45:
        black = rng.uniform(0, 0.4)
        tones = black + tones * (rng.uniform(0.8, 1.35) - black)
    elif chance < 0.58:
        tones = np.maximum(tones - rng.uniform(0, 0.1), 0) * rng.uniform(1.1, 1.7)
    picture = np.float32(np.minimum(255 * tones, 255))[image]
    if (chance := rng.random()) < 0.4:
        picture = cv2.GaussianBlur(picture, (0, 0), 0.4 + 2.4 * rng.random() ** 1.7)
    elif chance < 0.55:
        picture += rng.uniform(0.3, 1.2) * (picture - cv2.blur(picture, (3, 3)))
    if rng.random() < 0.25:
        side_px = round(PICTURE_PX * rng.uniform(0.35, 0.8))
        picture = cv2.resize(picture, (side_px, side_px), interpolation=cv2.INTER_AREA)
    picture = noisy(picture, rng, 6 * rng.random() ** 3)
    if rng.random() < 0.3:
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, rng.integers(35, 90)])[1], 0)
    return cv2.resize(picture, image.shape)
