"""The list of a tiny checkpoint's tensors: its stored form, and the guesses that it comes from."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vllm_compat._tools.verify.checkpoint.clues import Clues, Rename, read_source
from vllm_compat._tools.verify.checkpoint.guessing import Slot, guesses
from vllm_compat._tools.verify.checkpoint.manifest import Manifest, Tensor

SOUND = "float32[2,3] mean 0.0 spread 0.1"
TENSORS = st.builds(
    Tensor,
    name=st.builds("layers.{}.experts.{}.{}".format, *map(st.sampled_from, ["012", "01", "ab"])),
    shape=st.sampled_from([(), (4,), (2, 3)]),
    dtype=st.sampled_from(["float32", "int8"]),
    mean=st.sampled_from([0.0, -1.0]),
    spread=st.sampled_from([0.1, 1.5e-05]),
)


@settings(max_examples=50)
@given(st.lists(TENSORS, min_size=1, unique_by=lambda each: each.name))
def test_it_comes_back_from_json(tensors):
    manifest = Manifest(tuple(sorted(tensors)))
    assert Manifest.from_json(json.loads(json.dumps(manifest.as_json()))) == manifest


def test_layers_and_experts_share_a_line():
    names = [f"layers.{layer}.experts.{expert}.w1" for layer in (0, 2) for expert in (0, 1)]
    manifest = Manifest(tuple(Tensor(name, (2, 3), "float32", 0.0, 0.1) for name in names))
    assert manifest.as_json() == {"format": 1, "tensors": {"layers.{0,2}.experts.{0,1}.w1": SOUND}}


@pytest.mark.parametrize(
    ("tensors", "told"),
    [
        ([], "no table"),
        ({}, "from 1 to"),
        ({"a": 1}, "damaged at 'a'"),
        ({"a": SOUND.replace("float32", "load")}, "damaged"),
        ({"a": SOUND.replace("2,3", "0")}, "damaged"),
        ({"a": SOUND.replace("0.1", "1e+999")}, "damaged"),
        ({"a": SOUND.replace("2,3", "99999,99999")}, "more than 100,000,000 values"),
        ({"a.{0,1}.b": SOUND, "a.1.b": SOUND}, "two tensors"),
        ({".".join(["{0,1}"] * 60): SOUND}, "to 20,000 tensors"),
    ],
)
def test_a_damaged_or_oversized_one_is_refused(tensors, told):
    with pytest.raises(ValueError, match=told):
        Manifest.from_json({"format": 1, "tensors": tensors})


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="format 1"):
        Manifest.from_json({"format": 2, "tensors": {"a": SOUND}})


def guessed(slot, source="", **known):
    clues = Clues(**known)
    read_source(source, clues)
    return [{each.name: each.shape for each in guess} for guess in guesses(slot, clues)]


def test_a_loaders_own_table_splits_a_packed_weight_in_proportion():
    source = "table = [('wqkv', 'wq', 'q'), ('wqkv', 'wk', 'k'), ('wqkv', 'wv', 'v')]"
    slot = Slot(["a.wqkv.qweight"], (256, 64), output_sizes=[256, 128, 128], output_axis=1)
    assert guessed(slot, source)[0] == {
        "a.wq.qweight": (256, 32),
        "a.wk.qweight": (256, 16),
        "a.wv.qweight": (256, 16),
    }


def test_experts_have_the_names_that_their_loader_gives():
    source = "f(ckpt_gate_proj_name='g', ckpt_down_proj_name='d', ckpt_up_proj_name='u')"
    slot = Slot(["moe.experts.routed_experts.w13_weight"], (2, 8, 3))
    assert guessed(slot, source)[0] == {
        f"moe.experts.{expert}.{matrix}.weight": (4, 3) for expert in (0, 1) for matrix in "gu"
    }


def test_a_plugins_mapper_is_undone_first_and_a_replacement_later():
    own = [Rename("model.", "decoder.", "prefix")]
    names = guessed(Slot(["model.A"], (4,)), "name.replace('A_log', 'A')", own_renames=own)
    assert [next(iter(each)) for each in names[:3]] == ["decoder.A", "model.A", "model.A_log"]


def test_a_tied_weight_is_stored_as_the_embedding():
    assert guessed(Slot(["lm_head.weight", "model.embed.weight"], (4, 4)))[0] == {
        "model.embed.weight": (4, 4)
    }
