"""Draws a sheet of London's heads, to look at: python -m tools.synthetic.rendering SHEET.jpg"""

import sys

import cv2
import numpy as np

from streamasym.demo.head import expression
from streamasym.demo.rendering import Appearance, Camera, Renderer
from streamasym.face.quality.pose import Pose
from tools.data import london
from tools.synthetic.exposure import Exposure
from tools.synthetic.heads import london_head


def main(sheet: str) -> None:
    random, rows = np.random.default_rng(0), []
    for person in list(london("neutral_front"))[:4]:
        renderer = Renderer(london_head(person), Camera((300, 360), 1.6), Appearance.drawn(random))
        shots = [
            renderer.render(),
            renderer.render(expression("smile", 1.0, 0.3), Pose(15, 0, 0)),
            renderer.render(expression("brow_raise", 1.0, 0.0), Pose(0, -15, 0), gaze_deg=(20, 10)),
            renderer.render(expression("eye_closure", 1.0, 0.7), gaze_deg=(0, 35)),
            renderer.render(expression("snarl") | {"jawOpen": 0.2}, Pose(-15, 10, 5)),
        ]
        dim = Exposure(gain=0.3, saturation=0.3, blur_px=0.8, noise_levels=4, quality=40)
        rows.append(np.hstack([*(shot.image for shot in shots), dim.apply(shots[3].image, random)]))
    cv2.imwrite(sheet, np.vstack(rows)[..., ::-1])


if __name__ == "__main__":
    main(sys.argv[1])
