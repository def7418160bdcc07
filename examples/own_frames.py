"""Feed your own frames, and save the best one with the overlay: python own_frames.py VIDEO PICTURE"""

import sys

import av
from PIL import Image

import streamasym

if len(sys.argv) != 3:
    sys.exit(__doc__)

with av.open(sys.argv[1]) as video, streamasym.Analyzer() as analyzer:
    for frame in video.decode(video=0):
        result = analyzer.process(frame.to_ndarray(format="rgb24"), frame.time)
        for face in result.faces:
            print(f"{result.time_s:.2f}", face.track, *face.landmarks["mouth_left"])
            if face.is_best:
                Image.fromarray(streamasym.draw(result)).save(sys.argv[2])
