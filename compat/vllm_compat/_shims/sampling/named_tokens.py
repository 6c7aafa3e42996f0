"""The tokens that a request's parameters name, as tensors that are made once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch


@dataclass(frozen=True, slots=True)
class NamedTokens:
    allowed: torch.Tensor
    stops: torch.Tensor
    biased: torch.Tensor
    biases: torch.Tensor

    @classmethod
    def of(cls, params: Any, row: torch.Tensor) -> "NamedTokens":
        """`row` is a row of scores, for its length and its device."""
        biased = in_vocabulary(row, params.logit_bias or ())
        return cls(
            allowed=in_vocabulary(row, params.allowed_token_ids or ()),
            stops=in_vocabulary(row, params.all_stop_token_ids),
            biased=biased,
            biases=row.new_tensor([params.logit_bias[token] for token in biased.tolist()]),
        )


def in_vocabulary(row: torch.Tensor, tokens: Iterable[int]) -> torch.Tensor:
    """Older releases let a client name tokens that the model doesn't have."""
    vocabulary = len(row)
    known = [token for token in tokens if 0 <= token < vocabulary]
    return torch.tensor(known, dtype=torch.long, device=row.device)
