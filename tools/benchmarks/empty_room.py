"""What an empty room costs a live run, and how soon a face that enters it is found. Run it on an idle machine."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import psutil

import streamasym
from streamasym.face.tracking.lookout import Lookout
from tools.benchmarks.clips import FPS, real_frames, write_h264
from tools.benchmarks.speed import HD, command, compare

NOISE_LEVELS = 2.0
WATCHED_S, ROUNDS = 6, 3
# How long the person takes from outside the picture to its middle.
WALKS_S = (0.5, 2, 10, 40)
# The columns of the speed clip that hold the person, and how far into them the face ends.
PERSON, FACE_END_PX = slice(480, 880), 330


def room() -> np.ndarray:
    """The wall beside the person of the speed clip, with its map and lamp, mirrored to fill the picture."""
    wall = next(real_frames(HD, 1))[:, : HD[0] // 4]
    return np.hstack([wall, wall[:, ::-1]] * 2)


def with_noise(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    grain = rng.normal(0, NOISE_LEVELS, (2 * HD[1], HD[0], 3)).round().astype(np.int16)
    for frame in frames:
        top = rng.integers(HD[1])
        yield cv2.add(frame, grain[top : top + HD[1]], dtype=cv2.CV_8U)


def entering(walk_s: float, size: float = 1.0, light: float = 1.0) -> Iterator[np.ndarray]:
    """After an empty second, the person slides in from the right. It stops when the face is well inside."""
    empty, person = room(), cv2.resize(next(real_frames(HD, 1))[:, PERSON], None, fx=size, fy=size)
    height, width = person.shape[:2]
    for frame in range(-FPS, round(walk_s * FPS)):
        picture, shown = empty.copy(), max(round(frame / FPS / walk_s * HD[0] / 2), 0)
        picture[-height:, HD[0] - shown : HD[0] - shown + width] = person[:, :shown]
        yield cv2.convertScaleAbs(picture, alpha=light)


def cores_used(clip: Path, out: Path) -> float:
    """By all the processes of a live run, once it is under way."""

    with subprocess.Popen(command(clip, out, "--realtime"), stderr=subprocess.DEVNULL) as run:
        while not any(each.stat().st_size for each in out.glob("**/frames.csv")):
            time.sleep(0.1)
        time.sleep(1)
        processes = [main := psutil.Process(run.pid), *main.children(recursive=True)]
        before_s = sum(sum(each.cpu_times()[:2]) for each in processes)
        time.sleep(WATCHED_S)
        return (sum(sum(each.cpu_times()[:2]) for each in processes) - before_s) / WATCHED_S


def first_face_s(frames: Iterator[np.ndarray]) -> float:
    return next((result.time_s for result in streamasym.analyze(frames, fps=FPS) if result.faces), np.inf)


def main() -> None:
    count = (WATCHED_S + 2) * FPS
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        empty = write_h264(scratch / "empty.mp4", with_noise(iter([room()] * count)))
        face = write_h264(scratch / "face.mp4", with_noise(real_frames(HD, count)))
        rounds = [
            tuple(cores_used(clip, Path(tempfile.mkdtemp(dir=scratch))) for clip in (empty, face))
            for _ in range(ROUNDS)
        ]
        compare("cores used by an empty room, live at 720p; the peer is one face", rounds)
    for label, size, light in (("a near face", 1, 1), ("a small one", 0.3, 1), ("in a dim room", 1, 0.25)):
        for walk_s in WALKS_S:
            found_s = first_face_s(with_noise(entering(walk_s, size, light)))
            with patch.object(Lookout, "is_due", return_value=True):
                soonest_s = first_face_s(with_noise(entering(walk_s, size, light)))
            inside_s = 1 + walk_s * size * FACE_END_PX / (HD[0] / 2)
            print(
                f"{label}, a walk of {walk_s} s: found {found_s - inside_s:+.2f} s from being wholly in view, "
                f"and {found_s - soonest_s:+.2f} s from a search of every frame"
            )


if __name__ == "__main__":
    main()
