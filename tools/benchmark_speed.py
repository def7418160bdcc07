"""Frames a second of the whole headless pipeline, as a ratio to MediaPipe's landmarks alone on the same clip."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.clips import real_frames, write_h264
from tools.peer import run_peer

FRAMES, ROUNDS = 1200, 3


def run_ours(clip: Path, out: Path, *options: str | Path) -> dict:
    command = [sys.executable, "-m", "streamasym", "run", clip, "--out", out, "--overwrite", "--headless", *options]
    subprocess.run(command, check=True, capture_output=True)
    return json.loads((out / "summary.json").read_text())


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for size in ((640, 480), (1280, 720)):
            clip = write_h264(Path(scratch, "clip.mp4"), real_frames(size, FRAMES))
            rounds = [(run_ours(clip, Path(scratch))["fps"], run_peer("video", clip)["fps"]) for _ in range(ROUNDS)]
            ours, peer = map(statistics.median, zip(*rounds, strict=True))
            ratios = [a / b for a, b in rounds]
            print(
                f"{size[0]}x{size[1]}: {ours:.0f} fps, peer {peer:.0f}, "
                f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})"
            )


if __name__ == "__main__":
    main()
