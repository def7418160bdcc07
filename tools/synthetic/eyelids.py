"""Eyes with a known gap, from wide open to shut: real ones whose lids are moved, and rendered ones.

An eye is a picture in its own axes, with the three colours first: x runs toward the ear, y down, and a pixel is
`MM_PER_PX` wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from streamasym.demo.head import BLINKS, Head
from streamasym.demo.rendering import NECK_MM, Appearance, Camera, Renderer
from streamasym.face.landmarks.mesh import EYE_SPAN_MM
from streamasym.face.quality.pose import Pose, rotation_of
from tools.synthetic.exposure import Exposure

MM_PER_PX = 0.5
WIDTH, HEIGHT = 96, 80
ORIGIN_PX = np.array([47.5, 43.0])
"""Where the middle of the eye's corners lies."""
X_MM = ((np.arange(WIDTH) - ORIGIN_PX[0]) * MM_PER_PX).astype(np.float32)
Y_MM = ((np.arange(HEIGHT) - ORIGIN_PX[1]) * MM_PER_PX).astype(np.float32)[:, None]
COLUMNS = np.tile(np.arange(WIDTH, dtype=np.float32), (HEIGHT, 1))
MIDDLE = WIDTH // 2
GAP_SHARES = (0.42, 0.08, 0.34, 0.16)
"""Of rendered eyes: shut, all but shut, a slit, and open."""
Random = np.random.Generator


@dataclass(frozen=True)
class Eye:
    """`upper_mm` and `lower_mm` are the lids' margins in each column. `source_mm` is the photo's pixel size."""

    picture: np.ndarray
    upper_mm: np.ndarray
    lower_mm: np.ndarray
    source_mm: float

    @property
    def gap_mm(self) -> float:
        return float(self.lower_mm[MIDDLE] - self.upper_mm[MIDDLE])


def to_photo(frame: np.ndarray) -> np.ndarray:
    """The affine map from an eye's picture to the photo in which it has this frame."""
    axes = frame[1:, :2].T * MM_PER_PX
    return np.column_stack([axes, frame[0, :2] - axes @ ORIGIN_PX])


