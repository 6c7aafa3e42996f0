import dataclasses

import pytest
import torch

from support.releases import release_in
from vllm_compat import (
    UnsupportedError,
    UsageError,
    build_attention_metadata,
    unpad_attention_metadata,
)
from vllm_compat.moves import CommonAttentionMetadata

REQUESTS, TOKENS = 3, 7
LENGTHS = torch.tensor([9, 4, 0])


@dataclasses.dataclass
class Mine(CommonAttentionMetadata):
    per_request = ("ages",)
    per_token = ("offsets",)
    unsliced = ("table",)

    ages: list | None = None
    offsets: torch.Tensor | None = None
    table: torch.Tensor | None = None
    forgotten: torch.Tensor | None = None
    label: str = ""


def build(cls=CommonAttentionMetadata, **fields):
    starts = torch.tensor([0, 4, 5, 5])
    common = {
        # Nothing can be fetched from the meta device, so a sync would raise.
        "query_start_loc": starts.to("meta"),
        "seq_lens": LENGTHS.to("meta"),
        "query_start_loc_cpu": starts,
        "seq_lens_cpu": LENGTHS,
        "num_reqs": REQUESTS,
        "num_actual_tokens": TOKENS,
        "max_query_len": 4,
        "max_seq_len": 9,
        "block_table_tensor": torch.zeros(REQUESTS, 2),
        "slot_mapping": torch.arange(TOKENS),
    }
    return build_attention_metadata(cls, **{**common, **fields})


def test_the_cpu_lengths_are_filled_in_without_a_sync():
    metadata = unpad_attention_metadata(build(), num_reqs=2, num_tokens=5)
    if release_in("<0.30"):
        assert metadata.seq_lens_cpu.tolist() == [9, 4]
        assert metadata.num_computed_tokens_cpu.tolist() == [5, 3]
    if release_in(">=0.20"):
        assert metadata.seq_lens_cpu_upper_bound.tolist() == [9, 4]
        assert build(seq_lens_cpu_upper_bound=LENGTHS + 1).seq_lens_cpu_upper_bound[0] == 10
        assert build(seq_lens_cpu=None, seq_lens_cpu_upper_bound=LENGTHS).num_reqs == REQUESTS
    else:
        with pytest.raises(UnsupportedError, match="needs seq_lens_cpu"):
            build(seq_lens_cpu=None, seq_lens_cpu_upper_bound=LENGTHS)


def test_a_field_that_the_release_lacks_must_be_none():
    assert build(of_the_future=None).num_reqs == REQUESTS
    with pytest.raises(UnsupportedError, match="of_the_future"):
        build(of_the_future=LENGTHS)


def test_every_array_of_vllms_is_kept_and_cut():
    per_token = {"slot_mapping", "positions", "_token_to_req_indices_cache"}
    sizes = {
        "query_start_loc": (4, 3),
        "query_start_loc_cpu": (4, 3),
        "logits_indices_padded": (7, 7),
    }
    metadata, expected = build(), {}
    for field in dataclasses.fields(metadata):
        if "Tensor" in str(field.type) or "ndarray" in str(field.type):
            before, after = sizes.get(field.name, (7, 5) if field.name in per_token else (3, 2))
            array = torch.arange(before)
            setattr(metadata, field.name, array.numpy() if "ndarray" in str(field.type) else array)
            expected[field.name] = list(range(after))
    if release_in(">=0.24"):
        metadata.mm_req_doc_ranges = {1: [(0, 1)], 2: [(0, 1)]}
    cut = unpad_attention_metadata(metadata, num_reqs=2, num_tokens=5)

    assert {name: getattr(cut, name).tolist() for name in expected} == expected
    assert (cut.num_reqs, cut.num_actual_tokens, cut.max_seq_len) == (2, 5, 9)
    assert release_in("<0.24") or list(cut.mm_req_doc_ranges) == [1]
    assert len(metadata.seq_lens) == metadata.num_reqs == REQUESTS


def test_a_subclass_declares_its_own_arrays():
    own = {"ages": [1, 2, 3], "offsets": torch.arange(TOKENS), "table": LENGTHS, "label": "x"}
    cut = unpad_attention_metadata(build(Mine, **own), num_reqs=2, num_tokens=5)
    assert (type(cut), cut.ages, len(cut.offsets), cut.label) == (Mine, [1, 2], 5, "x")
    assert cut.table is LENGTHS
    with pytest.raises(UnsupportedError, match=r"Mine\.forgotten"):
        unpad_attention_metadata(build(Mine, forgotten=LENGTHS), num_reqs=2, num_tokens=5)
    with pytest.raises(UsageError, match="Can't cut"):
        unpad_attention_metadata(cut, num_reqs=3, num_tokens=5)
