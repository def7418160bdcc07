"""How well a face that is marked by hand, or pointed out to the network, agrees with the network on a clear photo."""

import cv2
import numpy as np

from streamasym.face.correction import with_points
from streamasym.face.landmarks.by_hand import face_from_triangle
from streamasym.face.landmarks.points import TRIANGLE
from streamasym.face.marking import TO_MARK, face_at
from streamasym.face.measurement.metrics import METRICS
from streamasym.face.still import Measurement, measure_face
from streamasym.jobs.photo import measure_photo
from streamasym.media.images import read_image
from tools.data import hand_anatomy, london

SLIPS_MM = (0.0, 0.5, 1.0)
CLICK_SLIP_MM = 1.5
SHRINK = 0.3


def against(face: Measurement, clear: Measurement) -> np.ndarray:
    """For each difference and then each side's value: the miss, and the printed error. NaN where withheld."""
    pairs = zip((face.differences | face.sides).values(), (clear.differences | clear.sides).values(), strict=True)
    values = np.array([(one.value, other.value, one.error) for one, other in pairs], float)
    return np.array([values[:, 0] - values[:, 1], values[:, 2]])


def show(title: str, readings: list[np.ndarray]) -> None:
    print(f"{title}: {len(readings)} faces")
    if not readings:
        return
    misses, errors = np.moveaxis(np.array(readings), 1, 0)
    covered, seven = np.where(np.isnan(misses), np.nan, np.abs(misses) <= errors), slice(len(METRICS))
    print("  given, %", round(100 * np.isfinite(misses).mean()))
    print("  RMS miss", np.sqrt(np.nanmean(misses[:, seven] ** 2, axis=0)).round(1))
    print("  median error", np.nanmedian(errors[:, seven], axis=0).round(1))
    print("  covered, %", (100 * np.nanmean(covered[:, seven], axis=0)).round())
    print("  each side's values covered, %", round(100 * np.nanmean(covered[:, len(METRICS) :])))


def main() -> None:
    random = np.random.default_rng(0)
    readings: dict[str, list[np.ndarray]] = {}
    for person, path in london("neutral_front").items():
        image = np.asarray(cv2.resize(read_image(path), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        clear, hand = measure_photo(image)[0], (hand_anatomy(person) + 0.5) / 2 - 0.5
        three = measure_face(image, face_from_triangle(hand[TRIANGLE]))
        for slip_mm in SLIPS_MM:
            marks = random.normal(hand, slip_mm / clear.mm_per_px)
            marked = with_points(three, {point: tuple(marks[point]) for point in TO_MARK})
            readings.setdefault(f"Marked, with slips of {slip_mm} mm", []).append(against(marked, clear))
        clicks = random.normal(hand[TRIANGLE], CLICK_SLIP_MM / clear.mm_per_px)
        small = cv2.resize(image, None, fx=SHRINK, fy=SHRINK, interpolation=cv2.INTER_AREA)
        for name, picture, at in (
            ("the clear photo", image, clicks),
            ("a small copy", np.asarray(small), (clicks + 0.5) * SHRINK - 0.5),
            ("its negative", 255 - image, clicks),
        ):
            found, rows = face_at(picture, at), readings.setdefault(f"Pointed out in {name}", [])
            if not found.has_three_points:
                rows.append(against(measure_face(picture, found), clear))
    for title, rows in readings.items():
        show(title, rows)


if __name__ == "__main__":
    main()
