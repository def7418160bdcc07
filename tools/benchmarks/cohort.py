"""Does `cohort` find a planted difference in its place, and nothing when the labels are shuffled?

    python -m tools.benchmarks.cohort FOLDER [--rounds 200]

FOLDER keeps the generated scans, their manifest and their measurements. Empty it when the analysis changes.
"""

import argparse
import pickle
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from streamasym.core.cylinder import THETA_RAD
from streamasym.documents.scans import greatest_asymmetry, greatest_change
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.media.images import read_image
from streamasym.scan.change import compare
from streamasym.scan.files import ScanOptions, analyse_file
from streamasym.scan.surface import Surface
from streamasym.studies.cohort.features import pooled, smoothed
from streamasym.studies.cohort.kinds import PHOTOS, SCANS
from streamasym.studies.cohort.measuring import MeasureMember
from streamasym.studies.cohort.members import Member
from streamasym.studies.cohort.permutation import ALPHA, sign_flip_p
from streamasym.studies.cohort.study import CELL, study_cohort
from tools.data import data_folder, london
from tools.synthetic.mesh_writing import write_surface

PEOPLE, SYMMETRIC = 60, 10
SWELLING_MM, SWELLING_SIGMA_MM = 2.0, 9.0
SCANNER_NOISE_MM = 0.2


class Heads:
    """The ICT-FaceKit model, in mm. `cheek` is a vertex of the subject's left cheek."""

    def __init__(self):
        model = np.load(data_folder() / "scans" / "ict_facekit" / "identity_model.npz")
        self.mean, self.modes, self.triangles = 10 * model["mean"], 10 * model["modes"], model["triangles"]
        tip = self.mean[self.mean[:, 2].argmax()]
        near = np.linalg.norm(self.mean[:, :2] - tip[:2] - [33, 0], axis=1) < 4
        self.cheek = np.where(near, self.mean[:, 2], -np.inf).argmax()
        self._partners = KDTree(self.mean).query(self.mean * [-1, 1, 1])[1]

    def draw(self, rng):
        return self.mean + np.tensordot(rng.standard_normal(len(self.modes), np.float32), self.modes, 1)

    def swollen(self, head, height_mm=SWELLING_MM):
        distances = np.linalg.norm(head - head[self.cheek], axis=1, keepdims=True)
        return head + height_mm * np.exp(-0.5 * (distances / SWELLING_SIGMA_MM) ** 2) * [0.45, 0, 0.89]

    def symmetric(self, head):
        return (head + head[self._partners] * [-1, 1, 1]) / 2

    def scan(self, head, path, rng):
        """As a scanner would save it: noisy, and not quite upright."""
        turn = Rotation.from_rotvec(rng.normal(0, 0.1, 3))
        self.save(turn.apply(head + rng.normal(0, SCANNER_NOISE_MM, head.shape)), path)

    def save(self, head, path):
        write_surface(Surface(head, self.triangles), path.with_suffix(""), "ply")


def measured(kind, path, write):
    """A file's outcome. `write` makes the file, unless the outcome is kept from an earlier run."""
    kept = path.with_suffix(".pickle")
    if not kept.exists():
        write(path)
        kept.write_bytes(pickle.dumps(MeasureMember(kind)(path)))
    return pickle.loads(kept.read_bytes())


def ict_cohort(heads, folder):
    def write(path):
        rng = np.random.default_rng(int(path.stem))
        head = heads.draw(rng)
        heads.scan(heads.swollen(head) if int(path.stem) % 2 else head, path, rng)

    members = [Member(folder / f"{n:02}.ply", "swollen" if n % 2 else "plain") for n in range(PEOPLE)]
    (folder / "cohort.csv").write_text("path,group\n" + "".join(f"{m.path.name},{m.group}\n" for m in members))
    return members, [measured(SCANS, member.path, write) for member in members]


