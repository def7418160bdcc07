"""The operator's claim box, locks and zone, in real Chromium at a phone's width."""

from msgspec.structs import replace
from playwright.sync_api import expect

from streamasym.checkpoint.door import Door
from streamasym.checkpoint.events import Decision
from streamasym.checkpoint.settings import DoorSettings
from streamasym.checkpoint.zone import Zone
from streamasym.pipeline.results import FrameResult
from tests.support.browser import camera_view
from tests.support.commands import wait_until


def test_the_operator_claims_lifts_a_lock_and_marks_the_zone(page, serve, empty_gallery, sample, portrait, tmp_path):
    ada = empty_gallery.add("<b>Ada</b>", [sample])
    door = Door(empty_gallery.path, DoorSettings(lockout_after=1, lockout_s=600))
    door.audit.append(Decision(0, 0.0, False, "zone changed", ada.id, False, 9.0))
    door.audit.append(Decision(0, 0.0, False, "face lost", ada.id, True, 9.0))
    door.begin(None)
    client = serve("0", gallery=empty_gallery.path, door=door)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{client.console.url}/#{client.tokens.operator}")

    for text, answer in [(" ", "Type a name or id"), ("Adda", "not found"), ("<b>ada</b>", "waits")]:
        page.fill("#claim-text", text)
        page.press("#claim-text", "Enter")
        expect(page.locator("#claim-outcome")).to_contain_text(answer)
    expect(page.locator("#claim-text")).to_have_value("")
    door.idle()
    expect(page.locator("#claim-outcome")).to_have_text("The last claim was denied: the camera is off or has stalled.")
    expect(page.locator("#locks")).to_contain_text("<b>Ada</b> is locked out for")
    page.locator("#door").screenshot(path=tmp_path / "door.png")
    page.click("text=Lift the lock")
    expect(page.locator("#entries")).to_contain_text("lock lifted")
    expect(page.locator("#entries tr", has_text="lock lifted")).to_contain_text("Operator")
    expect(page.locator("#entries tr", has_text="zone changed")).to_contain_text("Denied")

    frame = FrameResult(0, 0.0, camera_view(portrait), [], 0.0, 0)
    while not page.locator(".live[data-frame]").count():
        client.console.add(frame := replace(frame, frame=frame.frame + 1))
        page.wait_for_timeout(100)
    page.press("#zone-mark", "Enter")
    for _ in range(2):
        page.get_by_label("Left edge").press("PageUp")
    page.screenshot(path=tmp_path / "zone.png")
    page.press("#zone-save", "Enter")
    wait_until(lambda: door.idle() or door.oversight().zone != Zone())
    assert door.oversight().zone == Zone(right=0.8), "the page shows a camera's mirror image"
    expect(page.locator("#zone-words")).to_contain_text("only in the marked zone")
    expect(page.locator("#locks li")).to_have_count(0)
    page.screenshot(path=tmp_path / "page.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
