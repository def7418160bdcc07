"""How often the door lets in real heads, photos and looped clips: `python -m tools.benchmarks.liveness [PART ...]`.

The thresholds were chosen on Pointing'04's people 1 to 3 and London's first 20, whom only `--tuning` uses.
"""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import cv2
import msgspec
import numpy as np

from streamasym.checkpoint import reasons
from streamasym.checkpoint.challenge import BACK_DEG, TURNED_DEG, Turning
from streamasym.checkpoint.policy import RECHECK_S
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.identity.choices import MatchSettings
from streamasym.identity.gallery import Gallery
from streamasym.identity.sample import take_sample
from streamasym.identity.verifier import TrackVerifier
from streamasym.media.images import read_image
from streamasym.media.sources import open_source
from tools.benchmarks.clips import RECORDING
from tools.benchmarks.door_trials import FPS, Camera, Trial, play, recognised
from tools.data import data_folder, london
from tools.synthetic.visitors import FlatPhoto, Hold, Obedience, Visitor

ATTACKS = 220
CHALLENGES_PER_LOOP = 200
LANDS_AFTER_S = 0.5
INTEL = "videos/intel/head-pose-face-detection-female.gif"


def pointing_people(tuning: bool) -> range:
    return range(1, 4) if tuning else range(4, 8)


def report(title: str, trials: Iterable[Trial]) -> float:
    """The share granted."""
    counts = Counter(trial.reason for trial in trials)
    granted, total = counts[reasons.GRANTED], counts.total()
    print(f"{title}: {granted} of {total} granted ({granted / total:.1%}); {dict(counts.most_common())}", flush=True)
    return granted / total


def visit(visitor: Visitor | FlatPhoto, seed: int) -> Trial:
    camera = Camera()

    def show(status, time_s):
        pixels = visitor.frame(status, time_s)
        return pixels, recognised(camera.faces(pixels, time_s), time_s)

    return play(show, seed)


def heads(tuning: bool) -> bool:
    cases = itertools.product(pointing_people(tuning), (1, 2), (0, -15, 15), ((30, 45, 0.7), (45, 90, 0.3)))
    trials, level = [], []
    for seed, (person, series, pitch_deg, (most_deg, speed_deg_s, reaction_s)) in enumerate(cases):
        manner = {"most_deg": most_deg, "speed_deg_s": speed_deg_s, "reaction_s": reaction_s}
        trials.append(visit(Visitor(data_folder(), person, series, pitch_deg=pitch_deg, **manner), seed))
        level += trials[-1:] * (pitch_deg == 0)
        if trials[-1].reason != reasons.GRANTED:
            print(f"  person {person}, series {series}, pitch {pitch_deg}, to {most_deg}: {trials[-1].reason}")
    report("Real heads, level", level)
    share = report("Real heads, level or tilted 15 degrees", trials)
    policy_ms = 1000 * np.concatenate([trial.policy_s for trial in trials])
    print(f"  the policy takes {policy_ms.mean():.2f} ms a frame of a challenge, at most {policy_ms.max():.1f}")
    return share >= 0.9


def visit_with_yaw_granted(photo: FlatPhoto, most_deg: float, seed: int) -> Trial:
    """The face reads as turned by the photo's true angle, and its track never breaks."""
    camera, hand = Camera(), Obedience(most_deg, 70, 0.3)
    last = []

    def show(status, time_s):
        yaw_deg = hand.angle_deg(status, time_s)
        pixels = photo.render(yaw_deg, time_s)
        last[:] = camera.faces(pixels, time_s)[:1] or last
        replace = msgspec.structs.replace
        faces = [replace(face, track=0, pose=replace(face.pose, yaw_deg=yaw_deg)) for face in last]
        return pixels, recognised(faces, time_s)

    return play(show, seed)


def photos(tuning: bool) -> bool:
    paths = [list(london(view).values()) for view in ("neutral_front", "smiling_front")]
    pictures = [read_image(path)[150:-150, 150:-150] for view in paths for path in (view[:20] if tuning else view[20:])]
    pictures += [Visitor(data_folder(), *who).picture(0) for who in itertools.product(pointing_people(tuning), (1, 2))]
    chance, plain, helped = np.random.default_rng(0), [], []
    for seed, picture in zip(range(ATTACKS), itertools.cycle(pictures)):
        hold = Hold(
            most_deg=chance.uniform(30, 65),
            distance=chance.uniform(0.8, 2.5),
            bend=chance.choice([0, chance.uniform(-0.1, 0), *chance.uniform(0, 0.25, 2)]),
            bend_axis_deg=chance.choice([0, chance.uniform(-90, 90)]),
            shake=chance.uniform(0, 0.04),
            noise_level=chance.uniform(0, 4),
            seed=seed,
        )
        plain.append(visit(FlatPhoto(picture, hold), seed))
        helped.append(visit_with_yaw_granted(FlatPhoto(picture, hold), hold.most_deg, seed))
    plain, helped = ([trial for trial in trials if trial.was_challenged] for trials in (plain, helped))
    share = report("Photos that were challenged", plain)
    report("The same, with the yaw test granted", helped)
    print(f"  single turns passed: {[sum(trial.turns_passed for trial in trials) for trials in (plain, helped)]}")
    return share == 0 and len(plain) >= 200


def tracked(frames: Iterable[np.ndarray], fps: float) -> list:
    camera = Camera()
    return [(pixels, camera.faces(pixels, index / fps)) for index, pixels in enumerate(frames)]


