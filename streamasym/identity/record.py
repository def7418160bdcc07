"""A sample as the gallery stores it, without loss. A change here needs a new format version."""

import io

import msgspec
import numpy as np
from PIL import Image

from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality
from streamasym.identity.sample import Sample
from streamasym.media.images import encode_image


class _Record(msgspec.Struct):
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
