"""The page's part: it sends each frame's capture time, and leaves a file's mirror tag in force unless told."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from streamasym.media.uploads import TIME_HEADER, check_upload
from tests.cli.test_times_and_sides import UNDONE, selfie

FRAMES = """async (count) => {
  const { asJpeg, asPlanes, hasPlanes, openFrames, withTime } = await import("/static/camera-frames.js");
  const nextFrame = await openFrames(await navigator.mediaDevices.getUserMedia({ video: true })), sent = [];
  while (sent.length < count) {
    const { frame, capturedS } = await nextFrame();
    const bytes = withTime(hasPlanes(frame) ? await asPlanes(frame) : asJpeg(frame), capturedS);
    frame.close?.();
    if (Number.isFinite(capturedS)) sent.push(bytes.slice());
  }
  return sent.map((bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
}"""


@pytest.mark.parametrize("begins", [b"I420", b"\xff\xd8"], ids=["planes", "video"])
def test_each_frame_carries_its_capture_time(page, app, begins):
    if begins != b"I420":
        page.add_init_script("delete window.MediaStreamTrackProcessor")
    page.goto(app.url)
    uploads = list(map(base64.b64decode, page.evaluate(FRAMES, 10)))
    for upload in uploads:
        check_upload(upload)
        assert upload[TIME_HEADER.size :].startswith(begins)
    steps_s = np.diff([TIME_HEADER.unpack_from(upload)[1] for upload in uploads])
    assert (steps_s > 0).all()
    assert 0.03 < np.median(steps_s) < 10  # In seconds, of a camera that gives 15 frames in each.


@pytest.mark.parametrize(("box", "said"), [(None, UNDONE), ("Ignore mirror tags", "A mirror tag was overridden")])
def test_an_upload_follows_its_tag_unless_told(app_page, portrait, tmp_path, box, said):
    app_page.set_viewport_size({"width": 360, "height": 900})
    app_page.get_by_role("tab", name="Files").click()
    if box:
        app_page.get_by_label(box).check()
    app_page.set_input_files("#files-input", selfie(tmp_path / "selfie.jpg", portrait))
    app_page.screenshot(path=tmp_path / "files.png")
    app_page.get_by_role("button", name="Open selfie.jpg").click()
    expect(app_page.frame_locator("#report").locator(".notice", has_text=said)).to_be_visible()
    app_page.screenshot(path=tmp_path / "report.png")
