"""What a run is asked to do. Every process gets a copy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunSettings:
    """`source` is a camera index, a video, an image folder or a stream URL."""

    source: str | int | Path
    realtime: bool = False
    mirrored: bool = False
    gallery: Path | None = None
