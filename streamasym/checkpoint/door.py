"""Joins the policy to a running pipeline, the audit log and the outlets."""

import logging
import math
import time
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import msgspec

from streamasym.checkpoint import reasons
from streamasym.checkpoint.audit import AuditLog, Entry, now_utc
from streamasym.checkpoint.audit_file import audit_path
from streamasym.checkpoint.challenge import draw_challenge
from streamasym.checkpoint.events import (
    Challenge,
    Claim,
    Decision,
    DoorEvent,
    DoorStatus,
    EarlierFailures,
    Interruption,
    Veto,
)
from streamasym.checkpoint.outlet import Notice, Outlet
from streamasym.checkpoint.policy import DoorPolicy
from streamasym.checkpoint.settings import DEFAULT_RETENTION_DAYS, AuditSettings, DoorSettings
from streamasym.errors import InputError
from streamasym.identity.gallery import Gallery, Person
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.sink import SinkGroup
from streamasym.pipeline.supervisor import Pipeline

SILENCE_S = 0.5
STALE_MS = 500.0
"""Below the policy's own limit, so that a replay needs no frame's true age."""
STALE_FRAME = Interruption(reasons.STALE_FRAME)
HELD = Interruption(reasons.HELD)
IN_PLACE_OF_A_FRAME = (STALE_FRAME, HELD)
"""In a journal, either says that the policy was not shown the frame that follows."""
NO_FRAMES = Interruption(reasons.NO_FRAMES)
NO_CAMERA = DoorStatus("waiting", "Waiting for the camera")

MAX_WAITING_CLAIMS = 8
MAX_CLAIM_CHARACTERS = 400
CLAIM_WAIT_S = 3.0
"""A claim that no frame follows within this time is dropped: whoever made it may have left."""
GALLERY_WAIT_S = 0.5
LATEST_UNLOCK_S = 2.0
EXPIRY_GAP_S = 3600.0
PICTURE_SIDE_PX = 320

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Waiting:
    claim: Claim
    made_at_s: float


