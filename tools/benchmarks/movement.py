"""Whether each side's movement, its error and the weaker side are right, on people whom the model has not seen.

python -m tools.benchmarks.movement CACHE [rendered] [mixed] [turns] [halves] [pedfe] [ordinary] [trimmed]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamasym.face.landmarks.points import Point
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.readings import Reader
from streamasym.face.movement.results import Expression, Movement, Side
from streamasym.face.movement.series import Episode, FaceSeries, sample_of
from tools.benchmarks.scoring import share_of
from tools.data import london
from tools.fitting.motion_examples import (
    Kind,
    clips,
    is_held_out,
    plain_cases,
    sittings,
)
from tools.fitting.motion_ranges import FIRST, fit_ranges, known_moves, reference_analyses, series_of
from tools.synthetic.movements import measured, webcam_view
from tools.synthetic.weakness import held_halves

SMILE, BROW_RAISE = Expression.SMILE, Expression.BROW_RAISE
CORNERS = [Point.MOUTH_RIGHT, Point.MOUTH_LEFT]
TRIMS_S = (0.2, 0.4, 0.7, 1.0)


def movement(series: FaceSeries, name: Expression, row: int) -> Movement:
    return analyse(series, FIRST, [Episode(name, np.array([row]), np.array([row]))]).movements[name]


def show_misses(label: str, rows: list) -> None:
    """Of rows that hold both sides' misses and then their errors."""
    misses, errors = np.array(rows)[:, :2], np.array(rows)[:, 2:]
    print(
        f"  {label}: off by {misses.mean():+.2f}, RMS {rms(misses):.2f}, between the sides {rms(np.diff(misses)):.2f}; "
        f"error {np.median(errors):.1f} covers {np.mean(abs(misses) <= errors):.0%} of {misses.size}"
    )


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def rendered(cache: Path) -> None:
    people = filter(is_held_out, london("neutral_front"))
    cases = [plain_cases(cache, person) for person in people]
    for name, row in ((SMILE, 1), (BROW_RAISE, 2)):
        print(f"Rendered {name}, {len(cases)} heads")
        every = []
        for kind in cases[0]:
            own = [sitting for each in cases for sitting in each[kind]]
            found = [each for sitting in own for each in known_moves(sitting) if each[:2] == (name, True)]
            rows = [(*(reading.distances_mm - true_mm), *reading.errors_mm) for _, _, reading, true_mm in found]
            show_misses(f"{kind} ({np.mean([each[3].max() for each in found]):.1f} mm)", rows)
            named = [movement(series_of(sitting), name, row).weaker is not None for sitting in own]
            print(f"    a side is named in {share_of(named)}")
            every += rows
        show_misses("all", every)
    ratios = [
        s.faces[1].mm_per_px * s.px_per_mm[1] / s.faces[0].mm_per_px / s.px_per_mm[0]
        for each in cases
        for s in each["frontal"]
    ]
    print(f"The scale changes through a frontal smile by at most {np.abs(np.log(ratios)).max():.1%}")


def mixed(cache: Path) -> None:
    """The fit's own kinds of picture: any strength, pose, gaze, lamp and droop; and warps of real photos."""
    rows = defaultdict(list)
    for sitting in sittings(cache):
        if is_held_out(sitting.person) and sitting.rests_first and sitting.kind is not Kind.SMILING:
            for name, is_made, reading, true_mm in known_moves(sitting):
                label = f"{sitting.kind.value}, {name if is_made else 'still'}"
                rows[label].append((*(reading.distances_mm - true_mm), *reading.errors_mm))
    print("Mixed pictures")
    for label, own in sorted(rows.items()):
        show_misses(label, own)


def turns(cache: Path) -> None:
    for label, held_out in (("held out", True), ("in the fit", False)):
        own = [each for each in sittings(cache) if each.kind is Kind.TURNED and is_held_out(each.person) == held_out]
        moves = np.linalg.norm([Reader(series_of(each), FIRST).moves_mm[1:5, CORNERS] for each in own], axis=3)
        print(f"A still corner in Pointing'04, {len(own)} series {label}: median and RMS, mm")
        for way, part in (("turns", moves[:, :2]), ("nods", moves[:, 2:])):
            print(f"  {way} of 15 degrees: {np.median(part):.2f}, {rms(part):.2f}")


