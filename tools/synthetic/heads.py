"""Solid heads: ICT-FaceKit's model, shaped to a London photo and covered with it.

Lengths are millimetres in the head's own axes: x toward the subject's left, y down and z backward, from the middle of
the eyes' corners. Of a pair, the right one comes first. `tools.synthetic.rendering` makes the pictures.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator, RBFInterpolator
from scipy.sparse import coo_array, csgraph

from streamasym.face.landmarks.points import Point
from streamasym.media.images import read_image
from tools.data import data_folder, hand_placed_points, iris_mm_per_px, london, true_anatomy

SKIN, MOUTH, SOCKET, TEETH = range(4)
"""What a vertex belongs to. An eyeball is drawn wherever a socket is in view."""
_FIRST_VERTICES, _PARTS = (11248, 13294, 14062, 17039), np.array([SKIN, MOUTH, SOCKET, MOUTH, TEETH])
_VERTICES = 21451
"""The model's own eyeballs and lashes, which follow, are left out."""
_FROM_MODEL = np.float32([10, -10, -10])

# Lines of the model's 68 landmarks, each with the same line among the photo's hand-placed points.
LIDS = (
    ((36, 37, 38, 39), (18, 19, 20, 21, 22)),
    ((36, 41, 40, 39), (18, 28, 29, 30, 22)),
    ((45, 44, 43, 42), (27, 26, 25, 24, 23)),
    ((45, 46, 47, 42), (27, 33, 32, 31, 23)),
)
_LIPS = (
    ((48, 49, 50, 51, 52, 53, 54), (87, 88, 89, 90, 91, 92, 93)),
    ((48, 61, 62, 63, 54), (87, 94, 95, 96, 97, 98, 93)),
    ((48, 59, 58, 57, 56, 55, 54), (87, 104, 105, 106, 107, 108, 93)),
)
_BROWS = (((17, 18, 19, 20, 21), (71, 83, 74, 76)), ((26, 25, 24, 23, 22), (82, 86, 79, 77)))
_SINGLES = {30: (54, 60), 31: (63, 64), 33: (55,), 35: (68, 69), 0: (109,), 2: (111,), 4: (125, 126), 6: (127, 128)}
_SINGLES |= {8: (129,), 10: (130, 131), 12: (132, 133), 14: (114,), 16: (112,)}
_PLACING_MM = 1.5
"""How far a hand-placed point may lie from the model's landmark of the same name."""

BLINKS = ("eyeBlink_R", "eyeBlink_L")
EXPRESSIONS = {
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.3},
    "brow_raise": {"browInnerUp": 0.9, "browOuterUp": 0.9},
    "eye_closure": {"eyeBlink": 1.05},
    "tight_closure": {"eyeBlink": 1.0, "eyeSquint": 1.0, "cheekSquint": 0.7, "browDown": 0.7},
    "snarl": {"noseSneer": 0.6, "mouthUpperUp": 0.7},
    "lower_lip": {"mouthLowerDown": 1.0, "mouthStretch": 0.3},
    "pucker": {"mouthPucker": 0.8},
}
"""The shapes that make each expression at a usual strength."""


@dataclass(frozen=True)
class Head:
    """A person's head. `shapes_mm` are added to `rest_mm`; each is named as in the model, with `_R` or `_L`.

    `texture_px` is each vertex's place in the `photo`. `lids` has the vertices along each eye's upper and lower margin
    from the ear to the nose, and `anatomy` the vertex that carries each `Point`.
    """

    rest_mm: np.ndarray
    shapes_mm: Mapping[str, np.ndarray]
    triangles: np.ndarray
    parts: np.ndarray
    photo: np.ndarray
    texture_px: np.ndarray
    mm_per_px: float
    lids: tuple[tuple[np.ndarray, np.ndarray], ...]
    pupils_mm: np.ndarray
    anatomy: np.ndarray

    def shaped(self, weights: Mapping[str, float]) -> np.ndarray:
        """The vertices with a mix of shapes. A blink stops where the lids meet."""
        weights = dict(weights)
        for side, name in enumerate(BLINKS):
            weights[name] = min(weights.get(name, 0.0), self.blink_to(-0.3, side, weights))
        vertices = self.rest_mm.copy()
        for name, weight in weights.items():
            vertices += np.float32(weight) * self.shapes_mm[name]
        return vertices

    def blink_to(self, gap_mm: float, side: int, weights: Mapping[str, float]) -> float:
        """The weight of an eye's blink that leaves this gap, beside the other shapes."""
        middle_mm = self.rest_mm[self.lids[side][0][[0, -1]], 0].mean()
        upper, lower = (lid[np.abs(self.rest_mm[lid, 0] - middle_mm).argmin()] for lid in self.lids[side])
        widening = {name: self.shapes_mm[name][[lower, upper], 1] @ (1, -1) for name in (*weights, BLINKS[side])}
        others = sum(weight * widening[name] for name, weight in weights.items() if name != BLINKS[side])
        return float((gap_mm - self.rest_mm[lower, 1] + self.rest_mm[upper, 1] - others) / widening[BLINKS[side]])

    def around_eye(self, side: int, radius_mm: float = 40.0) -> "Head":
        """Only the skin near one eye, which is quick to draw."""
        kept = np.linalg.norm((self.rest_mm - self.pupils_mm[side]) * (1, 1, 0.5), axis=1) < radius_mm
        kept[np.concatenate(sum(self.lids, ()))] = True
        renumbered = np.cumsum(kept) - 1
        return replace(
            self,
            rest_mm=self.rest_mm[kept],
            shapes_mm={name: shape[kept] for name, shape in self.shapes_mm.items()},
            triangles=renumbered[self.triangles[kept[self.triangles].all(axis=1)]],
            parts=self.parts[kept],
            texture_px=self.texture_px[kept],
            lids=tuple((renumbered[upper], renumbered[lower]) for upper, lower in self.lids),
            anatomy=np.zeros_like(self.anatomy),
        )


