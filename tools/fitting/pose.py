"""Fits streamasym/face/quality/pose_calibration.npz, and scores the fit on people that it has not seen.

From Pointing'04 (Gourier, Hall and Crowley 2004) and the front views of the Face Research Lab London Set
(DeBruine and Jones 2017), which count as frontal.
"""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.quality import pose
from streamasym.face.quality.pose import Pose, PoseCalibration
from streamasym.media.images import read_image
from tools.data import london, pointing04

RIDGE_MM2 = 300.0
LONDON_WEIGHT = 0.25
# Errors beyond this count by their size and not its square, as some sitters miss every marker to one side.
HUBER_DEG = 2.0


@dataclass(frozen=True)
class Example:
    """A photo's nominal angles and its rigid fit. `person` is None for London."""

    person: str | None
    yaw_deg: int
    pitch_deg: int
    rigid: Pose
    shape_mm: np.ndarray


def load_examples() -> list[Example]:
    finder = FaceFinder()

    def example(path: Path, person: str | None, yaw_deg: int, pitch_deg: int) -> list[Example]:
        faces = finder.find(read_image(path))[:1]
        return [Example(person, yaw_deg, pitch_deg, *pose.rigid_pose(face.points)) for face in faces]

    examples = []
    for photo in pointing04():
        level, nodding = photo.pitch_deg == 0, abs(photo.pitch_deg) <= 30 and photo.yaw_deg == 0
        if nodding or (level and abs(photo.yaw_deg) <= 75):
            examples += example(photo.path, photo.person, photo.yaw_deg, photo.pitch_deg)
    for view in ("neutral_front", "smiling_front"):
        for path in london(view).values():
            examples += example(path, None, 0, 0)
    return examples


def lopsided_part(shape_mm: np.ndarray) -> np.ndarray:
    """The part of a shape that a mirror negates. Weights made of such parts keep the mirror law exact.

    Heights above the eyes are left out, so that one raised brow is not read as a turn.
    """
    chosen, _ = pose.steady_points()
    partners = np.searchsorted(chosen, mesh.mirror_partners()[chosen])
    lopsided = (shape_mm - shape_mm[partners] * [-1, 1, 1]) / 2
    height_mm = mesh.mean_face_mm()[:, 1]
    lopsided[height_mm[chosen] < height_mm[mesh.LID_UPPER_LEFT], 1] = 0
    return lopsided


def fit_yaw(examples: list[Example]) -> tuple[float, np.ndarray]:
    """Robust ridge regression on the rigid yaw, which is not shrunk, and the lopsided part of the shape."""
    features = np.array([[e.rigid.yaw_deg, *lopsided_part(e.shape_mm).ravel()] for e in examples])
    features[[e.person is None for e in examples]] *= LONDON_WEIGHT
    truth = np.array([e.yaw_deg for e in examples])
    ridge = np.diag([0] + [RIDGE_MM2] * (features.shape[1] - 1))
    weights = np.ones(len(truth))
    for _ in range(8):
        fitted = np.linalg.solve(features.T * weights @ features + ridge, features.T * weights @ truth)
        weights = 2 * HUBER_DEG / np.maximum(np.abs(features @ fitted - truth), HUBER_DEG)
    return float(fitted[0]), fitted[1:].reshape(-1, 3)


def fit(examples: list[Example]) -> PoseCalibration:
    level = [e for e in examples if e.pitch_deg == 0]
    frontal = [e for e in examples if e.yaw_deg == 0]
    pitch_gain, pitch_offset_deg = np.polyfit([e.rigid.pitch_deg for e in frontal], [e.pitch_deg for e in frontal], 1)
    core = PoseCalibration(*fit_yaw([e for e in level if abs(e.yaw_deg) <= 45]), 0, pitch_gain, pitch_offset_deg)
    found = np.array([core.apply(e.rigid, e.shape_mm).yaw_deg for e in level])
    beyond = found - np.clip(found, -pose.TAIL_FROM_DEG, pose.TAIL_FROM_DEG)
    return replace(core, tail_gain=beyond @ ([e.yaw_deg for e in level] - found) / (beyond @ beyond))


def held_out_calibrations(examples: list[Example]) -> dict[str, PoseCalibration]:
    """For each person of Pointing'04, the fit to everyone else."""
    people = sorted({e.person for e in examples if e.person})
    return {person: fit([e for e in examples if e.person != person]) for person in people}


def report(examples: list[Example]) -> None:
    calibrations = held_out_calibrations(examples)
    sitters = [e for e in examples if e.person]
    yaw, pitch = np.array([(e.yaw_deg, e.pitch_deg) for e in sitters]).T
    held_out = [calibrations[e.person].apply(e.rigid, e.shape_mm) for e in sitters if e.person]
    for name, poses in (("rigid fit", [e.rigid for e in sitters]), ("calibrated, person held out", held_out)):
        yaw_error, pitch_error = np.abs(np.array([(p.yaw_deg, p.pitch_deg) for p in poses]).T - [yaw, pitch])
        by_pan = ", ".join(
            f"{pan}: {yaw_error[(pitch == 0) & (abs(yaw) == pan)].mean():.1f}" for pan in range(0, 76, 15)
        )
        print(f"{name}: mean error in degrees")
        print(f"  yaw, pan within 45: {yaw_error[(pitch == 0) & (abs(yaw) <= 45)].mean():.2f}; by pan {by_pan}")
        print(f"  pitch, tilt within 30: {pitch_error[yaw == 0].mean():.2f}")


def main() -> None:
    examples = load_examples()
    report(examples)
    np.savez_compressed(pose.CALIBRATION_FILE, **asdict(fit(examples)))
    print(f"wrote {pose.CALIBRATION_FILE.name}")


if __name__ == "__main__":
    main()
