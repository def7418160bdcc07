from dataclasses import replace

import cv2
import numpy as np
import pytest

import streamasym
from streamasym.face.landmarks import anatomy, mesh, refinement
from streamasym.face.landmarks.anatomy import (
    HALFWAY_SITES,
    SITES,
    face_axes,
    locate_anatomy,
    place,
    shipped_fit,
)
from streamasym.face.landmarks.points import OUTWARD, PARTNERS, Point
from streamasym.media.images import read_image
from tools.data import hand_anatomy, hand_placed_points, iris_mm_per_px, london, true_anatomy
from tools.fitting import anatomy as fitting
from tools.fitting.anatomy_examples import Examples
from tools.synthetic.warps import Warp
from tools.synthetic.weakness import held_halves


@pytest.fixture(scope="module")
def points(finder, portrait):
    return finder.find(portrait)[0].points


def mirrored(rows, partners, image):
    return (rows[partners] * (-1, 1, 1) + (image.shape[1] - 1, 0, 0)).astype(np.float32)


def unrefined(image, points):
    idle = {name: (cells, hidden, 0 * output) for name, (cells, hidden, output) in shipped_fit().cascades.items()}
    return locate_anatomy(image, points, replace(shipped_fit(), cascades=idle))


def plain_describe(plane, x, y, cell, samples):
    from scipy.ndimage import map_coordinates

    steps = np.arange(refinement.SIDE + 2) - (refinement.SIDE + 1) / 2
    grid = np.stack(np.meshgrid(steps, steps), axis=-1)
    places = [
        ((grid + aside) @ cell[:, :2] + (x, y)).transpose(2, 0, 1)[::-1] for aside in refinement.SAMPLES[:samples]
    ]
    patch = np.mean([map_coordinates(plane.astype(float), at, order=1, mode="nearest") for at in places], axis=0)
    across, down = patch[1:-1, 2:] - patch[1:-1, :-2], patch[2:, 1:-1] - patch[:-2, 1:-1]
    around = (patch[1:-1, 2:] + patch[1:-1, :-2] + patch[2:, 1:-1] + patch[:-2, 1:-1]) / 4
    across, down = np.array([across, down]) * refinement.MID_GREY / (around + refinement.BLACK_LEVEL)
    edges = np.array([across, down, abs(across), abs(down), abs(across + down), abs(across - down)])
    edges /= (across**2 + down**2 + refinement.FAINT_EDGE**2) ** 0.25
    nodes = np.arange(refinement.NODES)[:, None]
    pool = np.maximum(1 - abs(np.arange(refinement.SIDE) / refinement.NODE_SPACING - nodes), 0)
    features = np.einsum("ar,crs,bs->acb", pool, edges, pool).ravel()
    return features / np.sqrt(features @ features + features.size * refinement.FAINT_EDGE**2)


def plain_descend(plane, start, axes, cascade):
    moves = np.zeros((len(start), 2))
    for cell_mm, hidden, output in zip(*cascade, strict=True):
        places = start + moves @ axes
        samples = 4 if cell_mm >= refinement.FOUR_SAMPLES_FROM_MM else 2
        edges = plain_describe(plane, *places.mean(axis=0)[:2], axes * cell_mm, samples)
        below = (places - places.mean(axis=0)) @ axes[1] / (axes[1] @ axes[1] * cell_mm * refinement.SIDE)
        units = np.r_[edges, below.clip(-0.5, 0.5), np.zeros(refinement.MAX_GROUP - len(start)), 1] @ hidden
        units[refinement.LINEAR_UNITS :] = units[refinement.LINEAR_UNITS :].clip(0)
        cells = (units @ output).reshape(-1, 2)[: len(start)]
        seen = min(np.linalg.norm(edges) / refinement.FULL_STRENGTH, 1)
        moves += seen * cell_mm * cells.clip(-refinement.LONGEST_STEP_CELLS, refinement.LONGEST_STEP_CELLS)
    return moves


