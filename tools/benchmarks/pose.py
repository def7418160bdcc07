"""Yaw error and best frames on Pointing'04 (Gourier, Hall and Crowley 2004), through the tracker.

Each tilt-0 sweep is cut unevenly in several ways and given to `analyze` as an image folder. Each person is measured
with a calibration that was fitted without them.
"""

import shutil
import tempfile
import timeit
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from streamasym import FrameResult, analyze
from streamasym.core.asymfaces import asymfaces
from streamasym.face import estimator
from streamasym.face.quality import pose
from streamasym.face.quality.score import assess
from tools.data import PointingPhoto, data_folder, pointing04
from tools.fitting.pose import held_out_calibrations, load_examples

# The first and the last yaw of each cut, in degrees.
CUTS = [(-45, 15), (-15, 45), (45, -30), (30, -45), (-30, 60), (60, -15)]


@dataclass(frozen=True)
class SweepResult:
    """`yaw_errors_deg` is for the frames within 45 degrees; `best_off_deg` is the true yaw of the best frame."""

    name: str
    yaw_errors_deg: list[float]
    best_off_deg: int
    one_track: bool


def run_sweep(photos: list[PointingPhoto]) -> SweepResult:
    with tempfile.TemporaryDirectory() as folder:
        for index, photo in enumerate(photos):
            shutil.copy(photo.path, Path(folder) / f"{index:02}.jpg")
        frames = list(analyze(folder))
    seen = [(photo, frame.faces[0]) for photo, frame in zip(photos, frames, strict=True) if frame.faces]
    return SweepResult(
        name=f"person {photos[0].person} series {photos[0].series}",
        yaw_errors_deg=[abs(face.pose.yaw_deg - photo.yaw_deg) for photo, face in seen if abs(photo.yaw_deg) <= 45],
        best_off_deg=abs(max(seen, key=lambda pair: pair[1].quality.score)[0].yaw_deg),
        one_track=len(seen) == len(photos) and len({face.track for frame in frames for face in frame.faces}) == 1,
    )


def run_sweeps() -> list[SweepResult]:
    calibrations = held_out_calibrations(load_examples())
    level = {(photo.person, photo.series, photo.yaw_deg): photo for photo in pointing04() if photo.pitch_deg == 0}
    results = []
    for person, series in sorted({key[:2] for key in level}):
        with mock.patch.object(estimator, "shipped_calibration", return_value=calibrations[person]):
            for first, last in CUTS:
                step = 15 if first < last else -15
                results.append(run_sweep([level[person, series, yaw] for yaw in range(first, last + step, step)]))
    return results


def report_sweeps(results: list[SweepResult]) -> None:
    missed = Counter(result.name for result in results if result.best_off_deg)
    broken = Counter(result.name for result in results if not result.one_track)
    errors = np.concatenate([result.yaw_errors_deg for result in results])
    print(f"{len(results)} sweeps")
    print(f"mean yaw error: {errors.mean():.2f} degrees")
    print(f"best frame at pan 0: {1 - missed.total() / len(results):.0%}; missed {dict(missed)}")
    print(f"worst best frame: {max(result.best_off_deg for result in results)} degrees off")
    print(f"one track: {len(results) - broken.total()} of {len(results)}; broken {dict(broken)}")


def report_hints() -> None:
    for clip in sorted((data_folder() / "videos").glob("*/*.*")):
        if clip.suffix != ".txt":
            hints = Counter(face.quality.hint or "none" for frame in analyze(clip) for face in frame.faces)
            print(f"{clip.name}: {dict(hints.most_common())}")


def report_time(frame: FrameResult) -> None:
    face = frame.faces[0]
    points, normalised, maps = face.points, face.normalised, face.asymfaces
    ours = min(timeit.repeat(lambda: assess(points, normalised, maps, pose.estimate_pose(points), 0.0), number=1000))
    peer = min(timeit.repeat(lambda: asymfaces(normalised), number=1000))
    print(f"pose and quality: {ours:.3f} ms a face, {ours / peer:.2f} times the AsymFaces")


def main() -> None:
    report_sweeps(run_sweeps())
    report_hints()
    (frame,) = analyze(next(photo.path for photo in pointing04() if photo.yaw_deg == photo.pitch_deg == 0))
    report_time(frame)


if __name__ == "__main__":
    main()
