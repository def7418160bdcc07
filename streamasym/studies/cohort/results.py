"""What a study of a cohort finds. `Summary` is summary.json, and `Maps` is maps.npz."""

from dataclasses import dataclass

from streamasym.core.arrays import Floats
from streamasym.studies.cohort.paper import Regression
from streamasym.studies.cohort.prediction import Prediction


@dataclass(frozen=True, slots=True)
class Spread:
    mean: float
    sd: float
    median: float


@dataclass(frozen=True, slots=True)
class Plane:
    """A row of Table 1, by measure."""

    plane_rad: float
    figures: dict[str, Spread]


@dataclass(frozen=True, slots=True)
class Symmetry:
    """Three tests against symmetry: the paper's, a t-test against zero, and one against the noise floor.

    `floor_p` is a sign test that most members are above the floor, doubled for the two measures.
    """

    paper_p: float
    t_test_p: float
    noise_floor: float
    above_floor: int
    floor_p: float


@dataclass(frozen=True, slots=True)
class Finding:
    """One map's family-wise test. `share` of its tested points are significant; `place` is their largest patch's."""

    p: float
    share: float
    place: str | None


@dataclass(frozen=True, slots=True)
class Difference:
    """Between groups, in one overall measure. `permutation_p` is corrected for the two measures."""

    paper_welch_p: float
    permutation_p: float


@dataclass(frozen=True, slots=True)
class Comparison:
    """`prediction` is None if a group has fewer members than there are folds."""

    groups: list[str]
    overall: dict[str, Difference]
    where: dict[str, Finding]
    paper_regression: dict[str, Regression]
    prediction: Prediction | None


@dataclass(frozen=True, slots=True)
class Group:
    measured: int
    figures: dict[str, Spread]


@dataclass(frozen=True, slots=True)
class Summary:
    """`outliers` has the measures in which a member, by its number from 1, lies far from its group."""

    kind: str
    listed: int
    measured: int
    approximate_units: int
    seed: int
    shuffles: int
    groups: dict[str, Group]
    table_1: list[Plane]
    outliers: dict[int, list[str]]
    symmetry: dict[str, Symmetry]
    directional: Finding
    comparison: Comparison | None


@dataclass(frozen=True, slots=True, eq=False)
class Maps:
    """Of the subject's right half, but for `shade`. Those of a comparison are None without one.

    `mean`, `group_p` and each of `group_means` have all three maps; `top_20_percent` and `variance_ratio` the last two.
    """

    shade: Floats
    mean: Floats
    top_20_percent: Floats
    directional_p: Floats
    group_means: Floats | None = None
    group_p: Floats | None = None
    variance_ratio: Floats | None = None
