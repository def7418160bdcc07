import os
import re
import signal
import subprocess
import urllib.request

import pytest

from streamasym.face import models
from streamasym.jobs.first_start import LABEL
from streamasym.media.images import write_image
from tests.support.commands import COMMAND, environment, start, streamasym, wait_until

BAR = "━"


def on_a_terminal(arguments, env):
    """What the command writes to a terminal. An erased line ends in a carriage return alone."""
    ours, theirs = os.openpty()
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=env) as command:
        os.close(theirs)
        shown = subprocess.run(["cat"], stdin=ours, capture_output=True, check=False).stdout
    os.close(ours)
    assert command.returncode == 0
    return re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())


def lines_left(shown):
    return [line.split("\r")[-1] for line in shown.split("\r\n")]


needs_a_terminal = pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")


@needs_a_terminal
@pytest.mark.parametrize("jobs", [1, 2])
def test_the_very_first_start_compiles_nearly_every_kernel_under_a_bar_and_the_next_none(portrait, tmp_path, jobs):
    models.fetch_mediapipe_models(models.models_folder())
    write_image(photo := tmp_path / "photo.png", portrait)
    env = environment(NUMBA_CACHE_DIR=str(tmp_path / "cache"), TERM="xterm", COLUMNS="120")
    arguments = ["measure", photo, photo, "--jobs", str(jobs)]
    counts = re.findall(rf"{LABEL}\D+(\d+)/(\d+)", on_a_terminal(arguments, env))
    assert int(counts[0][0]) < 10
    assert int(counts[-1][0]) >= 0.8 * int(counts[-1][1])
    assert LABEL not in on_a_terminal(arguments, env)


@needs_a_terminal
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_batchs_results_leave_no_bar_behind(portrait, tmp_path, options):
    write_image(photo := tmp_path / "photo.png", portrait)
    shown = on_a_terminal(["measure", photo, photo, *options], environment(TERM="xterm", COLUMNS="120"))
    assert BAR in shown
    assert [BAR in line for line in lines_left(shown) if str(photo) in line] == [False, False]


@needs_a_terminal
def test_a_run_has_a_bar_unless_its_events_go_to_the_same_terminal(portrait, tmp_path):
    for number in range(3):
        write_image(tmp_path / f"{number}.png", portrait)
    env = environment(TERM="xterm", COLUMNS="120")
    assert BAR in on_a_terminal(["run", tmp_path], env)
    assert BAR not in on_a_terminal(["run", tmp_path, "--json"], env)


def test_a_missing_file_is_refused_before_anything_is_compiled(tmp_path):
    done = streamasym("run", tmp_path / "gone.mp4", env=environment(NUMBA_CACHE_DIR=str(tmp_path / "cache")))
    assert "gone.mp4: no such file" in done.stderr
    assert not list(tmp_path.rglob("refinement*.nbc"))


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="needs process groups")
def test_ctrl_c_ends_the_app_without_waiting_for_the_kernels_of_its_first_camera(tmp_path):
    cache = tmp_path / "cache"
    with start("app", tmp_path, "--no-browser", "--port", 0, env=environment(NUMBA_CACHE_DIR=str(cache))) as app:
        try:
            url, token = app.stderr.readline().split()[1].split("/#")
            headers = {"Authorization": f"Bearer {token}", "Origin": url}
            request = urllib.request.Request(f"{url}/api/camera/start", b'{"source": "browser"}', headers)
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
            wait_until(lambda: any(cache.rglob("*.nbc")))
        finally:
            os.killpg(app.pid, signal.SIGINT)
        assert "Traceback" not in app.communicate(timeout=120)[1]
    assert app.returncode == 0
    assert not list(cache.rglob("layers*.nbc"))
