"""How many faces are found in ORL and in thermal pictures, beside MediaPipe; and how well mirror images agree.

Run it as `python -m tools.benchmarks.finding`.
"""

import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.thermal import is_thermal
from streamasym.media.images import read_image
from tools.benchmarks.peer import run_peer
from tools.data import OUTER_EYE_SPAN_MM, data_folder, london

UPRIGHT_DEG = 30.0


def largest(finder: FaceFinder, image: Pixels) -> Floats | None:
    return next((face.points for face in finder.find(image)), None)


def deep_copy(path: Path, folder: Path) -> Path:
    """A 16-bit copy that spans about a thousand counts, with the blanked background left at 0."""
    levels = read_image(path)[..., 0].astype(np.uint16)
    Image.fromarray(np.where(levels > 0, 29000 + 4 * levels, 0).astype(np.uint16)).save(folder / path.name)
    return folder / path.name


def mirror_gap_mm(finder: FaceFinder, image: Pixels, points: Floats) -> float:
    """The mean distance between a picture's points and those of its mirror image, mirrored back."""
    mirrored = largest(finder, image[:, ::-1].copy())
    if mirrored is None:
        return math.inf
    back = mirrored[mesh.mirror_partners(), :2] * [-1, 1] + [image.shape[1] - 1, 0]
    span_px = math.dist(points[mesh.EYE_OUTER_RIGHT], points[mesh.EYE_OUTER_LEFT])
    return float(np.linalg.norm(back - points[:, :2], axis=1).mean() * OUTER_EYE_SPAN_MM / span_px)


def report(name: str, paths: list[Path], finder: FaceFinder) -> None:
    gaps_mm, times_s, upright, warm = [], [], 0, 0
    for path in paths:
        image, start_s = read_image(path), time.process_time()
        points = largest(finder, image)
        times_s.append(time.process_time() - start_s)
        if points is not None:
            upright += abs(math.degrees(crop_around(points).angle_rad)) < UPRIGHT_DEG
            warm += is_thermal(image, points)
            gaps_mm.append(mirror_gap_mm(finder, image, points))
    peer = sum(bool(points) for points in run_peer("stills", *paths))
    print(
        f"{name}: {len(gaps_mm)} of {len(paths)} found ({upright} upright, {warm} as thermal), MediaPipe {peer}; "
        f"mirror gap {np.mean(gaps_mm):.3f} mm, at most {max(gaps_mm):.3f}; {np.median(times_s):.2f} s each",
        flush=True,
    )


def main() -> None:
    finder, thermal = FaceFinder(), sorted((data_folder() / "thermal").glob("*.tiff"))
    report("ORL", sorted((data_folder() / "orl").glob("*/*.pgm")), finder)
    report("London", [*london("neutral_front").values(), *london("smiling_front").values()], finder)
    report("Thermal, 8-bit", thermal, finder)
    with TemporaryDirectory() as folder:
        report("Thermal, 16-bit", [deep_copy(path, Path(folder)) for path in thermal], finder)


if __name__ == "__main__":
    main()