def cut_eye(image: np.ndarray, frame: np.ndarray, upper_px: np.ndarray, lower_px: np.ndarray) -> Eye:
    """The eye in one of `eye_frames`, given points along each lid from corner to corner."""
    axes = frame[1:, :2].T
    source_mm = 1 / np.linalg.norm(frame[1])
    if source_mm < MM_PER_PX:
        image = cv2.GaussianBlur(image, (0, 0), 0.3 * MM_PER_PX / source_mm)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(image, to_photo(frame), (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    margins = []
    for lid_px in (upper_px, lower_px):
        x, y = np.linalg.solve(axes, (lid_px - frame[0, :2]).T)
        margin = np.interp(X_MM, np.sort(x), y[np.argsort(x)]).astype(np.float32)
        smooth = cv2.GaussianBlur(margin[None], (0, 0), 2.5)[0]
        margins.append(smooth + (margin - smooth)[MIDDLE] * _bell(X_MM / 8))
    return Eye(_planes(picture), margins[0], np.maximum(*margins), source_mm)


def with_gap(eye: Eye, gap_mm: float, random: Random) -> Eye:
    """The lids slide over the eyeball, or off it, until `gap_mm` is left between them."""
    profile = (eye.lower_mm - eye.upper_mm) / eye.gap_mm
    closing_mm = eye.gap_mm - gap_mm
    lower_share = random.uniform(0, 0.6) if random.random() < 0.35 else random.uniform(-0.05, 0.15)
    squeezed = gap_mm == 0 and random.random() < 0.5
    if squeezed:
        lower_share = random.uniform(0.2, 0.9)
    if closing_mm < 0 and random.random() < 0.25:
        lower_share = random.uniform(0.3, 1)
    rise_mm, drop_mm = lower_share * closing_mm * profile, (1 - lower_share) * closing_mm * profile
    upper_mm, lower_mm = eye.upper_mm + drop_mm, eye.lower_mm - rise_mm
    above, below = upper_mm - Y_MM, Y_MM - lower_mm
    cheek_row = min(round(ORIGIN_PX[1] + (eye.lower_mm[MIDDLE] + 4) / MM_PER_PX), HEIGHT - 8)
    skin = cv2.blur(eye.picture[:, cheek_row : cheek_row + 8].mean(axis=1), (15, 1))[:, None]

    stretched_mm = random.uniform(1.5, 11) + abs(closing_mm)
    fixed = _step((above - random.uniform(0, 1.5)) / stretched_mm)
    upper = _sample(eye.picture, Y_MM - drop_mm * (1 - fixed) - random.uniform(0, 0.7) * profile * (1 - fixed))
    lower = _sample(eye.picture, Y_MM + (rise_mm + 0.4 * profile) * (1 - _step(below / random.uniform(7, 16))))
    if closing_mm > 2 and random.random() < 0.7:
        reach = _step((drop_mm + random.uniform(1, 7) * profile - above) / random.uniform(2, 5))
        cover = reach * _step(2 * profile) * random.uniform(0.6, 1) * min(closing_mm / 6, 1)
        upper += cover * (_lid_skin(skin, above, random) - upper)

    painted = closing_mm < 0 or random.random() < 0.35
    ball = _eyeball(skin[..., MIDDLE, None], random) if painted else eye.picture
    ball = ball * (1 - random.uniform(0, 0.6) * min(abs(closing_mm) / 4, 1) * _bell(above / random.uniform(1, 3)))
    soft_mm = max(MM_PER_PX, eye.source_mm)
    picture = lower + _step(0.5 - below / soft_mm) * _step(2 * (lower_mm - upper_mm)) * (ball - lower)
    picture += _step(0.5 + above / soft_mm) * (upper - picture)
    if gap_mm < 1 or random.random() < 0.8:
        picture *= 1 - _lashes(above, profile, gap_mm, soft_mm, random)
    if squeezed or (gap_mm < 7 and random.random() < 0.25):
        picture = _squeezed(picture, above, below, random)
    return replace(eye, picture=picture, upper_mm=upper_mm, lower_mm=lower_mm)


def rendered_eyes(head: Head, side: int, count: int, random: Random) -> Iterator[Eye]:
    """One eye of a solid head under one lamp, with any gaze, squint and turn; mostly narrow or shut."""
    corners = head.rest_mm[head.lids[side][0][[0, -1]]].mean(axis=0)
    size_mm = np.linalg.norm(head.pupils_mm[1] - head.pupils_mm[0]) / EYE_SPAN_MM
    camera = Camera(
        (WIDTH, HEIGHT), 1 / (MM_PER_PX * size_mm), eyes_mm=(0, (ORIGIN_PX[1] - (HEIGHT - 1) / 2) * MM_PER_PX)
    )
    renderer, end = Renderer(head, camera, Appearance.drawn(random)), BLINKS[side][-2:]
    for _ in range(count):
        squint = random.random() if random.random() < 0.45 else 0.0
        weights = {name + end: squint * random.uniform(0.3, 1.1) for name in ("eyeSquint", "cheekSquint", "browDown")}
        if not squint:  # A palsy lets the lower lid sag.
            weights = {"eyeSquint" + end: -0.7 * random.random() ** 2, "browOuterUp" + end: random.uniform(-0.5, 0.6)}
        gap_mm = random.choice(
            [-1, random.uniform(0.3, 2), random.uniform(2, 5.5), random.uniform(5, 13)], p=GAP_SHARES
        )
        weights[BLINKS[side]] = head.blink_to(gap_mm, side, weights)
        rolled = 0 < gap_mm < 8 and random.random() < 0.45
        gaze_deg = random.normal(0, 12), random.uniform(20, 55) if rolled else random.normal(-3, 8) * (gap_mm > 0)
        pose = Pose(random.normal(0, 12), random.normal(0, 9), 0.0)
        shift_mm = -(rotation_of(pose) @ (corners - NECK_MM) + NECK_MM)
        shot = renderer.render(weights, pose, gaze_deg, shift_mm, lids_follow=False)
        outward = slice(None, None, 2 * side - 1)
        upper_mm, lower_mm = (
            cv2.blur(np.float32(margin[None, outward] - ORIGIN_PX[1]) * MM_PER_PX, (5, 1))[0]
            for margin in shot.margins_px(side)
        )
        picture = _planes(shot.image[:, outward])
        if gap_mm < 0 and random.random() < 0.5:  # Dense lashes, which are one dark band from afar.
            picture *= 1 - _lashes(upper_mm - Y_MM, np.maximum(1 - (X_MM / 14) ** 2, 0), 0.0, MM_PER_PX, random)
        if gap_mm < 7 and random.random() < squint:
            picture = _squeezed(picture, upper_mm - Y_MM, Y_MM - lower_mm, random)
        yield Eye(picture, upper_mm, lower_mm, MM_PER_PX)


def warped(eye: Eye, random: Random) -> Eye:
    """Lids and eyeball stretched together, as by a retouch; also other shapes of eye, and of the brow above it."""
    rows_mm = Y_MM - random.normal(0.3, 2.0) * np.minimum((X_MM / 13) ** 2, 1.5)
    for centre_mm, largest_mm in ((eye.upper_mm[MIDDLE] + random.uniform(-2, 1), 4.0), (random.choice([-17, 6]), 3.0)):
        shift_mm = random.uniform(-1, 1) * largest_mm * random.random() ** 0.5
        radius_mm = max(4.0, 1.3 * abs(shift_mm)) + random.uniform(0, 7)
        across = _bell((X_MM - random.normal(0, 2)) / random.uniform(7, 16))
        rows_mm = rows_mm - shift_mm * across * _bell((rows_mm - float(centre_mm) - shift_mm) / radius_mm)
    moves = [
        np.interp(lid[MIDDLE], rows_mm[:, MIDDLE], Y_MM[:, 0]) - lid[MIDDLE] for lid in (eye.upper_mm, eye.lower_mm)
    ]
    return Eye(_sample(eye.picture, rows_mm), eye.upper_mm + moves[0], eye.lower_mm + moves[1], eye.source_mm)


def photographed(eye: Eye, random: Random) -> np.ndarray:
    """The picture through glasses, under other lamps and by a poorer camera, as an RGB image."""
    picture = np.maximum(eye.picture, 1) / 255
    if random.random() < 0.2:
        picture = _glasses(picture, random)
    if random.random() < 0.3:  # Deep sockets under a ceiling lamp, or eye shadow.
        spot = _bell((X_MM - random.normal(-3, 6)) / random.uniform(8, 22))
        picture = picture * (
            1 - random.uniform(0, 0.75) * spot * _bell((Y_MM + random.uniform(0, 9)) / random.uniform(4, 11))
        )
    if random.random() < 0.25:  # The edge of a cast shadow.
        angle = random.uniform(0, 2 * np.pi)
        beyond = X_MM * float(np.cos(angle)) + Y_MM * float(np.sin(angle)) + random.uniform(-14, 14)
        picture = picture * (1 - random.uniform(0.3, 0.9) * _step(beyond / random.uniform(2, 14)))
    picture = np.float32(picture) ** np.float32(np.exp(random.uniform(-0.5, 0.6) + random.normal(0, 0.06, (3, 1, 1))))
    level = np.exp(random.uniform(np.log(12), np.log(60))) if random.random() < 0.15 else random.uniform(60, 200)
    black = np.float32(level * (random.uniform(-0.12, 0.15) + random.normal(0, 0.025, (3, 1, 1))))
    balance = np.float32(np.exp(random.normal(0, 0.08, (3, 1, 1))) * level / picture.mean())
    picture = cv2.merge(np.minimum(picture * _mottle(random, random.uniform(0, 0.25)) * balance + black, 255))
    shrink = 1.0 if random.random() < 0.35 or eye.source_mm > 1.2 else random.uniform(0.28, 0.9)
    small = cv2.resize(picture, (round(WIDTH * shrink), round(HEIGHT * shrink)), interpolation=cv2.INTER_AREA)
    if random.random() < 0.2:
        small += random.uniform(0.3, 1.2) * (small - cv2.blur(small, (3, 3)))
    exposure = Exposure(
        saturation=0.0 if random.random() < 0.2 else random.uniform(0.3, 1.4),
        blur_px=random.uniform(0.4, 2.6) * shrink if random.random() < 0.45 else 0.0,
        noise_levels=random.uniform(0, 2.2) ** 2,
        quality=int(random.integers(35, 92)) if random.random() < 0.5 else None,
    )
    return cv2.resize(exposure.apply(small, random), (WIDTH, HEIGHT))


def _lid_skin(skin: np.ndarray, above: np.ndarray, random: Random) -> np.ndarray:
    """An unfolded lid: a lit bulge, with a faint crease and wrinkles along the margin."""
    bulge = _bell((X_MM - random.normal(0, 3)) / random.uniform(5, 12)) * _bell((above - random.uniform(2, 7)) / 4)
    crease = _bell((above - random.uniform(2.5, 10)) / random.uniform(0.4, 1.3))
    shade = random.uniform(0.55, 1.05) + random.uniform(0, 0.45) * bulge
    tint = np.float32(np.exp(random.normal((0.02, -0.02, -0.01), 0.025)))[:, None, None]
    return skin * tint * shade * (1 - 0.4 * random.random() ** 2 * crease) * _mottle(random, 0.06, (24, 8))


def _squeezed(picture: np.ndarray, above: np.ndarray, below: np.ndarray, random: Random) -> np.ndarray:
    """As in a wink or a laugh: the brow is drawn down, the lids are folded, and the lower one rolls out."""
    drawn_mm = random.uniform(0, 7) * _step((above - 1.5) / 8)
    picture = _sample(picture, Y_MM - drawn_mm)
    roll = _bell((below - random.uniform(1.8, 3.5)) / random.uniform(0.8, 1.8)) * _bell(X_MM / 14)
    picture *= 1 + random.uniform(0, 0.35) * roll
    for beyond in (above, below, below):
        fold = _bell((beyond - random.uniform(2.5, 8) - random.normal(0, 0.1) * X_MM) / random.uniform(0.4, 1.2))
        picture *= 1 - random.uniform(0, 0.5) * fold * _bell((X_MM - random.normal(0, 6)) / 14)
    return picture


def _eyeball(skin: np.ndarray, random: Random) -> np.ndarray:
    """An eyeball that looks anywhere, or is rolled up so that only sclera shows (Bell's phenomenon)."""
    rolled = random.random() < 0.3
    x, y = random.normal(0, 3), random.uniform(-12, -5) if rolled else random.normal(-1.5, 1.5)
    tint = np.float32(1 + random.uniform(-0.1, 0.6) * (skin / skin.mean() - 1))
    sclera = tint * min(float(skin.mean()) * random.uniform(0.55, 1.45) + random.uniform(0, 35), 250)
    pigment = np.float32(1 + random.uniform(-0.15, 0.35) * np.array([1, 0, -1]))[:, None, None]
    radius_mm = np.sqrt((X_MM - x) ** 2 + (Y_MM - y) ** 2)
    iris = sclera * pigment * random.uniform(0.08, 0.55) * (0.25 + 0.75 * _step(radius_mm - random.uniform(1, 2.5)))
    ball = sclera * (1 - random.uniform(0.15, 0.5) * np.minimum((X_MM / 13) ** 2, 1)) * _mottle(random, 0.05, (12, 12))
    ball += _step((random.uniform(5.6, 6.6) - radius_mm) / 0.9) * (iris - ball)
    glint = _bell((X_MM - x - random.normal(0, 1.5)) / 0.6) * _bell((Y_MM - y - random.normal(-1, 1)) / 0.6)
    return ball + random.uniform(0, 220) * glint


def _lashes(above: np.ndarray, profile: np.ndarray, gap_mm: float, soft_mm: float, random: Random) -> np.ndarray:
    """How much they darken each pixel. They hang down over the lower lid once the eye is shut."""
    along = _step(2.5 * (profile - max(profile[0], profile[-1]))) * (1 + random.uniform(0, 0.03) * X_MM)
    thick_mm = max(random.uniform(0.35, 1.4), 0.6 * soft_mm)
    if random.random() < 0.4:  # Eyeliner, or lashes that are pressed together.
        lumps = _mottle(random, 0.25, (1, 12))[0] * (0.4 + 0.6 * profile) * np.exp(random.uniform(0, 0.04) * X_MM)
        thick_mm = np.maximum(random.uniform(1, 2.6) * lumps, 0.4)
    line = _bell((above - 0.7 * min(gap_mm, 1) * thick_mm) / thick_mm)
    line = _step(random.uniform(1, 1.8) * line) * (0.95 - 0.7 * random.random() ** 1.5)
    longest_mm = 0.8 + random.choice([3.0, 8.0]) * max(1 - gap_mm / 7, 0) ** 2
    length_mm = random.uniform(0.3, longest_mm)
    hairs = cv2.resize(random.random((1, int(random.uniform(30, 70) * MM_PER_PX / soft_mm)), np.float32), (WIDTH, 1))
    slanted = (COLUMNS + above * (X_MM + random.uniform(0, 8)) * random.uniform(0, 0.15)).astype(np.float32)
    hairs = cv2.remap(hairs, slanted, 0 * COLUMNS, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    fringe = _step(0.5 - above / soft_mm) * _step(
        1 + above / (length_mm * (0.25 + 1.3 * hairs) * (0.3 + 0.7 * profile))
    )
    return np.minimum(along * (1 - (1 - line) * (1 - _step(random.uniform(0, max(2 - gap_mm / 2, 1)) * fringe))), 0.93)


def _glasses(picture: np.ndarray, random: Random) -> np.ndarray:
    x, y = (X_MM - random.normal(2, 3)) / random.uniform(19, 27), (Y_MM - random.normal(2, 4)) / random.uniform(11, 20)
    rim = _step(2 * _bell((np.sqrt(np.sqrt(x**4 + y**4)) - 1) / random.uniform(0.02, 0.09)))
    glare = _bell((X_MM - random.normal(0, 9)) / random.uniform(1, 6))
    glare = glare * _bell((Y_MM - random.normal(-3, 6)) / random.uniform(0.8, 4))
    return picture + rim * (random.random() ** 3 - picture) + random.random() ** 2 * glare + random.uniform(0, 0.1)


def _mottle(random: Random, spread: float, knots: tuple[int, int] = (4, 4)) -> np.ndarray:
    return cv2.resize(np.exp(spread * random.standard_normal(knots, np.float32)), (WIDTH, HEIGHT))


def _sample(picture: np.ndarray, rows_mm: np.ndarray) -> np.ndarray:
    rows = (rows_mm / MM_PER_PX + float(ORIGIN_PX[1])).astype(np.float32)
    planes = np.float32(picture)
    return np.array(
        [cv2.remap(each, COLUMNS, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for each in planes]
    )


def _planes(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)


def _bell(x: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(x * x, 30))


def _step(x: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(x, 0), 1)
