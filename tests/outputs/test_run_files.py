import streamasym
from streamasym.face.estimator import Estimator
from streamasym.media.images import write_image
from streamasym.outputs.run_files import RunFiles
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.results import ResultBuilder
from streamasym.views.live.scene import Scene


def test_points_by_hand_that_are_hidden_for_a_while_stay_one_track(portrait, tmp_path):
    landmarks = streamasym.measure(portrait).landmarks
    points = [landmarks[name] for name in ("eye_inner_right", "eye_inner_left", "philtrum")]
    (frames := tmp_path / "frames").mkdir()
    write_image(frames / "0.png", portrait)
    (seen,) = streamasym.analyze(frames, points=points)
    (face,) = seen.faces

    files, estimator, scene, builder = RunFiles(), Estimator(), Scene(), ResultBuilder()
    files.begin(tmp_path)
    for frame, pictures in enumerate([[face.normalised], [], [0 * face.normalised]]):
        observed = estimator.step(portrait, [face] * len(pictures), pictures)
        result = builder.build(frame, frame / 30, portrait, observed, pictures, [None] * len(pictures))
        files.add(result)
        scene.update(result)
    assert not result.faces[0].is_best and scene.main.best.frame == 0
    files.end(RunEnded(Ending.COMPLETE))
    (track,) = files.summary.tracks
    assert (track.first_frame, track.last_frame, track.best_frame) == (0, 2, 0)
    assert "in frame 0" in (tmp_path / track.report).read_text(encoding="utf-8")
