"""The anatomical points against London's hand-placed ones and against known warps, beside MediaPipe.

Every person is measured with a fit that has not seen them. docs/evidence/landmarks.md defines the figures.
"""

import argparse
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamasym.face.landmarks.mesh import IRIS_DIAMETER_MM
from streamasym.face.landmarks.points import OUTWARD, PARTNERS, Point
from streamasym.face.normalizer import locate
from streamasym.face.observation import TrackedFace
from streamasym.face.tracking.tracker import Tracker
from streamasym.media.images import read_image
from tools.benchmarks.peer import PEER_POINTS, run_peer
from tools.data import hand_placed_points, iris_mm_per_px, london, true_anatomy
from tools.fitting.anatomy import unseen
from tools.fitting.anatomy_examples import FINDER
from tools.synthetic.warps import Warp

GROUPS = {"eye corners": [0, 1, 2, 3], "mouth corners": [18, 19], "nose wings": [16, 17]}
UP_AND_DOWN = [(0, -1), (0, 1), (0.34, -0.94), (-0.34, 0.94)]
# Directions are (outward, down).
MOVES = {
    Point.MOUTH_RIGHT: [(0, -1), (0, 1), (1, 0), (-1, 0), (0.71, -0.71), (0.71, 0.71)],
    Point.BROW_RIGHT: UP_AND_DOWN,
}
RADII_MM = (12, 18, 26)
TRIALS_PER_PERSON = 2
WARP_SCALE = 0.6
NOISE_LEVELS = 5


@dataclass(frozen=True)
class Trial:
    """A picture in which one point has moved by `shift_px`, and the kinds of move that it counts toward."""

    image: np.ndarray
    row: int
    shift_px: np.ndarray
    kinds: tuple[str, ...]


def ours(image: np.ndarray, points: np.ndarray, person: str, folder: Path) -> np.ndarray:
    with unseen(person, folder):
        return locate(image, TrackedFace(0, points)).anatomy


def peers(paths: list[Path]) -> np.ndarray:
    return np.array(run_peer("stills", *paths))[:, PEER_POINTS] - 0.5


def tilt_deg(anatomy: np.ndarray, right: int) -> np.ndarray:
    across = anatomy[:, right + 1] - anatomy[:, right]
    return np.degrees(np.arctan2(across[:, 1], across[:, 0]))


def tilts_deg(anatomy: np.ndarray) -> dict[str, np.ndarray]:
    mouth = tilt_deg(anatomy, Point.MOUTH_RIGHT)
    eyes = tilt_deg(anatomy[:, 0:2] + anatomy[:, 2:4], 0)
    return {"image": mouth, "eye corners": mouth - eyes, "pupils": mouth - tilt_deg(anatomy, Point.IRIS_RIGHT)}


def report_accuracy(name: str, found: np.ndarray, truth: np.ndarray) -> None:
    scales = np.array([iris_mm_per_px(face) for face in truth])
    errors_mm = (found[..., :2] - truth) * scales[:, None, None]
    near = np.linalg.norm(errors_mm, axis=2) <= 0.2 * IRIS_DIAMETER_MM
    print(f"{name}: within 0.2 iris:", ", ".join(f"{part} {near[:, rows].mean():.1%}" for part, rows in GROUPS.items()))
    for base, tilt in tilts_deg(found).items():
        true = tilts_deg(truth)[base]
        print(
            f"  mouth tilt to {base}: r {np.corrcoef(true, tilt)[0, 1]:.3f}, slope {np.polyfit(true, tilt, 1)[0]:.2f}"
        )
    ratio = scales / [iris_mm_per_px(face) for face in found]
    print(f"  iris width over the hand-placed one: {ratio.mean():.3f}, SD {ratio.std():.3f}")
    for point in np.flatnonzero(OUTWARD <= 0):
        own, partner = errors_mm[:, point], errors_mm[:, PARTNERS[point]]
        x, y = np.sqrt((own.var(axis=0) + partner.var(axis=0)) / 2)
        label = Point(point).name.removesuffix("_RIGHT").lower()
        print(f"  {label:22} SD mm: x {x:.2f}, y {y:.2f}, left-right height {(own - partner)[:, 1].std():.2f}")


def accuracy(folder: Path) -> None:
    paths = london("neutral_front")
    truth = np.array([true_anatomy(hand_placed_points(path)) for path in paths.values()])
    found, mirror_mm = [], []
    for person, path in paths.items():
        image = read_image(path)
        found.append(ours(image, FINDER.find(image)[0].points, person, folder))
        mirror = np.ascontiguousarray(image[:, ::-1])
        back = ours(mirror, FINDER.find(mirror)[0].points, person, folder)[PARTNERS, :2] * (-1, 1) + (
            image.shape[1] - 1,
            0,
        )
        mirror_mm.append(np.linalg.norm(back - found[-1][:, :2], axis=1) * iris_mm_per_px(found[-1]))
    report_accuracy("streamasym", np.array(found), truth)
    print(f"  photo against mirror image: mean {np.mean(mirror_mm):.4f} mm, most {np.max(mirror_mm):.4f} mm")
    report_accuracy("mediapipe", peers(list(paths.values())), truth)


