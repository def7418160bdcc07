"""A size that the user has measured on the person. The command line imports this, so it loads no numerical library."""

from dataclasses import asdict, dataclass
from numbers import Real

from streamasym.errors import InputError

IRIS_RANGE_MM = (8.0, 15.0)
EYE_DISTANCE_RANGE_MM = (35.0, 85.0)


@dataclass(frozen=True)
class KnownSize:
    """The iris's width, or the distance between the pupils when looking ahead, or neither. It holds for every face."""

    iris_mm: float | None = None
    eye_distance_mm: float | None = None

    def __post_init__(self) -> None:
        if self.iris_mm is not None and self.eye_distance_mm is not None:
            raise InputError("give --iris-mm or --eye-distance-mm, not both; the eye distance is the more exact")
        for name, (least, most) in (("iris_mm", IRIS_RANGE_MM), ("eye_distance_mm", EYE_DISTANCE_RANGE_MM)):
            if (value := getattr(self, name)) is None:
                continue
            if not (isinstance(value, Real) and least <= float(value) <= most):
                option = "--" + name.replace("_", "-")
                raise InputError(f"{option} must be a number of millimetres from {least:g} to {most:g}, not {value!r}")
            object.__setattr__(self, name, float(value))

    @property
    def options(self) -> dict[str, float]:
        """What was given, as a document's options name it."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def refuse_with_points(self) -> None:
        """Three points given by hand show neither irises nor pupils."""
        if self.options:
            raise InputError("a face that is given by --points has no millimetres, so it takes no known size")


UNKNOWN_SIZE = KnownSize()
