"""Whether each side's movement, its error and the weaker side are right, on people whom the landmarks have not seen.

python -m tools.benchmarks.movement --cache FOLDER [photos] [clips]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from streamasym.face.landmarks.points import Point
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.displacement import head_frame
from streamasym.face.movement.measuring import SIDES, measure_movements
from streamasym.face.movement.results import Expression, Movement, SideMovement, Synkinesis
from streamasym.face.movement.series import Episode, FaceSeries, sample_of
from tools.benchmarks import movement_clips
from tools.benchmarks.movement_cases import Sitting, london_sittings, pointing_sittings
from tools.benchmarks.scoring import median_and_tail, share_of
from tools.synthetic.movements import TURNS_DEG, WARPED, WEAKNESSES

REST, PEAK = np.array([0]), np.array([1])
CLEAR_MM = 4.0
HALVES = {"closely held": "laid by the eye corners", "held": "laid by the eyes and nose"}
STILL = {"mouth corner": (Point.MOUTH_RIGHT, Point.MOUTH_LEFT), "brow": (Point.BROW_RIGHT, Point.BROW_LEFT)}


def pair(sitting: Sitting, name: str, rest: str = "rest") -> FaceSeries:
    return FaceSeries.of([sample_of(sitting[each].face, row) for row, each in enumerate((rest, name))])


def measured(
    sitting: Sitting, name: str, expression: Expression = Expression.SMILE, rest: str = "rest"
) -> tuple[Movement, Synkinesis | None]:
    movements, synkinesis = measure_movements(pair(sitting, name, rest), REST, [Episode(expression, PEAK, PEAK)])
    return movements[expression], synkinesis.get(expression)


def sides_of(
    sitting: Sitting, name: str, expression: Expression = Expression.SMILE, rest: str = "rest"
) -> list[SideMovement]:
    """Right and left; neither if the movement is withheld."""
    movement = measured(sitting, name, expression, rest)[0]
    return [side for side in (movement.right, movement.left) if side]


def smiles(sittings: Iterable[Sitting]) -> Iterator[tuple[Sitting, list[SideMovement]]]:
    return ((sitting, whole) for sitting in sittings if (whole := sides_of(sitting, "smile")))


def ordinary(sittings: Sequence[Sitting]) -> None:
    found = [measured(sitting, "smile", rest="neutral") for sitting in sittings]
    sides = [side for movement, _ in found for side in (movement.left, movement.right) if side]
    ratios = [movement.ratio for movement, _ in found if movement.ratio is not None]
    print(f"Ordinary smiles: {len(sides) // 2} of {len(found)} measured")
    print("  distance, 5th, 50th and 95th percentile:", np.percentile([s.distance_mm for s in sides], [5, 50, 95]))
    print("  ratio:", np.percentile(ratios, [5, 50, 95]))
    print("  printed error:", median_and_tail([side.error_mm for side in sides]))
    print("  a weaker side named:", share_of([movement.weaker is not None for movement, _ in found]))
    eyes = [each for _, each in found if each and each.left_mm is not None]
    print("  the eyes' narrowing differs by", median_and_tail([abs(e.left_mm - e.right_mm) for e in eyes]))  # type: ignore[operator]
    print("  one eye said to narrow more:", share_of([each.greater is not None for each in eyes]))


def held_halves(sittings: Sequence[Sitting]) -> None:
    for kind, label in HALVES.items():
        held_mm, whole_mm, shares, named = [], [], [], []
        for sitting, whole in smiles(sittings):
            for held in (0, 1):
                movement = measured(sitting, f"{kind} {held}", rest="neutral")[0]
                still, moving = movement.side(SIDES[held]), movement.side(SIDES[1 - held])
                if still and moving:
                    held_mm.append(still.distance_mm)
                    whole_mm.append(np.hypot(still.outward_mm, still.up_mm))
                if whole[1 - held].distance_mm >= CLEAR_MM:
                    shares.append(100 * abs(moving.distance_mm / whole[1 - held].distance_mm - 1) if moving else 100)
                    named.append(movement.weaker is SIDES[held])
        print(f"Held halves, {label}: the held corner {median_and_tail(held_mm)} mm")
        print(
            f"  in any direction {median_and_tail(whole_mm)} mm; the moving one is off by {median_and_tail(shares)} %"
        )
        print(f"  the weaker side named: {share_of(named)}")
    dragged = [sides[each["dragged"].side] for each in sittings if (sides := sides_of(each, "dragged"))]
    print(f"A held corner dragged inward: {median_and_tail([side.distance_mm for side in dragged])} mm of smile")


def weakened_mm(sitting: Sitting, whole: list[SideMovement], percent: int) -> float:
    """The whole smile's move, less the known warp."""
    side, rest, smile = sitting[f"weak {percent}"].side, sitting["rest"].face, sitting["smile"].face
    back_px = (rest.anatomy - smile.anatomy)[Point.MOUTH_RIGHT + side, :2] * percent / 100
    move_mm = back_px * rest.mm_per_px * [2 * side - 1, -1] + [whole[side].outward_mm, whole[side].up_mm]
    return float(ACTIONS[Expression.SMILE].distance_mm(move_mm))


def weakness(sittings: Sequence[Sitting]) -> None:
    for percent in WEAKNESSES:
        misses, named = [], []
        for sitting, whole in smiles(sittings):
            weak, movement = sitting[f"weak {percent}"].side, measured(sitting, f"weak {percent}")[0]
            if movement.ratio is not None and whole[1 - weak].distance_mm >= CLEAR_MM:
                truth = weakened_mm(sitting, whole, percent) / whole[1 - weak].distance_mm
                misses.append(abs((movement.ratio if movement.smaller is SIDES[weak] else 1 / movement.ratio) - truth))
                named.append(movement.weaker is SIDES[weak])
        within = share_of(np.less_equal(misses, 0.1))
        print(f"{percent} % weak: ratio off by {median_and_tail(misses)}, within 0.1 {within}; named {share_of(named)}")


