from contextlib import closing

from streamasym.pipeline.sink import Sink
from streamasym.pipeline.supervisor import Stop
from streamasym.recording.history import History
from streamasym.recording.player import Player
from streamasym.recording.reader import Recording
from streamasym.recording.replay import replay
from streamasym.recording.setup import Overrides, set_up
from streamasym.views.live.scene import Scene
from streamasym.views.window.playback import Playback


class LateViewer(Sink):
    """Seeks each frame in turn, and like a page that has just opened it sees nothing but the frame that it sought."""

    def __init__(self, player, frames, stop):
        self.player, self.frames, self.stop, self.scenes, self.s_means = player, frames, stop, [], {}

    def add(self, result):
        self.newest = result
        self.s_means[result.time_s] = result.faces[0].s_mean

    def idle(self):
        self.scenes.append(Scene())
        self.scenes[-1].update(self.newest)
        self.player.seek(self.frames.pop(0)) if self.frames else self.stop.ask()


def test_a_seek_shows_that_frame_with_the_recorded_curve(kept, tmp_path):
    with Recording(kept) as recording, closing(History(recording, tmp_path)) as history:
        setup, player, stop = set_up(recording, Overrides()), Player(recording.moments), Stop()
        moments = [recording.moments[position] for position in (0, 4, 2, 3)]
        viewer = LateViewer(player, [moment.frame for moment in moments[1:]], stop)
        with closing(replay(recording, setup.settings, setup.door)) as steps:
            Playback((step.result for step in steps), history, player, None, viewer).run(stop)
    assert [scene.frame for scene in viewer.scenes] == [moment.frame for moment in moments]
    assert [len(scene.main.times_s) for scene in viewer.scenes] == [1, 5, 3, 4]
    for scene in viewer.scenes:
        assert list(scene.main.s_means) == [viewer.s_means[time_s] for time_s in scene.main.times_s]
