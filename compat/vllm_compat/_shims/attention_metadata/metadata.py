"""Build and slice `CommonAttentionMetadata`, or a backend's subclass of it."""

import copy
import dataclasses
import functools
from typing import Any, TypeVar, cast

from ..._core.calls import name_set
from ..._core.errors import UnsupportedError, UsageError
from ..._core.signatures import lacking
from ..._core.version import installed_label
from .spec import SHIM

Metadata = TypeVar("Metadata")

_UPPER_BOUND = "seq_lens_cpu_upper_bound"
_DECLARATIONS = ("per_request", "per_token", "unsliced")
# How each of vLLM's arrays is cut, over all the releases.
_CUTS = {
    **dict.fromkeys(
        (
            *("seq_lens", "seq_lens_cpu", "_seq_lens_cpu", _UPPER_BOUND, "block_table_tensor"),
            *("num_computed_tokens_cpu", "_num_computed_tokens_cpu", "_num_computed_tokens_cache"),
            *("encoder_seq_lens", "encoder_seq_lens_cpu", "causal", "is_prefilling", "req_idx"),
            *("dcp_local_seq_lens", "dcp_local_seq_lens_cpu", "dcp_local_seq_lens_cpu_upper_bound"),
            *("rswa_prefix_lens", "replayssm_decode_base_cpu"),
        ),
        "per_request",
    ),
    **dict.fromkeys(("query_start_loc", "query_start_loc_cpu"), "boundaries"),
    **dict.fromkeys(("slot_mapping", "_token_to_req_indices_cache"), "per_token"),
    "positions": "positions",
    "logits_indices_padded": "unsliced",
    "mm_req_doc_ranges": "by_request_index",
}


def build_attention_metadata(
    cls: type[Metadata], /, *, seq_lens_cpu: Any = None, **fields: Any
) -> Metadata:
    """`cls(**fields)`, with the CPU lengths in whichever fields this release has for them."""
    taken = _fields(cast(type, cls))
    upper_bound = fields.pop(_UPPER_BOUND, None)
    computed = fields.pop("num_computed_tokens_cpu", None)
    if seq_lens_cpu is None and (upper_bound is None or _UPPER_BOUND not in taken):
        raise UnsupportedError(
            f"{cls.__name__} needs seq_lens_cpu in {installed_label()}, since fetching it would "
            f"sync the device. From vLLM 0.20, {_UPPER_BOUND} will do."
        )
    for name in fields.keys() - taken:
        if fields.pop(name) is not None:
            raise lacking(cls.__name__, name, None)
    keeps_computed = "num_computed_tokens_cpu" in taken or "_num_computed_tokens_cpu" in taken
    if keeps_computed and computed is None and seq_lens_cpu is not None:
        computed = seq_lens_cpu - fields["query_start_loc_cpu"].diff()
    derived = {
        "seq_lens_cpu": seq_lens_cpu,
        "_seq_lens_cpu": seq_lens_cpu,
        _UPPER_BOUND: seq_lens_cpu if upper_bound is None else upper_bound,
        "num_computed_tokens_cpu": computed,
        "_num_computed_tokens_cpu": computed,
    }
    return cls(**{name: value for name, value in derived.items() if name in taken} | fields)


def unpad_attention_metadata(metadata: Metadata, *, num_reqs: int, num_tokens: int) -> Metadata:
    """A copy of the same class with only the first requests and tokens. Its arrays are views."""
    padded: Any = metadata
    if not (0 <= num_reqs <= padded.num_reqs and 0 <= num_tokens <= len(padded.slot_mapping)):
        raise UsageError(
            f"Can't cut {padded.num_reqs} requests and {len(padded.slot_mapping)} tokens "
            f"to {num_reqs} and {num_tokens}."
        )
    slices: dict[str, Any] = {
        "per_request": slice(num_reqs),
        "boundaries": slice(num_reqs + 1),
        "per_token": slice(num_tokens),
        "positions": (..., slice(num_tokens)),  # multimodal rotary has a row for each axis
    }
    cuts = _cuts(padded.__class__)
    unpadded: Any = copy.copy(metadata)
    unpadded.num_reqs, unpadded.num_actual_tokens = num_reqs, num_tokens
    # vLLM's class may have slots, and a subclass attributes that are no fields.
    for name in _fields(padded.__class__) | getattr(padded, "__dict__", {}).keys():
        value, cut = getattr(padded, name, None), cuts.get(name)
        is_array = bool(getattr(value, "shape", ())) or isinstance(value, list | tuple)
        if cut == "by_request_index" and value is not None:
            setattr(unpadded, name, {key: each for key, each in value.items() if key < num_reqs})
        elif is_array and cut is None:
            raise UnsupportedError(
                f"Can't tell how to cut {type(metadata).__name__}.{name}. In your subclass, "
                f"list it in one of {', '.join(_DECLARATIONS)}."
            )
        elif is_array and cut in slices:
            setattr(unpadded, name, value[slices[cut]])  # type: ignore[index]
    return unpadded  # type: ignore[no-any-return]


@functools.cache
def _fields(cls: type) -> frozenset[str]:
    own = [base for base in cls.__mro__ if base.__name__ == "CommonAttentionMetadata"]
    if not own:
        raise UsageError(f"{cls.__qualname__} doesn't derive from CommonAttentionMetadata.")
    SHIM.found()
    return frozenset(field.name for field in dataclasses.fields(cls))


@functools.cache
def _cuts(cls: type) -> dict[str, str]:
    cuts = dict(_CUTS)
    for base in reversed(cls.__mro__):
        for cut in _DECLARATIONS:
            cuts.update(dict.fromkeys(name_set(vars(base).get(cut, ())), cut))
    return cuts
