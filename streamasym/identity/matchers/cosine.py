"""Search by cosine. Templates are bytes, since the speed of a large search is that of reading it from memory."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel

_SCALE_BYTES = 4


class CosineSearch:
    """The templates and scores of a matcher whose features are at most of unit length."""

    def template(self, features: Floats) -> Floats:
        """The mean of the features as int8, then the four bytes of its float32 scale."""
        mean = features.mean(axis=0)
        scale = np.array([max(np.abs(mean).max(), 1e-12) / 127], np.float32)
        return np.concatenate([np.rint(mean / scale).astype(np.int8), scale.view(np.int8)])

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        """The mean of the cosines with a person's samples, so that more samples help no stranger."""
        templates = np.ascontiguousarray(templates)
        if templates.dtype != np.int8 or templates.shape[1] != len(probe) + _SCALE_BYTES:
            raise ValueError("these are not this matcher's templates")
        scale = np.float32(max(np.abs(probe).max(), 1e-12) / 4095)
        products = _products(np.rint(probe / scale).astype(np.int16), templates)
        return products * templates[:, -_SCALE_BYTES:].view(np.float32)[:, 0] * scale


@kernel
def _products(probe: Floats, templates: Floats) -> Floats:
    products = np.empty(len(templates), np.float32)
    for person in range(len(templates)):
        row, total = templates[person], np.int32(0)
        for index in range(len(probe)):
            total = np.int32(total + np.int32(probe[index]) * np.int32(row[index]))
        products[person] = total
    return products
