import json
import threading
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from streamasym.errors import InputError
from streamasym.jobs.run.delivery import deliver
from streamasym.media.interpretation import Interpretation
from streamasym.outputs.run_files import RunFiles
from streamasym.pipeline.events import Ending, RunEnded, TrackEnded
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import ResultBuilder, observations, warm_up_result
from streamasym.pipeline.sink import BackgroundWriter, Sink, SinkGroup


def complete():
    return RunEnded(Ending.COMPLETE)


@pytest.mark.parametrize("order", [1, -1])
def test_a_sink_that_fails_to_close_fails_the_run_for_all_in_any_order(order):
    failing, other = Mock(Sink), Mock(Sink)
    failing.close.side_effect = InputError("the disk is full")
    with pytest.raises(InputError, match="the disk is full"):
        list(deliver([warm_up_result()], SinkGroup([failing, other][::order]), None, complete))
    assert [call[0] for call in other.method_calls] == ["begin", "add", "close", "end"]
    other.end.assert_called_once_with(RunEnded(Ending.FAILED, "the disk is full", (TrackEnded(0),)))


def test_to_stop_reading_is_to_stop_the_run():
    sink = Mock(Sink)
    delivered = deliver([warm_up_result()] * 2, SinkGroup([sink]), None, complete)
    next(delivered)
    delivered.close()
    sink.end.assert_called_once_with(RunEnded(Ending.STOPPED, None, (TrackEnded(0),)))


@pytest.mark.parametrize(
    ("ended", "frame_count", "cause"),
    [
        (RunEnded(Ending.FAILED, "clip: cut short"), 9, "clip: cut short"),
        (RunEnded(Ending.STOPPED), 9, "stopped"),
        (RunEnded(Ending.STOPPED), None, None),
    ],
)
def test_only_a_track_that_was_open_says_that_the_input_ended_early(tmp_path, ended, frame_count, cause):
    seen, builder, sinks = warm_up_result(), ResultBuilder(), SinkGroup([RunFiles()])
    (face,), pictures = observations(seen.faces), [seen.faces[0].normalised]
    results = [builder.build(n, n / 30, seen.pixels, [replace(face, track=n)], pictures, [None]) for n in range(2)]
    sinks.connect(None, Ready("clip", frame_count is None, 30.0, frame_count, Interpretation(mirrored=True)))
    list(deliver(results, sinks, tmp_path, lambda: ended))
    saved = [json.loads((tmp_path / f"tracks/track-{n}.json").read_bytes())["provenance"] for n in range(2)]
    assert [one["ended_early"] for one in saved] == [None, cause]
    assert all(one["source"] == "clip" and one["options"] == {"mirrored": True} for one in saved)


def test_background_writes_keep_their_order_and_the_first_failure_is_raised_once():
    writer, disk, written = BackgroundWriter("test", 2), threading.Event(), []
    for write in (disk.wait, Mock(side_effect=InputError("first")), Mock(side_effect=InputError("second"))):
        writer.submit(write)
    for number in range(3):
        writer.submit(written.append, number)
    assert writer.is_full and not written
    disk.set()
    with pytest.raises(InputError, match="first"):
        writer.catch_up()
    writer.close()
    assert written == [0, 1, 2]
