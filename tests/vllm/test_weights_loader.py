"""From 0.11.1 to 0.28 the shim is vLLM's class, so there these hold the expected values to vLLM."""

import pytest
import torch
from torch import nn
from vllm.model_executor.layers.vocab_parallel_embedding import VocabParallelEmbedding
from vllm.model_executor.models import utils
from vllm.model_executor.models.llama import LlamaForCausalLM

import vllm_compat
from support.comparison import compares
from support.examples import example
from support.first_use import first_use
from support.layers import layer_context
from support.releases import release_in
from vllm_compat._shims.registry import SHIMS


@first_use
def build_a_loader(core):
    vllm_compat.AutoWeightsLoader(nn.Module())


def linear():
    layer = nn.Linear(1, 1, bias=False)
    layer.weight.data.zero_()
    return layer


class Child(nn.Module):
    def __init__(self):
        super().__init__()
        self.got = []

    def load_weights(self, weights):
        self.got += [name for name, _ in weights]
        return {f"fused_{name}" for name in self.got}


def plain_model():
    model = nn.ModuleDict({"head": linear(), "head_norm": linear(), "child": Child()})
    model.scale = nn.Parameter(torch.zeros(1, 1))
    return model


def load(model, names, mapper=None, **arguments):
    weights = ((name, torch.ones(1, 1)) for name in names)
    return vllm_compat.AutoWeightsLoader(model, **arguments).load_weights(weights, mapper=mapper)


@compares("weights_loader", "skipped weights")
def test_what_is_skipped_is_neither_written_nor_returned():
    names = {"head.weight", "head_norm.weight", "scale"}
    for arguments, expected in [
        ({"skip_prefixes": None, "skip_substrs": None}, names),
        ({"skip_prefixes": ["head."]}, {"head_norm.weight", "scale"}),
        ({"skip_prefixes": ["head"]}, {"scale"}),
        ({"skip_prefixes": ["norm", "scale."]}, names),
        ({"skip_substrs": ["norm"]}, {"head.weight", "scale"}),
        ({"skip_prefixes": ["scale"], "skip_substrs": ["d.w"]}, {"head_norm.weight"}),
    ]:
        model = plain_model()
        assert load(model, [*sorted(names), "rotary_emb.inv_freq"], **arguments) == expected
        assert {name for name, each in model.named_parameters() if each.item()} == expected


def test_names_are_matched_after_the_mapper():
    mapper = utils.WeightsMapper(orig_to_new_prefix={"out.": "head."})
    assert load(plain_model(), ["out.weight"], mapper, skip_prefixes=["head."]) == set()
    assert load(plain_model(), ["out.weight"], mapper, skip_prefixes=["out."]) == {"head.weight"}


def test_a_child_with_its_own_loader_gets_only_the_rest():
    model = plain_model()
    names = ["child.a", "child.b", "child.mtp.c"]
    loaded = load(model, names, skip_prefixes=["child.b", "a"], skip_substrs=["mtp", "fused"])
    assert (loaded, model.child.got) == ({"child.fused_a"}, ["a"])
    assert load(model, ["child", "child.d"], skip_prefixes=["child."]) == set()
    assert model.child.got == ["a"]


def test_an_unknown_name_raises_unless_it_is_listed():
    for arguments in [
        {"skip_prefixes": ["extra."]},
        {"skip_substrs": ["tra."]},
        {"ignore_unexpected_prefixes": ["extra."]},
    ]:
        assert load(plain_model(), ["extra", "extra.weight"], **arguments) == set()
        with pytest.raises(ValueError, match="no module or parameter named 'other'"):
            load(plain_model(), ["other.weight"], **arguments)


def test_a_suffix_excuses_only_a_name_that_the_model_lacks():
    names = ["head.weight", "head.g_idx", "scale.g_idx"]
    suffixes = [".g_idx", ".weight"]
    assert load(plain_model(), names, ignore_unexpected_suffixes=suffixes) == {"head.weight"}
    with pytest.raises(ValueError, match="no module or parameter named 'other'"):
        load(plain_model(), ["other.g_idx"], ignore_unexpected_suffixes=suffixes)


def tied_model():
    model = nn.ModuleDict({name: VocabParallelEmbedding(64, 1) for name in ("first", "second")})
    model.second.weight = model.first.weight
    model.first.weight.data.zero_()
    return model


def test_a_tied_weight_is_loaded_under_each_name_that_is_not_skipped():
    values = {"first.weight": 1.0, "second.weight": 2.0}
    with layer_context():
        for names, skipped, expected, value in [
            (values, ["second."], {"first.weight"}, 1),
            (values, ["first."], {"second.weight"}, 2),
            (values, None, set(values), 2),
            (["second.weight"], None, {"second.weight"}, 2),
            (["second.weight"], ["second."], set(), 0),  # one batch of an update
        ]:
            model = tied_model()
            weights = [(name, torch.full((64, 1), values[name])) for name in names]
            loader = vllm_compat.AutoWeightsLoader(model, skip_prefixes=skipped)
            assert loader.load_weights(weights) == expected
            assert model.first.weight.unique().tolist() == [value]


def test_a_tied_model_of_vllms_loads_as_a_child_though_its_weights_come_apart():
    inner = LlamaForCausalLM.__new__(LlamaForCausalLM)
    nn.Module.__init__(inner)
    inner.config = type("Config", (), {"tie_word_embeddings": True})
    with layer_context():
        inner.embed_tokens, inner.lm_head = tied_model().values()
    model = nn.ModuleDict({"text": inner, "vision": linear()})
    weights = [
        ("text.lm_head.weight", torch.full((64, 1), 2.0)),
        ("vision.weight", torch.ones(1, 1)),
        ("text.embed_tokens.weight", torch.ones(64, 1)),
    ]
    loader = vllm_compat.AutoWeightsLoader(model, skip_prefixes=["audio."])
    assert loader.load_weights(weights) == {"vision.weight", "text.embed_tokens.weight"}
    assert inner.lm_head.weight.unique().tolist() == [1]


def test_it_is_vllms_class_where_that_fits():
    assert issubclass(vllm_compat.AutoWeightsLoader, utils.AutoWeightsLoader)
    is_vllms = vllm_compat.AutoWeightsLoader is utils.AutoWeightsLoader
    assert is_vllms == release_in(">=0.11.1,<0.29")


def test_an_unknown_form_is_refused():
    SHIMS["weights_loader"].detect()
    utils.AutoWeightsLoader.__init__ = lambda self, module: None
    utils.AutoWeightsLoader._can_skip = lambda self, qualname: False
    with pytest.raises(vllm_compat.UnsupportedError, match="has none of the forms"):
        SHIMS["weights_loader"].detect()


def test_the_example():
    weights = [(name, torch.ones(1, 1)) for name in ("head.weight", "lm_head.weight")]
    with example("AutoWeightsLoader", self=plain_model(), is_tied=True, weights=weights) as ran:
        assert ran.loaded == {"head.weight"}
