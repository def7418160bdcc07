"""A camera that is turned on and off while a program goes on, and the exams that are taken in front of it."""

import threading
from collections.abc import Callable
from enum import StrEnum

from streamasym.core.jit import skip_blas_probe
from streamasym.documents.exam import ExamDocument
from streamasym.errors import InputError, StreamasymError
from streamasym.exam.protocol import Protocol
from streamasym.exam.session import ExamSession
from streamasym.face.movement import follower
from streamasym.jobs.exam.guided_document import guided_document
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.supervisor import Pipeline, Stop


class CameraState(StrEnum):
    OFF = "off"
    STARTING = "starting"
    ON = "on"


class Camera:
    """Runs the five processes from a thread of its own, and stores nothing. Any thread may call it.

    `problem` says why the last run ended, if nobody stopped it. `on_exam` is given each exam, however it ended.
    """

    def __init__(self, on_exam: Callable[[ExamDocument], None]) -> None:
        self.state, self.problem = CameraState.OFF, ""
        self._on_exam, self._stop = on_exam, Stop()
        self._exam: ExamSession | None = None
        self._thread: threading.Thread | None = None
        self._switching, self._examining = threading.Lock(), threading.Lock()

    def start(self, settings: RunSettings, open_viewer: Callable[[Stop], Sink]) -> None:
        """The viewer follows this run, may stop it, and is closed with it."""
        with self._switching:
            if self.state is not CameraState.OFF:
                raise InputError("the camera is on already")
            self.state, self.problem, self._stop = CameraState.STARTING, "", Stop()
            viewer = open_viewer(self._stop)
            self._thread = threading.Thread(target=self._run, args=(settings, viewer), name="camera", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Returns once the camera is released."""
        with self._switching:
            self._stop.ask()
            if self._thread:
                self._thread.join()

    def begin_exam(self, protocol: Protocol, on_begun: Callable[[ExamSession], None]) -> None:
        with self._examining:
            if self.state is not CameraState.ON:
                raise InputError("start the camera first")
            if self._exam:
                raise InputError("an exam is under way")
            on_begun(session := ExamSession(protocol))
            self._exam = session

    def _run(self, settings: RunSettings, viewer: Sink) -> None:
        source, ending = Ready("", True, None, None), Ending.FAILED
        try:
            skip_blas_probe()
            follower.warm_up()
            with Pipeline(settings, self._stop) as pipeline:
                try:
                    pipeline.launch()
                    if ready := pipeline.wait_until_ready():
                        source = ready
                        viewer.connect(pipeline, ready)
                        self._follow(pipeline, viewer, source, settings)
                finally:
                    viewer.close()
            ending = Ending.STOPPED if self._stop.asked else Ending.COMPLETE
        except (StreamasymError, OSError) as error:
            self.problem = str(error)
        finally:
            with self._examining:
                try:
                    if self._exam:
                        self._exam.end(RunEnded(ending))
                        self._conclude_exam(source, settings)
                finally:
                    self.state = CameraState.OFF

    def _follow(self, pipeline: Pipeline, viewer: Sink, source: Ready, settings: RunSettings) -> None:
        def idle() -> None:
            viewer.idle()
            if self._exam:
                self._exam.idle()
                self._conclude_exam(source, settings)

        pipeline.on_idle, self.state = idle, CameraState.ON
        for result in pipeline:
            viewer.add(result)
            if self._exam:
                self._exam.add(result)
                self._conclude_exam(source, settings)

    def _conclude_exam(self, source: Ready, settings: RunSettings) -> None:
        if (exam := self._exam) and exam.is_over:
            try:
                self._on_exam(
                    guided_document(
                        exam, source.source_name, source.interpretation, settings.known_size, self.problem or None
                    )
                )
            finally:
                self._exam = None
