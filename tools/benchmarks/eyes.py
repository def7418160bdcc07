"""Shut, narrow and drooping eyes, on people whom the lid network has not seen, and the scale's steadiness in clips.

python -m tools.benchmarks.eyes [yale] [clip_eyes] [slits] [moved] [clips] [cost]
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

import streamasym
from streamasym.demo.head import BLINKS
from streamasym.demo.rendering import Appearance, Camera, Renderer
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.landmarks.lids import place_lids
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import Point
from streamasym.face.normalizer import locate
from streamasym.face.observation import Observation, TrackedFace
from streamasym.face.quality.pose import Pose
from streamasym.face.still import Measurement
from streamasym.media.sources import open_source
from tools.benchmarks.eye_labels import NARROW_FRAMES, SHUT_FRAMES
from tools.data import data_folder, hand_placed_points, london
from tools.fitting.lid_examples import HAND_LIDS, held_out_people
from tools.synthetic.exposure import Exposure
from tools.synthetic.heads import london_head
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
SLITS_PER_PERSON = 10


def gaps_mm(anatomy: np.ndarray, mm_per_px: float) -> np.ndarray:
    return np.linalg.norm((anatomy[UPPER] - anatomy[LOWER])[:, :2], axis=1) * mm_per_px


def yale() -> None:
    read = defaultdict(list)
    for path in sorted(data_folder().glob("yale/*.gif")):
        for face in streamasym.measure_all(path)[:1]:
            for label, eye in zip(YALE_EYES.get(path.stem[7:], "oo"), _gaps_and_errors(face).T, strict=True):
                read[label].append(eye)
    _show("Yale, shut", *np.transpose(read["s"]), 0.0)
    _show("Yale, open", *np.transpose(read["o"]), None)


def clip_eyes() -> None:
    """The frames of `pedfe` that `eye_labels` names, each measured as a photo."""
    for label, frames in (("shut", SHUT_FRAMES), ("narrow", NARROW_FRAMES)):
        read = []
        for clip, frame in frames:
            with open_source(str(data_folder() / "pedfe" / f"{clip}.avi")) as source:
                image = next(islice(source, frame, None)).pixels.copy()
            read += [_gaps_and_errors(face) for face in streamasym.measure_all(image)[:1]]
        _show(f"pedfe, {label}", *np.hstack(read), 0.0 if label == "shut" else None)


def rendered_slits(person: str, random: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Dim, compressed pictures in which one eye is shut and the other leaves a slit of 2 to 5 mm; and the true gaps.

    The eyeball is no brighter than the skin, mostly rolled up, and crossed by lashes.
    """
    head = london_head(person)
    for number in range(SLITS_PER_PERSON):
        look = replace(Appearance.drawn(random), sclera=random.uniform(0.6, 0.9), lash_droop=random.uniform(0.3, 1))
        camera, side = Camera((400, 480), random.uniform(1.3, 2.4), eyes_mm=(0, -10)), number % 2
        weights = {BLINKS[1 - side]: 1.1, BLINKS[side]: head.blink_to(random.uniform(2.4, 5), side, {})}
        pose, gaze_deg = Pose(*random.normal(0, 5, 3)), (random.normal(0, 8), random.choice([0, 35, 45]))
        shot = Renderer(head, camera, look).render(weights, pose, gaze_deg, lids_follow=False)
        exposure = Exposure(random.uniform(0.35, 0.7), random.uniform(0.5, 1), random.uniform(0.4, 1), 2.5, 60)
        columns = shot.anatomy_px[UPPER, 0].round().astype(int)
        yield exposure.apply(shot.image, random), shot.eyeballs[:, columns].sum(axis=0) / camera.px_per_mm


def slits() -> None:
    random = np.random.default_rng(0)
    cases = [case for person in held_out_people() for case in rendered_slits(person, random)]
    for label, saturation in (("in colour", 1.0), ("in grey", 0.0)):
        faces = [
            (streamasym.measure_all(Exposure(saturation=saturation).apply(image, random)), true)
            for image, true in cases
        ]
        read, errors, true = np.hstack([[*_gaps_and_errors(found[0]), true] for found, true in faces if found])
        for name, chosen in (("slits", true >= 2), ("shut eyes", true == 0)):
            _show(f"Rendered {name}, {label}", read[chosen], errors[chosen], true[chosen])


def moved() -> None:
    """Each change is made in the photo, at two sizes, and the landmark network looks again."""
    read, studio = defaultdict(list), []
    for number, person in enumerate(held_out_people()):
        path, side = london("neutral_front")[person], number % 2
        face = streamasym.measure(path)
        hand_px, px_per_mm = hand_placed_points(path), 1 / face.mm_per_px
        true_mm = [(hand_px[lower[2], 1] - hand_px[upper[2], 1]) * face.mm_per_px for upper, lower in HAND_LIDS]
        studio.append([*_gaps_and_errors(face), true_mm])
        lid_px, changes = hand_px[HAND_LIDS[side][0]], {}
        for move_mm in (2, 4):
            changes[f"lid slid down {move_mm} mm"] = droop(face.image, lid_px, move_mm * px_per_mm), move_mm
        for move_mm in (-3, 3):
            warp = Warp(lid_px[2], np.array([0, move_mm * px_per_mm]), 12 * px_per_mm)
            changes[f"lid warped by {move_mm:+} mm"] = warp.apply(face.image), move_mm
        for zoom in (0.7, 0.3):
            before = _anatomy(face, face.image, zoom)
            for name, (image, move_mm) in changes.items():
                read[name].append(
                    100 * (_anatomy(face, image, zoom) - before)[UPPER[side], 1] * face.mm_per_px / move_mm
                )
    _show("London, against the hand-placed lids", *np.hstack(studio))
    for name, values in read.items():
        print("{}: {:.0f} % recovered ({:.0f} to {:.0f})".format(name, *np.percentile(values, [50, 10, 90])))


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


def _gaps_and_errors(face: Observation) -> np.ndarray:
    return np.array([gaps_mm(face.anatomy, face.mm_per_px), face.lid_doubts_mm])


def _show(label: str, read_mm: np.ndarray, errors_mm: np.ndarray, true_mm: np.ndarray | float | None) -> None:
    shut = (read_mm < SHUT_BELOW_MM).sum()
    line = f"{label}: {shut} of {len(read_mm)} read shut; median error {np.median(errors_mm):.1f}"
    if true_mm is not None:
        misses = read_mm - true_mm
        line += f"; off by {misses.mean():+.2f}, SD {misses.std():.2f}; covered {np.mean(abs(misses) <= errors_mm):.0%}"
    print(line)


if __name__ == "__main__":
    for part in (yale, clip_eyes, slits, moved, clips, cost):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