def plain_anatomy(image, points, fit):
    """The numpy twin of every kernel behind `locate_anatomy`."""
    points = points.astype(float)
    left = (points[[263, 362]] - points[[33, 133]]).mean(axis=0) / mesh.EYE_SPAN_MM
    px_per_mm, down = np.linalg.norm(left), points[164] - points[9]
    down -= left * (down @ left) / px_per_mm**2
    down *= px_per_mm / np.linalg.norm(down)
    widths_mm = np.linalg.norm(points[[469, 474], :2] - points[[471, 476], :2], axis=1) / px_per_mm
    openings_mm = np.linalg.norm(points[[159, 386], :2] - points[[145, 374], :2], axis=1) / px_per_mm
    seen = np.interp(openings_mm, (3.5, 6.5), (0, 1))
    radii_mm = (seen * np.polyval(fit.iris[:2], widths_mm) + (1 - seen) * fit.iris[2]) / 2
    offsets = fit.offsets_mm.copy()
    offsets[6:10, 0] += [*radii_mm, *-radii_mm]
    rows = points[anatomy.ANCHORS].mean(axis=1)

    def slide(chosen, to):
        rows[chosen] += np.multiply.outer((to - rows[chosen]) @ left / px_per_mm**2, left)

    slide([14, 15, 22, 23], np.tile((rows[0:2] + rows[2:4]) / 2, (2, 1)))
    rows += np.outer(offsets[:, 0] * OUTWARD, left) + np.outer(offsets[:, 1], down)

    margins_mm = np.minimum(rows[:, :2], np.subtract(image.shape[1::-1], 1) - rows[:, :2]).min(axis=1) / px_per_mm
    trust = np.interp(margins_mm, (2, 8), (0, 1))
    facing = abs(np.cross(left, down)[2]) / px_per_mm**2
    trust *= np.interp(facing, (0.75, 0.9), (0, 1))
    trust[21] *= np.interp(facing, (0.92, 0.98), (0, 1))
    trust[:6] *= np.tile(np.interp(openings_mm, (2, 4.5), (0, 1)), 3)

    def refine(sites):
        for name, site in sites.items():
            before = rows.copy()
            for group, axes in zip(site.rows, np.array([[-left, down], [left, down]]), strict=True):
                moves = plain_descend(image[..., 1], before[group], axes, fit.cascades[name])
                shares = trust[group] * np.minimum(1, site.furthest_mm / np.linalg.norm(moves, axis=1))
                rows[group] += (shares / np.where(OUTWARD[group], 1, 2))[:, None] * moves @ axes

    start = rows.copy()
    refine(SITES)
    rows[6:10] += np.tile((rows - start)[4:6], (2, 1))
    rows[24:32] += anatomy.HALFWAY_SHARE * np.tile((rows - start)[18:20], (4, 1))
    slide(np.arange(24, 32), (np.tile(rows[18:20], (4, 1)) + np.repeat(rows[32:36], 2, axis=0)) / 2)
    slide(20, (rows[16:18].mean(axis=0) + points[[0, 37, 267, 164]].mean(axis=0)) / 2)
    aside_mm = (rows - start)[21] @ left / px_per_mm**2
    gain = np.interp(abs(aside_mm), (anatomy.CHIN_NOISE_MM, anatomy.CHIN_CLEAR_MM), (0, anatomy.CHIN_GAIN))
    rows[21] += gain * aside_mm * left
    refine(HALFWAY_SITES)
    return rows


@pytest.mark.parametrize(
    ("cut_px", "yaw_rad", "opening"), [(0, 0, 1), (215, 0, 1), (0, 0.3, 1), (0, 0.6, 1), (0, 0, 0.4)]
)
def test_kernels_match_plain_numpy(portrait, points, cut_px, yaw_rad, opening):
    cos, sin, centre = np.cos(yaw_rad), np.sin(yaw_rad), points.mean(axis=0)
    moved = np.float32((points - centre) @ [[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]] + centre - (cut_px, 0, 0))
    moved[159] = moved[145] + opening * (moved[159] - moved[145])
    image = portrait[:, cut_px:]
    np.testing.assert_allclose(locate_anatomy(image, moved), plain_anatomy(image, moved, shipped_fit()), atol=0.01)


def test_mirrored_image_and_points_give_mirrored_anatomy(portrait, points):
    other = locate_anatomy(portrait[:, ::-1], mirrored(points, mesh.mirror_partners(), portrait))
    np.testing.assert_allclose(mirrored(other, PARTNERS, portrait), locate_anatomy(portrait, points), atol=1e-3)


