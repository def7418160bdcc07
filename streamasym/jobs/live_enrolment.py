"""Enrols the person in front of the running camera, on a thread of its own."""

import contextlib
import multiprocessing
import queue
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

import msgspec

from streamasym.errors import InputError, NoFaceError, StreamasymError
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.identity.guidance import ENROLMENT_STEPS, Guide
from streamasym.identity.names import clean_name
from streamasym.jobs.enrolment import Enroller
from streamasym.jobs.sampling import ClipSampler, SampleSet
from streamasym.pipeline import launcher
from streamasym.pipeline.results import FrameResult, detached

LONGEST_S = 60.0
POLL_S = 0.1


class EnrolmentStatus(msgspec.Struct, frozen=True):
    """`message` is what the person should do, or how it ended."""

    phase: Literal["idle", "guiding", "saving", "done", "failed"] = "idle"
    message: str = ""
    progress: float = 0.0

    @property
    def under_way(self) -> bool:
        return self.phase in ("guiding", "saving")


class Enrolling:
    """Takes one enrolment at a time from the frames of a run. Nothing is stored unless every step was done."""

    def __init__(self, gallery: Path) -> None:
        self.status = EnrolmentStatus()
        self._gallery = gallery
        self._frames: queue.Queue[FrameResult] = queue.Queue(2)
        self._cancelled, self._lock = threading.Event(), threading.Lock()
        self._thread: threading.Thread | None = None

    def start(self, name: str) -> None:
        name = clean_name(name)
        with self._lock:
            if self.status.under_way:
                raise InputError("another enrolment is under way")
            self._frames = queue.Queue(2)
            self._cancelled.clear()
            self.status = EnrolmentStatus("guiding", "step in front of the camera")
            self._thread = threading.Thread(target=self._run, args=[name], name="console enrolment", daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        """Too late once the samples are being saved."""
        self._cancelled.set()

    def add(self, result: FrameResult) -> None:
        if self.status.phase == "guiding" and not self._frames.full():
            self._frames.put_nowait(detached(result))

    def close(self) -> None:
        """Lets a save that has begun come to its end."""
        self.cancel()
        if self._thread:
            self._thread.join()

    def _run(self, name: str) -> None:
        outcome = _refused("the enrolment broke off")
        try:
            if (sampled := self._watch()) is None:
                outcome = EnrolmentStatus()
                return
            self.status = EnrolmentStatus("saving", "thank you", 1.0)
            outcome = _save_apart(self._gallery, name, sampled)
        except StreamasymError as error:
            outcome = _refused(error)
        finally:
            self._frames = queue.Queue(2)
            self.status = outcome

    def _watch(self) -> SampleSet | None:
        """None if cancelled. Frames with a bystander in them are passed over."""
        guide, sampler = Guide(ENROLMENT_STEPS), ClipSampler("the camera", FaceFinder())
        end_s = time.monotonic() + LONGEST_S
        while guide.progress < 1:
            if self._cancelled.is_set():
                return None
            if time.monotonic() > end_s:
                raise NoFaceError(f"the steps were not done in {LONGEST_S:.0f} s ({self.status.message})")
            with contextlib.suppress(queue.Empty):
                result = self._frames.get(timeout=POLL_S)
                if len(result.faces) == 1:
                    sampler.add(result)
                self.status = EnrolmentStatus("guiding", guide.step(result.time_s, result.faces), guide.progress)
        return sampler.finish()


def _save_apart(gallery: Path, name: str, sampled: SampleSet) -> EnrolmentStatus:
    """In another process, since dlib holds the interpreter's lock and would stall the run for seconds."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    with ours:
        with theirs:
            process = launcher.launch("enrolment", _save, gallery, name, sampled, theirs)
        try:
            return ours.recv()
        except EOFError:
            return _refused("the enrolment's process died")
        finally:
            process.join()


def _save(gallery: Path, name: str, sampled: SampleSet, answers: Connection) -> None:
    try:
        Enroller(gallery).enroll_samples(name, [sampled])
        answers.send(EnrolmentStatus("done", f"Enrolled {name}.", 1.0))
    except StreamasymError as error:
        answers.send(_refused(error))


def _refused(cause: StreamasymError | str) -> EnrolmentStatus:
    """The console has no --force, so advice to use it is left out."""
    return EnrolmentStatus("failed", f"Not enrolled: {str(cause).rsplit('; add --force', 1)[0]}.")
