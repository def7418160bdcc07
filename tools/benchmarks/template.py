"""How the paper's coding and the repaired one suit real faces: the London Set, by hand-placed points and by ours."""

import numpy as np

import streamasym
from streamasym.core.coding import CODINGS, FEATURES, signed_measures
from streamasym.core.template import Template, TemplatePoints, build_template
from tools.data import hand_placed_points, london


def from_hand_placed(points: np.ndarray) -> Template:
    pairs = points[[[18, 27], [22, 23], [0, 1], [62, 67], [87, 93]]]
    return build_template(TemplatePoints(*pairs, np.linalg.norm(points[[4, 12]] - points[[8, 16]], axis=1)))


def report(title: str, templates: list[Template]) -> None:
    print(title)
    print("  SD of the signed measures:", np.std([signed_measures(one) for one in templates], axis=0).round(3))
    for name in "WXYZ":
        across, down = np.array([one.crossings[name] for one in templates]).T
        print(f"  {name}: SD across {across.std():.2f}; 5, 50, 95 % below A", np.percentile(down, [5, 50, 95]).round(1))
    for label, coding in CODINGS.items():
        coded = [coding.symbols(one) for one in templates]
        inside = ", ".join(f"{name} {np.mean([name in one for one in coded]):.0%}" for name in "WXYZ")
        used = [len({one.get(name) for one in coded}) for name in FEATURES[:11]]
        print(f"  {label}: in their grids {inside}; symbols in use for D1-D11 {used}")


def main() -> None:
    report("hand-placed", [from_hand_placed(hand_placed_points(path)) for path in london("neutral_front").values()])
    for view in ("neutral_front", "smiling_front"):
        report(f"ours, {view}", [streamasym.measure(path).template for path in london(view).values()])


if __name__ == "__main__":
    main()
