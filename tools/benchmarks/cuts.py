"""How many cuts between two people are noticed, and how often one person is taken for two.

Run it as `python -m tools.benchmarks.cuts`.
"""

import itertools
from collections.abc import Iterable

import cv2

from streamasym.core.arrays import Pixels
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.tracking.continuity import Appearance, Continuity, appearance_of
from streamasym.media.images import read_image
from tools.data import london, pointing04

STILL_FRAMES = 30


def look_of(finder: FaceFinder, image: Pixels) -> Appearance | None:
    return next((appearance_of(image, face.points, face.crop) for face in finder.find(image)), None)


def held_still(look: Appearance) -> Continuity:
    continuity = Continuity(look)
    for _ in range(STILL_FRAMES):
        continuity.continues(look)
    return continuity


def report(name: str, pairs: Iterable[tuple[Appearance | None, Appearance | None]]) -> None:
    found = [(first, second) for first, second in pairs if first and second]
    cuts = [not held_still(first).continues(second) for first, second in found]
    doubts = [cut or held_still(first).jumps(second) for cut, (first, second) in zip(cuts, found, strict=True)]
    print(f"{name}: {sum(cuts)} of {len(found)} are cuts; {sum(doubts)} are cuts or go to the verifier", flush=True)


def main() -> None:
    finder = FaceFinder()
    neutral, smiling = (
        [
            look_of(finder, cv2.resize(read_image(path), (480, 480), interpolation=cv2.INTER_AREA))
            for path in london(view).values()
        ]
        for view in ("neutral_front", "smiling_front")
    )
    report("Two people, neutral", itertools.combinations(neutral, 2))
    report("Two people, smiling", itertools.combinations(smiling, 2))
    report("One person, neutral and then smiling", zip(neutral, smiling, strict=True))
    poses = {
        (photo.person, photo.series, photo.yaw_deg): look_of(finder, read_image(photo.path))
        for photo in pointing04()
        if photo.pitch_deg == 0 and abs(photo.yaw_deg) <= 45
    }
    turns = ((look, poses.get((person, series, yaw + 15))) for (person, series, yaw), look in poses.items())
    report("One person, turned by 15 degrees", turns)


if __name__ == "__main__":
    main()
