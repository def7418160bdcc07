"""The faces that the movement benchmark scores, each measured by a landmark fit that has not seen the person."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from streamasym.face.observation import Observation
from streamasym.face.still import find_faces, measure_face
from streamasym.media.images import read_image
from tools.data import london, pointing04
from tools.fitting.anatomy import unseen
from tools.synthetic.movements import measured, sitting

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Case:
    """A measured `tools.synthetic.movements.Picture`."""

    face: Observation
    side: int = 0
    true_mm: float = 0.0


Sitting = dict[str, Case]


def london_sittings(folder: Path) -> dict[str, Sitting]:
    return {
        person: kept(folder / f"movement {person}.pickle", partial(_london, person, folder))
        for person in london("neutral_front")
    }


def pointing_sittings(folder: Path) -> list[Sitting]:
    """Real heads that turn or nod by a nominal 15 degrees, with the frontal photo as `rest`."""
    return kept(folder / "movement pointing.pickle", partial(_pointing, folder))


def without_pixels(face: Observation) -> Observation:
    return Observation(**{field.name: getattr(face, field.name) for field in msgspec.structs.fields(Observation)})


def _london(person: str, folder: Path) -> Sitting:
    cases: Sitting = {}
    with unseen(person, folder):
        for picture in sitting(person):
            face = measured(picture.image, cases["rest"].face if cases else None)
            cases[picture.name] = Case(without_pixels(face), picture.side, picture.true_mm)
    return cases


def _pointing(folder: Path) -> list[Sitting]:
    sittings: dict[tuple[str, int], Sitting] = {}
    for photo in pointing04():
        if abs(photo.yaw_deg) + abs(photo.pitch_deg) <= 15:
            name = (
                f"yaw {photo.yaw_deg}" if photo.yaw_deg else f"pitch {photo.pitch_deg}" if photo.pitch_deg else "rest"
            )
            image = read_image(photo.path)
            with unseen(f"p{photo.person}", folder):
                for face in find_faces(image)[:1]:
                    case = Case(without_pixels(measure_face(image, face)))
                    sittings.setdefault((photo.person, photo.series), {})[name] = case
    return list(sittings.values())


def kept(path: Path, compute: Callable[[], Kept]) -> Kept:
    """What `compute` gives, which is kept in `path` between runs."""
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())
