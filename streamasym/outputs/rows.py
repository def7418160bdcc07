"""The fields that describe a face in every table."""

from typing import Any

from streamasym.face.estimator import Observation
from streamasym.pipeline.results import FrameResult

QUALITY_REASONS = ("pose", "sharpness", "size", "exposure", "even_light", "eyes_open")
FACE_COLUMNS = (
    *("yaw_deg", "pitch_deg", "roll_deg", "d_mean", "s_mean", "quality"),
    *(f"quality_{reason}" for reason in QUALITY_REASONS),
    "hint",
)
FRAME_COLUMNS = ("frame", "time_s", "track", "status", *FACE_COLUMNS, "verdict", "name", "score")


def face_fields(face: Observation) -> dict[str, Any]:
    """The values of `FACE_COLUMNS`."""
    pose, quality = face.pose, face.quality
    values = (pose.yaw_deg, pose.pitch_deg, pose.roll_deg, face.d_mean, face.s_mean, quality.score)
    reasons = (getattr(quality, reason) for reason in QUALITY_REASONS)
    return dict(zip(FACE_COLUMNS, (*map(float, (*values, *reasons)), quality.hint), strict=True))


def frame_rows(result: FrameResult) -> list[dict[str, Any]]:
    """A row per face, or one row for a frame with none."""
    when = {"frame": result.frame, "time_s": result.time_s}
    rows = []
    for face in result.faces:
        row = {**when, "track": face.track, "status": "ok", **face_fields(face)}
        if face.verdict:
            row.update(verdict=face.verdict.state, name=face.verdict.name, score=face.verdict.score)
        rows.append(row)
    return rows or [{**when, "status": "no_face"}]
