"""The newest pictures of a run as JPEG, drawn on a thread of their own, and only while someone looks."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Literal

import cv2

from streamasym.core.arrays import Pixels
from streamasym.pipeline.results import FrameResult, detached
from streamasym.views.overlay import Overlay

View = Literal["overlay", "mirror"]

PICTURES_PER_S = 15
WATCHED_FOR_S = 2.0
MAX_WAITING = 4
MIRROR_PX = 960
JPEG_QUALITY = 85


@dataclass(frozen=True, slots=True)
class _Kept:
    serial: int
    result: FrameResult


@dataclass(frozen=True, slots=True)
class Picture:
    serial: int
    jpeg: bytes


class Feed:
    """Draws a run for the pages. Unwatched, it keeps only the tracks' best frames, and if `can_pause` the newest."""

    def __init__(self, *, mirror: bool, template: bool, can_pause: bool) -> None:
        self._new_overlay = lambda: Overlay(mirror=mirror, template=template)
        self._can_pause = can_pause
        self._asked_s: dict[View, float] = {"overlay": -math.inf, "mirror": -math.inf}
        self._pictures: dict[View, Picture] = {}
        self._waiting: deque[_Kept] = deque(maxlen=MAX_WAITING)
        self._bests: dict[int, _Kept] = {}
        self._serial = self._taken_serial = 0
        self._overlay: Overlay | None = None
        self._lock, self._stirred, self._closed = threading.Lock(), threading.Event(), False
        self._thread = threading.Thread(target=self._paint, name="console pictures", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, result: FrameResult) -> None:
        watched = self._is_watched("overlay") or self._is_watched("mirror")
        self._serial += 1
        wanted = watched or self._can_pause
        kept = _Kept(self._serial, detached(result)) if wanted or any(f.is_best for f in result.faces) else None
        with self._lock:
            self._bests.update({face.track: kept for face in result.faces if kept and face.is_best})
            bests = ((track, self._bests.get(track)) for track in result.open_tracks)
            self._bests = {track: best for track, best in bests if best and best.result.frame <= result.frame}
            if kept and wanted:
                self._waiting.append(kept)
            else:
                self._waiting.clear()
        if watched:
            self._stirred.set()

    def picture(self, view: View) -> Picture | None:
        """The newest that is drawn. Asking is what keeps a view drawn."""
        self._asked_s[view] = time.monotonic()
        if (picture := self._pictures.get(view)) is None or picture.serial < self._serial:
            self._stirred.set()
        return picture

    def close(self) -> None:
        self._closed = True
        self._stirred.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def _is_watched(self, view: View) -> bool:
        return time.monotonic() - self._asked_s[view] < WATCHED_FOR_S

    def _paint(self) -> None:
        due_s = 0.0
        while not self._closed:
            self._stirred.wait(WATCHED_FOR_S / 2)
            self._stirred.clear()
            with self._lock:
                waiting, bests = list(self._waiting), list(self._bests.values())
            if self._is_watched("overlay"):
                self._take_in([*bests, *waiting] if waiting else [])
            else:
                self._overlay, self._taken_serial = None, 0
            self._pictures = {view: old for view, old in self._pictures.items() if self._is_watched(view)}
            if waiting and time.monotonic() >= due_s:
                began_s = time.monotonic()
                if self._draw(waiting[-1]):
                    due_s = max(due_s + 1 / PICTURES_PER_S, began_s + 0.5 / PICTURES_PER_S)

    def _take_in(self, frames: list[_Kept]) -> None:
        for kept in sorted(frames, key=lambda kept: kept.serial):
            if kept.serial > self._taken_serial:
                self._overlay = self._overlay or self._new_overlay()
                self._overlay.update(kept.result)
                self._taken_serial = kept.serial

    def _draw(self, newest: _Kept) -> bool:
        """Whether anything had to be drawn."""
        current = {view for view, picture in self._pictures.items() if picture.serial == newest.serial}
        drawn: dict[View, Pixels] = {}
        if self._overlay and "overlay" not in current:
            drawn["overlay"] = self._overlay.draw()
        if self._is_watched("mirror") and "mirror" not in current:
            drawn["mirror"] = _mirror_image(newest.result.pixels)
        for view, pixels in drawn.items():
            self._pictures[view] = Picture(newest.serial, _jpeg(pixels))
        return bool(drawn)


def _mirror_image(pixels: Pixels) -> Pixels:
    scale = min(MIRROR_PX / max(pixels.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return cv2.flip(cv2.resize(pixels, size), 1)


def _jpeg(pixels: Pixels) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