def trials(image: np.ndarray, hand_px: np.ndarray, number: int) -> Iterator[Trial]:
    """Successive people take successive combinations of direction, radius and side."""
    truth = true_anatomy(hand_px)
    px_per_mm = 1 / iris_mm_per_px(truth)
    for (point, directions), size_mm, turn in itertools.product(MOVES.items(), (2, 5), range(TRIALS_PER_PERSON)):
        cases = list(itertools.product((0, 1), RADII_MM, directions))
        side, radius_mm, (outward, down) = cases[(number * TRIALS_PER_PERSON + turn) * 7 % len(cases)]
        shift_px = np.array([outward if side else -outward, down]) * size_mm * px_per_mm
        warped = Warp(truth[point + side], shift_px, radius_mm * px_per_mm).apply(image)
        name = point.name.removesuffix("_RIGHT").lower()
        way = "sideways" if not down else "down" if down > 0 else "up"
        yield Trial(warped, point + side, shift_px, (f"{name} {size_mm} mm", f"{name} r={radius_mm}", f"{name} {way}"))


def recovery(folder: Path) -> None:
    found, paths, moves = [], [], []
    with tempfile.TemporaryDirectory() as pictures:
        for number, (person, path) in enumerate(london("neutral_front").items()):
            image = cv2.resize(read_image(path), None, fx=WARP_SCALE, fy=WARP_SCALE, interpolation=cv2.INTER_AREA)
            hand_px = (hand_placed_points(path) + 0.5) * WARP_SCALE - 0.5
            made, crop = list(trials(image, hand_px, number)), FINDER.find(image)[0].crop
            scale, original = iris_mm_per_px(true_anatomy(hand_px)), len(paths)
            moves += [(trial, original, original + index, scale) for index, trial in enumerate(made, start=1)]
            for one in (image, *(trial.image for trial in made)):
                found.append(ours(one, FINDER.refine(one, crop).points, person, folder)[:, :2])
                paths.append(Path(pictures, f"{len(paths)}.bmp"))
                cv2.imwrite(str(paths[-1]), one[..., ::-1])
        results = {"streamasym": found, "mediapipe": peers(paths)}

    shares, strays_mm = defaultdict(list), defaultdict(list)
    for (name, points), (trial, before, after, scale) in itertools.product(results.items(), moves):
        moved = points[after] - points[before]
        # A brow is a line, along which no point is marked: only its height counts.
        along = trial.shift_px * (1 if trial.row >= Point.MOUTH_RIGHT else (0, 1))
        for kind in trial.kinds:
            shares[kind, name].append(moved[trial.row] @ along / (along @ along))
            strays_mm[kind, name].append(np.linalg.norm(moved[PARTNERS[trial.row]]) * scale)
    for key, values in sorted(shares.items()):
        print(
            f"{key[0]:20} {key[1]:10} recovered {np.mean(values):4.0%} (SD {np.std(values):3.0%}),",
            f"other side moved {np.mean(strays_mm[key]):.2f} mm",
        )


def jitter(folder: Path) -> None:
    """Through the tracker, at 640x480, with the head nearly filling the height and at half that size."""
    random = np.random.default_rng(0)
    for side_px in (480, 240):
        spreads, scale_spreads = [], []
        for person, path in list(london("neutral_front").items())[::6]:
            frame = np.full((480, 640, 3), 200, np.float32)
            frame[:side_px, :side_px] = cv2.resize(read_image(path), (side_px, side_px), interpolation=cv2.INTER_AREA)
            tracker, found = Tracker(), []
            for index in range(30):
                image = np.clip(frame + NOISE_LEVELS * random.standard_normal(frame.shape, np.float32), 0, 255).astype(
                    np.uint8
                )
                found.append(ours(image, tracker.step(image, index / 30)[0].points, person, folder))
            scales = np.array([iris_mm_per_px(face) for face in found[6:]])
            heights = np.array(found)[6:, :, 1] * scales[:, None]
            spreads.append((heights[:, PARTNERS] - heights).std(axis=0, ddof=1))
            scale_spreads.append(scales.std() / scales.mean())
        figures = [
            f"{Point(row).name[:-6].lower()} {np.mean(spreads, axis=0)[row]:.2f}" for row in (0, 10, 14, 16, 18, 24, 30)
        ]
        print(f"jitter mm, head {side_px} px:", *figures, f"scale {np.mean(scale_spreads):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep examples and fits between runs")
    folder = parser.parse_args().cache
    accuracy(folder)
    recovery(folder)
    jitter(folder)


if __name__ == "__main__":
    main()