class Door(SinkGroup):
    """Decides on each frame of a run, and then passes the frame on to its outlets.

    `claim`, `status` and `audit` may be used from any thread.
    """

    def __init__(
        self,
        gallery: Path,
        settings: DoorSettings | None = None,
        audit: AuditSettings | None = None,
        *,
        outlets: Sequence[Outlet] = (),
        draw: Callable[[], Challenge] = draw_challenge,
    ) -> None:
        super().__init__(outlets)
        Gallery(gallery).revision()
        self.audit = AuditLog(audit_path(gallery))
        self.status = NO_CAMERA
        self.is_held: Callable[[], bool] = lambda: False
        """While this says so, as during an enrolment, the door decides nothing."""
        self._gallery, self._keeping = Gallery(gallery, wait_s=GALLERY_WAIT_S), audit or AuditSettings()
        self._outlets, self._draw = outlets, draw
        self._policy = DoorPolicy(settings or DoorSettings(), self._draw_and_note)
        self._claims: deque[_Waiting] = deque(maxlen=MAX_WAITING_CLAIMS)
        self._pipeline: Pipeline | None = None
        self._seen_at_s = math.inf
        self.retention_days = self._keeping.retention_days or max(DEFAULT_RETENTION_DAYS, self.audit.retention_days())
        self.audit.expire(self.retention_days)
        self._expired_at_s = time.monotonic()

    def claim(self, text: str, origin: Literal["badge", "console", "mqtt"]) -> None:
        """`text` is an enrolled name or id. It goes no further than this call; only the id that it leads to does."""
        if text.strip():
            person = _named(self._people(), text) if len(text) <= MAX_CLAIM_CHARACTERS else None
            self._claims.append(_Waiting(Claim(person, origin), time.monotonic()))

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        self._pipeline = pipeline
        super().connect(pipeline, ready)

    def begin(self, folder: Path | None) -> None:
        """Takes up the lockouts of earlier runs. The frames' time is 0 about now."""
        for denial in self.audit.denials_since_grants():
            self._policy.lockout.note(denial, -denial.age_s)
        if counts := self._policy.lockout.counts(0.0):
            self._journal(EarlierFailures(counts))
        super().begin(folder)

    def add(self, result: FrameResult) -> None:
        for _ in range(len(self._claims)):
            waiting = self._claims.popleft()
            if time.monotonic() - waiting.made_at_s <= CLAIM_WAIT_S:
                self._journal(waiting.claim)
                self._policy.claim(waiting.claim)
        age_ms = max(result.latency_ms, self._pipeline.age_ms() if self._pipeline else 0.0)
        if age_ms > STALE_MS:
            self._interrupt(STALE_FRAME)
        elif self.is_held():
            self._interrupt(HELD)
        elif decision := self._policy.see(msgspec.structs.replace(result, latency_ms=age_ms)):
            self._conclude(decision, _picture(result) if self._keeping.pictures else None)
        self._show(self._policy.status)
        self._expire_if_due()
        self._seen_at_s = time.monotonic()
        super().add(result)

    def idle(self) -> None:
        if time.monotonic() - self._seen_at_s > SILENCE_S:
            self._seen_at_s = math.inf
            self._interrupt(NO_FRAMES)
            self._show(NO_CAMERA)
        self._expire_if_due()
        super().idle()

    def _journal(self, event: DoorEvent) -> None:
        for outlet in self._outlets:
            outlet.note(event)

    def _draw_and_note(self) -> Challenge:
        challenge = self._draw()
        self._journal(challenge)
        return challenge

    def _interrupt(self, interruption: Interruption) -> None:
        self._journal(interruption)
        if decision := self._policy.interrupt(interruption):
            self._conclude(decision, None)

    def _conclude(self, decision: Decision, jpeg: bytes | None) -> None:
        decided_at_s = time.monotonic()
        name = self._name_of(decision.person)
        if decision.granted and name is None:
            decision = self._veto(reasons.ERASED)
        entry = self._write(decision, jpeg if name or not decision.person else None)
        # They may have been erased, pictures and all, just before the write.
        if name and decision.person and not (name := self._name_of(decision.person)) and jpeg:
            with _warning("a picture may be left"):
                self.audit.erase_pictures(decision.person)
        if decision.granted and entry is None:
            decision = self._veto(reasons.NOT_LOGGED)
        elif decision.granted and (name is None or time.monotonic() - decided_at_s > LATEST_UNLOCK_S):
            decision = self._veto(reasons.LOGGED_LATE if name else reasons.ERASED)
            entry = self._write(decision, None)
        notice = Notice(
            entry=entry.id if entry else None,
            time_utc=entry.time_utc if entry else now_utc(),
            name=name,
            **msgspec.structs.asdict(decision),
        )
        for outlet in self._outlets:
            outlet.announce(notice)
        self._journal(decision)

    def _veto(self, reason: str) -> Decision:
        self._journal(veto := Veto(reason))
        return self._policy.veto(veto)

    def _write(self, decision: Decision, jpeg: bytes | None) -> Entry | None:
        with _warning("nobody is let in until it can be written"):
            return self.audit.append(decision, jpeg)
        return None

    def _show(self, status: DoorStatus) -> None:
        before, self.status = self.status, status
        if status.state != before.state or (status is NO_CAMERA) != (before is NO_CAMERA):
            for outlet in self._outlets:
                outlet.show(None if status is NO_CAMERA else status)

    def _expire_if_due(self) -> None:
        if self.status.state == "waiting" and time.monotonic() - self._expired_at_s > EXPIRY_GAP_S:
            self._expired_at_s = time.monotonic()
            with _warning("old entries stay for now"):
                self.audit.expire(self.retention_days)

    def _name_of(self, person_id: str | None) -> str | None:
        return next((person.name for person in self._people() if person.id == person_id), None) if person_id else None

    def _people(self) -> list[Person]:
        with _warning("nobody counts as enrolled until it can be read"):
            return self._gallery.people()
        return []


@contextmanager
def _warning(consequence: str) -> Iterator[None]:
    """A file that cannot be used does not end the run."""
    try:
        yield
    except InputError as error:
        _log.warning("%s; %s", error, consequence)


def _named(people: list[Person], text: str) -> str | None:
    """Letter case counts only where it tells two people apart."""
    text = unicodedata.normalize("NFC", text).strip()
    found = [person for person in people if text in (person.name, person.id)] or [
        person for person in people if text.casefold() in (person.name.casefold(), person.id)
    ]
    return found[0].id if len(found) == 1 else None


def _picture(result: FrameResult) -> bytes | None:
    """The one face at the door. With several there is none, since it could not be erased with each of them."""
    if len(result.faces) != 1:
        return None
    points = result.faces[0].points[:, :2]
    centre, reach_px = (points.min(0) + points.max(0)) / 2, 0.7 * (points.max(0) - points.min(0)).max()
    (left, top), (right, bottom) = ((centre + side * reach_px).clip(0).astype(int) for side in (-1, 1))
    crop = result.pixels[top:bottom, left:right, ::-1]
    if not crop.size:
        return None
    scale = min(1.0, PICTURE_SIDE_PX / max(crop.shape))
    size = max(1, round(crop.shape[1] * scale)), max(1, round(crop.shape[0] * scale))
    return cv2.imencode(".jpg", cv2.resize(crop, size, interpolation=cv2.INTER_AREA))[1].tobytes()
