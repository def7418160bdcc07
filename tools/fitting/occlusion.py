"""Trains the occlusion network and writes streamasym/face/quality/occlusion.npz. It needs the `fit` extra.

`python -m tools.benchmarks.occlusion` scores it.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from streamasym.face.quality.occlusion import CELLS, JOINT_UNITS, LAYERS, PARTS, WEIGHTS_FILE
from tools.fitting.occlusion_examples import Studio, training_faces
from tools.fitting.training import minimise
from tools.synthetic.retakes import Takes

SCENES, EPOCHS, BATCH = 50_000, 6, 96
# For the eye, the nose, the mouth and the brow. Cover is rare, and a withheld figure is a loss too.
MIN_LOG_ODDS = (2.0, 3.0, 3.0, 2.0)
LOSS_WEIGHTS = torch.tensor([2.0, 0.5, 1.0, 1.0])


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers, channels = [], 1
        for window, stride, outputs in LAYERS:
            layers += [nn.Conv2d(channels, outputs, window, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
            channels = outputs
        self.trunk = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.joint, self.last = nn.Linear(len(PARTS) * channels, JOINT_UNITS), nn.Linear(JOINT_UNITS, len(PARTS))

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """The log odds that each part is covered, from (half faces, parts, CELLS, CELLS)."""
        features = self.trunk(patches.view(-1, CELLS, CELLS, 1).permute(0, 3, 1, 2))
        return self.last(self.joint(features.reshape(len(patches), -1)).relu())

    def flat_weights(self) -> np.ndarray:
        """As `occlusion_scores` takes them, with the batch normalisation and the thresholds folded in."""
        self.eval()
        layers = [nn.utils.fuse_conv_bn_eval(*self.trunk[at : at + 2]) for at in range(0, len(self.trunk), 3)]
        parts = [part for layer in layers for part in (layer.weight.permute(2, 3, 1, 0), layer.bias)]
        parts += [self.joint.weight.T, self.joint.bias, self.last.weight.T, self.last.bias - torch.tensor(MIN_LOG_ODDS)]
        return torch.cat([part.flatten() for part in parts]).detach().numpy().astype(np.float16)


def train(network: Network, patches: np.ndarray, labels: np.ndarray, epochs: int = EPOCHS, rate: float = 8e-3) -> None:
    inputs, hidden = torch.from_numpy(patches), torch.from_numpy(labels)
    hidden, weights = hidden.nan_to_num(), LOSS_WEIGHTS * hidden.isfinite()

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        odds = network(inputs[rows].float())
        return nn.functional.binary_cross_entropy_with_logits(odds, hidden[rows], weights[rows])

    minimise(network, loss_of, len(patches), batch=BATCH, epochs=epochs, rate=rate, weight_decay=0.08)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the network's points between runs")
    faces = list(training_faces(Takes(parser.parse_args().cache)))
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    network = Network()
    train(network, *Studio(faces, np.random.default_rng(0)).examples(SCENES))
    np.savez_compressed(WEIGHTS_FILE, weights=network.flat_weights())


if __name__ == "__main__":
    main()
