"""The picture that is kept with a decision."""

from dataclasses import dataclass

import cv2

from streamasym.pipeline.results import FrameResult

PICTURE_SIDE_PX = 320


@dataclass(frozen=True)
class AuditPicture:
    """`resembles` has the ids of all whom the face is more likely to be than a stranger, whatever was claimed."""

    jpeg: bytes
    resembles: frozenset[str]


def picture_of(result: FrameResult, tracks: list[int]) -> AuditPicture | None:
    """The one face at the door. There is none of several, nor of one not yet matched: erasure could not find it."""
    faces = [face for face in result.faces if face.track in tracks]
    if len(faces) != 1 or (verdict := faces[0].verdict) is None or verdict.state == "waiting":
        return None
    points = faces[0].points[:, :2]
    centre, reach_px = (points.min(0) + points.max(0)) / 2, 0.7 * (points.max(0) - points.min(0)).max()
    (left, top), (right, bottom) = ((centre + side * reach_px).clip(0).astype(int) for side in (-1, 1))
    crop = result.pixels[top:bottom, left:right, ::-1]
    if not crop.size:
        return None
    scale = min(1.0, PICTURE_SIDE_PX / max(crop.shape))
    size = max(1, round(crop.shape[1] * scale)), max(1, round(crop.shape[0] * scale))
    jpeg = cv2.imencode(".jpg", cv2.resize(crop, size, interpolation=cv2.INTER_AREA))[1].tobytes()
    likely = (person for person, score in verdict.scores.items() if score > 0)
    return AuditPicture(jpeg, frozenset((*verdict.verified, *likely)))
