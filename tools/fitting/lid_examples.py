"""The eyes on which the lid network is trained, and the patches that are made of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.lid_network import CHANNELS, COLUMNS, ROWS
from streamasym.face.landmarks.lids import CORNERS, eye_frames, eye_patches
from streamasym.face.landmarks.points import Point
from streamasym.face.normalizer import locate
from streamasym.face.still import find_faces
from streamasym.media.images import read_image
from tools.data import data_folder, hand_placed_points, london, pointing04
from tools.synthetic import eyelids
from tools.synthetic.eyelids import MIDDLE, Eye
from tools.synthetic.heads import london_head

HAND_LIDS = (([18, 19, 20, 21, 22], [18, 28, 29, 30, 22]), ([23, 24, 25, 26, 27], [23, 31, 32, 33, 27]))
MESH_LIDS = np.array([[33, 246, 161, 160, 159, 158, 157, 173, 133], [33, 7, 163, 144, 145, 153, 154, 155, 133]])
# Model-labelled from contact sheets.
SHUT = {f"orl/s{name}" for name in ["8/7", "11/4", "22/6", "11/9", "26/6", "36/5", "27/6", "24/8", "27/9", "4/9"]}
UNCLEAR = {f"orl/s{name}" for name in ["3/4", "3/5", "8/3", "27/5", "32/6", "33/4"]}
UNCLEAR |= {"pointing04/Person05/person05218-30-30"}
HELD_OUT_EVERY = 4
"""Every fourth person of the London Set is left for the benchmark."""
# For each kind of real eye: its share of the examples, how often its lids are moved, and how far its labels count.
KINDS = {"hand": (0.24, 0.7, 1.0), "london": (0.2, 0.5, 0.5), "small": (0.17, 0.3, 0.25), "shut": (0.07, 0.0, 0.5)}
RENDERED_SHARE = 1 - sum(share for share, _, _ in KINDS.values())
EYES_PER_LAMP = 20
PHOTOS_PER_EYE, PATCHES_PER_PHOTO = 2, 2
HIDDEN_SHARE = 0.015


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
            yield from eyes_of(path, image, face.points, locate(image, face).anatomy, hand_px)


def eyes_of(
    path: Path, image: np.ndarray, points: np.ndarray, anatomy: np.ndarray, hand_px: np.ndarray | None
) -> Iterator[tuple[str, Eye]]:
    name = path.relative_to(data_folder()).with_suffix("").as_posix()
    for side, frame in enumerate(eye_frames(points, CORNERS)):
        if name in UNCLEAR or abs(np.linalg.det(frame[1:, :2])) < 0.6 * frame[1] @ frame[1]:
            continue
        if hand_px is not None:
            yield "hand", eyelids.cut_eye(image, frame, *(hand_px[lid] for lid in HAND_LIDS[side]))
            continue
        lids_px = points[mesh.mirror_partners()[MESH_LIDS] if side else MESH_LIDS, :2]
        for lid_px, row in zip(lids_px, (Point.LID_UPPER_RIGHT, Point.LID_LOWER_RIGHT), strict=True):
            miss_mm = np.linalg.solve(frame[1:, :2].T, anatomy[row + side, :2] - lid_px[4])[1]
            lid_px += np.outer(np.sin(np.linspace(0, np.pi, len(lid_px))) * miss_mm, frame[2, :2])
        eye = eyelids.cut_eye(image, frame, *lids_px)
        if name in SHUT:
            line_mm = (eye.upper_mm + eye.lower_mm) / 2
            yield "shut", replace(eye, upper_mm=line_mm, lower_mm=line_mm)
        elif eye.gap_mm > 3:
            yield "london" if name.startswith("london") else "small", eye


def make_examples(eyes: list[tuple[str, Eye]], count: int, seed: int = 0) -> Examples:
    random = np.random.default_rng(seed)
    made = Examples(np.empty((count, ROWS, COLUMNS, CHANNELS), np.float16), np.empty((count, 2)), np.empty(count))
    wanted = count // (PHOTOS_PER_EYE * PATCHES_PER_PHOTO)
    rendered = round(RENDERED_SHARE * wanted)
    sources = chain(islice(_rendered(rendered, random), rendered), _real(eyes, wanted - rendered, random))
    photos = ((eye, weight) for eye, weight in sources for _ in range(PHOTOS_PER_EYE))
    for index, (eye, weight) in enumerate(photos):
        eye = eyelids.warped(eye, random) if random.random() < 0.45 else eye
        rows = slice(index * PATCHES_PER_PHOTO, (index + 1) * PATCHES_PER_PHOTO)
        frames = np.array([_misplaced_frame(random) for _ in range(PATCHES_PER_PHOTO)])
        made.patches[rows] = eye_patches(eyelids.photographed(eye, random), frames)[: len(frames)]
        lids_px = np.array([eye.upper_mm[MIDDLE], eye.lower_mm[MIDDLE]]) / eyelids.MM_PER_PX + eyelids.ORIGIN_PX[1]
        for row, frame in enumerate(frames, rows.start):
            offsets = np.array([[eyelids.ORIGIN_PX[0]] * 2, lids_px]) - frame[0, :2, None]
            made.lids_mm[row] = np.linalg.solve(frame[1:, :2].T, offsets)[1]
        made.weights[rows] = weight
    return made


def _rendered(count: int, random: np.random.Generator) -> Iterator[tuple[Eye, float]]:
    people = sorted(london("neutral_front").keys() - held_out_people())
    for person in people:
        head = london_head(person, int(random.integers(2**31)))
        parts = [head.around_eye(side) for side in (0, 1)]
        for lamp in range(math.ceil(count / len(people) / EYES_PER_LAMP)):
            yield from ((eye, 1.0) for eye in eyelids.rendered_eyes(parts[lamp % 2], lamp % 2, EYES_PER_LAMP, random))


def _real(eyes: list[tuple[str, Eye]], count: int, random: np.random.Generator) -> Iterator[tuple[Eye, float]]:
    by_kind = {kind: [eye for its_kind, eye in eyes if its_kind == kind] for kind in KINDS}
    for kind in random.choice(list(KINDS), count, p=[share / (1 - RENDERED_SHARE) for share, _, _ in KINDS.values()]):
        eye, (_, moved_share, weight) = by_kind[kind][random.integers(len(by_kind[kind]))], KINDS[kind]
        if kind == "shut":  # These are all grey photos, and greyness must not come to mean shut.
            powers = np.float32(1 + random.uniform(0.05, 0.3) * np.array([-1, 0, 0.7]))[:, None, None]
            eye = replace(eye, picture=255 * (eye.picture / 255) ** powers)
        if random.random() < HIDDEN_SHARE:  # What cannot be seen may have any gap.
            level, upper_mm = random.uniform(0, 0.04), random.uniform(-8, 2)
            hidden = np.float32(100 + random.normal(0, 0.5) * eyelids.Y_MM) + level * eye.picture
            eye = Eye(hidden, np.full_like(eye.upper_mm, upper_mm), np.full_like(eye.lower_mm, 3.5), eye.source_mm)
        elif random.random() < moved_share:
            gaps_mm = 0, random.uniform(1, 4), random.uniform(2, 11), eye.gap_mm + random.uniform(0, 5)
            eye = eyelids.with_gap(eye, float(random.choice(gaps_mm, p=[0.47, 0.22, 0.22, 0.09])), random)
        yield eye, weight


def _misplaced_frame(random: np.random.Generator) -> np.ndarray:
    """The eye's frame as the landmark network might give it."""
    angle, size = random.normal(0, 0.08), np.exp(random.normal(0, 0.05) + random.normal(0, 0.04, 2)) / eyelids.MM_PER_PX
    middle = eyelids.ORIGIN_PX + random.normal(0, (1.0, 1.3)) / eyelids.MM_PER_PX
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[*middle, 0], [size[0] * cos, size[0] * sin, 0], [-size[1] * sin, size[1] * cos, 0]])
