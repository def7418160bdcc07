"""Films the demo's head."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.demo.acting import FPS, Moment, Script
from streamasym.demo.head import average_head
from streamasym.demo.rendering import Appearance, Camera, Renderer
from streamasym.face.landmarks.points import Point
from streamasym.media.video_writer import VideoWriter

NAME = "Average face"
BANNER = "Synthetic clip: a rendered average face, not a person"
WIDTH_PX, BANNER_PX = 640, 28
CAMERA = Camera((420, 480), px_per_mm=1.75, distance_mm=900.0, eyes_mm=(0.0, -5.0))
"""It sees only the middle of the clip's frame, since the head needs no more."""
APPEARANCE = Appearance(sclera=1.15, lid_shade=0.35, lashes=0.4, lash_mm=6.0, lamp_share=0.25, seed=1)
FRECKLE_PX, FRECKLE_DEPTH = 1.8, 0.07


def demo_renderer() -> Renderer:
    """The skin gets freckles, since the papers' matchers know a face by what differs between its sides."""
    head = average_head()
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=head.photo.shape[:2]), (0, 0), FRECKLE_PX)
    from_nose_px = np.arange(len(noise))[:, None] - head.texture_px[head.anatomy[Point.NOSE_WING_RIGHT], 1]
    strength = FRECKLE_DEPTH * (0.3 + 0.7 * np.exp(-((from_nose_px * head.mm_per_px / 35) ** 2)))
    darkening = (strength * np.clip(noise / noise.std() - 0.5, 0, 2))[..., None] * (0.75, 1.0, 1.15)
    return Renderer(replace(head, photo=(head.photo * (1 - darkening)).astype(np.uint8)), CAMERA, APPEARANCE)


def write_clip(path: Path, script: Script) -> Path:
    """Every frame says that it is synthetic, since the clip may be passed on without its report."""
    renderer, margin_px = demo_renderer(), (WIDTH_PX - CAMERA.size[0]) // 2

    @cache
    def frame(moment: Moment) -> Pixels:
        image = renderer.render(moment.weights, moment.pose).image
        pixels = np.pad(image, ((0, 0), (margin_px, margin_px), (0, 0)), mode="edge")
        pixels[:BANNER_PX] = 0
        cv2.putText(pixels, BANNER, (12, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
        return pixels

    with VideoWriter(path, FPS) as writer:
        for number, moment in enumerate(script.moments()):
            writer.write(frame(moment), number / FPS)
    return path
