"""The real scans, and ways to move, spoil and change them whose effect is known."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from streamasym.scan.analysis import ScanAnalysis
from streamasym.scan.distance import despeckled
from streamasym.scan.surface import MIRROR, Surface

SCANS = {
    "james": "james/james.obj",
    "humface": "humface/humface.ply",
    "lee": "lee_perry_smith/head.obj",
    "igea": "sculptures/igea.ply",
    "ict": "ict_facekit/generic_neutral_mesh.obj",
    "template": "meshmonk_template/Template.obj",
}
CORNERS = ("eye_outer_right", "eye_inner_right", "eye_inner_left", "eye_outer_left", "mouth_right", "mouth_left")
SWELLING_MM, SWELLING_SIGMA_MM = 3.0, 12.0
# Aside from the midplane and above the nose tip, in halves of the span of the outer eye corners.
PLACES = {
    "cheek": (0.9, 0.0),
    "cheekbone": (1.1, 0.25),
    "beside the nose": (0.7, 0.1),
    "lower cheek": (1.0, -0.6),
    "jaw": (0.75, -1.15),
    "forehead": (0.65, 1.45),
}


def hand_placed(folder: Path) -> dict[str, dict[str, np.ndarray]]:
    """The points that the scans' makers placed."""
    group = next(iter(json.loads((folder / "james/james.ljson").read_text())["groups"].values()))
    james = np.array(group["landmarks"]["points"])[[17, 20, 23, 26, 48, 54]]
    humface = np.loadtxt(folder / "humface/landmarks.csv", delimiter=",")
    return {
        "james": dict(zip(CORNERS, james, strict=True)),
        "humface": dict(zip((*CORNERS[:4], "nose_tip", *CORNERS[4:]), humface, strict=True)),
    }


def aligned(analysis: ScanAnalysis) -> Surface:
    """In face coordinates, which all that follows expects."""
    return Surface(analysis.alignment.frame.to_face(analysis.surface.vertices), analysis.surface.triangles)


def posed(surface: Surface, seed: int, mm_per_unit: float = 1.0, away_mm: float = 1000.0) -> Surface:
    rng = np.random.default_rng(seed)
    moved = surface.vertices @ Rotation.from_quat(rng.normal(size=4)).as_matrix() + rng.normal(0, away_mm, 3)
    return Surface(moved / mm_per_unit, surface.triangles)


def turned(surface: Surface, angle_deg: float) -> Surface:
    """Toward the subject's left."""
    return Surface(
        surface.vertices @ Rotation.from_euler("y", angle_deg, degrees=True).as_matrix().T, surface.triangles
    )


def mirrored(surface: Surface) -> Surface:
    return Surface(surface.vertices * MIRROR, surface.triangles)


def without(surface: Surface, where: Callable[[np.ndarray], np.ndarray]) -> Surface:
    triangles = surface.triangles[~where(surface.vertices)[surface.triangles].any(axis=1)]
    used, renumbered = np.unique(triangles, return_inverse=True)
    return Surface(surface.vertices[used], renumbered.reshape(-1, 3))


def solid(mesh: trimesh.Trimesh, scale: object = 1.0, at: object = 0.0) -> Surface:
    return Surface(np.array(mesh.vertices) * scale + at, np.array(mesh.faces))


def ball(radii_mm: object, at: object = 0.0, subdivisions: int = 3) -> Surface:
    return solid(trimesh.creation.icosphere(subdivisions), np.array(radii_mm), at)


def box(sides_mm: object, at: object = 0.0) -> Surface:
    return solid(trimesh.creation.box(), np.array(sides_mm), at)


def joined(*parts: Surface) -> Surface:
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return Surface(np.vstack([part.vertices for part in parts]), np.vstack(triangles))


def refined(surface: Surface, vertices: int) -> Surface:
    """The same shape with about this many vertices, by quartering the largest triangles."""
    points, triangles = surface.vertices, surface.triangles
    while len(points) * 4 < vertices * 1.1:
        points, triangles = trimesh.remesh.subdivide(points, triangles)
    # A point in the middle of a triangle leaves its neighbours whole.
    while (count := min(vertices - len(points), len(triangles))) > 0:
        order = np.argsort(-trimesh.triangles.area(points[triangles]))
        split, new = triangles[order[:count]], len(points) + np.arange(count)
        thirds = [np.column_stack([split[:, side], split[:, side - 2], new]) for side in range(3)]
        points = np.vstack([points, points[split].mean(axis=1)])
        triangles = np.vstack([triangles[order[count:]], *thirds])
    return Surface(points, triangles)


def swelling_site(analysis: ScanAnalysis, side: int, place: str) -> tuple[np.ndarray, np.ndarray]:
    """The vertex of the skin at one of `PLACES`, and its normal; `side` is 1 for the left, -1 for the right."""
    frame, view = analysis.alignment.frame, analysis.mirror.view
    unit = frame.to_face(analysis.alignment.landmarks["eye_outer_left"])[0]
    spot = view.frame.to_face(frame.to_file(unit * np.array([*PLACES[place], 0]) * [side, 1, 1]))
    column, row = np.rint(view.pixel_of(spot)).astype(int)
    vertices = view.frame.to_face(analysis.surface.vertices)
    vertex = np.linalg.norm(vertices - view.points_mm[row, column], axis=1).argmin()
    column, row = np.rint(view.pixel_of(vertices[vertex])).astype(int)
    return frame.to_face(analysis.surface.vertices[vertex]), view.normals(3.0)[row, column]


