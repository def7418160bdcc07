"""What the live verifier says of a track."""

from typing import Literal

import msgspec


class Verdict(msgspec.Struct, frozen=True):
    """`name` is set only for a match. `score` is the best candidate's; higher is more alike."""

    state: Literal["waiting", "match", "unknown"]
    name: str | None = None
    score: float | None = None
