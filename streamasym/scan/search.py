"""Finds the face on a scan of any size, place and orientation, by looking at it from all round."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from streamasym.errors import NoFaceError
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.detector import whole_view
from streamasym.face.landmarks.finder import ALL_TURNS, FaceFinder
from streamasym.face.landmarks.network import Landmarks
from streamasym.scan.close_up import close_view, expected_crop, front_points, lift, mean_face
from streamasym.scan.depth_map import DepthMap
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame, Surface, similarity
from streamasym.scan.viewpoints import viewpoints

APPROACHES = 3
SURE_LOGIT, MIN_LOGIT = 12.0, 4.0
MAX_CANDIDATES = 40
# The surface under a face's points lies within this of the mean face, at its size.
MAX_SHAPE_ERROR_MM = 6.0
MIN_SHARE_ON_SURFACE = 0.45


@dataclass(frozen=True, eq=False)
class Found:
    """A frame in which the mean face lies on this one, and so takes it to be of typical size."""

    frame: CoordinateFrame
    logit: float


def find_face(surface: Surface, caster: RayCaster, finder: FaceFinder) -> CoordinateFrame:
    """The frame of the clearest face. Raises NoFaceError if no view shows a face that is solid too."""
    best = None
    for frame in itertools.islice(_candidates(surface, caster, finder), MAX_CANDIDATES):
        found = _approach(caster, finder, frame)
        if found and (best is None or found.logit > best.logit):
            best = found
            if best.logit >= SURE_LOGIT:
                break
    if best is None or best.logit < MIN_LOGIT:
        raise NoFaceError("no face found")
    return best.frame


def _candidates(surface: Surface, caster: RayCaster, finder: FaceFinder) -> Iterator[CoordinateFrame]:
    for view in viewpoints(surface, caster):
        picture = view.picture(sigma_mm=1.2)
        detections = finder.far.search(picture, whole_view(picture), ALL_TURNS[:1])
        detections += finder.near.search(picture, whole_view(picture), ALL_TURNS)
        for detection in sorted(detections, key=lambda each: -each.score)[:2]:
            inferred = finder.network.infer(picture, finder.network.infer(picture, detection.crop).crop)
            if inferred.logit > -2 and (frame := _frame_of(caster, view, inferred, rough=True)):
                yield frame


def _approach(caster: RayCaster, finder: FaceFinder, frame: CoordinateFrame) -> Found | None:
    """Look at a candidate from its own front, again and again."""
    for _ in range(APPROACHES):
        view = close_view(caster, frame)
        if not np.isfinite(view.height_mm).any():
            return None
        picture = view.picture(sigma_mm=1.2)
        inferred = finder.network.infer_both_ways(picture, finder.network.infer(picture, expected_crop(view)).crop)
        if inferred.logit < -2 or not (better := _frame_of(caster, view, inferred)):
            return None
        frame = better
    return Found(frame, inferred.logit)


def _frame_of(caster: RayCaster, view: DepthMap, inferred: Landmarks, *, rough: bool = False) -> CoordinateFrame | None:
    """Lay the mean face on the surface under the network's points, if that surface has a face's shape.

    The inside of a mask looks like a face too, but is the mirror image of one, and fits only when seen from outside.
    """
    model, inner = mean_face(), front_points()
    points = lift(caster, view, inferred.points)[inner]
    fits = []
    for rows in (inner, mesh.mirror_partners()[inner])[: 2 if rough else 1]:
        used = np.isfinite(points[:, 2])
        if used.mean() < MIN_SHARE_ON_SURFACE:
            return None
        for _ in range(3):
            scale, turn, shift = similarity(model[rows][used], points[used])
            errors_mm = np.linalg.norm(scale * model[rows] @ turn + shift - points, axis=1) / max(scale, 1e-9)
            used = errors_mm <= 2.5 * np.nanmedian(errors_mm)
        fits.append((float(np.sqrt(np.mean(errors_mm[used] ** 2))), scale, turn, shift))
    error_mm, scale, turn, shift = min(fits, key=lambda fit: fit[0])
    if not error_mm < MAX_SHAPE_ERROR_MM * (2 if rough else 1):
        return None
    return replace(view.frame.moved(shift, turn), mm_per_unit=view.frame.mm_per_unit / scale)
