"""Expressions as people make them: each of several shapes at its own strength, and often more on one side."""

from collections import Counter

import numpy as np

Weights = dict[str, float]
# For each expression, its shapes with the least and the greatest weight. A negative draw leaves the shape out.
UPPER_FACE = {
    "brow_raise": {"browInnerUp": (0.4, 1.2), "browOuterUp": (0.4, 1.2), "eyeWide": (-0.8, 0.8)},
    "eye_closure": {"eyeBlink": (1.0, 1.3)},
    "tight_closure": {"eyeBlink": (1.2, 1.5), "eyeSquint": (0.5, 1), "cheekSquint": (0.4, 1), "browDown": (0.4, 1.1)},
    "frown": {"browDown": (0.4, 1.2), "eyeSquint": (-0.4, 0.9), "eyeBlink": (-0.4, 0.4), "browInnerUp": (-1.5, 0.5)},
    "squint": {"eyeSquint": (0.3, 1), "cheekSquint": (0, 0.8), "eyeBlink": (-0.2, 0.4)},
}
_TEETH = {"mouthUpperUp": (0.05, 0.55), "mouthLowerDown": (0.1, 0.9), "jawOpen": (-0.05, 0.16)}
_SMILE = {
    "mouthSmile": (0.45, 1.1),
    "cheekSquint": (-0.2, 0.8),
    "mouthDimple": (-0.6, 0.5),
    "mouthStretch": (-0.6, 0.3),
}
MOUTH = {
    "smile": _SMILE | {"mouthPress": (-1, 0.5), "mouthShrugLower": (-0.6, 0.2)},
    "smile open": _SMILE | _TEETH,
    "pucker": {"mouthPucker": (0.5, 1.1), "mouthFunnel": (-0.5, 0.5), "jawOpen": (-0.1, 0.06)},
    "snarl": {
        **{"noseSneer": (0.2, 1), "mouthUpperUp": (0.4, 1.1), "cheekSquint": (-0.4, 0.7), "mouthFrown": (-0.7, 0.6)},
        **{"mouthLowerDown": (-0.6, 0.6), "mouthStretch": (-0.6, 0.4), "mouthSmile": (-0.4, 0.2)},
    },
    "lower_lip": {"mouthLowerDown": (0.8, 1.5), "mouthStretch": (-0.2, 0.6), "mouthFrown": (-0.5, 0.4)},
    "disgust": {
        **{"noseSneer": (-0.3, 1), "mouthShrugLower": (0.1, 0.8), "mouthShrugUpper": (-0.3, 0.7)},
        **{
            "mouthFrown": (-0.2, 1),
            "mouthStretch": (-0.5, 0.6),
            "cheekSquint": (-0.3, 0.8),
            "mouthDimple": (-0.6, 0.4),
        },
    },
    "pressed": {
        **{"mouthPress": (0.2, 1), "mouthRollLower": (-0.3, 0.5), "mouthRollUpper": (-0.3, 0.5)},
        **{"mouthShrugLower": (-0.3, 0.5), "mouthDimple": (-0.5, 0.5), "mouthStretch": (-0.5, 0.4)},
    },
    "grimace": {
        "mouthStretch": (0.5, 1.1),
        "mouthFrown": (-0.3, 0.8),
        "jawOpen": (-0.1, 0.2),
        "noseSneer": (-0.6, 0.6),
    },
    "aside": {"mouthLeft": (0.3, 0.8)},
    "open": {
        "jawOpen": (0.08, 0.55),
        "mouthFunnel": (-0.6, 0.5),
        "mouthStretch": (-0.5, 0.3),
        "mouthUpperUp": (-0.5, 0.3),
    },
}
_OF_BOTH_SIDES = ("jaw", "mouthRoll", "mouthShrug", "mouthLeft")
_DROOP = {"mouthFrown": (0.3, 1.2), "mouthSmile": (-0.3, 0), "browDown": (0, 0.8), "eyeSquint": (-0.6, 0)}
_DRAG = 0.35
"""The greatest weight with which a smile on one side alone pulls the whole mouth its way."""


def drawn_expression(name: str, sides: tuple[float, float], random: np.random.Generator) -> Weights:
    """One of `UPPER_FACE` or `MOUTH`, with the right and the left side at these strengths."""
    weights: Weights = {}
    for shape, (least, most) in (UPPER_FACE | MOUTH)[name].items():
        weight = max(random.uniform(least, most), 0.0)
        if shape.startswith(_OF_BOTH_SIDES):
            weights["mouthRight" if shape == "mouthLeft" and sides[0] > sides[1] else shape] = weight * max(sides)
        else:
            weights |= {shape + "_R": weight * sides[0], shape + "_L": weight * sides[1]}
    if name.startswith("smile"):
        weights["mouthRight" if sides[0] > sides[1] else "mouthLeft"] = _DRAG * random.random() * np.ptp(sides)
    return weights


def drawn_droop(side: int, random: np.random.Generator) -> Weights:
    """A resting face of which one side hangs, and is pulled toward the other."""
    weights = {shape + ("_R", "_L")[side]: random.uniform(*bounds) for shape, bounds in _DROOP.items()}
    return weights | {("mouthLeft", "mouthRight")[side]: random.uniform(0, 0.45)}


def together(*parts: Weights) -> Weights:
    total: Counter[str] = Counter()
    for part in parts:
        total.update(part)
    return dict(total)
