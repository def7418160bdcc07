"""Whether rest and the best frame are taken from a calm face, and whether the error at rest holds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamasym import FrameResult, analyze, measure
from streamasym.face.history import TimeSeries, TrackHistory
from streamasym.face.measurement.metrics import METRICS, Difference
from streamasym.face.observation import PicturedFace
from tools.data import data_folder

MOUTH = "mouth_height_mm"
CLIPS = ("videos/cremad/*.flv", "videos/liveportrait/*.mp4", "videos/clmtrackr/*.mp4", "faults/smile-blink*.mp4")
LATE_STARTS, FPS = 6, 30

Moment = tuple[int, float, PicturedFace]


def course_of(moments: Sequence[Moment]) -> TimeSeries:
    history = TrackHistory()
    for moment in moments:
        history.add(*moment)
    return history.course()


def first_track(path: Path) -> list[Moment]:
    def moments(result: FrameResult) -> list[Moment]:
        return [(result.frame, result.time_s, face) for face in result.faces if face.track == 0]

    return [moment for result in analyze(path) for moment in moments(result)]


def shown(difference: Difference) -> str:
    return difference.withheld or f"{difference.value:+.1f} ± {difference.error:.1f}"


def covers(found: Difference, truth: Difference) -> bool | None:
    """Whether the error reaches the truth's value; None if either is withheld."""
    if found.value is None or found.error is None or truth.value is None:
        return None
    return abs(found.value - truth.value) <= found.error


def report_clips() -> None:
    """Each clip whole; then started late, against the rest that it had before its first movement."""
    late: list[tuple[bool, str, bool]] = []
    for path in (path for pattern in CLIPS for path in sorted(data_folder().glob(pattern))):
        moments = first_track(path)
        whole, best = course_of(moments), max(frame for frame, _, face in moments if face.is_best)
        print(
            f"{path.name}: first frame {shown(moments[0][2].differences[MOUTH])}, rest {shown(whole.rest[MOUTH])}",
            f"from frames {whole.rest_frames[:1]} to {whole.rest_frames[-1:]}, best frame {best}",
        )
        if whole.rest_after_movement or not len(whole.rest_frames):
            continue
        for start in np.linspace(whole.rest_frames[-1] + 8, 0.8 * len(moments), LATE_STARTS).astype(int):
            part = course_of(moments[start:])
            for name in (metric.name for metric in METRICS):
                if (covered := covers(part.rest[name], whole.rest[name])) is not None:
                    late.append((part.rest_after_movement, name, covered))
    for seen, label in ((True, "a movement seen first"), (False, "no movement seen first")):
        every = [covered for moved, _, covered in late if moved == seen]
        mouth = [covered for moved, name, covered in late if moved == seen and name == MOUTH]
        print(f"late start, {label}: {sum(every)} of {len(every)} covered; mouth height {sum(mouth)} of {len(mouth)}")


def report_smiles() -> None:
    """Tracks made of each London sitter's two photos, each held for some seconds."""
    neutrals, smiles = (
        [measure(path) for path in sorted(data_folder().glob(f"london/{kind}_front/*.jpg"))]
        for kind in ("neutral", "smiling")
    )
    pairs = list(zip(neutrals, smiles, strict=True))
    calmer = sum(neutral.quality.score > smile.quality.score for neutral, smile in pairs)
    print(f"the neutral photo scores higher: {calmer} of {len(pairs)}")
    for plan in ("nss", "sn", "snnnn"):
        right = covered = 0
        for neutral, smile in pairs:
            faces = [neutral if second == "n" else smile for second in plan for _ in range(FPS)]
            course = course_of([(frame, frame / FPS, face) for frame, face in enumerate(faces)])
            right += len(course.rest_frames) > 0 and faces[int(np.median(course.rest_frames))] is neutral
            covered += bool(covers(course.rest[MOUTH], neutral.differences[MOUTH]))
        print(f"seconds neutral (n) and smiling (s) {plan}: rest is neutral {right}, mouth height covered {covered}")


if __name__ == "__main__":
    report_clips()
    report_smiles()
