"""What the live verifier says of a track."""

from typing import Literal

import msgspec


class Verdict(msgspec.Struct, frozen=True):
    """Who a tracked face is, as far as is known.

    `name` and `person` (the id) are set only for a match. `score` is the best candidate's log-likelihood ratio.
    `verified` holds the ids of all who pass the lower threshold of a claim. The evidence was taken from frames
    between `first_sample_s` and `last_sample_s`; it starts afresh when the face changes. `is_new_face` is set on
    the one frame in which the face is found to be another person's, which starts a new track.
    At a door, `scores` has everyone's log-likelihood ratio by id, since anyone may be claimed.
    """

    state: Literal["waiting", "match", "unknown"]
    name: str | None = None
    score: float | None = None
    person: str | None = None
    verified: tuple[str, ...] = ()
    first_sample_s: float | None = None
    last_sample_s: float | None = None
    gallery_size: int = 0
    is_new_face: bool = False
    scores: dict[str, float] = {}


class VerifierStep(msgspec.Struct, frozen=True):
    """All that timing decided in a live verifier on one frame. Another that follows it gives the same verdicts.

    `idle`: every earlier job had taken effect. `current`: the gallery on disk was the one loaded, at `revision`.
    """

    idle: bool
    current: bool
    revision: bytes
