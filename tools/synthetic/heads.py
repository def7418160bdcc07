"""Solid heads of London's people: ICT-FaceKit's model, shaped to a photo and covered with it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator, RBFInterpolator
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from streamasym.demo.head import BLINKS, EXPRESSIONS, MIRROR, MOUTH, SKIN, SOCKET, TEETH, Head, expression
from streamasym.face.landmarks.points import Point
from streamasym.media.images import read_image
from tools.data import data_folder, hand_placed_points, iris_mm_per_px, london, true_anatomy

__all__ = ["EXPRESSIONS", "expression", "head_from", "london_head", "mirror_partners"]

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


def mirror_partners() -> np.ndarray:
    """For each vertex of a head, its counterpart on the other side."""
    return KDTree(_model().mean).query(_model().mean * MIRROR)[1]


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