def warps(sittings: Sequence[Sitting]) -> None:
    for expression in (Expression.BROW_RAISE, *WARPED):
        name, held_mm, shares, named = f"warped {expression}", [], [], []
        for sitting in sittings:
            if sides := sides_of(sitting, name, expression):
                case = sitting[name]
                held_mm.append(sides[1 - case.side].distance_mm)
                shares.append(100 * sides[case.side].distance_mm / case.true_mm)
                named.append(measured(sitting, name, expression)[0].weaker is SIDES[1 - case.side])
        print(f"One side's {expression}: the held side {median_and_tail(held_mm)} mm;", end=" ")
        print(f"{np.median(shares):.0f} % of the move is found; named {share_of(named)}")
    pairs = [
        [
            sides_of(each, name, Expression.BROW_RAISE)[each[name].side :][:1]
            for name in ("warped brow_raise", "both brows")
        ]
        for each in sittings
    ]
    off = [100 * abs(one[0].distance_mm / both[0].distance_mm - 1) for one, both in pairs if one and both]
    print(f"One raised brow against the same brow with both raised: off by {median_and_tail(off)} %")


def stillness(label: str, sittings: Sequence[Sitting], names: Sequence[str]) -> None:
    """The false move in any direction, which is more than an expression would report."""
    series = [pair(sitting, name) for sitting in sittings for name in names if name in sitting]
    moves_mm = np.linalg.norm([head_frame(each, REST).moves_mm[1] for each in series], axis=2)
    print(f"{label}:", "; ".join(f"{part} {median_and_tail(moves_mm[:, rows])} mm" for part, rows in STILL.items()))


def known_moves(sitting: Sitting) -> Iterator[tuple[str, Expression, float, float]]:
    """For each side of each case: its kind, the expression, the miss and the printed error."""

    def scored(kind: str, expression: Expression, sides: list[SideMovement], truths: Sequence[float]) -> None:
        rows.extend((kind, expression, s.distance_mm - t, s.error_mm) for s, t in zip(sides, truths, strict=False))

    rows: list[tuple[str, Expression, float, float]] = []
    for expression in (Expression.BROW_RAISE, *WARPED):
        case = sitting[f"warped {expression}"]
        truths = [case.true_mm * (side == case.side) for side in (0, 1)]
        scored("one side warped", expression, sides_of(sitting, f"warped {expression}", expression), truths)
    for expression in Expression:
        for way in TURNS_DEG:
            scored("still and turned", expression, sides_of(sitting, f"turned {way}", expression), [0, 0])
    smile = Expression.SMILE
    if whole := [side.distance_mm for side in sides_of(sitting, "smile")]:
        for kind, label in HALVES.items():
            for held in (0, 1):
                sides = sides_of(sitting, f"{kind} {held}", rest="neutral")
                scored(f"halves {label}", smile, sides, [whole[side] * (side != held) for side in (0, 1)])
        for percent in WEAKNESSES:
            weak = sitting[f"weak {percent}"].side
            truths = [
                weakened_mm(sitting, sides_of(sitting, "smile"), percent) if side == weak else whole[side]
                for side in (0, 1)
            ]
            scored("weakened", smile, sides_of(sitting, f"weak {percent}"), truths)
        scored("repeated, turned", smile, sides_of(sitting, "smile turned"), whole)
        scored("repeated, small", smile, sides_of(sitting, "small smile", rest="small rest"), whole)
    return iter(rows)


def coverage(sittings: Sequence[Sitting], real_turns: Sequence[Sitting]) -> None:
    rows = [row for sitting in sittings for row in known_moves(sitting)]
    rows += [
        ("real turns", expression, side.distance_mm, side.error_mm)
        for sitting in real_turns
        for name in sitting.keys() - {"rest"}
        for expression in Expression
        for side in sides_of(sitting, name, expression)
    ]
    groups = defaultdict(list)
    for kind, expression, miss_mm, error_mm in rows:
        for group in (f"{expression}, {kind}", f"{expression}, all", "all"):
            groups[group].append((miss_mm, error_mm))
    print("The printed error covers:")
    for group, values in sorted(groups.items()):
        misses, errors = np.abs(values).T
        print(f"  {group}: {share_of(misses <= errors)}; miss {median_and_tail(misses)}, error {np.median(errors):.2f}")


def photos(folder: Path) -> None:
    sittings, real_turns = list(london_sittings(folder).values()), pointing_sittings(folder)
    for part in (ordinary, held_halves, weakness, warps):
        part(sittings)
    stillness("Rendered turns of 10 degrees", sittings, ["turned left", "turned right"])
    stillness("Rendered nods of 10 degrees", sittings, ["turned up", "turned down"])
    stillness("Rendered tilts of 10 degrees", sittings, ["turned over"])
    stillness("Rendered glances", sittings, ["glance"])
    stillness("Real turns of 15 degrees", real_turns, ["yaw 15", "yaw -15"])
    stillness("Real nods of 15 degrees", real_turns, ["pitch 15", "pitch -15"])
    coverage(sittings, real_turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the landmark fits and measured faces")
    parser.add_argument("parts", nargs="*", default=["photos", "clips"])
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    np.set_printoptions(precision=2, suppress=True)
    print("Figures are the median, then the 95th percentile in brackets.")
    for part in arguments.parts:
        {"photos": photos, "clips": movement_clips.report}[part](arguments.cache)


if __name__ == "__main__":
    main()
