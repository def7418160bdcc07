"""The unit that is enrolled and matched: one face, cut out and levelled, with its points."""

import io

import msgspec
import numpy as np
from PIL import Image

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import transform, warp_filtered
from streamasym.face.estimator import observe_still
from streamasym.face.landmarks.network import CROP_MARGIN, crop_around
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality
from streamasym.media.images import encode_image

SAMPLE_PX = 256
# Each limit lies just beyond the worst captures on which the fusion is calibrated.
MAX_YAW_DEG = 25.0
MAX_PITCH_DEG = 27.0
MIN_FACE_PX = 60.0
MIN_EXPOSURE = 0.25
MIN_SHARPNESS = 0.2
MIN_EVEN_LIGHT = 0.1
_MAX_SAMPLES_PER_PIXEL = 16


class Sample(msgspec.Struct, frozen=True, eq=False):
    """A face as it is enrolled and matched.

    `pixels` is a square RGB crop, 1.5 times the face, with the eyes level; `points` is (478, 3) in its pixels.
    `face_px` is the longer side of the face's box in the source, where `pose` and `quality` too were measured.
    """

    pixels: Pixels
    points: Floats
    face_px: float
    pose: Pose
    quality: Quality


def take_sample(image: Pixels, points: Floats) -> Sample:
    """Copy a face out of an image. `points` must be mirror-exact, as `FaceFinder` gives them."""
    crop = crop_around(points)
    matrix = crop.matrix(SAMPLE_PX)
    pixels = warp_filtered(image, matrix, (SAMPLE_PX, SAMPLE_PX), most=_MAX_SAMPLES_PER_PIXEL)
    to_crop = np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))[:2]
    moved = np.column_stack([transform(points[:, :2], to_crop), points[:, 2] * SAMPLE_PX / crop.side_px])
    seen = observe_still(image, points)
    return Sample(pixels, moved.astype(np.float32), face_size_px(points), seen.pose, seen.quality)


def face_size_px(points: Floats) -> float:
    """The longer side of the box around the points, with the eyes level."""
    return crop_around(points).side_px / CROP_MARGIN


def flaw(face_px: float, pose: Pose, quality: Quality) -> str | None:
    """Why a face can be neither enrolled nor judged, or None if it can."""
    if face_px < MIN_FACE_PX:
        return f"the face is {int(face_px)} pixels high and needs {MIN_FACE_PX:.0f}"
    if abs(pose.yaw_deg) > MAX_YAW_DEG or abs(pose.pitch_deg) > MAX_PITCH_DEG:
        return "the face is turned away from the camera"
    if quality.exposure < MIN_EXPOSURE:
        return "the face is too dark or too bright"
    if quality.sharpness < MIN_SHARPNESS:
        return "the face is blurred"
    if quality.even_light < MIN_EVEN_LIGHT:
        return "the light is one-sided"
    return None


class _Record(msgspec.Struct):
    """A sample as the gallery stores it, without loss. A change here needs a new format version."""

    png: bytes
    points: bytes
    face_px: float
    pose: Pose
    quality: Quality


def pack(sample: Sample) -> bytes:
    png, points = encode_image(sample.pixels, "png"), sample.points.astype("<f4").tobytes()
    record = _Record(png, points, sample.face_px, sample.pose, sample.quality)
    return msgspec.msgpack.encode(record, enc_hook=float)


def unpack(packed: bytes) -> Sample:
    record = msgspec.msgpack.decode(packed, type=_Record)
    pixels = np.array(Image.open(io.BytesIO(record.png), formats=["PNG"]))
    points = np.frombuffer(record.points, "<f4").reshape(-1, 3).astype(np.float32)
    return Sample(pixels, points, record.face_px, record.pose, record.quality)
