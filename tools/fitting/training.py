"""The training loop of the lid and occlusion networks. It needs PyTorch."""

from collections.abc import Callable

import torch
from torch import nn


def minimise(
    network: nn.Module,
    loss_of: Callable[[torch.Tensor], torch.Tensor],
    examples: int,
    *,
    batch: int,
    epochs: int,
    rate: float,
    weight_decay: float,
) -> None:
    """AdamW, with one cycle of the learning rate. `loss_of` is given the row numbers of a batch of the examples."""
    steps = examples // batch
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=epochs * steps, pct_start=0.1)
    network.train()
    for epoch in range(epochs):
        total = 0.0
        for rows in torch.randperm(examples)[: steps * batch].view(steps, batch):
            loss = loss_of(rows)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item() / steps
        print(f"epoch {epoch + 1}: loss {total:.3f}", flush=True)
