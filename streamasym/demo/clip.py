"""The demo's clip: a public-domain portrait of Grace Hopper that turns its head."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.demo.turning import TurningHead
from streamasym.errors import InputError, NoFaceError
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.quality.pose import Pose
from streamasym.media.files import printable
from streamasym.media.images import read_image, write_image
from streamasym.media.video_writer import VideoWriter
from streamasym.views.text import matplotlib_data

NAME = "Grace Hopper"
WIDTH_PX, HEIGHT_PX = 640, 480
FPS = 30
FRAME_COUNT = 180


@dataclass(frozen=True, slots=True)
class DemoClip:
    """A portrait to enrol under `name`, and the clip made from it."""

    portrait: Path
    clip: Path
    name: str


def write_demo_clip(folder: Path) -> DemoClip:
    """Write the portrait and its clip into a folder, which is made if need be."""
    demo = DemoClip(folder / "portrait.png", folder / "synthetic.mp4", NAME)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{printable(folder)}: cannot make the folder: {error.strerror}") from error
    head = TurningHead(*framed_portrait())
    write_image(demo.portrait, read_image(_original()))
    with VideoWriter(demo.clip, FPS) as writer:
        for frame in range(FRAME_COUNT):
            turn = turn_at(frame)
            writer.write(head.render(turn.yaw_deg, turn.pitch_deg, turn.roll_deg), frame / FPS)
    return demo


def framed_portrait() -> tuple[Pixels, Floats]:
    """The portrait at a clip's size, and its (478, 3) points."""
    portrait = read_image(_original())
    scale = WIDTH_PX / portrait.shape[1]
    framed = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)[:HEIGHT_PX]
    faces = FaceFinder().find(framed)
    if not faces:
        raise NoFaceError(f"{printable(_original())}: no face found")
    return np.asarray(framed), faces[0].points


def _original() -> Path:
    return matplotlib_data() / "sample_data" / "grace_hopper.jpg"


def turn_at(frame: int) -> Pose:
    """The head's turn from the portrait's own pose: from one side to the other and back, so that the clip loops.

    It lingers a little as it passes through frontal, at a quarter and at three quarters of the clip.
    """
    phase = math.tau * frame / FRAME_COUNT
    swing = -math.cos(phase)
    return Pose(swing * (17 + 8 * swing**2), 4 * math.sin(2 * phase), 3 * swing)