def noise_floors(heads, folder):
    rng, portraits = np.random.default_rng(0), list(london("neutral_front").values())

    def write_scan(path):
        heads.scan(heads.symmetric(heads.draw(rng)), path, rng)

    def write_photo(path):
        image = cv2.resize(read_image(portraits.pop()), (675, 675), interpolation=cv2.INTER_AREA)
        half = image[:, : round(float(FaceFinder().find(image)[0].points[mesh.FACE_TRIANGLE, 0].mean()))]
        tilted = Image.fromarray(np.hstack([half, half[:, ::-1]])).rotate(rng.uniform(-5, 5), Image.Resampling.BICUBIC)
        noisy = np.array(tilted) + rng.normal(0, 2, (tilted.height, tilted.width, 1))
        Image.fromarray(np.clip(noisy, 0, 255).astype(np.uint8)).save(path, quality=85)

    for kind, suffix, write in ((SCANS, "ply", write_scan), (PHOTOS, "jpg", write_photo)):
        outcomes = [measured(kind, folder / f"symmetric-{kind.name}-{n}.{suffix}", write) for n in range(SYMMETRIC)]
        figures = np.array([outcome.value.overall for outcome in outcomes if outcome.value])
        found = study_cohort(kind, [Member(folder, "all")] * SYMMETRIC, outcomes).summary.symmetry
        for measure, values in zip(kind.measures, figures.T, strict=True):
            print(
                f"{len(values)} symmetric {kind.name}, {measure.key}: mean {values.mean():.3f}, most {values.max():.3f}"
                f"; floor {measure.noise_floor}, p {found[measure.key].floor_p:.2g}"
                f"; the paper's p {found[measure.key].paper_p:.1g}"
            )


def peak_floors(heads, folder):
    """What noise alone makes of a scan's greatest asymmetry, and of the greatest change between two scans."""
    rng, asymmetries, changes = np.random.default_rng(0), [], []
    for _ in range(SYMMETRIC // 2):
        head, scans = heads.symmetric(heads.draw(rng)), []
        for _ in range(2):
            heads.scan(head, folder / "repeat.ply", rng)
            scans.append(analyse_file(folder / "repeat.ply", ScanOptions()))
        asymmetries += [greatest_asymmetry(scan.mirror).size_mm for scan in scans]
        changes.append(abs(greatest_change(compare(*scans)).size_mm))
    print("greatest asymmetry, mm:", np.sort(asymmetries).round(2), "greatest change:", np.sort(changes).round(2))


def planted(heads, folder, members, outcomes):
    heads.save(heads.mean, folder / "mean.ply")
    scan = analyse_file(folder / "mean.ply", ScanOptions())
    theta, height = np.meshgrid(THETA_RAD, scan.grid.z_mm)
    points = np.dstack([scan.grid.radius_mm * np.sin(theta), height, scan.grid.radius_mm * np.cos(theta)])[:, :62]
    away_mm = np.linalg.norm(points - scan.alignment.frame.to_face(heads.mean[heads.cheek]) * [-1, 1, 1], axis=-1)
    study = study_cohort(SCANS, members, outcomes)
    print(f"{study.summary.measured} of {PEOPLE} measured;", study.summary.comparison)
    difference = study.maps.group_means[0, 0] - study.maps.group_means[1, 0]
    peak = np.nanargmax(np.where(study.maps.group_p[0] <= ALPHA, difference, -np.inf))
    print(f"peak: left side out by {difference.flat[peak]:.2f} mm, {away_mm.flat[peak]:.1f} mm from the planted centre")
    for name, p in zip(SCANS.map_names, study.maps.group_p, strict=True):
        found = away_mm[p <= ALPHA]
        print(f"{name}: {len(found)} points found, {np.sum(found < 3 * SWELLING_SIGMA_MM)} of them on the swelling")


def shuffled(members, outcomes, rounds):
    rng, p = np.random.default_rng(1), defaultdict(list)
    signed = pooled(smoothed(np.array([outcome.value.maps[0] for outcome in outcomes if outcome.value])), CELL)
    for seed in range(rounds):
        mixed = [members[n] for n in rng.permutation(len(members))]
        found = study_cohort(SCANS, mixed, outcomes, shuffles=99, seed=seed).summary.comparison
        p["sound: overall"].append(min(each.permutation_p for each in found.overall.values()))
        p["sound: maps"].append(min(each.p for each in found.where.values()))
        p["sound: nested regression"].append(found.prediction.p)
        mirrored = signed * rng.choice([-1, 1], (len(signed), 1, 1))
        p["sound: direction (sides shuffled)"].append(np.nanmin(sign_flip_p(mirrored, 99, rng)))
        for key, each in found.overall.items():
            p[f"paper: t-test of {key}"].append(each.paper_welch_p)
        for name, each in found.paper_regression.items():
            p[f"paper: regression on the {name}"].append(each.p)
    print(f"rejections in {rounds} shuffles; 5 % would be within {196 * np.sqrt(0.0475 / rounds):.1f} points")
    for name, values in p.items():
        print(f"  {name:36}{np.mean(np.array(values) <= ALPHA):7.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=200)
    arguments, heads = parser.parse_args(), Heads()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    members, outcomes = ict_cohort(heads, arguments.folder)
    noise_floors(heads, arguments.folder)
    peak_floors(heads, arguments.folder)
    planted(heads, arguments.folder, members, outcomes)
    shuffled(members, outcomes, arguments.rounds)


if __name__ == "__main__":
    main()
