"""A real model's config becomes a tiny one that means the same."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vllm_compat import UsageError
from vllm_compat._tools.verify.checkpoint.config import tiny_config
from vllm_compat._tools.verify.checkpoint.layers import cut, kept_layers

EXAMPLE = Path(__file__).parents[3] / "examples/model_plugin/config.json"
REAL = json.loads(EXAMPLE.read_text("utf-8"))


@pytest.fixture
def shrunk(tmp_path):
    def shrink(config=REAL, **changes):
        (tmp_path / "config.json").write_text(json.dumps({**config, **changes}))
        return tiny_config(tmp_path / "config.json")

    return shrink


def test_only_sizes_and_tokens_change():
    assert tiny_config(EXAMPLE) == {
        **REAL,
        "vocab_size": 256,
        "hidden_size": 256,
        "intermediate_size": 256,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 64,
        "max_position_embeddings": 32768,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }


@pytest.mark.parametrize(
    ("real", "tiny"),
    [
        ({"num_key_value_heads": 32}, {"num_key_value_heads": 4}),
        ({"num_key_value_heads": 1}, {"num_key_value_heads": 1}),
        ({"head_dim": None}, {"head_dim": None, "hidden_size": 256}),
        ({"partial_rotary_factor": 0.5}, {"head_dim": 64}),
        ({"partial_rotary_factor": 0.3}, {"head_dim": 128, "hidden_size": 512}),
        ({"rope_scaling": {"long_factor": [1.0] * 64}}, {"head_dim": 128}),
        (
            {"kv_lora_rank": 512, "q_lora_rank": 1536, "qk_rope_head_dim": 64},
            {"kv_lora_rank": 512, "q_lora_rank": 128, "qk_rope_head_dim": 64, "hidden_size": 256},
        ),
        (
            {"n_routed_experts": 256, "num_experts_per_tok": 8, "n_group": 8, "topk_group": 4},
            {"n_routed_experts": 8, "num_experts_per_tok": 2, "n_group": 2, "topk_group": 1},
        ),
        ({"moe_intermediate_size": 768}, {"moe_intermediate_size": 64}),
        ({"sliding_window": 4096}, {"sliding_window": 40, "num_hidden_layers": 6}),
        ({"sliding_window": None}, {"sliding_window": None, "num_hidden_layers": 2}),
        (
            {"layer_types": ["window", "window", "window", "full"] * 8},
            {"layer_types": ["window", "full"], "num_hidden_layers": 2},
        ),
        ({"first_k_dense_replace": 3}, {"first_k_dense_replace": 1, "num_hidden_layers": 2}),
        ({"layer_pattern": "M" * 31 + "*"}, {"layer_pattern": "M*"}),
        ({"per_layer_config": {"05": {"a": 1}}}, {"per_layer_config": {"1": {"a": 1}}}),
        (
            {"mamba_expand": 2, "mamba_n_heads": 128, "mamba_d_head": 64, "mamba_n_groups": 8},
            {"mamba_n_heads": 8, "mamba_d_head": 64, "mamba_n_groups": 2},
        ),
        ({"word_embed_proj_dim": 4096}, {"word_embed_proj_dim": 256}),
        ({"eos_token_id": [128001, 128009]}, {"eos_token_id": [0]}),
        (
            {"pad_token_id": None, "mask_token_id": 9000},
            {"pad_token_id": None, "mask_token_id": 253},
        ),
        ({"max_position_embeddings": 128}, {"max_position_embeddings": 512}),
        (
            {
                "mlp_only_layers": [31],
                "moe_intermediate_size": 768,
                "quantization_config": {
                    "group_size": 128,
                    "skip": ["layers.31.a", "layers.9", "b"],
                },
            },
            {
                "mlp_only_layers": [1],
                "moe_intermediate_size": 256,
                "quantization_config": {"group_size": 128, "skip": ["layers.1.a", "b"]},
            },
        ),
    ],
)
def test_what_belongs_together_changes_together(shrunk, real, tiny):
    config = shrunk(**real)
    assert {name: config[name] for name in tiny} == tiny


def test_a_nested_text_config_is_shrunk(shrunk):
    outer = {"architectures": ["A"], "text_config": REAL, "image_token_index": 262144}
    config = shrunk(outer, vision_config={"hidden_size": 1152, "out_hidden_size": 4096})
    assert (config["text_config"], config["image_token_index"]) == (shrunk(), 255)
    assert config["vision_config"] == {"hidden_size": 256, "out_hidden_size": 256}


def test_a_tiny_config_is_left_alone(shrunk):
    own = {**shrunk(), "num_hidden_layers": 5, "vocab_size": 1000, "sliding_window": 100}
    assert shrunk(own) == own
    assert shrunk(own, max_position_embeddings=64) == {**own, "max_position_embeddings": 512}


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["full", "window"]), min_size=9, max_size=40),
    st.integers(0, 9),
    st.integers(1, 4),
    st.sets(st.integers(0, 8), max_size=3),
)
def test_every_kind_of_layer_is_kept_and_none_is_made_up(types, dense, step, plain):
    def kinds(config):
        return [
            (
                config["layer_types"][index],
                index < config["first_k_dense_replace"],
                index % config["decoder_sparse_step"],
                index in config["mlp_only_layers"],
            )
            for index in range(config["num_hidden_layers"])
        ]

    config = {
        "num_hidden_layers": len(types),
        "layer_types": types,
        "first_k_dense_replace": dense,
        "decoder_sparse_step": step,
        "mlp_only_layers": sorted(plain),
    }
    before, kept = kinds(config), kept_layers(config, len(types))
    cut(config, kept, len(types))
    assert kinds(config) == [before[index] for index in kept]
    assert set(kinds(config)) == set(before)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_gives_the_same(tmp_path, encoding):
    text = json.dumps({**REAL, "note": "café"}, indent="\t", ensure_ascii=False)
    (tmp_path / "config.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert tiny_config(tmp_path / "config.json") == {**tiny_config(EXAMPLE), "note": "café"}


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (None, "can't be read"),
        ("{", "isn't valid JSON"),
        ("[" * 100_000, "isn't valid JSON"),
        ('{"a": ' * 200 + "1" + "}" * 200, "nested"),
        ("[]", "no JSON object"),
        (" " * (5 << 20), "more than 4 MB"),
        (json.dumps({**REAL, "architectures": None}), 'needs "architectures"'),
        (json.dumps({**REAL, "num_hidden_layers": "32"}), 'needs "num_hidden_layers"'),
        (json.dumps({**REAL, "num_hidden_layers": 10**9}), "the limit is 512"),
        (json.dumps({**REAL, "moe_layer_freq": 30}), "needs 30 layers.*the limit is 24"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused(tmp_path, content, told):
    if content is not None:
        (tmp_path / "config.json").write_text(content)
    with pytest.raises(UsageError, match=told):
        tiny_config(tmp_path / "config.json")
