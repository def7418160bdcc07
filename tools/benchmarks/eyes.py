"""Shut, narrow and drooping eyes, on people whom the lid network has not seen, and the scale's steadiness in clips.

python -m tools.benchmarks.eyes [real] [moved] [clips] [cost]
"""

import sys
import time
from collections import defaultdict

import cv2
import msgspec
import numpy as np

import streamasym
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.landmarks.lids import CORNERS, eye_frames, place_lids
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
YALE_EYES = {
    **{f"0{person}.sleepy": "ss" for person in range(1, 8)},
    **{f"0{person}.wink": "os" for person in range(2, 8)},
    **{"01.wink": "?s", "02.sad": "??"},
}
CLIPS = (
    *(f"faults/smile-blink{name}.mp4" for name in ("", "-left-eye-frozen", "-left-half-frozen")),
    *(f"videos/liveportrait/{name}.mp4" for name in ("d18", "d3", "d6", "d9")),
    "videos/cremad/1001_DFA_HAP_XX.flv",
)
FOREHEAD = [54, 284]
"""Two of the network's points that have no part in the scale."""
STILL_DEG = 5.0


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
    photos = [london("smiling_front")[person] for person in held_out_people()]
    least_mm = min(gaps_mm(face.anatomy, face.mm_per_px).min() for face in map(streamasym.measure, photos))
    print(f"The narrowest eye in {len(photos)} smiles: {least_mm:.1f} mm")


def moved() -> None:
    """Each change is made in the photo, at two sizes, and the landmark network looks again."""
    random, read, misses_mm = np.random.default_rng(0), defaultdict(list), []
    for number, person in enumerate(held_out_people()):
        path, side = london("neutral_front")[person], number % 2
        face = streamasym.measure(path)
        hand_px, px_per_mm = hand_placed_points(path), 1 / face.mm_per_px
        lids_px = [hand_px[lid] for lid in HAND_LIDS[side]]
        true_mm = (lids_px[1][2, 1] - lids_px[0][2, 1]) * face.mm_per_px
        misses_mm.append(gaps_mm(face.anatomy, face.mm_per_px)[side] - true_mm)
        changes = {}
        for move_mm in (2, 4):
            changes[f"lid slid down {move_mm} mm"] = droop(face.image, lids_px[0], move_mm * px_per_mm), move_mm
        for move_mm in (-3, 3):
            warp = Warp(lids_px[0][2], np.array([0, move_mm * px_per_mm]), 12 * px_per_mm)
            changes[f"lid warped by {move_mm:+} mm"] = warp.apply(face.image), move_mm
        beside_shut = msgspec.structs.replace(face, image=_with_gap(face, 1 - side, hand_px, 0, random))
        for gap_mm in (0, 2, 3):
            for name, photo in (("open", face), ("shut", beside_shut)):
                changes[f"gap of {gap_mm} mm, other eye {name}"] = _with_gap(photo, side, hand_px, gap_mm, random), None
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


def clips() -> None:
    print("2nd to 98th percentile, in %, of mm_per_px and of the eye span and the forehead in mm")
    for clip in CLIPS:
        faces = [result.faces[0] for result in streamasym.analyze(data_folder() / clip) if result.faces]
        sizes = np.array([_sizes(face) for face in faces])
        turns = np.array([(face.pose.yaw_deg, face.pose.pitch_deg) for face in faces])
        still = np.abs(turns - np.median(turns, axis=0)).max(axis=1) < STILL_DEG
        gaps = np.array([gaps_mm(face.anatomy, face.mm_per_px) for face in faces])
        closure = (1 - gaps.min(axis=0) / np.median(gaps, axis=0)).round(2)
        print(f"{clip}: all {_spread(sizes)}, still head {_spread(sizes[still])}, greatest closure {closure}")


def cost() -> None:
    face = streamasym.measure(london("neutral_front")[held_out_people()[0]])
    started = time.process_time()
    for _ in range(5000):
        place_lids(face.image, face.points, face.anatomy)
    print(f"The lids of one face: {(time.process_time() - started) / 5:.3f} ms")


def _sizes(face: Observation) -> list[float]:
    pairs = face.anatomy[[Point.EYE_OUTER_RIGHT, Point.EYE_OUTER_LEFT]], face.points[FOREHEAD]
    return [face.mm_per_px, *(np.linalg.norm(right - left) * face.mm_per_px for right, left in pairs)]


def _spread(sizes: np.ndarray) -> np.ndarray:
    return (100 * np.ptp(np.percentile(sizes, [2, 98], axis=0), axis=0) / np.median(sizes, axis=0)).round(1)


def _anatomy(face: Measurement, image: np.ndarray, zoom: float) -> np.ndarray:
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    points = thread_finder().network.infer_both_ways(small, crop_around(face.points * zoom)).points
    return locate(small, TrackedFace(0, points)).anatomy / zoom


def _with_gap(face: Measurement, side: int, hand_px: np.ndarray, gap_mm: float, random: eyelids.Random) -> np.ndarray:
    """The photo in grey, with one eye's lids slid to this gap."""
    frame = eye_frames(face.points, CORNERS)[side]
    eye = eyelids.cut_eye(face.image[..., 1].copy(), frame, *(hand_px[lid] for lid in HAND_LIDS[side]))
    eye = eyelids.with_gap(eye, gap_mm / float(np.linalg.norm(frame[1]) * face.mm_per_px), random)
    matrix, size = eyelids.to_photo(frame), face.image.shape[1::-1]
    cover = cv2.blur(np.pad(np.ones(np.subtract(eye.picture.shape, 10), np.float32), 5), (7, 7))
    picture, cover = (cv2.warpAffine(np.float32(layer), matrix, size) for layer in (eye.picture, cover))
    grey = np.clip(cover * picture + (1 - cover) * face.image[..., 1], 0, 255).astype(np.uint8)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


if __name__ == "__main__":
    for part in (real, moved, clips, cost):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
