"""Make docs/overlay.jpg: the plain view of a smile in the demo's clip, played in real time.

Run from the repository's root: python -m tools.make_readme_picture
"""

import tempfile
from pathlib import Path

from PIL import Image

import streamasym
from streamasym.demo.acting import RUN
from streamasym.demo.clip import write_clip
from streamasym.views.live.overlay import Overlay

PICTURE = Path(__file__).parents[1] / "docs" / "overlay.jpg"
SMILE_S = 6.0


def main() -> None:
    overlay = Overlay(note="Synthetic clip")
    with tempfile.TemporaryDirectory() as folder:
        for result in streamasym.analyze(write_clip(Path(folder, "clip.mp4"), RUN), realtime=True):
            if result.time_s <= SMILE_S:
                overlay.update(result)
    Image.fromarray(overlay.draw()).save(PICTURE, quality=88, subsampling=0, optimize=True)


if __name__ == "__main__":
    main()
