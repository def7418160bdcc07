"""Gives a face a new track where the verifier finds that it has become another person's."""

from collections.abc import Sequence

from msgspec.structs import replace

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.estimator import Estimator
from streamasym.face.measurement.known_size import KnownSize
from streamasym.face.observation import Observation
from streamasym.identity.verdict import Verdict


class TrackSplitter:
    """The stages before the verifier never learn of a split, so that no result depends on how far ahead they are.

    Each split takes the next number, and the tracker's later numbers are raised by the count of `splits`.
    `ended` holds the tracks that a split ended in the last frame.
    """

    def __init__(self, known_size: KnownSize) -> None:
        self.splits = self.next_track = 0
        self.ended: list[int] = []
        self._numbers: dict[int, int] = {}
        self._split_off: set[int] = set()
        self._estimator = Estimator(known_size)

    def step(
        self,
        pixels: Pixels,
        faces: Sequence[Observation],
        normalised: Sequence[Floats] | Floats,
        verdicts: Sequence[Verdict | None],
    ) -> list[Observation]:
        """The faces under the numbers that users see."""
        numbers = {face.track: self._numbers.get(face.track, face.track + self.splits) for face in faces}
        self.next_track = max([self.next_track, *(number + 1 for number in numbers.values())])
        self._numbers, self.ended = numbers, []
        for face, verdict in zip(faces, verdicts, strict=True):
            if verdict and verdict.is_new_face:
                self.ended.append(numbers[face.track])
                self._split_off.add(self.next_track)
                numbers[face.track] = self.next_track
                self.splits, self.next_track = self.splits + 1, self.next_track + 1
        if not self.splits:
            return list(faces)
        self._split_off &= set(numbers.values())
        renumbered = [replace(face, track=numbers[face.track]) for face in faces]
        # The estimator's stage still holds the first person's size and best score, so these faces are measured again.
        places = [place for place, face in enumerate(renumbered) if face.track in self._split_off]
        again = self._estimator.step(pixels, [renumbered[at] for at in places], [normalised[at] for at in places])
        for place, face in zip(places, again, strict=True):
            renumbered[place] = face
        return renumbered