def test_symmetric_picture_gives_symmetric_points(finder, portrait, points):
    half = portrait[:, : round(float(points[mesh.PHILTRUM, 0]))]
    image = np.hstack([half, half[:, ::-1]])
    found = locate_anatomy(image, finder.find(image)[0].points)
    assert np.abs(mirrored(found, PARTNERS, image) - found)[:, :2].max() * iris_mm_per_px(found) < 0.05


@pytest.mark.parametrize(("roll_deg", "scale"), [(25, 1.0), (-90, 1.6), (170, 2.5)])
def test_follows_roll_scale_and_position(portrait, points, roll_deg, scale):
    matrix = cv2.getRotationMatrix2D((260, 220), roll_deg, scale) + np.array([[0, 0, 240.3], [0, 0, 280.6]])

    def carried(rows):
        return np.float32(np.column_stack([rows[:, :2] @ matrix[:, :2].T + matrix[:, 2], rows[:, 2] * scale]))

    found = locate_anatomy(cv2.warpAffine(portrait, matrix, (1000, 1000), flags=cv2.INTER_CUBIC), carried(points))
    assert np.abs(found - carried(locate_anatomy(portrait, points))).max() * iris_mm_per_px(found) < 0.3


def test_is_continuous_in_the_points(portrait, points):
    path = [locate_anatomy(portrait, points + np.float32(shift)) for shift in np.arange(-6, 6, 0.01)]
    assert np.abs(np.diff(path, axis=0)).max() < 0.1


def test_a_flat_image_corrects_nothing_and_noise_only_within_bounds(portrait, points):
    start = unrefined(portrait, points)
    np.testing.assert_allclose(locate_anatomy(np.full_like(portrait, 90), points), start, atol=1e-3)
    noise = np.random.default_rng(0).integers(0, 256, portrait.shape, np.uint8)
    moves_mm = np.linalg.norm(locate_anatomy(noise, points) - start, axis=1) / np.linalg.norm(face_axes(points)[0])
    moves_mm[Point.CHIN] /= 1 + anatomy.CHIN_GAIN
    for site in SITES.values():
        assert 0 < moves_mm[site.rows].min() <= moves_mm[site.rows].max() <= site.furthest_mm + 1e-3


@pytest.mark.parametrize("shape", [(1, 1, 3), (40, 3, 3), (300, 300)])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0, 0), (1e-4, 1), (1e4, 0), (1, -1e6)])
def test_any_picture_and_any_points_give_finite_numbers(points, shape, scale, shift):
    found = locate_anatomy(np.random.default_rng(1).integers(0, 256, shape, np.uint8), points * scale + shift)
    assert found.shape == (len(Point), 3)
    assert found.dtype == np.float32
    assert np.isfinite(found).all()
    assert 0 < iris_mm_per_px(found) < np.inf


def test_scale_is_the_iris_width(points):
    fit = shipped_fit()
    rows = place(points, face_axes(points), fit.offsets_mm, np.array([0, 1, 1]) * mesh.IRIS_DIAMETER_MM)
    assert iris_mm_per_px(rows) == pytest.approx(1 / np.linalg.norm(face_axes(points)[0]))


def test_a_shut_eye_ignores_the_networks_iris(portrait, points):
    shut = points.copy()
    shut[[159, 386]] = shut[[145, 374]]
    shrunk = shut.copy()
    shrunk[[469, 474]] = shrunk[[468, 473]]
    assert iris_mm_per_px(locate_anatomy(portrait, shrunk)) == pytest.approx(
        iris_mm_per_px(locate_anatomy(portrait, shut))
    )


def test_a_warp_moves_pixels_where_it_says():
    image, dot = np.zeros((100, 100), np.uint8), np.array([[58.0, 45.0]])
    image[44:47, 57:60] = 255
    warp = Warp(np.array([40, 50]), np.array([6.0, -4.0]), 35)
    moments = cv2.moments(warp.apply(image))
    assert np.linalg.norm(warp.move(dot) - dot) > 3
    np.testing.assert_allclose(np.divide([moments["m10"], moments["m01"]], moments["m00"]), warp.move(dot)[0], atol=0.3)


