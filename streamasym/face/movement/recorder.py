"""Gathers one face's frames as they come, and analyses them afterwards."""

from streamasym.core.arrays import Pixels
from streamasym.face.measurement.posture import held_postures
from streamasym.face.measurement.rest import find_rest
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.series import FaceSeries, Sample, sample_of
from streamasym.face.movement.snapshots import Album, MovementPictures
from streamasym.face.observation import Observation


class MovementRecorder:
    """`rest` names when the face is at rest. Without it, rest is looked for."""

    def __init__(self, rest: RestTime | None = None) -> None:
        self._named_rest = rest
        self._samples: list[Sample] = []
        self._album = Album()

    def add(self, face: Observation, frame: int, time_s: float, pixels: Pixels | None = None) -> None:
        """Note the face's next frame. Neither its arrays nor `pixels` are kept."""
        self._samples.append(sample := sample_of(face, frame, time_s))
        if pixels is not None:
            self._album.offer(sample, pixels)

    def analyse(self) -> MovementAnalysis:
        """Of the frames so far, of which there must be one."""
        series = FaceSeries.of(self._samples)
        postures = held_postures(series.postures_mm, series.times_s)
        rest = find_rest(series.times_s, postures, series.yaw_deg, series.pitch_deg, self._named_rest)
        return analyse(series, rest.rows) if len(rest.rows) else MovementAnalysis(withheld=rest.withheld)

    def pictures(self, analysis: MovementAnalysis) -> MovementPictures:
        """The face at the analysis' rest and peaks, if pixels were given."""
        return self._album.pictures(analysis)
