"""Shut, narrow and drooping eyes, on people whom the lid network has not seen, and the scale's steadiness in clips.

python -m tools.benchmarks.eyes [real] [moved] [scale]
"""

import sys
from collections import defaultdict

import cv2
import numpy as np

import streamasym
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.landmarks.lids import CORNERS, eye_frames
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import Point
from streamasym.face.normalizer import locate
from streamasym.face.observation import Observation, TrackedFace
from streamasym.face.still import Measurement
from tools.data import data_folder, hand_placed_points, london
from tools.fitting.lid_examples import HAND_LIDS, held_out_people
from tools.synthetic import eyelids
from tools.synthetic.warps import Warp, droop

UPPER, LOWER = [Point.LID_UPPER_RIGHT, Point.LID_UPPER_LEFT], [Point.LID_LOWER_RIGHT, Point.LID_LOWER_LEFT]
SHUT_BELOW_MM = 1.0
# Model-labelled, for the right eye and the left: shut, open, or too narrow to tell. All other eyes of Yale's are open.
YALE_EYES: dict[str, str] = {}
CLIPS = (
    *("faults/smile-blink.mp4", "videos/cremad/1001_DFA_HAP_XX.flv"),
    *(f"videos/liveportrait/{name}.mp4" for name in ("d18", "d3", "d6", "d9")),
)


def gaps_mm(anatomy: np.ndarray, mm_per_px: float) -> np.ndarray:
    return np.linalg.norm((anatomy[UPPER] - anatomy[LOWER])[:, :2], axis=1) * mm_per_px


def real() -> None:
    read = defaultdict(list)
    for path in sorted(data_folder().glob("yale/*.gif")):
        for face in streamasym.measure_all(path)[:1]:
            for label, gap in zip(
                YALE_EYES.get(path.stem[7:], "oo"), gaps_mm(face.anatomy, face.mm_per_px), strict=True
            ):
                read[label].append(gap)
    for label, name in (("s", "shut"), ("o", "open")):
        print(f"Yale, {name} eyes that read shut: {np.less(read[label], SHUT_BELOW_MM).sum()} of {len(read[label])}")


def moved() -> None:
    """Each change is made in the photo, at two sizes, and the landmark network looks again."""
    random, read, misses_mm = np.random.default_rng(0), defaultdict(list), []
    for number, person in enumerate(held_out_people()):
        path, side = london("neutral_front")[person], number % 2
        face = streamasym.measure(path)
        lids_px = [hand_placed_points(path)[lid] for lid in HAND_LIDS[side]]
        px_per_mm, frame = 1 / face.mm_per_px, eye_frames(face.points, CORNERS)[side]
        true_mm = (lids_px[1][2, 1] - lids_px[0][2, 1]) * face.mm_per_px
        misses_mm.append(gaps_mm(face.anatomy, face.mm_per_px)[side] - true_mm)
        changes = {}
        for move_mm in (2, 4):
            changes[f"lid slid down {move_mm} mm"] = droop(face.image, lids_px[0], move_mm * px_per_mm), move_mm
        for move_mm in (-3, 3):
            warp = Warp(lids_px[0][2], np.array([0, move_mm * px_per_mm]), 12 * px_per_mm)
            changes[f"lid warped by {move_mm:+} mm"] = warp.apply(face.image), move_mm
        eye, nominal_mm = (
            eyelids.cut_eye(face.image[..., 1].copy(), frame, *lids_px),
            np.linalg.norm(frame[1]) / px_per_mm,
        )
        for gap_mm in (0, 2, 3):
            changes[f"gap of {gap_mm} mm"] = (
                _pasted(face, frame, eyelids.with_gap(eye, gap_mm / nominal_mm, random)),
                None,
            )
        for zoom in (0.7, 0.3):
            before = _anatomy(face, face.image, zoom)
            for name, (image, move_mm) in changes.items():
                after = _anatomy(face, image, zoom)
                share = move_mm and (after - before)[UPPER[side], 1] * face.mm_per_px / move_mm
                read[name].append(gaps_mm(after, face.mm_per_px)[side] if share is None else 100 * share)
    print(f"Gap less the hand-placed one: {np.mean(misses_mm):+.2f} mm, SD {np.std(misses_mm):.2f}")
    for name, values in read.items():
        low, median, high = np.percentile(values, [10, 50, 90])
        shut = f"mm; {np.less(values, SHUT_BELOW_MM).sum()} of {len(values)} shut" if "gap" in name else "% recovered"
        print(f"{name}: {median:.1f} ({low:.1f} to {high:.1f}) {shut}")


def scale() -> None:
    print("2nd to 98th percentile, in %: mm_per_px, the network's eye span in mm, the anatomy's")
    for clip in CLIPS:
        rows = np.array(
            [_sizes(result.faces[0]) for result in streamasym.analyze(data_folder() / clip) if result.faces]
        )
        print(clip, (100 * np.ptp(np.percentile(rows, [2, 98], axis=0), axis=0) / np.median(rows, axis=0)).round(1))


def _sizes(face: Observation) -> list[float]:
    corners = face.points[CORNERS[:, 0]], face.anatomy[[Point.EYE_OUTER_RIGHT, Point.EYE_OUTER_LEFT]]
    return [face.mm_per_px, *(np.linalg.norm(right - left) * face.mm_per_px for right, left in corners)]


def _anatomy(face: Measurement, image: np.ndarray, zoom: float) -> np.ndarray:
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    points = thread_finder().network.infer_both_ways(small, crop_around(face.points * zoom)).points
    return locate(small, TrackedFace(0, points)).anatomy / zoom


def _pasted(face: Measurement, frame: np.ndarray, eye: eyelids.Eye) -> np.ndarray:
    """The photo in grey, with a changed eye laid back in its place."""
    matrix, size = eyelids.to_photo(frame), face.image.shape[1::-1]
    cover = cv2.blur(np.pad(np.ones(np.subtract(eye.picture.shape, 10), np.float32), 5), (7, 7))
    picture, cover = (cv2.warpAffine(np.float32(layer), matrix, size) for layer in (eye.picture, cover))
    grey = np.clip(cover * picture + (1 - cover) * face.image[..., 1], 0, 255).astype(np.uint8)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


if __name__ == "__main__":
    for part in (real, moved, scale):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