def halves(_: Path) -> None:
    """Half of a real resting photo is laid over the smile."""
    held_mm, shares, named = [], [], []
    for person in filter(is_held_out, london("neutral_front")):
        rest, smile = (measured(webcam_view(person, name)) for name in ("neutral", "smiling"))
        _, *pictures = held_halves(rest.image, rest.points, smile.image, smile.points, by_eye_corners=True)
        series = FaceSeries.of(
            [sample_of(face, 0) for face in (rest, smile, *(measured(each, rest) for each in pictures))]
        )
        for row, held in enumerate((Side.RIGHT, Side.LEFT), start=2):
            whole, half = movement(series, SMILE, 1).side(held.other), movement(series, SMILE, row)
            if whole and half.left and whole.distance_mm >= 4:
                held_mm.append(half.side(held).distance_mm)
                shares.append(half.side(held.other).distance_mm / whole.distance_mm)
                named.append(half.weaker is held)
    print(f"Held halves: the held corner {np.median(held_mm):.2f} mm, the other {np.median(shares):.0%} of its move;")
    print(f"  the held side is named in {share_of(named)}")


def pedfe_people(cache: Path, held_out: bool) -> Iterator[tuple[str, str, FaceSeries]]:
    for name, series in clips(cache, "pedfe/*.avi").items():
        person, kind, _ = name.split("_")
        if is_held_out(person, 2) == held_out:
            yield person, kind, series


def pedfe(cache: Path) -> None:
    for label, held_out in (("held out", True), ("used for the limits", False)):
        found = [(person, kind, analyse(series).movements) for person, kind, series in pedfe_people(cache, held_out)]
        print(f"pedfe, people {label}")
        for what, kinds, name in (
            ("posed smiles", ["fs"], SMILE),
            ("posed anger and disgust", ["rs", "ds"], SMILE),
            ("posed surprise", ["ss"], BROW_RAISE),
        ):
            given = [name in made and not made[name].withheld for _, kind, made in found if kind in kinds]
            print(f"  {what} with the distances of a {name}: {share_of(given)}")
        by_person = defaultdict(list)
        for person, kind, made in found:
            if kind[0] == "f" and SMILE in made and made[SMILE].left:
                by_person[person].append(made[SMILE].left.distance_mm - made[SMILE].right.distance_mm)
        repeated = [np.array(own) for own in by_person.values() if len(own) > 1]
        within_mm = np.sqrt(sum(own.var() * len(own) for own in repeated) / sum(len(own) - 1 for own in repeated))
        print(f"  the sides' difference varies within a person by an SD of {within_mm:.2f} mm")
        brows = [bool(made.get(BROW_RAISE) and made[BROW_RAISE].weaker) for *_, made in found]
        print(f"  clips with a one-sided brow raise: {share_of(brows)}")
        closures = [
            bool(made.get(Expression.EYE_CLOSURE) and made[Expression.EYE_CLOSURE].weaker) for *_, made in found
        ]
        print(f"  clips with a one-sided closure: {share_of(closures)}")


def ordinary(cache: Path) -> None:
    """Each fifth of the reference adults is judged by the range of the others."""
    analyses, named = reference_analyses(cache), defaultdict(list)
    people = sorted({person for person, _, _ in analyses})
    for fold in (set(people[first::5]) for first in range(5)):
        ranges = fit_ranges(each for each in analyses if each[0] not in fold)
        for person, name, analysis in analyses:
            if person in fold and (made := analysis.movements.get(name)) and made.left:
                left, right, error_mm = made.left, made.right, made.difference_error_mm
                apart_mm = left.distance_mm - right.distance_mm
                limit_mm = ranges[name].limit_mm(max(left.distance_mm, right.distance_mm), error_mm)
                uneven_mm = ranges[name].unevenness_mm(apart_mm, left.up_mm - right.up_mm)
                named[name].append(uneven_mm > limit_mm and abs(apart_mm) > error_mm)
    for name, own in named.items():
        print(f"A side is named in an ordinary {name}: {share_of(own)}")


def trimmed(cache: Path) -> None:
    """Each clip is analysed again without its first moments."""
    every = [series for *_, series in pedfe_people(cache, True)] + list(clips(cache, "videos/[lcp]*/*.[mf]*").values())
    swapped, changed = [], []
    for series in every:
        starts = np.searchsorted(series.times_s, series.times_s[0] + np.array([0, *TRIMS_S]))
        parts = [
            FaceSeries.of([series.sample(row) for row in range(start, len(series))])
            for start in starts
            if start < len(series) - 1
        ]
        found = [analyse(part).movements for part in parts]
        named = [{made[name].weaker for made in found if name in made} for name in Expression]
        swapped.append(any(sides >= set(Side) for sides in named))
        changed.append(any(len(sides) > 1 for sides in named))
    print(f"Trimmed clips that name the other side: {share_of(swapped)}; that gain or lose a side: {share_of(changed)}")


def main() -> None:
    parts = {part.__name__: part for part in (rendered, mixed, turns, halves, pedfe, ordinary, trimmed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder in which tools.fitting.motion keeps the measured faces")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.cache)


if __name__ == "__main__":
    main()