def swollen(
    analysis: ScanAnalysis,
    side: int,
    height_mm: float = SWELLING_MM,
    sigma_mm: float = SWELLING_SIGMA_MM,
    place: str = "cheek",
) -> Surface:
    """The aligned scan with a Gaussian bump along the skin's normal. Surfaces under the skin move with it."""
    surface, (centre, normal) = aligned(analysis), swelling_site(analysis, side, place)
    bump_mm = height_mm * np.exp(-0.5 * (np.linalg.norm(surface.vertices - centre, axis=1) / sigma_mm) ** 2)
    return Surface(surface.vertices + bump_mm[:, None] * normal, surface.triangles)


def mirror_rise_mm(before: ScanAnalysis, after: ScanAnalysis, side: int, place: str = "cheek") -> float:
    """What a swelling adds to the mirror map: its peak near the site, less what the face had at the site before."""
    centre = swelling_site(before, side, place)[0]

    def near(analysis: ScanAnalysis, point: np.ndarray, reach_mm: float) -> np.ndarray:
        view = analysis.mirror.view
        away_mm = np.linalg.norm(view.points_mm[..., :2] - view.frame.to_face(point)[:2], axis=-1)
        return despeckled(analysis.mirror.distance_mm)[away_mm < reach_mm]

    had_mm = np.mean(near(before, before.alignment.frame.to_file(centre), 1.5))
    return float(np.nanmax(near(after, centre, 3)) - had_mm)


def lopsided(head: Surface) -> dict[str, Surface]:
    """Faces that are far from the mean face, and must still be found."""
    points = head.vertices
    x, y, z = points.T
    front = np.clip(z / 40, 0, 1)[:, None]

    def near(place: tuple[float, float], sigma_mm: float) -> np.ndarray:
        return front * np.exp(-0.5 * np.sum((points[:, :2] - place) ** 2, axis=1, keepdims=True) / sigma_mm**2)

    moves = {
        "12 mm swelling": near((42, -10), 18) * [7, 0, 10],
        "palsy": near((28, -32), 18) * [0, -9, 0] + near((35, 45), 18) * [0, -6, 0],
        "bent nose": near((0, 0), 12) * [7, 0, 0],
        "crooked jaw": np.clip(-(y + 15) / 60, 0, 1)[:, None] * [12, 0, 0],
        "dropped jaw": np.clip(-(y + 28) / 8, 0, 1)[:, None] * front * [0, -18, -6],
        "half smile": near((-26, -32), 14) * [-7, 8, -4],
        "child": -0.25 * np.column_stack([x, 1.2 * y, z]),
    }
    return {name: Surface(points + move, head.triangles) for name, move in moves.items()}


def spoiled(head: Surface) -> dict[str, Surface]:
    """Scans of the same face that should give the same figures."""
    rng = np.random.default_rng(0)
    points, triangles = head.vertices, head.triangles
    torso = ball((220, 330, 120), (0, -440, -50))
    legs = [ball((80, 480, 80), (x, -1100, -50)) for x in (-90, 90)]
    pieces = [ball(12, at, 1) for at in rng.normal(0, 400, (40, 3)) if np.linalg.norm(at) > 200]
    flipped = np.where(rng.random((len(triangles), 1)) < 0.5, triangles, triangles[:, ::-1])
    return {
        "flipped triangles": Surface(points, flipped),
        "open mask": without(head, lambda p: (p[:, 2] < 5) | (np.abs(p[:, 1] - 10) > 95)),
        "torso": joined(head, torso),
        "whole body": joined(head, torso, *legs),
        "table": joined(head, box((900, 20, 900), (100, -200, 0))),
        "wall": joined(head, box((1500, 1500, 10), (200, 0, -200))),
        "hair": joined(head, ball((115, 75, 110), (10, 170, -35)), ball((40, 160, 70), (110, 0, -50))),
        "stray pieces": joined(head, *pieces, ball(4, (35, 0, 115), 1), ball(4, (-30, 60, 100), 1)),
        "far piece": joined(head, ball(400, (9000, 3000, 0), 2)),
        "holes": without(head, lambda p: np.linalg.norm(np.abs(p[:, :2] - [0, 25]) - [30, 35], axis=1) < 4),
        "noise": Surface(points + rng.normal(0, 0.15, points.shape), triangles),
    }


def no_faces(head: Surface) -> dict[str, Surface]:
    rng = np.random.default_rng(0)
    lumpy = ball((75, 110, 95), subdivisions=4)
    square = np.array([[0.0, 0, 0], [200, 0, 0], [200, 200, 0], [0, 200, 0]])
    return {
        "sphere": ball(90),
        "cube": box(200),
        "plane": Surface(square, np.array([[0, 1, 2], [0, 2, 3]])),
        "one triangle": Surface(square, np.array([[0, 1, 2]])),
        "line": Surface(np.outer(np.arange(3.0), [1, 2, 3]), np.array([[0, 1, 2]])),
        "point": Surface(np.ones((3, 3)), np.array([[0, 1, 2]])),
        "noise": Surface(rng.normal(0, 60, (300, 3)), np.arange(300).reshape(-1, 3)),
        "lumps": Surface(lumpy.vertices * rng.normal(1, 0.03, (len(lumpy.vertices), 1)), lumpy.triangles),
        "flat relief": Surface(head.vertices * [1, 1, 0.2], head.triangles),
        "left half": without(head, lambda p: p[:, 0] < 0),
        "right half, closed": Surface(np.minimum(head.vertices, [0, np.inf, np.inf]), head.triangles),
        "two thirds": without(head, lambda p: p[:, 0] < -20),
        "upper half": without(head, lambda p: p[:, 1] < 0),
        "lower half": without(head, lambda p: p[:, 1] > 20),
    }
