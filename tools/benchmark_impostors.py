"""The scores behind the asymmetry matcher's threshold: `python -m tools.benchmark_impostors`."""

import cv2
import msgspec
import numpy as np
from scipy.interpolate import griddata

from streamasym.face.finder import FaceFinder
from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from streamasym.identity.sample import SAMPLE_PX, flaw, take_sample
from streamasym.media.images import list_images, read_image
from tools.data import data_folder, london, pointing04


def usable_samples(photos):
    """(person, sample) for each (person, path) that could be enrolled."""
    finder, samples = FaceFinder(), []
    for person, path in photos:
        image = read_image(path)
        for face in finder.find(image)[:1]:
            sample = take_sample(image, face.points)
            if not flaw(sample.face_px, sample.pose, sample.quality):
                samples.append((person, sample))
    return samples


def side_lit(sample, ambient):
    """Shaded by its own mesh, with a lamp 60 degrees to the subject's left."""
    rows, columns = np.mgrid[:SAMPLE_PX, :SAMPLE_PX]
    depth = griddata(sample.points[:, :2], sample.points[:, 2], (columns, rows), fill_value=sample.points[:, 2].max())
    down, across = np.gradient(cv2.GaussianBlur(depth, (0, 0), 2))
    lamp = np.clip((0.87 * across + 0.5) / np.sqrt(1 + across**2 + down**2), 0, 1)
    gain = (ambient + (1.2 - ambient) * lamp) ** (1 / 2.2)
    return msgspec.structs.replace(sample, pixels=np.clip(sample.pixels * gain[..., None], 0, 255).astype(np.uint8))


def pair_scores(samples):
    """The scores of all pairs of one person, and of all pairs of two."""
    matcher = AsymmetryMatcher()
    features = np.array([matcher.features(sample) for _, sample in samples])
    people = np.array([person for person, _ in samples])
    first, second = np.triu_indices(len(people), 1)
    scores = np.array([matcher.scores(probe, features) for probe in features])[first, second]
    same = people[first] == people[second]
    return scores[same], scores[~same]


def main():
    front = usable_samples([*london("neutral_front").items(), *london("smiling_front").items()])
    orl = [(folder.name, path) for folder in (data_folder() / "orl").iterdir() for path in list_images(folder)]
    level = [(p.person, p.path) for p in pointing04() if abs(p.pitch_deg) <= 15 and abs(p.yaw_deg) <= 15]
    sets = {"London": front, "ORL": usable_samples(orl), "Pointing'04": usable_samples(level)}
    for ambient in (0.8, 0.5, 0.3, 0.1):
        sets[f"London, side light, ambient {ambient}"] = [(person, side_lit(s, ambient)) for person, s in front]
    threshold = AsymmetryMatcher().threshold(1)
    print("set | impostor pairs | 99 % | 99.9 % | highest | false matches | genuine pairs matched")
    for name, samples in sets.items():
        genuine, impostor = pair_scores(samples)
        tail = " | ".join(f"{score:.3f}" for score in np.quantile(impostor, [0.99, 0.999, 1]))
        matched = f"{(genuine >= threshold).sum()} of {len(genuine)}"
        print(f"{name} | {len(impostor)} | {tail} | {(impostor >= threshold).sum()} | {matched}")


if __name__ == "__main__":
    main()
