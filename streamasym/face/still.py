"""Everything that is measured on one face in one picture."""

import msgspec

from streamasym.core.arrays import Pixels
from streamasym.core.template import Template, build_template
from streamasym.face.estimator import observe
from streamasym.face.landmarks.points import TRIANGLE, Point
from streamasym.face.measurement.template_points import template_points
from streamasym.face.normalizer import locate, normalise_located
from streamasym.face.observation import PicturedFace, TrackedFace


class Measurement(PicturedFace, frozen=True, kw_only=True):
    """A face in a still. `image` is the upright picture that its coordinates refer to."""

    image: Pixels

    @property
    def landmarks(self) -> dict[str, tuple[float, float]]:
        """(x, y) of each anatomical point, under names such as `mouth_left`."""
        known = map(Point, TRIANGLE) if self.by_hand else Point
        return {point.name.lower(): tuple(self.anatomy[point, :2].tolist()) for point in known}

    @property
    def template(self) -> Template:
        """The template of Kubanek and Bobulski 2017. `core.coding` turns it into observation vectors."""
        return build_template(template_points(self, (self.image.shape[1], self.image.shape[0])))


def measure_face(image: Pixels, face: TrackedFace) -> Measurement:
    """Measure a face whose points are mirror-exact, or were placed by hand."""
    located = locate(image, face)
    normalised = normalise_located(image, located)
    return Measurement(
        **msgspec.structs.asdict(observe(image, located, normalised)), normalised=normalised, image=image
    )
