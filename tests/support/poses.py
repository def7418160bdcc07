"""A person of Pointing'04 in each pose that an enrolment asks for. The smile is a warp of the left corner alone."""

from functools import cache

import numpy as np

from streamasym.face.landmarks.points import Point
from streamasym.face.still import find_faces, measure_face
from streamasym.identity.guidance import PoseStep
from tools.synthetic.visitors import Visitor
from tools.synthetic.warps import Warp


@cache
def poses_of(data, person):
    visitor = Visitor(data, person)
    ahead = visitor.picture(0)
    face = measure_face(ahead, find_faces(ahead)[0])
    smile = Warp(
        face.anatomy[Point.MOUTH_LEFT, :2], np.array([6, -6]) / face.mm_per_px, np.full(2, 24 / face.mm_per_px)
    )
    turns = {PoseStep.TURN_LEFT: visitor.picture(15), PoseStep.TURN_RIGHT: visitor.picture(-15)}
    return {PoseStep.LOOK: ahead, PoseStep.SMILE: smile.apply(ahead), **turns}
