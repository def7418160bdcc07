"""The one error model: a 95 % half-width whose square is a non-negative weighted sum of squared covariates.

A covariate is something that makes a value less sure, such as a turn of the head, and is zero in an ideal picture. The
constant 1 is one of them, and its weight is the least error. tools/fitting/errors.py fits the weights.
"""

import numpy as np
from numpy.typing import ArrayLike

from streamasym.core.arrays import Floats

Z_95 = 1.96


def half_width(weights: ArrayLike, covariates: ArrayLike) -> Floats:
    """A weight is the error for one unit of its covariate. Both run along the last axis."""
    terms = np.multiply(weights, covariates)
    return np.sqrt(np.vecdot(terms, terms))
