import stat
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest
import zmq

from streamasym.face.observation import TrackedFace
from streamasym.pipeline import messages, topics
from streamasym.pipeline.addresses import Addresses
from streamasym.pipeline.bus import Bus
from streamasym.pipeline.worker import STAGES

PROCESSES = [*STAGES, "supervisor"]
HEADER = messages.Header(7, 0.25, 1.0, 2, 640, 480)


def test_the_topics_form_one_loop_through_the_stages_in_order():
    assert [topics.written_by(process).reader for process in PROCESSES] == [*PROCESSES[1:], "capture"]


@pytest.mark.parametrize("create", [Addresses.create, Addresses.on_loopback])
def test_a_message_sent_before_its_reader_exists_arrives_whole(create):
    addresses, points = create(PROCESSES), np.random.default_rng(0).normal(size=(478, 3)).astype(np.float32)
    with closing(Bus("tracker", addresses)) as tracker:
        tracker.send(messages.Tracked(HEADER, [TrackedFace(3, points)]))
        with closing(Bus("normalizer", addresses)) as normalizer:
            message = normalizer.receive(10)
    addresses.remove()
    assert (message.header, message.faces[0].track) == (HEADER, 3)
    np.testing.assert_array_equal(message.faces[0].points, points)


def test_a_message_of_another_topic_is_refused():
    with pytest.raises(msgspec.DecodeError):
        messages.decoder(topics.read_by("verifier").kinds).decode(messages.encoder().encode(messages.Captured(HEADER)))


def test_the_sockets_are_private():
    addresses = Addresses.create(PROCESSES)
    assert stat.S_IMODE(Path(addresses.folder).stat().st_mode) == 0o700
    addresses.remove()


def test_loopback_sockets_do_not_hear_a_client_without_the_key():
    addresses = Addresses.on_loopback(PROCESSES)
    with closing(Bus("capture", addresses)) as capture, zmq.Context() as context, context.socket(zmq.PUSH) as stranger:
        stranger.linger = 0
        stranger.connect(addresses.endpoints["capture"])
        stranger.send(messages.encoder().encode(messages.FreeSlot(0)))
        assert capture.receive(0.3) is None
