"""Min-p, top-k and top-p, none of which sorts the vocabulary. All work in place."""

import torch

from .weights import as_weights

# Top-p groups the tokens into bands, by how far each score is below the best.
_BANDS, _BANDS_PER_UNIT = 4096, 128
_PARTS = 1 << 30


def keep_min_p(scores: torch.Tensor, min_p: list[float]) -> None:
    floor = scores.amax(dim=1) + scores.new_tensor(min_p).log()
    scores.masked_fill_(scores < floor[:, None], -torch.inf)


def keep_top_k(scores: torch.Tensor, top_k: list[int]) -> None:
    """A token that ties with the last one stays too."""
    last = torch.tensor(top_k, device=scores.device)[:, None] - 1
    floor = scores.topk(max(top_k)).values.gather(1, last)
    scores.masked_fill_(scores < floor, -torch.inf)


def keep_top_p(scores: torch.Tensor, top_p: list[float]) -> None:
    """A token stays if the likelier ones weigh less than `top_p`. Of equals, higher ids stay.

    Only the band in which the weight reaches `top_p` has to be sorted.
    """
    weights = as_weights(scores.softmax(dim=1))
    depths = (scores.amax(dim=1, keepdim=True) - scores).mul_(_BANDS_PER_UNIT)
    bands = depths.nan_to_num_(_BANDS).clamp_(max=_BANDS - 1).long()
    through_band = weights.new_zeros(len(scores), _BANDS).scatter_add_(1, bands, weights).cumsum(1)
    wanted = _share(through_band[:, -1:], top_p)
    last_band = (through_band < wanted).sum(dim=1, keepdim=True).clamp_(max=_BANDS - 1)
    surplus = (through_band.gather(1, last_band) - wanted).flatten()

    rows, tokens = (bands == last_band).nonzero(as_tuple=True)
    order = scores[rows, tokens].argsort(stable=True)
    order = order[rows[order].argsort(stable=True)]
    rows, tokens = rows[order], tokens[order]
    is_dropped = _running_sums_by_row(weights[rows, tokens], rows, len(scores)) <= surplus[rows]

    scores.masked_fill_(bands > last_band, -torch.inf)
    scores[rows[is_dropped], tokens[is_dropped]] = -torch.inf


def _share(totals: torch.Tensor, fractions: list[float]) -> torch.Tensor:
    """At least 1, so that the best token stays. Not every device has 64-bit floats."""
    parts = totals.new_tensor([round(fraction * _PARTS) for fraction in fractions])[:, None]
    return (totals // _PARTS * parts + totals % _PARTS * parts // _PARTS).clamp_(min=1)


def _running_sums_by_row(values: torch.Tensor, rows: torch.Tensor, count: int) -> torch.Tensor:
    """`rows` is sorted."""
    totals = values.new_zeros(count).scatter_add_(0, rows, values)
    return values.cumsum(0) - (totals.cumsum(0) - totals)[rows]
