import errno
import os
import threading

import numpy as np
import pytest

from streamasym.checkpoint.events import Claim, Interruption
from streamasym.errors import InputError
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import RunSettings
from streamasym.recording import recorder as module
from streamasym.recording.lossless import compress, expand
from streamasym.recording.reader import Recording


def begun(folder, source="clip"):
    recorder = module.Recorder(RunSettings(source))
    recorder.note(Claim(None, "badge"))
    recorder.connect(None, Ready("rtsp://camera", True, 30.0, None))
    recorder.begin(folder)
    return recorder


def frame(index, pixels=None):
    return FrameResult(index, index / 30, np.zeros((8, 8, 3), np.uint8) if pixels is None else pixels, [], 5.0, 0)


@pytest.mark.parametrize("size", [(1, 1), (3, 7), (481, 641), (2000, 1), (2, 2000)])
@pytest.mark.parametrize("levels", [1, 20, 180, 256])
def test_pixels_of_any_shape_and_noise_come_back_exactly(size, levels):
    pixels = np.random.default_rng(0).integers(0, levels, (*size, 3), np.uint8)
    picture = compress(pixels)
    assert len(picture) <= pixels.size
    assert np.array_equal(expand(picture, size[1], size[0]), pixels)


def test_it_keeps_frames_and_events_in_order_privately_and_without_the_password(tmp_path, portrait):
    recorder, slot = begun(tmp_path, "rtsp://user:hunter2@camera?token=hunter2"), portrait.copy()
    for index in range(12):
        slot[:] = portrait + index
        recorder.add(frame(index, slot))
    recorder.note(Interruption("no frames"))
    recorder.close()
    with Recording(tmp_path) as recording:
        assert recording.flaw is None
        assert recording.events == {0: (Claim(None, "badge"),), 12: (Interruption("no frames"),)}
        assert all(np.array_equal(recording.take(index).pixels, portrait + index) for index in range(12))
    assert b"hunter2" not in recording.path.read_bytes()
    assert os.name == "nt" or recording.path.stat().st_mode & 0o777 == 0o600


def test_a_slow_disk_holds_the_run_up_instead_of_filling_the_memory(tmp_path, monkeypatch):
    recorder, disk, added = begun(tmp_path), threading.Event(), []
    monkeypatch.setattr(module, "compress", lambda pixels: disk.wait() and compress(pixels))
    run = threading.Thread(target=lambda: added.extend(recorder.add(frame(index)) for index in range(30)))
    run.start()
    run.join(0.3)
    held = len(added)
    disk.set()
    run.join()
    recorder.close()
    assert held <= module.MOST_WAITING
    with Recording(tmp_path) as recording:
        assert len(recording) == 30


def test_a_full_disk_is_said_once_and_the_frames_before_it_stay(tmp_path, monkeypatch):
    write_block = module.write_block

    def write_until_full(file, record, picture):
        if file.tell() > 2000:
            file.write(record[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        write_block(file, record, picture)

    monkeypatch.setattr(module, "write_block", write_until_full)
    recorder = begun(tmp_path)
    with pytest.raises(InputError, match=r"recording\.bin: cannot be written \(No space left"):
        for index in range(100):
            recorder.add(frame(index))
    recorder.close()
    with Recording(tmp_path) as recording:
        assert "cut short after frame" in recording.flaw
