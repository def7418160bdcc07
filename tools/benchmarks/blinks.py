"""How often healthy eyes are told apart, and whether blinks depend on the frame rate or on grain."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.face.movement.results import Expression, MovementAnalysis
from streamasym.media.sources import open_source
from streamasym.views.wording.findings import findings
from tools.benchmarks.scoring import share_of
from tools.benchmarks.unguided import analysed, moments_of, read_clip
from tools.data import data_folder

RATE_CLIPS = ("faults/smile-blink.mp4", "faults/smile-blink-left-eye-frozen.mp4", "faults/blinks/control-grain.mp4")
RATES, GRAIN_LEVELS = (15, 24, 30, 60, 120, 240), 8.0


def one_sided(analysis: MovementAnalysis) -> list[str]:
    """The sentences by which one eye closes or blinks otherwise than the other."""
    closure = analysis.movements.get(Expression.EYE_CLOSURE)
    said = [each for each in findings(analysis) if re.search("(left|right) eye (does not close|closes only)", each)]
    return [*said, f"The {closure.weaker} eye closes less."] if closure and closure.weaker else said


def healthy_people() -> None:
    """The limits were chosen on the people whose number leaves 1 when divided by 4."""
    for half, remainder in (("chosen on", 1), ("held out", 3)):
        paths = [each for each in sorted(data_folder().glob("pedfe/*.avi")) if _person(each) % 4 == remainder]
        for command in ("exam", "run"):
            said = {each.stem: one_sided(analysed(read_clip(each, both_ways=command == "exam"))) for each in paths}
            print(f"{half}, {command}: one-sided in {share_of([bool(each) for each in said.values()])}")
            print({name: each for name, each in said.items() if each})


def filmed_anew(path: Path, fps: float, grain: float) -> Iterator[tuple[Pixels, float]]:
    """The clip at another rate, each frame a blend of its two neighbours, with noise of this SD in grey levels."""
    with open_source(path) as source:
        pictures, times_s = zip(*((frame.pixels.copy(), frame.time_s) for frame in source), strict=True)
    cv2.setRNGSeed(0)
    noise = np.empty(pictures[0].shape, np.int16)
    for time_s in np.arange(times_s[0], times_s[-1], 1 / fps).tolist():
        row, share = divmod(float(np.interp(time_s, times_s, range(len(times_s)))), 1)
        first, second = pictures[int(row)], pictures[min(int(row) + 1, len(pictures) - 1)]
        cv2.randn(noise, np.zeros(3), np.full(3, grain))
        yield np.asarray(cv2.add(cv2.addWeighted(first, 1 - share, second, share, 0), noise, dtype=cv2.CV_8U)), time_s


def rates_and_grain() -> None:
    for name in RATE_CLIPS:
        print(name, "(time, right and left closure)")
        for fps in RATES:
            for grain in (0.0, GRAIN_LEVELS):
                found = analysed(moments_of(filmed_anew(data_folder() / name, fps, grain)))
                blinks = [
                    f"{each.time_s:.2f} s {each.right_closure:.2f} {each.left_closure:.2f}" for each in found.blinks
                ]
                counts = [eye and (eye.count, eye.complete) for eye in (found.right_blinks, found.left_blinks)]
                print(f"  {fps} a second, grain {grain:.0f}: {blinks}; count and complete {counts}")


def _person(path: Path) -> int:
    return int(path.stem.split("_")[0])


if __name__ == "__main__":
    rates_and_grain()
    healthy_people()
