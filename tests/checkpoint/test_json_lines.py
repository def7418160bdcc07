import json
import os

from streamasym.checkpoint import json_lines
from streamasym.checkpoint.outlet import Notice


def announce(descriptor, count):
    lines = json_lines.JsonLines(descriptor)
    for entry in range(count):
        lines.announce(Notice(entry, "", True, "why", "id", "Zoë\u2028", False, None, 1, 0.1))
    lines.close()
    return lines


def test_each_decision_is_a_line(tmp_path, caplog):
    with (tmp_path / "out").open("wb") as file:
        announce(file.fileno(), 3)
    lines = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    assert [(line["entry"], line["name"]) for line in lines] == [(entry, "Zoë\u2028") for entry in range(3)]
    assert not caplog.text


def test_a_stuck_reader_holds_up_nothing_and_the_loss_is_counted(caplog, monkeypatch):
    monkeypatch.setattr(json_lines, "CLOSE_WAIT_S", 0.2)
    reading, writing = os.pipe()
    lines = announce(writing, 5000)
    assert "is not being read" in caplog.text and "of 5000 decisions were not printed" in caplog.text
    os.close(reading)
    lines._writer.close()
    os.close(writing)


def test_a_reader_that_has_gone_is_reported_once(caplog):
    reading, writing = os.pipe()
    os.close(reading)
    announce(writing, 3)
    os.close(writing)
    assert caplog.text.count("cannot be written") == 1 and "3 of 3 decisions" in caplog.text
