"""What the pages show, and are sent, after an erasure and in a replay."""

import re
import signal

import pytest
from playwright.sync_api import expect

from streamasym.checkpoint.audit import forget_person
from streamasym.checkpoint.door import Door
from streamasym.identity.verdict import Verdict
from streamasym.pipeline.results import FrameResult
from streamasym.web.erasures import Erasures
from tests.recording.conftest import kept  # noqa: F401
from tests.support.commands import start

PAINTED = """() => [...document.querySelectorAll("canvas")].filter((canvas) => canvas.width && canvas.height &&
  canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)).length"""


def wait_for_canvases(page, *, painted):
    for _ in range(300):
        if bool(page.evaluate(PAINTED)) == painted:
            return
        page.wait_for_timeout(100)
    raise AssertionError(f"{page.evaluate(PAINTED)} canvases are painted")


def test_an_erased_person_leaves_every_open_page_and_reaches_no_new_one(
    page, serve, empty_gallery, sample, portrait, face_at
):
    person = empty_gallery.add("Alice", [sample])
    client = serve(gallery=empty_gallery.path, door=Door(empty_gallery.path))
    page.goto(f"{client.console.url}/#{client.tokens.operator}")
    expect(page.locator("#people bdi")).to_have_text("Alice")
    page.dispatch_event("#live-toggle", "click")
    face = face_at(portrait, 250, 150, 120, verdict=Verdict("match", "Alice", 9.0, person.id), is_best=True)
    for frame in range(300):
        client.console.add(FrameResult(frame, frame / 10, portrait, [face], 1.0, 0))
        page.wait_for_timeout(100)
        if "Alice" in page.text_content("#live-whose"):
            break
    expect(page.locator("#live-whose")).to_contain_text("Alice")
    wait_for_canvases(page, painted=True)

    page.click("#people button")
    page.click("#erase [value=erase]")
    expect(page.locator("#people-count")).to_have_text("Nobody enrolled")
    wait_for_canvases(page, painted=False)
    assert "Alice" not in page.content()

    sent = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda message: sent.append(message)))
    for address in (f"/door#{client.tokens.door}", f"/#{client.tokens.operator}"):
        page.goto(client.console.url + address)
        page.wait_for_timeout(500)
    assert sent
    assert all(isinstance(message, str) and "Alice" not in message for message in sent)


def test_an_erasure_by_another_program_is_noticed_and_an_enrolment_is_none(empty_gallery, sample, monkeypatch):
    monkeypatch.setattr("streamasym.web.erasures.LONGEST_GAP_S", 600)
    erasures = Erasures(empty_gallery.path, lambda: None)
    before = erasures.look()
    empty_gallery.add("Alice", [sample])
    assert erasures.look() == before
    forget_person(empty_gallery.path, "Alice")
    assert erasures.look() == before + 1
    monkeypatch.setattr("streamasym.web.erasures.LONGEST_GAP_S", 0)
    empty_gallery.add("Bob", [sample])
    forget_person(empty_gallery.path, "Bob")
    assert erasures.look() == before + 2


def test_the_console_leaves_a_missing_gallery_for_the_verifier_to_tell_of(tmp_path, caplog):
    assert Erasures(tmp_path / "none.db", pytest.fail).look() == 0
    assert not caplog.messages


def test_a_replay_waits_for_a_page_counts_its_picture_and_keeps_its_keys(page, kept, tmp_path):  # noqa: F811
    with start("replay", kept, "--serve", "--port", 0) as process:
        try:
            address = next(line for line in process.stderr if line.startswith("console: ")).split()[1]
            page.set_viewport_size({"width": 360, "height": 640})
            page.add_init_script("window.shown = []; addEventListener('liveframe', (e) => shown.push(e.detail.frame))")
            page.goto(address)
            counter, pause = page.locator("#replay-frame"), page.locator("#replay-pause")
            expect(counter).to_have_text(re.compile(r"frame (\d+) of \1$"))
            first, last = (int(page.get_attribute("#replay-seek", end)) for end in ("min", "max"))
            assert page.evaluate("shown[0]") < last
            for control in page.locator("#replay :is(button, select, input)").all():
                expect(control).to_be_in_viewport(ratio=1)

            page.locator("#replay-seek").fill(str(first))
            expect(counter).to_have_text(f"frame {first} of {last}")
            page.click("#replay-speed")
            page.keyboard.press("Escape")
            page.keyboard.press("ArrowRight")
            expect(counter).to_have_text(f"frame {first + 1} of {last}")
            expect(page.locator(".live")).to_have_attribute("data-frame", str(first + 1))
            page.screenshot(path=tmp_path / "replay-phone.png")
            page.click("#replay-back")
            expect(counter).to_have_text(f"frame {first} of {last}")
            page.keyboard.press("Space")
            expect(counter).to_have_text(f"frame {last} of {last}")
            expect(pause).to_have_text("Play")
            page.set_viewport_size({"width": 1280, "height": 720})
            page.click("#live-toggle")
            page.mouse.wheel(0, 400)
            expect(page.locator("header")).not_to_be_in_viewport()
            expect(pause).to_be_in_viewport()
            page.screenshot(path=tmp_path / "replay.png")
        finally:
            process.send_signal(signal.SIGTERM)