def expression(name: str, right: float = 1.0, left: float = 1.0) -> dict[str, float]:
    """The weights of one of `EXPRESSIONS`, with each side at its own strength."""
    sides = (("_R", right), ("_L", left))
    return {shape + end: weight * share for shape, weight in EXPRESSIONS[name].items() for end, share in sides}


def london_head(person: str, seed: int | None = None) -> Head:
    """A seed draws the depths, which one photo leaves open, from the model; else they are the likeliest."""
    path = london("neutral_front")[person]
    return head_from(read_image(path), hand_placed_points(path), seed)


def head_from(photo: np.ndarray, hand_px: np.ndarray, seed: int | None = None) -> Head:
    """The head of a frontal photo that has the London Set's points."""
    model, mm_per_px = _model(), iris_mm_per_px(true_anatomy(hand_px))
    right, left = hand_px[[18, 22]].mean(axis=0), hand_px[[23, 27]].mean(axis=0)
    cos, sin = (left - right) / np.linalg.norm(left - right)
    level = np.array([[cos, -sin], [sin, cos]])
    hand_mm = (hand_px - (right + left) / 2) @ level * mm_per_px

    fitted = _identity(hand_mm, seed)
    lids = [_margin(line) for line, _ in LIDS]
    lines = [(lid, hand) for lid, (_, hand) in zip(lids, LIDS, strict=True)]
    lines += [(model.landmarks[list(line)], hand) for line, hand in _LIPS]
    pinned, targets = _matches(fitted, hand_mm, lines)
    pinned, first = np.unique(pinned, return_index=True)
    # What the identity leaves over is warped away, so that lids and lips end where the photo's do.
    far = np.stack(np.meshgrid([-130, 0, 130], [-130, 170]), axis=-1).reshape(-1, 2)
    misses = np.vstack([targets[first] - fitted[pinned, :2], 0 * far])
    warp = RBFInterpolator(np.vstack([fitted[pinned, :2], far]), misses, kernel="linear", smoothing=0.1)
    rest = np.float32(fitted + np.pad(warp(fitted[:, :2]), ((0, 0), (0, 1))))

    shapes, eyes = dict(model.shapes), ((lids[0], lids[1]), (lids[2], lids[3]))
    for name, eye in zip(BLINKS, eyes, strict=True):
        shapes[name] = _closing(rest, shapes[name], *eye)
    depths = [rest[np.concatenate(eye), 2].min() + 1.0 for eye in eyes]
    return Head(
        rest,
        shapes,
        model.triangles,
        model.parts,
        photo,
        np.float32(rest[:, :2] @ level.T / mm_per_px + (right + left) / 2),
        mm_per_px,
        eyes,
        np.column_stack([hand_mm[:2], depths]),
        _carriers(rest, true_anatomy(hand_mm), eyes),
    )


@dataclass(frozen=True)
class _Model:
    mean: np.ndarray
    modes: np.ndarray
    triangles: np.ndarray
    parts: np.ndarray
    shapes: dict[str, np.ndarray]
    landmarks: np.ndarray


@cache
def _model() -> _Model:
    folder = data_folder() / "scans" / "ict_facekit"
    with np.load(folder / "identity_model.npz") as identity, np.load(folder / "expression_model.npz") as moves:
        mean, modes, shapes = (
            each[..., :_VERTICES, :] * _FROM_MODEL for each in (identity["mean"], identity["modes"], moves["shapes"])
        )
        triangles, landmarks = identity["triangles"], moves["landmarks68"]
        named = dict(zip(moves["names"].tolist(), shapes, strict=True))
    leftness = np.clip(0.5 + mean[:, :1] / 24, 0, 1)
    for name in ("mouthPucker", "mouthFunnel"):
        named |= {f"{name}_L": named[name] * leftness, f"{name}_R": named[name] * (1 - leftness)}
    parts = _PARTS[np.searchsorted(_FIRST_VERTICES, np.arange(_VERTICES), "right")]
    mean -= mean[landmarks[[36, 39, 42, 45]]].mean(axis=0)
    return _Model(mean, modes, triangles[triangles.max(axis=1) < _VERTICES], parts, named, landmarks)


