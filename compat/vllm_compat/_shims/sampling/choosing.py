"""Pick one token from each row.

Most pick a block of tokens first, and then one of its tokens: on a CPU, a plain maximum or sum of
the whole vocabulary is many times faster than an argmax or a running sum.
"""

from collections.abc import Callable

import torch

from .weights import as_weights

_BLOCK = 512


def best(scores: torch.Tensor) -> torch.Tensor:
    """As `argmax`: of equals, the first."""
    tokens = _tokens_of(_by_block(scores, torch.amax).argmax(dim=1))
    tokens.clamp_(max=scores.shape[1] - 1)
    return tokens.gather(1, scores.gather(1, tokens).argmax(dim=1, keepdim=True)).flatten()


def draw(scores: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """With two random numbers for a row, where a race takes one for each token."""
    probabilities, last = scores.softmax(dim=1), scores.shape[1] - 1
    tokens = _tokens_of(_draw_column(_by_block(probabilities, torch.sum), generator))
    in_block = probabilities.gather(1, tokens.clamp(max=last)).masked_fill_(tokens > last, 0)
    column = _draw_column(in_block / in_block.sum(dim=1, keepdim=True), generator)
    return tokens.gather(1, column[:, None]).flatten()


def race(scores: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
    """With exponential noise. It is how vLLM's V1 sampler draws, so a seed gives its tokens."""
    return best(torch.div(scores.softmax(dim=1), noise, out=noise))


def _by_block(values: torch.Tensor, reduce: Callable[..., torch.Tensor]) -> torch.Tensor:
    num_whole = (values.shape[1] - 1) // _BLOCK  # so that the last block is never empty
    whole, last = values[:, : num_whole * _BLOCK], values[:, num_whole * _BLOCK :]
    blocks = whole.unflatten(1, (num_whole, _BLOCK))
    return torch.cat([reduce(blocks, dim=2), reduce(last, dim=1, keepdim=True)], dim=1)


def _tokens_of(blocks: torch.Tensor) -> torch.Tensor:
    return blocks[:, None] * _BLOCK + torch.arange(_BLOCK, device=blocks.device)


def _draw_column(probabilities: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Never a column without weight, unless none has any: then the first."""
    ends = as_weights(probabilities).cumsum(dim=1)
    numbers = torch.randint(1 << 62, (len(ends), 1), generator=generator).to(ends.device)
    points = numbers % ends[:, -1:].clamp(min=1)
    return (ends <= points).sum(dim=1) % ends.shape[1]
