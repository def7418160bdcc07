"""Trains the lid network and writes streamasym/face/landmarks/lids.npz. It needs the `fit` extra.

python -m tools.fitting.lids
"""

import numpy as np
import torch
from torch import nn

from streamasym.face.landmarks.lid_network import CHANNELS, LAYERS, OUTPUTS
from streamasym.face.landmarks.lids import WEIGHTS_FILE
from tools.fitting.lid_examples import Examples, make_examples, training_eyes
from tools.fitting.training import minimise

EXAMPLES = 240_000
EPOCHS, RATES = 8, (6e-3, 3e-3)
"""There is a round for each rate, on new examples."""
BATCH = 192
LEAST_SD_MM = 0.15
# The last layer learns numbers of about one, which these make into the outputs.
OUTPUT_GAIN, OUTPUT_OFFSET = torch.tensor([2.0, 4.0, 0.5]), torch.tensor([3.0, 4.0, 0.0])


def new_network() -> nn.Sequential:
    layers, channels = [], CHANNELS
    for window, stride, outputs in LAYERS[:-1]:
        layers += [nn.Conv2d(channels, outputs, window, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
        channels = outputs
    return nn.Sequential(*layers, nn.Conv2d(channels, OUTPUTS, 1)).to(memory_format=torch.channels_last)


def train(network: nn.Sequential, examples: Examples, rate: float, epochs: int = EPOCHS) -> None:
    patches = torch.from_numpy(examples.patches)
    lids_mm, weights = torch.from_numpy(examples.lids_mm).float(), torch.from_numpy(examples.weights).float()

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        batch = patches[rows].float()
        batch = torch.cat([batch[::2], batch[1::2].flip(2)]).permute(0, 3, 1, 2)
        rows = torch.cat([rows[::2], rows[1::2]])
        return _loss(network(batch).flatten(1) * OUTPUT_GAIN + OUTPUT_OFFSET, lids_mm[rows], weights[rows])

    minimise(network, loss_of, len(patches), batch=BATCH, epochs=epochs, rate=rate, weight_decay=0.05)


def flat_weights(network: nn.Sequential) -> np.ndarray:
    """As `run_network` takes them, with the batch normalisation and the outputs' units folded in."""
    network.eval()
    layers = [nn.utils.fuse_conv_bn_eval(network[at], network[at + 1]) for at in range(0, len(network) - 1, 3)]
    pairs = [(layer.weight, layer.bias) for layer in layers]
    last, unused = network[-1], LAYERS[-1][2] - OUTPUTS
    weight = nn.functional.pad(last.weight * OUTPUT_GAIN[:, None, None, None], (0, 0, 0, 0, 0, 0, 0, unused))
    pairs.append((weight, nn.functional.pad(last.bias * OUTPUT_GAIN + OUTPUT_OFFSET, (0, unused))))
    parts = [part for weight, bias in pairs for part in (weight.permute(2, 3, 1, 0).flatten(), bias)]
    return torch.cat(parts).detach().numpy()


def _loss(read: torch.Tensor, lids_mm: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The misses, those of narrow eyes weighing double, and how unlikely the gap's miss is under its SD."""
    gap_mm = (lids_mm[:, 1] - lids_mm[:, 0]).clamp(min=0)
    # A shut eye may be read as anything below zero.
    miss_mm = torch.where(gap_mm < 0.05, read[:, 1].relu(), read[:, 1] - gap_mm)
    misses = torch.column_stack([read[:, 0] - lids_mm[:, 1], miss_mm, read[:, 0] - lids_mm[:, 1] - miss_mm])
    placing = nn.functional.smooth_l1_loss(misses, torch.zeros_like(misses), reduction="none", beta=0.4)
    surprise = (
        read[:, 2] + (miss_mm.detach() ** 2 + LEAST_SD_MM**2).sqrt().mul(torch.exp(-read[:, 2])).clamp(max=6) ** 2 / 2
    )
    return (weights * (placing @ torch.tensor([0.6, 1.5, 0.6]) * (1 + (gap_mm < 5)))).mean() + 0.4 * surprise.mean()


def main() -> None:
    torch.manual_seed(0)
    network, eyes = new_network(), list(training_eyes())
    for seed, rate in enumerate(RATES):
        train(network, make_examples(eyes, EXAMPLES, seed), rate)
    np.savez_compressed(WEIGHTS_FILE, weights=flat_weights(network).astype(np.float16))


if __name__ == "__main__":
    main()