@pytest.mark.parametrize("row", [Point.MOUTH_LEFT, Point.BROW_RIGHT, Point.BROW_TOP_LEFT])
def test_a_one_sided_move_is_recovered(finder, data, row):
    shares, strays_mm = [], []
    for path in sorted((data / "london" / "neutral_front").glob("*.jpg"))[:4]:
        image, truth = read_image(path), true_anatomy(hand_placed_points(path))
        px_per_mm, face = 1 / iris_mm_per_px(truth), finder.find(image)[0]
        warped = Warp(truth[row], np.array([0, -3 * px_per_mm]), 20 * px_per_mm).apply(image)
        moved = locate_anatomy(warped, finder.refine(warped, face.crop).points) - locate_anatomy(image, face.points)
        shares.append(-moved[row, 1] / px_per_mm / 3)
        strays_mm.append(np.linalg.norm(moved[PARTNERS[row], :2]) / px_per_mm)
    assert 0.9 < np.mean(shares) < 1.1
    assert np.mean(strays_mm) < 0.4


@pytest.mark.parametrize(("name", "true_mm"), [("droop15-low", -13.4), ("droop15-withheld", -16.6)])
def test_a_deep_droop_is_given_in_full(data, name, true_mm):
    found = streamasym.measure(data / "faults" / f"{name}.jpg").differences["mouth_height_mm"]
    assert abs(found.value - true_mm) < found.error < 2.5
    assert 0.9 < found.value / true_mm < 1.1


def test_the_held_half_of_a_smile_stays_put(finder, data):
    rest, smile = (read_image(london(f"{kind}_front")["001"])[::2, ::2].copy() for kind in ("neutral", "smiling"))
    images = smile, *held_halves(rest, finder.find(rest)[0].points, smile, finder.find(smile)[0].points)
    whole, laid, right_held, _ = (locate_anatomy(image, finder.find(image)[0].points) for image in images)
    whole_mm, half_mm = (
        np.linalg.norm((one - laid)[:, :2], axis=1) * iris_mm_per_px(laid) for one in (whole, right_held)
    )
    assert half_mm[Point.MOUTH_RIGHT] < 0.5 < 3 < whole_mm[Point.MOUTH_RIGHT]
    assert half_mm[Point.MOUTH_LEFT] == pytest.approx(whole_mm[Point.MOUTH_LEFT], rel=0.1)


def test_the_lips_and_the_brows_tops_lie_near_the_hand_placed_points(data):
    face = streamasym.measure(london("neutral_front")["001"])
    misses_mm = (face.anatomy[:, :2] - hand_anatomy("001"))[Point.BROW_TOP_RIGHT :] * face.mm_per_px
    assert np.abs(misses_mm[:, 1]).max() < 2


def test_the_mouth_corners_of_a_person_outside_the_fit_lie_near_the_hand_placed_ones(finder, data):
    misses_mm = []
    for path in sorted((data / "webmorph" / "zoom").glob("*.jpg")):
        image = read_image(path)
        found = locate_anatomy(image, finder.find(image)[0].points)
        corners_px = found[[Point.MOUTH_RIGHT, Point.MOUTH_LEFT], :2]
        misses_mm += [(corners_px - hand_placed_points(path)[[29, 45]]) * iris_mm_per_px(found)]
    assert np.linalg.norm(misses_mm, axis=2).max() < 0.2 * mesh.IRIS_DIAMETER_MM
    assert np.abs(misses_mm)[..., 1].mean() < 0.3


def test_refitting_one_site_teaches_it_and_keeps_every_other_weight(portrait, points, monkeypatch, tmp_path):
    monkeypatch.setattr(fitting, "trainings", lambda site: [fitting.Training(updates=150)] * len(site.cells_mm))
    before, corners = locate_anatomy(portrait, points), [Point.MOUTH_RIGHT, Point.MOUTH_LEFT]
    truth_px = before[:, :2] + 3 * face_axes(points)[1, :2]
    made = Examples(*(np.array([one] * 60) for one in (portrait[..., 1], points, truth_px, 0, "001", True)))
    fitting.save(fitting.refit(shipped_fit(), ["mouth"], made, []), tmp_path / "fit.npz")
    after = locate_anatomy(portrait, points, anatomy.load_fit(tmp_path / "fit.npz"))
    assert np.abs(after[corners, :2] - truth_px[corners]).max() * iris_mm_per_px(after) < 1
    with np.load(anatomy.FIT_FILE) as old, np.load(tmp_path / "fit.npz") as new:
        assert {name for name in old if not np.array_equal(old[name], new[name])} == {"mouth_hidden", "mouth_output"}
