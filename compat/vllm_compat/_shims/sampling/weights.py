"""Probabilities as integers. Their sums are exact, so every rank gets the same in any order."""

import torch

_CERTAINTY = float(1 << 44)


def as_weights(probabilities: torch.Tensor) -> torch.Tensor:
    return (probabilities * _CERTAINTY).nan_to_num_(0.0).long()
