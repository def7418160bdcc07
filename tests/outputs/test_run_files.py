from msgspec.structs import replace

import streamasym
from streamasym.media.images import write_image
from streamasym.outputs.run_files import RunFiles


def test_points_by_hand_that_are_hidden_for_a_while_stay_one_track(portrait, tmp_path):
    landmarks = streamasym.measure(portrait).landmarks
    points = [landmarks[name] for name in ("eye_inner_right", "eye_inner_left", "philtrum")]
    (frames := tmp_path / "frames").mkdir()
    write_image(frames / "0.png", portrait)
    (seen,) = streamasym.analyze(frames, points=points)
    (face,) = seen.faces
    poorer = replace(face, is_best=True, quality=replace(face.quality, score=0.0))

    files = RunFiles(tmp_path, "clip")
    for frame, faces in enumerate([[face], [], [poorer]]):
        files.add(replace(seen, frame=frame, time_s=frame / 30, faces=faces))
    (track,) = files.finish("complete").tracks
    assert (track.first_frame, track.last_frame, track.best_frame) == (0, 2, 0)
    assert "in frame 0" in (tmp_path / track.report).read_text(encoding="utf-8")
