"""Make the demo's head: ICT-FaceKit's model, shaped to London's average face and reduced to what the demo shows.

Run from the repository's root: python -m tools.make_demo_head
"""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from streamasym.demo.acting import SHOWN
from streamasym.demo.head import AVERAGE_PHOTO, AVERAGE_SHAPE, EXPRESSIONS, MIRROR, SKIN, STEP_MM, Head
from streamasym.demo.raster import normals, rasterise
from streamasym.face.landmarks.points import OUTWARD, PARTNERS
from tools.synthetic.average_face import ORIGIN_PX, average_face
from tools.synthetic.heads import head_from, mirror_partners

# Outlines in a side view, as depth and height in mm: of the hair, and of the face, where a frontal photo serves.
HAIR = [(-60, -90), (-5, -75), (5, -60), (13, -42), (22, -22), (44, -4), (56, 18), (66, 18), (70, 2), (84, -3)]
HAIR += [(99, 3), (106, 25), (108, 55), (125, 78), (250, 90), (250, -200), (-60, -200)]
FACE = [(-90, -90), (0, -85), (12, -45), (20, 0), (14, 45), (6, 80), (-8, 106), (-90, 125)]
HAIR_MM = 8.0
HAIR_COLOUR = (62, 50, 44)
CHEEK_MM = (44, 50)
"""The skin that the photo does not show takes its colour from here."""
LEAST_MOVE_MM = 0.1
FIRST_GUM = 14062


def main() -> None:
    head, partners = head_from(*average_face()), mirror_partners()
    head = _with_hair_and_coat(replace(head, rest_mm=_symmetric(head.rest_mm, partners)))
    names = sorted({shape for name in SHOWN for shape in EXPRESSIONS[name]} | {"eyeLookUp", "eyeLookDown"})
    shapes = np.array([head.shapes_mm[f"{name}_R"] for name in names])
    shapes[np.linalg.norm(shapes, axis=2) < LEAST_MOVE_MM] = 0
    anatomy = np.where(OUTWARD > 0, partners[head.anatomy[PARTNERS]], head.anatomy)

    _, y, z = head.rest_mm.T
    is_behind = (z > 105) & (normals(head.rest_mm, head.triangles)[:, 2] > 0.7)
    # The lips stay closed, so the gums and teeth go too.
    kept = np.choose(head.parts, [(y < 190) & ~is_behind, np.arange(len(z)) < FIRST_GUM, True, False])
    renumbered = np.uint16(np.cumsum(kept) - 1)
    np.savez_compressed(
        AVERAGE_SHAPE,
        rest=np.int16(np.rint(_symmetric(head.rest_mm, partners)[kept] / STEP_MM)),
        names=names,
        shapes=np.int16(np.rint(shapes[:, kept] / STEP_MM)),
        triangles=np.asfortranarray(renumbered[head.triangles[kept[head.triangles].all(axis=1)]]),
        partners=renumbered[partners[kept]],
        parts=np.uint8(head.parts[kept]),
        coat=np.uint8(np.rint((head.coat + head.coat[partners])[kept] / 2 * (1, 1, 1, 255))),
        upper_lid=renumbered[head.lids[0][0]],
        lower_lid=renumbered[head.lids[0][1]],
        anatomy=renumbered[anatomy],
        pupils_mm=_symmetric(head.pupils_mm, [1, 0]),
        mm_per_px=head.mm_per_px,
        origin_px=ORIGIN_PX,
    )
    Image.fromarray(head.photo).save(AVERAGE_PHOTO, quality=92, subsampling=0, optimize=True)


def _symmetric(places: np.ndarray, partners: np.ndarray) -> np.ndarray:
    return (places + places[partners] * MIRROR) / 2


def _with_hair_and_coat(head: Head) -> Head:
    """A frontal photo would smear its background over the ears, the neck and the scalp, so these get plain colours."""
    rest, is_skin = head.rest_mm, head.parts == SKIN
    hair = (_within(HAIR, rest, 10) * is_skin)[:, None]
    rest = np.float32(rest + HAIR_MM * _within(HAIR, rest, 50)[:, None] * hair * normals(rest, head.triangles))
    x, y = np.int32(ORIGIN_PX + np.divide(CHEEK_MM, head.mm_per_px))
    skin = head.photo[y, x] * (0.2 + 0.8 * _openness(rest, head.triangles)[:, None]) ** np.array([0.9, 1.0, 1.05])
    cover = np.maximum(1 - _within(FACE, rest, 26), hair[:, 0]) * is_skin
    coat = np.column_stack([(skin + hair * (HAIR_COLOUR - skin)) * is_skin[:, None], cover])
    return replace(head, rest_mm=rest, coat=coat)


def _within(outline: list[tuple[int, int]], rest: np.ndarray, edge_mm: float) -> np.ndarray:
    """1 inside the outline and 0 outside, with a soft edge of this width."""
    depths = np.array([cv2.pointPolygonTest(np.float32(outline), (z, y), True) for _, y, z in rest.tolist()])
    share = np.clip(0.5 + depths / edge_mm, 0, 1)
    return share * share * (3 - 2 * share)


def _openness(rest: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Ambient occlusion: the share of the light, most of it from above, that reaches each vertex."""
    facing, lit, offered = normals(rest, triangles), np.zeros(len(rest)), np.zeros(len(rest))
    for turn in Rotation.random(200, random_state=0).as_matrix():
        places = np.float32(rest @ turn.T + 300)
        column, row = np.int32(np.rint(places[:, :2])).T
        nearest = rasterise(places, triangles, 600, 600)[0][row, column]
        is_lit = (nearest < 0) | (places[:, 2] < places[triangles[nearest], 2].max(axis=1) + 1)
        light = np.maximum(-facing @ turn[2], 0) * (1.1 + turn[2, 1])
        lit, offered = lit + is_lit * light, offered + light
    return (lit / offered)[KDTree(rest).query(rest, 5)[1]].mean(axis=1)


if __name__ == "__main__":
    main()
