import contextlib
import dataclasses
import functools

import numpy as np
import pytest
import torch

from support.comparison import compares
from support.first_use import first_use
from support.releases import release_in
from support.unknown import FIELD, add_unknown_field, refuses_unknown
from vllm_compat import (
    UnsupportedError,
    UsageError,
    accept_unknown,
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
    per_token = {"slot_mapping", "positions"}
    sizes = {
        "query_start_loc": (4, 3),
        "query_start_loc_cpu": (4, 3),
        "logits_indices_padded": (7, 7),
    }
    metadata, expected = build(), {}
    for field in dataclasses.fields(metadata):
        is_array = "Tensor" in str(field.type) or "ndarray" in str(field.type)
        if is_array and not field.name.endswith("_cache"):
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


def test_a_subclasss_dictionary_is_cut_by_row_if_it_is_declared():
    own = {"ages": {0: 5, 2: 6}, "offsets": {4: 1, 5: 1}, "forgotten": {2: "mine"}}
    cut = unpad_attention_metadata(build(Mine, **own), num_reqs=2, num_tokens=5)
    assert (cut.ages, cut.offsets, cut.forgotten) == ({0: 5}, {4: 1}, {2: "mine"})
    with pytest.raises(UsageError, match="its keys aren't rows"):
        unpad_attention_metadata(build(Mine, ages={"a": 5}), num_reqs=2, num_tokens=5)


@pytest.mark.parametrize("checkpoints", [{0: (1, 7), 2: (1, 8)}, {2: (1, 8)}, {}])
def test_the_checkpoints_of_states_are_cut_as_vllm_cuts_them(checkpoints):
    if release_in("<0.36"):
        with pytest.raises(UnsupportedError, match="mamba_prefill_checkpoints"):
            build(mamba_prefill_checkpoints=checkpoints)
        return
    padded = build(mamba_prefill_checkpoints=checkpoints)
    cut = unpad_attention_metadata(padded, num_reqs=2, num_tokens=5)
    assert cut.mamba_prefill_checkpoints == padded.unpadded(5, 2).mamba_prefill_checkpoints
    assert padded.mamba_prefill_checkpoints is checkpoints


@refuses_unknown("attention_metadata", "CommonAttentionMetadata")
@pytest.mark.parametrize("value", [7, {2: 1}, {2}, LENGTHS], ids=lambda each: type(each).__name__)
def test_an_unknown_field_of_any_type_is_refused(value):
    add_unknown_field(CommonAttentionMetadata, value)
    unpad_attention_metadata(build(Mine), num_reqs=2, num_tokens=5)


def test_an_unknown_field_may_be_declared_or_accepted():
    add_unknown_field(CommonAttentionMetadata, {0: "a", 2: "b"})

    class Declaring(CommonAttentionMetadata):
        per_request = (FIELD,)

    cut = unpad_attention_metadata(build(Declaring), num_reqs=2, num_tokens=5)
    assert getattr(cut, FIELD) == {0: "a"}
    accept_unknown("build_attention_metadata", f"CommonAttentionMetadata.{FIELD}")
    cut = unpad_attention_metadata(build(Mine), num_reqs=2, num_tokens=5)
    assert getattr(cut, FIELD) == {0: "a", 2: "b"}


def newest_spelling(query_lens, **extra):
    """Two requests, and a third row and two more tokens as padding."""
    starts = torch.tensor([0, *query_lens, 0], dtype=torch.int32).cumsum(0)
    tokens = sum(query_lens) + 2
    return {
        "query_start_loc": starts,
        "query_start_loc_cpu": starts,
        "seq_lens": LENGTHS.clone(),
        "num_reqs": REQUESTS,
        "num_actual_tokens": tokens,
        "max_query_len": max(query_lens),
        "max_seq_len": 9,
        "block_table_tensor": torch.arange(6).view(3, 2),
        "slot_mapping": torch.arange(tokens),
        **extra,
    }


def as_vllm_builds_it(fields):
    fields = dict(fields)
    if release_in("<0.13"):
        starts = fields["query_start_loc_cpu"]
        fields["seq_lens_cpu"] = fields["seq_lens"]
        fields["num_computed_tokens_cpu"] = fields["seq_lens"] - (starts[1:] - starts[:-1])
    if release_in(">=0.20"):
        fields.setdefault("seq_lens_cpu_upper_bound", LENGTHS)
    else:
        fields.pop("seq_lens_cpu_upper_bound", None)
    if release_in("<0.12") and "encoder_seq_lens_cpu" in fields:
        fields["encoder_seq_lens"] = fields.pop("encoder_seq_lens_cpu")
    if release_in(">=0.30") and "dcp_local_seq_lens_cpu" in fields:
        fields["dcp_local_seq_lens_cpu_upper_bound"] = fields.pop("dcp_local_seq_lens_cpu")
    return CommonAttentionMetadata(**fields)


def assert_holds_all_of(ours, vllms):
    names = {field.name for field in dataclasses.fields(vllms) if not field.name.startswith("_")}
    if release_in("<0.30"):
        names |= {"seq_lens_cpu", "num_computed_tokens_cpu"}  # vLLM's properties derive these
    for name in names:
        if (value := getattr(vllms, name)) is not None:
            assert type(getattr(ours, name)) is type(value), name
            assert np.array_equal(getattr(ours, name), value), name


def case(feature, query_lens, releases=">=0.11", **extra):
    marks = compares("attention_metadata", feature, releases=releases)
    return pytest.param(newest_spelling(query_lens, **extra), marks=marks, id=feature)


@pytest.mark.parametrize(
    "fields",
    [
        case("default settings", [4, 1]),
        case("speculative decoding", [3, 3], seq_lens_cpu_upper_bound=LENGTHS + 2),
        case(
            "cross-attention",
            [4, 1],
            encoder_seq_lens=torch.tensor([6, 2, 0]),
            encoder_seq_lens_cpu=np.array([6, 2, 0]),
        ),
        case(
            "context parallelism",
            [1, 1],
            releases=">=0.11.1",
            dcp_local_seq_lens=LENGTHS // 2,
            dcp_local_seq_lens_cpu=LENGTHS // 2,
        ),
    ],
)
def test_it_equals_vllms_own(fields):
    ours = build_attention_metadata(CommonAttentionMetadata, seq_lens_cpu=LENGTHS, **fields)
    vllms, tokens = as_vllm_builds_it(fields), fields["num_actual_tokens"] - 2
    assert_holds_all_of(ours, vllms)
    if release_in(">=0.12"):  # where vLLM has `unpadded`
        cut = unpad_attention_metadata(ours, num_reqs=2, num_tokens=tokens)
        assert_holds_all_of(cut, vllms.unpadded(tokens, 2))


def test_nothing_that_was_cached_of_the_padded_batch_is_kept():
    class Caching(CommonAttentionMetadata):
        @functools.cached_property
        def total(self):
            return int(self.seq_lens.sum())

    padded = build_attention_metadata(Caching, seq_lens_cpu=LENGTHS, **newest_spelling([4, 1]))
    assert padded.total == 13
    caches = [field.name for field in dataclasses.fields(padded) if field.name.endswith("_cache")]
    for name in caches:
        setattr(padded, name, torch.arange(TOKENS))
    cut = unpad_attention_metadata(padded, num_reqs=1, num_tokens=5)
    assert cut.total == 9
    assert [getattr(cut, name) for name in caches] == [None] * len(caches)
    if release_in(">=0.14"):  # as a drafter steps the lengths on
        cut.seq_lens = cut.seq_lens + 1
        assert cut.compute_num_computed_tokens().tolist() == [6]


@pytest.mark.parametrize("cls", [CommonAttentionMetadata, Mine])
def test_neither_breaks_a_graph(cls):
    def step(fields):
        padded = build_attention_metadata(cls, seq_lens_cpu=LENGTHS, of_the_future=None, **fields)
        cut = unpad_attention_metadata(padded, num_reqs=2, num_tokens=5)
        return cut.seq_lens + cut.slot_mapping.sum()

    compiled = torch.compile(step, fullgraph=True, backend="eager")
    assert compiled(newest_spelling([4, 1])).tolist() == [19, 14]


@first_use
def build_from_nothing(core):
    with contextlib.suppress(UnsupportedError):
        build_attention_metadata(CommonAttentionMetadata)
