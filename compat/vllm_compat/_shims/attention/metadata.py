"""Build and slice `CommonAttentionMetadata`, or a backend's subclass of it."""

from typing import Any, TypeVar

from ..._core.errors import UnsupportedError, UsageError
from ..._core.signatures import lacking
from ..._core.version import installed_label
from ..common.unknowns import refusal
from .metadata_layout import DECLARATIONS, cut_of, has_field, members_of, placement
from .specs import ATTENTION_METADATA

Metadata = TypeVar("Metadata")


def build_attention_metadata(
    cls: type[Metadata],
    /,
    *,
    seq_lens_cpu: Any = None,
    seq_lens_cpu_upper_bound: Any = None,
    num_computed_tokens_cpu: Any = None,
    **fields: Any,
) -> Metadata:
    """`cls(**fields)`, with the CPU lengths in whichever fields this release has for them.

    Use it in a runner, in place of calling `CommonAttentionMetadata` or your subclass of it.
    `seq_lens_cpu` became a property in 0.13, gained an upper bound in 0.20, and left in 0.30. This
    derives `num_computed_tokens_cpu` and the bound unless you give them, and never syncs the
    device. A field that this release has no place for must be None.

        from vllm_compat.moves import CommonAttentionMetadata

        starts, lengths = torch.tensor([0, 3, 3]), torch.tensor([8, 0])  # one request, and padding
        metadata = build_attention_metadata(
            CommonAttentionMetadata,
            query_start_loc=starts.to(device),
            query_start_loc_cpu=starts,
            seq_lens=lengths.to(device),
            seq_lens_cpu=lengths,
            num_reqs=2,
            num_actual_tokens=4,
            max_query_len=3,
            max_seq_len=8,
            block_table_tensor=block_table,
            slot_mapping=slots,
        )
    """
    ATTENTION_METADATA.check_switches()
    absent, for_lengths, for_computed, has_upper_bound = placement(cls, tuple(fields))
    if seq_lens_cpu is None and (seq_lens_cpu_upper_bound is None or not has_upper_bound):
        raise UnsupportedError(
            f"{cls.__name__} needs seq_lens_cpu in {installed_label()}, since fetching it would "
            "sync the device. From vLLM 0.20, seq_lens_cpu_upper_bound will do."
        )
    for name in absent:
        if (value := fields.pop(name)) is not None:
            _move(name, value, fields, cls)
    if has_upper_bound:
        if seq_lens_cpu_upper_bound is None:
            seq_lens_cpu_upper_bound = seq_lens_cpu
        fields["seq_lens_cpu_upper_bound"] = seq_lens_cpu_upper_bound
    for name in for_lengths:
        fields[name] = seq_lens_cpu
    for name in for_computed:
        if num_computed_tokens_cpu is None and seq_lens_cpu is not None:
            num_computed_tokens_cpu = seq_lens_cpu - fields["query_start_loc_cpu"].diff()
        fields[name] = num_computed_tokens_cpu
    return cls(**fields)


def _move(name: str, value: Any, fields: dict[str, Any], cls: type) -> None:
    """Put the value of a field that this release lacks where the release keeps it."""
    if name == "encoder_seq_lens_cpu":
        fields["encoder_seq_lens"] = value  # where it is the only one, it is the CPU's array
    elif name == "dcp_local_seq_lens_cpu" and has_field(cls, f"{name}_upper_bound"):
        if fields.get(f"{name}_upper_bound") is None:
            fields[f"{name}_upper_bound"] = value
    else:
        raise lacking(cls.__name__, name, None)


def unpad_attention_metadata(metadata: Metadata, *, num_reqs: int, num_tokens: int) -> Metadata:
    """A copy of the same class with only the first requests and tokens. Its arrays are views.

    Use it in place of vLLM's `unpadded`, which loses fields, or of a copy that names each release's
    fields. In a subclass, list each array of your own in the class attribute `per_request`,
    `per_token` or `unsliced`. One that is in none raises `UnsupportedError`.

        unpadded = unpad_attention_metadata(metadata, num_reqs=1, num_tokens=3)
    """
    padded: Any = metadata
    if not (0 <= num_reqs <= padded.num_reqs and 0 <= num_tokens <= len(padded.slot_mapping)):
        raise UsageError(
            f"Can't cut {padded.num_reqs} requests and {len(padded.slot_mapping)} tokens "
            f"to {num_reqs} and {num_tokens}."
        )
    cls = type(metadata)
    ATTENTION_METADATA.check_switches()
    for unknown in ATTENTION_METADATA.fields_in_use(metadata):
        if cut_of(cls, unknown.name) is None:  # a subclass may declare what a newer vLLM added
            raise refusal(ATTENTION_METADATA.title, unknown.label, is_known=False)
    unpadded: Any = object.__new__(cls)  # copy.copy would break a torch.compile graph
    # vLLM's class may have slots, and a subclass attributes that are no fields.
    for name in dict.fromkeys([*members_of(cls), *getattr(padded, "__dict__", ())]):
        cut = cut_of(cls, name)
        if cut == "cached_property" or not hasattr(padded, name):
            continue
        value = getattr(padded, name)
        if value is None or cut == "cache":  # a cache was derived from the padded batch
            value = None
        elif cut == "per_request_or_none":
            value = _first_rows(value, num_reqs, name) or None
        elif isinstance(value, dict) and cut in ("per_request", "per_token"):
            value = _first_rows(value, num_reqs if cut == "per_request" else num_tokens, name)
        elif isinstance(value, (list, tuple)) or len(getattr(value, "shape", ())) > 0:
            if cut is None:
                raise UnsupportedError(
                    f"Can't tell how to cut {cls.__name__}.{name}. In your subclass, "
                    f"list it in one of {', '.join(DECLARATIONS)}."
                )
            value = _cut(value, cut, num_reqs, num_tokens)
        setattr(unpadded, name, value)
    unpadded.num_reqs, unpadded.num_actual_tokens = num_reqs, num_tokens
    return unpadded  # type: ignore[no-any-return]


def _first_rows(by_row: dict[Any, Any], count: int, name: str) -> dict[int, Any]:
    if not all(hasattr(row, "__index__") for row in by_row):
        raise UsageError(f"Can't cut {name}, since its keys aren't rows. List it in unsliced.")
    return {row: each for row, each in by_row.items() if row < count}


def _cut(array: Any, cut: str, num_reqs: int, num_tokens: int) -> Any:
    if cut == "per_request":
        return array[:num_reqs]
    if cut == "boundaries":
        return array[: num_reqs + 1]
    if cut == "per_token":
        return array[:num_tokens]
    if cut == "positions":
        return array[..., :num_tokens]  # multimodal rotary has a row for each axis
    return array
