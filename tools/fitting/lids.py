"""Trains the lid network and writes streamasym/face/landmarks/lids.npz. It needs the `fit` extra.

python -m tools.fitting.lids [--further]

`--further` starts from the shipped weights.
"""

import sys

import numpy as np
import torch
from torch import nn

from streamasym.face.landmarks.lid_network import LAYERS, OUTPUTS
from streamasym.face.landmarks.lids import WEIGHTS_FILE, shipped_weights
from tools.fitting.lid_examples import Examples, make_examples, training_eyes

EXAMPLES = 240_000
EPOCHS = 8
BATCH = 192
# The last layer learns numbers of about one, which these make into the outputs.
OUTPUT_GAIN, OUTPUT_OFFSET = torch.tensor([3.0, 2.0, 3.0]), torch.tensor([-3.0, 3.0, -1.0])


def new_network() -> nn.Sequential:
    layers, channels = [], 1
    for window, stride, outputs in LAYERS[:-1]:
        layers += [nn.Conv2d(channels, outputs, window, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
        channels = outputs
    return nn.Sequential(*layers, nn.Conv2d(channels, OUTPUTS, 1)).to(memory_format=torch.channels_last)


@torch.no_grad()
def load_shipped(network: nn.Sequential, examples: Examples) -> None:
    """Undoes `flat_weights`. Each batch normalisation is set to hand on the examples unchanged."""
    rest, values = torch.tensor(shipped_weights()), torch.from_numpy(examples.patches[:2000]).float()[:, None]
    for at, (window, _, outputs) in zip(range(0, len(network), 3), LAYERS, strict=True):
        count = window**2 * values.shape[1] * outputs
        weight, bias, rest = rest.tensor_split([count, count + outputs])
        weight, layer = weight.view(window, window, -1, outputs).permute(3, 2, 0, 1), network[at]
        if layer.bias is None:
            layer.weight.copy_(weight)
            values = layer(values) + bias[:, None, None]
            network[at + 1].weight.copy_(values.std(dim=(0, 2, 3)))
            network[at + 1].bias.copy_(values.mean(dim=(0, 2, 3)))
            values = values.relu()
        else:
            layer.weight.copy_(weight[:OUTPUTS] / OUTPUT_GAIN[:, None, None, None])
            layer.bias.copy_((bias[:OUTPUTS] - OUTPUT_OFFSET) / OUTPUT_GAIN)


def train(network: nn.Sequential, examples: Examples, epochs: int = EPOCHS, rate: float = 6e-3) -> None:
    patches = torch.from_numpy(examples.patches)[:, None]
    lids_mm, weights = torch.from_numpy(examples.lids_mm).float(), torch.from_numpy(examples.weights).float()
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    steps = len(patches) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=epochs * steps, pct_start=0.1)
    network.train()
    for epoch in range(epochs):
        total = 0.0
        for rows in torch.randperm(len(patches))[: steps * BATCH].view(steps, BATCH):
            batch = patches[rows].float().contiguous(memory_format=torch.channels_last)
            read = network(batch).flatten(1) * OUTPUT_GAIN + OUTPUT_OFFSET
            loss = _loss(read, lids_mm[rows], weights[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item() / steps
        print(f"epoch {epoch + 1}: loss {total:.3f}", flush=True)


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
    gap_mm = lids_mm[:, 1] - lids_mm[:, 0]
    misses = torch.column_stack([read[:, :2] - lids_mm, read[:, 1] - read[:, 0] - gap_mm])
    placing = nn.functional.smooth_l1_loss(misses, torch.zeros_like(misses), reduction="none", beta=0.3).sum(dim=1)
    shut = (gap_mm < 0.01).float()
    return (weights * placing).mean() + 2 * nn.functional.binary_cross_entropy_with_logits(read[:, 2], shut)


def main() -> None:
    torch.manual_seed(0)
    network, examples = new_network(), make_examples(list(training_eyes()), EXAMPLES)
    if "--further" in sys.argv[1:]:
        load_shipped(network, examples)
    train(network, examples)
    np.savez_compressed(WEIGHTS_FILE, weights=flat_weights(network).astype(np.float16))


if __name__ == "__main__":
    main()