@cache
def _margin(line: tuple[int, ...]) -> np.ndarray:
    """The vertices on the shortest way through these landmarks."""
    model = _model()
    starts, ends = model.triangles.ravel(), np.roll(model.triangles, 1, axis=1).ravel()
    edges = coo_array((np.linalg.norm(model.mean[starts] - model.mean[ends], axis=1), (starts, ends))).tocsr()
    way = [model.landmarks[line[0]]]
    for goal in model.landmarks[list(line[1:])]:
        toward = csgraph.dijkstra(edges, directed=False, indices=goal, return_predecessors=True)[1]
        while way[-1] != goal:
            way.append(toward[way[-1]])
    return np.array(way)


def _matches(vertices: np.ndarray, hand_mm: np.ndarray, lines: list) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and their places in the photo. Those of a line keep their share of its width."""
    chosen = [_model().landmarks[list(_SINGLES)]]
    targets = [np.array([hand_mm[list(points)].mean(axis=0) for points in _SINGLES.values()])]
    for line, hand in lines:
        x, curve = vertices[line, 0], hand_mm[list(hand)]
        x = curve[0, 0] + (x - x[0]) / (x[-1] - x[0]) * (curve[-1, 0] - curve[0, 0])
        chosen.append(line)
        targets.append(np.column_stack([x, PchipInterpolator(*curve[np.argsort(curve[:, 0])].T)(x)]))
    return np.concatenate(chosen), np.vstack(targets)


def _identity(hand_mm: np.ndarray, seed: int | None) -> np.ndarray:
    """The model's vertices, with the identity that best explains the points."""
    model = _model()
    lines = [(model.landmarks[list(line)], hand) for line, hand in (*LIDS, *_LIPS, *_BROWS)]
    chosen, targets = _matches(model.mean, hand_mm, lines)
    shifts = np.tile(np.eye(2), (len(chosen), 1)) * 20
    design = np.column_stack([model.modes[:, chosen, :2].reshape(len(model.modes), -1).T, shifts]) / _PLACING_MM
    covariance = np.linalg.inv(design.T @ design + np.eye(design.shape[1]))
    weights = covariance @ design.T @ (targets - model.mean[chosen, :2]).ravel() / _PLACING_MM
    if seed is not None:
        weights = np.random.default_rng(seed).multivariate_normal(weights, covariance)
    vertices = model.mean + np.tensordot(np.float32(weights[:-2]), model.modes, 1)
    return vertices + np.append(20 * weights[-2:], -vertices[model.landmarks[[36, 39, 42, 45]], 2].mean())


def _closing(rest: np.ndarray, blink: np.ndarray, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """The model's blink, scaled along the eye so that it just shuts this person's lids."""
    x = np.linspace(*np.sort(rest[upper[[0, -1]], 0]), 12)[2:-2]

    def gaps(vertices: np.ndarray) -> np.ndarray:
        top, bottom = (np.interp(x, *vertices[lid[np.argsort(rest[lid, 0])], :2].T) for lid in (upper, lower))
        return bottom - top

    gains = gaps(rest) / np.maximum(gaps(rest) - gaps(rest + blink), 0.5)
    return np.float32(
        blink * np.column_stack([np.ones(len(rest)), np.interp(rest[:, 0], x, gains), np.ones(len(rest))])
    )


def _carriers(rest: np.ndarray, anatomy_mm: np.ndarray, eyes: tuple) -> np.ndarray:
    """For each point, the nearest vertex on the front of the skin, or on the lid or the lip that it belongs to."""
    model = _model()
    skin = np.flatnonzero((model.parts == SKIN) & (rest[:, 2] < 30))
    carriers = np.empty(len(Point), int)
    for point, place in zip(Point, anatomy_mm, strict=True):
        among = eyes[point % 2][point >= Point.LID_LOWER_RIGHT] if point.name.startswith("LID") else skin
        near = among[np.argsort(np.linalg.norm(rest[among, :2] - place, axis=1))[: 1 if among is not skin else 6]]
        carriers[point] = near[rest[near, 2] < rest[near, 2].min() + 3][0]
    named = {
        Point.EYE_OUTER_RIGHT: (36, 45, 39, 42),
        Point.MOUTH_RIGHT: (48, 54),
        Point.UPPER_LIP_INNER_RIGHT: (61, 63, 67, 65),
        Point.UPPER_LIP_INNER_MIDDLE: (62, 66),
    }
    for first, landmarks in named.items():
        carriers[first : first + len(landmarks)] = model.landmarks[list(landmarks)]
    return carriers
