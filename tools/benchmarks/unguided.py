"""How well blinks and expressions are found in clips that nobody guided, and what that costs a track."""

import argparse
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.face.movement.actions import COLUMNS
from streamasym.face.movement.recorder import MovementRecorder
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.observation import Observation
from streamasym.media.images import read_image
from streamasym.media.sources import open_source
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.results import observations
from streamasym.pipeline.settings import RunSettings
from tools.benchmarks.clip_labels import CLIPS, Spans
from tools.benchmarks.clips import FPS, real_frames
from tools.benchmarks.movement_cases import london_sittings
from tools.benchmarks.scoring import share_of
from tools.data import data_folder, london

Moment = tuple[Observation, int, float]


def moments_of(frames: Iterable[tuple[Pixels, float]], *, both_ways: bool = False) -> list[Moment]:
    """With `both_ways` the face is followed as in an exam, and otherwise as in a run."""
    processor = FrameProcessor(RunSettings("", both_ways=both_ways))
    results = (processor.process(pixels, time_s) for pixels, time_s in frames)
    return [(face, each.frame, each.time_s) for each in results for face in observations(each.faces[:1])]


def read_clip(path: Path, change: Callable[[Pixels], Pixels] = np.asarray, *, both_ways: bool = False) -> list[Moment]:
    with open_source(path) as source:
        return moments_of(((change(frame.pixels), frame.time_s) for frame in source), both_ways=both_ways)


def analysed(moments: Sequence[Moment]) -> MovementAnalysis:
    recorder = MovementRecorder()
    for moment in moments:
        recorder.add(*moment)
    return recorder.analyse()


def within(frame: int, spans: Spans) -> bool:
    """Labels are good to a frame."""
    return any(first - 1 <= frame <= last + 1 for first, last in spans)


def score(label: str, clips: dict[str, list[Moment]]) -> None:
    found, false, made, unmade = [], [], [], []
    for name, moments in clips.items():
        labels, analysis = CLIPS[name], analysed(moments)
        found += [any(within(blink.frame, [span]) for blink in analysis.blinks) for span in labels.blinks]
        false += [
            not within(each.frame, labels.blinks) for each in analysis.blinks if not within(each.frame, labels.unclear)
        ]
        for expression in COLUMNS:
            movement = analysis.movements.get(expression)
            spans = labels.made.get(expression, []) + labels.faint.get(expression, [])
            is_right = movement is not None and within(movement.frame, spans)
            if expression in labels.made:
                made.append(is_right)
            elif not is_right:
                unmade.append(movement is not None)
            if (expression in labels.made or movement) and not is_right:
                print(f"  {name}: {expression} at {movement and movement.frame} {analysis.withheld}")
    print(f"{label}: blinks found {share_of(found)}, false {share_of(false)}")
    print(f"{label}: expressions found {share_of(made)}, invented {share_of(unmade)}")


def real_clips() -> None:
    def shrunk(pixels: Pixels) -> Pixels:
        return cv2.resize(pixels[:, ::-1], None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)

    clips = {name: read_clip(data_folder() / "videos" / name) for name in CLIPS}
    score("As they are", clips)
    for first, step in ((0, 2), (1, 2), (0, 3)):
        score(f"One frame in {step} from {first}", {name: moments[first::step] for name, moments in clips.items()})
    score("Mirrored and shrunk", {name: read_clip(data_folder() / "videos" / name, shrunk) for name in CLIPS})
    for path in sorted(data_folder().glob("faults/smile-blink*.mp4")):
        print(path.name, [(each.right_closure, each.left_closure) for each in analysed(read_clip(path)).blinks])


def smiling_photos() -> None:
    """Each sitter's two photos as a clip, through the tracker."""
    found: dict[int, Counter[str]] = {10: Counter(), 1: Counter()}
    for paths in zip(london("neutral_front").values(), london("smiling_front").values(), strict=True):
        neutral, smile = (cv2.resize(read_image(path), (675, 675), interpolation=cv2.INTER_AREA) for path in paths)
        for count, tally in found.items():
            clip = [(pixels, frame / 25) for frame, pixels in enumerate([neutral] * count + [smile] * 15)]
            tally[" and ".join(analysed(moments_of(clip)).movements) or "nothing"] += 1
    for count, tally in found.items():
        print(f"{count} neutral frames, then a smile: {dict(tally)}")


def known_movements(folder: Path) -> None:
    """Each picture of the movement benchmark, held after the sitter's rest."""
    found: dict[str, Counter[str]] = {}
    for sitting in london_sittings(folder).values():
        for name, case in sitting.items():
            faces = [sitting["rest"].face] * 5 + [case.face] * 8
            analysis = analysed([(face, frame, frame / 10) for frame, face in enumerate(faces)])
            found.setdefault(name, Counter())[" and ".join(analysis.movements) or "nothing"] += 1
    for name, tally in found.items():
        print(f"{name}: {dict(tally)}")


def cost() -> None:
    """One real routine at 720p, over and over."""
    frames = list(real_frames((1280, 720), 300))
    faces = [face for face, _, _ in moments_of((pixels, frame / FPS) for frame, pixels in enumerate(frames))]

    def record(count: int, pictured: bool) -> tuple[MovementRecorder, list[float]]:
        recorder, costs_ms = MovementRecorder(), []
        for frame in range(count):
            began_s = time.process_time()
            recorder.add(
                faces[frame % len(faces)], frame, frame / FPS, frames[frame % len(faces)] if pictured else None
            )
            costs_ms.append(1000 * (time.process_time() - began_s))
        return recorder, costs_ms

    for pictured in (False, True):
        costs_ms = record(6000, pictured)[1]
        print(f"pictures {pictured}: {np.mean(costs_ms):.3f} ms of CPU a frame, and {max(costs_ms):.0f} at the most")
    for count in (3000, 15000):
        tracemalloc.start()
        record(count, pictured=True)
        print(f"{count} frames: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at the peak")
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="the movement benchmark's folder")
    folder = parser.parse_args().cache
    folder.mkdir(parents=True, exist_ok=True)
    real_clips()
    smiling_photos()
    known_movements(folder)
    cost()


if __name__ == "__main__":
    main()
