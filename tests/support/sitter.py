"""A rendered person who does what a guided exam asks, with the left side of their face."""

from functools import cache

import cv2

from streamasym.demo.rendering import Camera, Renderer
from streamasym.exam.status import Phase
from streamasym.face.movement.results import Expression
from tools.data import london
from tools.synthetic.expressions import together
from tools.synthetic.heads import expression, london_head

GENTLER = {Expression.SMALL_SMILE: (Expression.SMILE, 0.0, 0.6)}


@cache
def renderer_of(index=0):
    """Of a person of the London Set, so a test needs the `data` fixture."""
    return Renderer(london_head(sorted(london("neutral_front"))[index]), Camera())


def looks_of(index=0, resting=None, expressions=tuple(Expression)):
    """A picture for each expression, and for None. `resting` are the weights of shapes that the face always has."""
    moves = {None: {}} | {name: expression(*GENTLER.get(name, (name, 0.0, 1.0))) for name in expressions}
    return {name: renderer_of(index).render(together(resting or {}, move)).image for name, move in moves.items()}


class Sitter:
    """Goes from one look to the next over a few frames, and so a little after each prompt."""

    def __init__(self, looks, steps=3):
        self._looks, self._steps, self._showing, self._step = looks, steps, None, 0

    def frame(self, status):
        asked = status.expression if status.phase in (Phase.MAKE, Phase.HOLD) else None
        if self._step == 0 and self._showing is not asked:
            self._showing = asked
        else:
            self._step = (
                min(self._step + 1, self._steps) if asked and asked is self._showing else max(self._step - 1, 0)
            )
        share = self._step / self._steps
        return cv2.addWeighted(
            self._looks.get(self._showing, self._looks[None]), share, self._looks[None], 1 - share, 0
        )
