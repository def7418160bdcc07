"""The one table of who sends what to whom.

Each topic is a PULL socket that its reader binds. Nothing is ever dropped on the bus: the number of frames
under way is bounded by the slots that the supervisor hands to capture.
"""

from dataclasses import dataclass
from typing import Any

from streamasym.pipeline import messages as m


@dataclass(frozen=True)
class Topic:
    name: str
    writer: str
    reader: str
    kinds: Any


TOPICS = (
    Topic("slots", "supervisor", "capture", m.FreeSlot | m.Upload | m.Flush),
    Topic("frames", "capture", "tracker", m.Ready | m.Captured | m.Flush | m.Ended),
    Topic("tracks", "tracker", "normalizer", m.Ready | m.Tracked | m.Flush | m.Ended),
    Topic("faces", "normalizer", "estimator", m.Ready | m.Normalised | m.Flush | m.Ended),
    Topic("estimates", "estimator", "verifier", m.Ready | m.Estimated | m.Flush | m.Ended),
    # Any stage reports its own failure here.
    Topic("results", "verifier", "supervisor", m.Ready | m.Verified | m.Flush | m.Ended | m.Failed),
)


def read_by(process: str) -> Topic:
    return next(topic for topic in TOPICS if topic.reader == process)


def written_by(process: str) -> Topic:
    return next(topic for topic in TOPICS if topic.writer == process)
