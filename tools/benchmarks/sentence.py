"""What the live view says of ordinary faces and of known faults: python -m tools.benchmarks.sentence"""

from collections import Counter
from pathlib import Path

import cv2

import streamasym
from streamasym.media.images import read_image
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.settings import RunSettings
from streamasym.views.live.reading import LiveReading
from streamasym.views.wording.live_words import Sentence, sentence
from tools.data import data_folder

LONGEST_PX = 720
PHOTOS = (
    "london/neutral_front/*.jpg",
    "london/smiling_front/*.jpg",
    "orl/*/1.pgm",
    "yale/*.normal.gif",
    "yale/*.leftlight.gif",
    "yale/*.rightlight.gif",
)
CLIPS = ("videos/cremad/*.flv", "videos/clmtrackr/*.mp4", "faults/smile-blink*.mp4", "faults/routine-*.mp4")


def said_of(photo: Path) -> Sentence:
    """The photo as a video's first frame."""
    pixels = read_image(photo)
    scale = min(LONGEST_PX / max(pixels.shape[:2]), 1)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if not (faces := FrameProcessor(RunSettings(str(photo))).process(pixels, 0).faces):
        return sentence(None)
    reading = LiveReading()
    reading.update(faces[0], 0)
    return sentence(reading)


def main() -> None:
    for pattern in PHOTOS:
        print(pattern, dict(Counter(said_of(photo).tone for photo in sorted(data_folder().glob(pattern)))))
    print("droop15-low.jpg:", said_of(data_folder() / "faults" / "droop15-low.jpg").text)
    for clip in (clip for pattern in CLIPS for clip in sorted(data_folder().glob(pattern))):
        reading, said = LiveReading(), list[tuple[float, str]]()
        for result in streamasym.analyze(clip):
            if result.faces:
                reading.update(result.faces[0], result.time_s)
                if not said or said[-1][1] != sentence(reading).text:
                    said.append((result.time_s, sentence(reading).text))
        print(f"{clip.name}:", "; ".join(f"{time_s:.1f} s {words}" for time_s, words in said))


if __name__ == "__main__":
    main()