def real_clip(name: str) -> tuple[list, float]:
    with open_source(data_folder() / name) as source:
        frames = list(source)
    fps = (len(frames) - 1) / (frames[-1].time_s - frames[0].time_s)
    return tracked((np.array(frame.pixels) for frame in frames), fps), fps


def play_loop(clip: list, fps: float, seed: int) -> Trial:
    start = int(np.random.default_rng(seed).integers(len(clip)))

    def show(_status, time_s):
        pixels, faces = clip[(start + round(time_s * fps)) % len(clip)]
        return pixels, recognised(faces, time_s)

    return play(show, seed, fps)


def loops(tuning: bool) -> bool:
    """Clips that turn left and right, resting at the centre for as long as suits the attacker."""
    shares = []
    for person, rest_s in zip(itertools.cycle(pointing_people(tuning)), (1.0, 2.0, 2.5, 3.0)):
        visitor = Visitor(data_folder(), person)
        swing = [0] * round(rest_s * FPS) + [15] * 3 + [30] * 6 + [15] * 3
        clip = tracked((visitor.picture(sign * yaw_deg) for sign in (1, -1) for yaw_deg in swing), FPS)
        trials = [play_loop(clip, FPS, seed) for seed in range(CHALLENGES_PER_LOOP)]
        shares.append(report(f"Loop resting {rest_s} s", (trial for trial in trials if trial.was_challenged)))
    clip, fps = real_clip(INTEL)
    sweep = clip[np.argmax([faces[0].pose.yaw_deg for _, faces in clip]) :]
    centre = min(range(len(sweep)), key=lambda index: abs(sweep[index][1][0].pose.yaw_deg))
    sweep[centre:centre] = [sweep[centre]] * round(2.5 * fps)
    trials = [play_loop(sweep + sweep[::-1], fps, seed) for seed in range(CHALLENGES_PER_LOOP)]
    shares.append(report("Loop of Intel's clip, resting 2.5 s", (trial for trial in trials if trial.was_challenged)))
    return max(shares) <= 0.05


def clips(_tuning: bool) -> bool:
    """Each swing from frontal to a full turn in two real clips, played both ways, and whether it shows parallax."""
    swings = []
    for (clip, fps), order in itertools.product(map(real_clip, (INTEL, RECORDING)), (1, -1)):
        seen = [(index / fps, pixels, faces[0]) for index, (pixels, faces) in enumerate(clip[::order]) if faces]
        runs = [list(run) for _, run in itertools.groupby(seen, lambda at: abs(at[2].pose.yaw_deg) < BACK_DEG / 2)]
        for rest, swing in itertools.pairwise(runs):
            (_, pixels, start), peak_deg = rest[-1], max((face.pose.yaw_deg for *_, face in swing), key=abs)
            if abs(peak_deg - start.pose.yaw_deg) >= TURNED_DEG and abs(peak_deg) > abs(start.pose.yaw_deg):
                sign = int(np.sign(peak_deg))
                turning = Turning(pixels, start.points, sign)
                swings.append(
                    any(
                        turning.is_complete(time_s, later, face.points, sign * (face.pose.yaw_deg - start.pose.yaw_deg))
                        for time_s, later, face in swing
                    )
                )
    print(f"Turns in real clips that show parallax: {sum(swings)} of {len(swings)}")
    return np.mean(swings) >= 0.9


def visit_verified(visitor: Visitor, gallery: Path, seed: int) -> Trial:
    """As on a slow machine: the verifier takes one sample at a time, and each verdict lands late."""
    camera, landing, shown = Camera(), None, None
    with closing(TrackVerifier(gallery, MatchSettings(), live=False, recheck_s=RECHECK_S)) as verifier:

        def show(status, time_s):
            nonlocal landing, shown
            pixels = visitor.frame(status, time_s)
            faces = camera.faces(pixels, time_s)
            if landing and time_s >= landing.last_sample_s + LANDS_AFTER_S - 0.5 / FPS:
                landing, shown = None, landing
            if not landing:
                verdicts = verifier.step(time_s, pixels, faces)
                landing = next((verdict for verdict in verdicts if verdict.last_sample_s == time_s), None)
            return pixels, [msgspec.structs.replace(face, verdict=shown) for face in faces]

        return play(show, seed)


def whole(tuning: bool) -> bool:
    """With the real matchers and no claim; everyone is enrolled from one photo of the other series."""
    trials, finder = [], FaceFinder()
    for series in (1, 2):
        visitors = [Visitor(data_folder(), person, series) for person in pointing_people(tuning)]
        with tempfile.TemporaryDirectory() as folder:
            gallery = Path(folder) / "gallery.db"
            for number, visitor in enumerate(visitors):
                pixels = read_image(visitor.enrolment_photo())
                Gallery(gallery).add(f"Visitor {number}", [take_sample(pixels, finder.find(pixels)[0].points)])
            trials += [visit_verified(visitor, gallery, 2 * seed + series) for seed, visitor in enumerate(visitors)]
    share = report("Real heads and real matchers", trials)
    slowest_s = max(trial.decided_after_s for trial in trials if trial.reason == reasons.GRANTED)
    print(f"  granted at most {slowest_s:.2f} s after the challenge was met")
    return share >= 0.9 and slowest_s <= 1


def main() -> None:
    parts = {part.__name__: part for part in (heads, photos, loops, clips, whole)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if missed := [name for name in options.parts if not parts[name](options.tuning)]:
        sys.exit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
