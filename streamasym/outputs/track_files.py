"""What a run keeps of one track: its best frame, its time series and its report."""

from pathlib import Path

import numpy as np

from streamasym.documents.base import Provenance
from streamasym.documents.faces import Portrait, TrackDocument
from streamasym.face.history import TrackHistory
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.tracking.best_frame import measure_again
from streamasym.media.images import encode_image
from streamasym.outputs.documents import save_report
from streamasym.outputs.folder import whole_file
from streamasym.outputs.rows import difference_fields, face_fields
from streamasym.outputs.summary import TrackSummary
from streamasym.pipeline.results import FaceResult, FrameResult, observations


class TrackRecord:
    """Gathers a track while it lasts."""

    def __init__(self, face: FaceResult, result: FrameResult, rest: RestTime | None = None) -> None:
        self.summary = TrackSummary(face.track, result.frame, result.frame, result.frame)
        self.history = TrackHistory(rest)
        self.keep_as_best(face, result)

    def add(self, face: FaceResult, result: FrameResult) -> None:
        self.summary.last_frame = result.frame
        if verdict := face.verdict:
            self.summary.verdict = {"state": verdict.state, "name": verdict.name, "score": verdict.score}
        self.history.add(result.frame, result.time_s, face)

    def keep_as_best(self, face: FaceResult, result: FrameResult) -> None:
        self.best_pixels, self.best_face = result.pixels.copy(), observations([face])[0]
        self.summary.best_frame, self.summary.best_quality = result.frame, round(float(face.quality.score), 4)
        corners = np.concatenate([face.points[:, :2].min(axis=0), face.points[:, :2].max(axis=0)])
        self.summary.best_box = np.rint(corners).astype(int).tolist()


class TrackFiles:
    """Saves ended tracks, from one thread, and completes their summaries."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._finder = FaceFinder()

    def save(self, track: TrackRecord, provenance: Provenance) -> None:
        summary = track.summary
        image, page = f"tracks/track-{summary.track}-best.png", f"tracks/track-{summary.track}.html"
        with whole_file(self._folder / image) as file:
            file.write(encode_image(track.best_pixels, "png"))
        summary.best_image = image

        best, series = measure_again(self._finder, track.best_pixels, track.best_face), track.history.course()
        summary.best, summary.peak_frame = face_fields(best), series.peak_frame
        summary.rest, summary.peak = difference_fields(series.rest), difference_fields(series.peak)
        summary.rest_frames = series.rest_frames.tolist()
        title = f"{Path(provenance.source).name}, track {summary.track}"
        document = TrackDocument(
            title=title, provenance=provenance, portrait=Portrait.of(best), best_frame=summary.best_frame, series=series
        )
        save_report(self._folder, page, document)
        summary.report = page
