"""What dim light and a cheap camera do to a picture."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Exposure:
    """Applied in this order. `noise_levels` is an SD, and `quality` is JPEG's, which also smears the colours."""

    gain: float = 1.0
    saturation: float = 1.0
    blur_px: float = 0.0
    noise_levels: float = 0.0
    quality: int | None = None

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """From RGB levels of any type to 8 bits."""
        colours = self.saturation * np.eye(3) + (1 - self.saturation) * np.array([0.3, 0.59, 0.11])
        picture = cv2.transform(np.float32(image), self.gain * colours)
        if self.blur_px:
            picture = cv2.GaussianBlur(picture, (0, 0), self.blur_px)
        if self.noise_levels:
            picture += self.noise_levels * random.standard_normal((*picture.shape[:2], 1), np.float32)
        picture = cv2.convertScaleAbs(np.maximum(picture, 0))
        if self.quality is None:
            return picture
        coded = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
        return cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB)
