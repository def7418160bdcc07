"""The eyes on which the lid network is trained, and the patches that are made of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from streamasym.core.sampling import for_sampling
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.lid_network import COLUMNS, ROWS
from streamasym.face.landmarks.lids import CORNERS, eye_frames, eye_patches
from streamasym.face.landmarks.points import Point
from streamasym.face.normalizer import locate
from streamasym.face.still import find_faces
from streamasym.media.images import read_image
from tools.data import data_folder, hand_placed_points, pointing04
from tools.synthetic import eyelids
from tools.synthetic.eyelids import MIDDLE, Eye

HAND_LIDS = (([18, 19, 20, 21, 22], [18, 28, 29, 30, 22]), ([23, 24, 25, 26, 27], [23, 31, 32, 33, 27]))
MESH_LIDS = np.array([[33, 246, 161, 160, 159, 158, 157, 173, 133], [33, 7, 163, 144, 145, 153, 154, 155, 133]])
# Model-labelled from contact sheets.
SHUT = {f"orl/s{name}" for name in ["8/7", "11/4", "22/6", "11/9", "26/6", "36/5", "27/6", "24/8", "27/9", "4/9"]}
UNCLEAR = {f"orl/s{name}" for name in ["3/4", "3/5", "8/3", "27/5", "32/6", "33/4"]}
UNCLEAR |= {"pointing04/Person05/person05218-30-30"}
HELD_OUT_EVERY = 4
"""Every fourth person of the London Set is left for the benchmark."""
# For each kind of eye: its share of the examples, how often its lids are moved, and how far its labels count.
KINDS = {"hand": (0.42, 0.72, 1.0), "london": (0.3, 0.55, 0.4), "small": (0.23, 0.35, 0.15), "shut": (0.05, 0.0, 0.05)}
HIDDEN_SHARE = 0.015
PATCHES_PER_EYE = 2


@dataclass(frozen=True)
class Examples:
    """`lids_mm` is the upper and the lower lid in each patch, and `weights` how far that label counts."""

    patches: np.ndarray
    lids_mm: np.ndarray
    weights: np.ndarray


def held_out_people() -> list[str]:
    return sorted(path.name[:3] for path in data_folder().glob("london/neutral_front/*.jpg"))[1::HELD_OUT_EVERY]


def training_photos() -> list[Path]:
    unseen = held_out_people()
    london = [path for path in sorted(data_folder().glob("london/*/*.jpg")) if path.name[:3] not in unseen]
    poses = [photo.path for photo in pointing04() if max(abs(photo.yaw_deg), abs(photo.pitch_deg)) <= 30]
    return [*london, *sorted(data_folder().glob("orl/*/*.pgm")), *poses]


def training_eyes() -> Iterator[tuple[str, Eye]]:
    """Each eye with its kind. Where no hand has placed the lids, they are taken from the shipped network."""
    for path in training_photos():
        image = read_image(path)
        for face in find_faces(image)[:1]:
            hand_px = hand_placed_points(path) if path.with_suffix(".tem").exists() else None
            yield from eyes_of(path, image[..., 1].copy(), face.points, locate(image, face).anatomy, hand_px)


def eyes_of(
    path: Path, plane: np.ndarray, points: np.ndarray, anatomy: np.ndarray, hand_px: np.ndarray | None
) -> Iterator[tuple[str, Eye]]:
    name = path.relative_to(data_folder()).with_suffix("").as_posix()
    for side, frame in enumerate(eye_frames(points, CORNERS)):
        if name in UNCLEAR or abs(np.linalg.det(frame[1:, :2])) < 0.6 * frame[1] @ frame[1]:
            continue
        if hand_px is not None:
            yield "hand", eyelids.cut_eye(plane, frame, *(hand_px[lid] for lid in HAND_LIDS[side]))
            continue
        lids_px = points[mesh.mirror_partners()[MESH_LIDS] if side else MESH_LIDS, :2]
        for lid_px, row in zip(lids_px, (Point.LID_UPPER_RIGHT, Point.LID_LOWER_RIGHT), strict=True):
            miss_mm = np.linalg.solve(frame[1:, :2].T, anatomy[row + side, :2] - lid_px[4])[1]
            lid_px += np.outer(np.sin(np.linspace(0, np.pi, len(lid_px))) * miss_mm, frame[2, :2])
        eye = eyelids.cut_eye(plane, frame, *lids_px)
        if name in SHUT:
            line_mm = (eye.upper_mm + eye.lower_mm) / 2
            yield "shut", replace(eye, upper_mm=line_mm, lower_mm=line_mm)
        elif eye.gap_mm > 3:
            yield "london" if name.startswith("london") else "small", eye


def make_examples(eyes: list[tuple[str, Eye]], count: int) -> Examples:
    random = np.random.default_rng(0)
    by_kind = {kind: [eye for its_kind, eye in eyes if its_kind == kind] for kind in KINDS}
    made = Examples(np.empty((count, ROWS, COLUMNS), np.float16), np.empty((count, 2)), np.empty(count))
    kinds = random.choice(list(KINDS), count // PATCHES_PER_EYE, p=[share for share, _, _ in KINDS.values()])
    for index, kind in enumerate(kinds):
        eye = _changed(by_kind[kind][random.integers(len(by_kind[kind]))], KINDS[kind][1], random)
        rows = slice(index * PATCHES_PER_EYE, (index + 1) * PATCHES_PER_EYE)
        frames = np.array([_misplaced_frame(random) for _ in range(PATCHES_PER_EYE)])
        made.patches[rows] = eye_patches(for_sampling(eyelids.photographed(eye, random)), frames)
        lids_px = np.array([eye.upper_mm[MIDDLE], eye.lower_mm[MIDDLE]]) / eyelids.MM_PER_PX + eyelids.ORIGIN_PX[1]
        for row, frame in enumerate(frames, rows.start):
            offsets = np.array([[eyelids.ORIGIN_PX[0]] * 2, lids_px]) - frame[0, :2, None]
            made.lids_mm[row] = np.linalg.solve(frame[1:, :2].T, offsets)[1]
        made.weights[rows] = KINDS[kind][2]
    return made


def _changed(eye: Eye, moved_share: float, random: np.random.Generator) -> Eye:
    if random.random() < HIDDEN_SHARE:  # What cannot be seen must not pass for shut.
        level = random.uniform(0, 0.04)
        hidden = np.tile(np.float32(100 + random.normal(0, 0.5) * eyelids.Y_MM), eyelids.WIDTH) + level * eye.picture
        return Eye(hidden, np.full_like(eye.upper_mm, -5.5), np.full_like(eye.lower_mm, 3.5), eye.source_mm)
    if random.random() < moved_share:
        # A slit that is narrower than the photo's pixels cannot be told from shut.
        least_mm = max(1.3, 1.7 * eye.source_mm)
        gaps_mm = 0, least_mm + random.uniform(0, 2.2), random.uniform(least_mm, 11), eye.gap_mm + random.uniform(0, 5)
        eye = eyelids.with_gap(eye, float(random.choice(gaps_mm, p=[0.42, 0.22, 0.25, 0.11])), random)
    return eyelids.warped(eye, random) if random.random() < 0.45 else eye


def _misplaced_frame(random: np.random.Generator) -> np.ndarray:
    """The eye's frame as the landmark network might give it."""
    angle, size = random.normal(0, 0.08), np.exp(random.normal(0, 0.05) + random.normal(0, 0.04, 2)) / eyelids.MM_PER_PX
    middle = eyelids.ORIGIN_PX + random.normal(0, (1.0, 1.3)) / eyelids.MM_PER_PX
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[*middle, 0], [size[0] * cos, size[0] * sin, 0], [-size[1] * sin, size[1] * cos, 0]])
