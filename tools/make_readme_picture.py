"""Make docs/overlay.jpg: the overlay on a frame of the demo's synthetic clip, played in real time.

Run from the repository's root: python -m tools.make_readme_picture
"""

import tempfile
from pathlib import Path

from PIL import Image

import streamasym
from streamasym.demo.clip import write_demo_clip
from streamasym.views.overlay import Overlay

PICTURE = Path(__file__).parents[1] / "docs" / "overlay.jpg"
FRAME = 146


def main() -> None:
    overlay = Overlay(note="Synthetic clip")
    with tempfile.TemporaryDirectory() as folder:
        demo, gallery = write_demo_clip(Path(folder)), Path(folder) / "gallery"
        streamasym.enroll(demo.name, [demo.portrait], gallery)
        for result in streamasym.analyze(demo.clip, gallery=gallery, realtime=True):
            if result.frame <= FRAME:
                overlay.update(result)
    Image.fromarray(overlay.draw()).save(PICTURE, quality=88, subsampling=0, optimize=True)


if __name__ == "__main__":
    main()
