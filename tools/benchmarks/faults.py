"""Kills or freezes the stages at random moments, 100 times, and the supervisor too, and says what came of it.

The live runs are a checkpoint at which an enrolled person stands without ever meeting the challenge, so any grant
would be a fault's doing. The exit status is 1 if any rule was broken.
"""

import argparse
import contextlib
import csv
import itertools
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import psutil

import streamasym
from streamasym.media.images import write_image
from streamasym.pipeline.worker import STAGES
from tools.benchmarks.clips import real_frames, write_h264
from tools.models import with_embedding_model

BACK_WITHIN_S = 3.0
SIZE, FILE_FRAMES, LIVE_FRAMES = (400, 300), 1200, 9000


def launch(*words: str | Path, scratch: Path) -> subprocess.Popen:
    command = [sys.executable, "-m", "streamasym", *words, "--headless"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env={**os.environ, "TMPDIR": str(scratch / "tmp")}, **pipes)


def wait_for(condition: Callable[[], object], timeout_s: float = 60) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return bool(condition())


def rows_of(out: Path) -> list[dict[str, str]]:
    with contextlib.suppress(OSError), (out / "frames.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["status"] in ("ok", "no_face")]
    return []


def strike(run: subprocess.Popen, number: int) -> str:
    """Every stage in turn is killed, and then every stage is frozen."""
    stage, freeze = STAGES[number % len(STAGES)], number // len(STAGES) % 2
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(run.pid).children(recursive=True):
            if child.name() == stage:
                child.send_signal(signal.SIGSTOP if freeze else signal.SIGKILL)
    return "frozen" if freeze else "killed"


def live_faults(scratch: Path, count: int, rng: random.Random) -> bool:
    still = next(real_frames(SIZE, 1))
    write_image(scratch / "face.png", still)
    streamasym.enroll("Ada", [scratch / "face.png"], scratch / "gallery.db")
    # The gap of a fault is read off the rows' times, which follow the clock in a paced file.
    clip, out = write_h264(scratch / "live.mp4", iter([still] * LIVE_FRAMES)), scratch / "live"
    # A lockout would keep the door shut whatever a fault did.
    (scratch / "door.toml").write_text("[door]\nlockout_after = 100\nlockout_s = 1\n[console]\nport = 0\n")
    options = "--gallery", scratch / "gallery.db", "--config", scratch / "door.toml", "--out", out
    run = launch("checkpoint", clip, *options, scratch=scratch)
    wait_for(lambda: rows_of(out))
    gaps_s: dict[str, list[float]] = {"killed": [], "frozen": []}
    for number in range(count):
        time.sleep(rng.uniform(0.3, 0.9))
        before = rows_of(out)
        how = strike(run, number)
        if not wait_for(lambda last=before[-1]["track"]: rows_of(out)[-1]["track"] != last, 20):
            break
        times_s = [float(row["time_s"]) for row in rows_of(out)[len(before) - 1 :]]
        gaps_s[how].append(max(later - earlier for earlier, later in itertools.pairwise(times_s)))
    run.terminate()
    decisions = [json.loads(line) for line in run.communicate()[0].splitlines()]
    grants = sum(decision["granted"] for decision in decisions)
    for how, gaps in gaps_s.items():
        print(f"live, {how} {len(gaps)} times: back in {statistics.median(gaps):.2f} s, at worst {max(gaps):.2f} s")
    print(f"live: {grants} grants in {len(decisions)} decisions; exit status {run.returncode}", flush=True)
    gaps = gaps_s["killed"] + gaps_s["frozen"]
    return len(gaps) == count and max(gaps) <= BACK_WITHIN_S and not grants and not run.returncode


def file_faults(scratch: Path, count: int, rng: random.Random) -> bool:
    clip, outcomes = write_h264(scratch / "file.mp4", real_frames(SIZE, FILE_FRAMES)), Counter[str]()
    launch("run", clip, "--out", scratch / "whole", scratch=scratch).communicate()
    whole = rows_of(scratch / "whole")
    for number in range(count):
        out = scratch / f"file-{number}"
        run = launch("run", clip, "--out", out, scratch=scratch)
        wait_for((out / "frames.csv").exists)
        time.sleep(rng.uniform(0, 0.6))
        strike(run, number)
        said, rows = run.communicate(timeout=60)[1].splitlines(), rows_of(out)
        if run.returncode == 0 and rows == whole:
            outcomes["a complete result"] += 1
        elif run.returncode == 4 and len(said) == 1 and "stage" in said[0] and rows == whole[: len(rows)]:
            outcomes["a clear error, with the rows before it"] += 1
        else:
            outcomes["WRONG"] += 1
    print(f"files: {dict(outcomes)}", flush=True)
    return "WRONG" not in outcomes


def supervisor_faults(scratch: Path, count: int, rng: random.Random) -> bool:
    orphans, segments = 0, set(Path("/dev/shm").glob("*"))
    for _ in range(count):
        run = launch("run", scratch / "live.mp4", "--realtime", "--gallery", scratch / "gallery.db", scratch=scratch)
        time.sleep(rng.uniform(0.2, 4))
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        run.wait()
        alive = psutil.wait_procs(family, timeout=5)[1]
        orphans += sum(process.status() != psutil.STATUS_ZOMBIE for process in alive)
    leaked = len(set(Path("/dev/shm").glob("*")) - segments)
    litter = len(list((scratch / "tmp").iterdir()))
    print(f"supervisor killed {count} times: {orphans} orphans, {leaked} segments, {litter} temporary folders left")
    return not orphans and not leaked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=int, default=80)
    parser.add_argument("--file", type=int, default=20)
    parser.add_argument("--supervisor", type=int, default=8)
    counts, rng = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "tmp").mkdir()
        os.environ["STREAMASYM_MODELS"] = str(with_embedding_model(scratch))
        kept = [
            live_faults(scratch, counts.live, rng),
            file_faults(scratch, counts.file, rng),
            supervisor_faults(scratch, counts.supervisor, rng),
        ]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()
