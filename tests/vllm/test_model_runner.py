import copy
import dataclasses
import importlib
import logging
import os

import pytest

from support import plugins
from support.comparison import compares
from support.engine import Events, generate, make_config, start, tokens
from support.releases import release_in
from vllm_compat import UnsupportedError, uses_v2_model_runner

ONLY_V1, ONLY_V2 = release_in("<0.12"), release_in(">=0.34")


def prepare(*, triton=True, **policy):
    """Returns the list that the policy's log lines will go to."""
    import torch_backend.platform

    torch_backend.platform.check_config = lambda config: None
    plugins.pretend_triton(triton)
    plugins.set_policy(**policy)
    lines = []  # through a filter, since 0.35 resets the handlers when it builds a config
    logging.getLogger("vllm.compat").addFilter(lambda entry: lines.append(entry.getMessage()))
    return lines


def expected(choice):
    return ONLY_V2 or (choice and not ONLY_V1)


@pytest.mark.parametrize(
    ("model", "policy", "why_v1"),
    [
        ("qwen3", {}, None),
        ("llama", {"architectures": "LlamaForCausalLM"}, None),
        ("llama", {}, "doesn't list LlamaForCausalLM"),
        ("qwen3", {"triton": False}, "Triton"),
    ],
)
def test_the_policy_chooses_and_says_why_once(models, model, policy, why_v1):
    lines = prepare(**policy)
    configs = [make_config(models.path(model)) for _ in range(2)]
    assert [uses_v2_model_runner(config) for config in configs] == [expected(not why_v1)] * 2
    if ONLY_V2:
        assert len(lines) == 1 and "the only one" in lines[0]
    elif ONLY_V1 or not why_v1 or (why_v1 == "Triton" and release_in(">=0.22")):
        assert lines == []  # in the last case vLLM says it itself
    else:
        assert len(lines) == 1 and why_v1 in lines[0]


@pytest.mark.parametrize("is_listed", [True, False])
def test_the_speculative_method_must_be_listed(models, is_listed):
    lines = prepare(speculative_methods=["eagle"] * is_listed, architectures="LlamaForCausalLM")
    draft = {"method": "eagle", "model": models.path("llama"), "num_speculative_tokens": 1}
    config = make_config(models.path("llama"), speculative_config=draft)
    assert uses_v2_model_runner(config) == expected(is_listed)
    assert any("method eagle" in line for line in lines) == (not (is_listed or ONLY_V1 or ONLY_V2))


@pytest.mark.parametrize(("model", "value"), [("llama", "1"), ("qwen3", "0")])
def test_the_users_variable_wins(models, model, value):
    os.environ["VLLM_USE_V2_MODEL_RUNNER"] = value
    prepare()
    if ONLY_V2 and value == "0":
        with pytest.raises(ValueError, match="no longer supported"):
            make_config(models.path(model))
    else:
        assert uses_v2_model_runner(make_config(models.path(model))) == expected(value == "1")


def test_pooling_stays_on_v1(models):
    prepare()
    config = make_config(
        models.path("qwen3"),
        runner="pooling",
        enable_chunked_prefill=False,
        max_num_batched_tokens=96,
    )
    assert uses_v2_model_runner(config) == ONLY_V2


def test_a_feature_that_forces_v2_wins(models):
    prepare()
    config = make_config(models.path("llama"))
    assert uses_v2_model_runner(config) == ONLY_V2
    object.__setattr__(config.parallel_config, "prefill_context_parallel_size", 2)
    assert uses_v2_model_runner(config) == release_in(">=0.27")


@pytest.mark.parametrize("order", [("qwen3", "llama"), ("llama", "qwen3")])
def test_a_second_config_gets_its_own_choice_or_raises(models, order):
    prepare()
    first, second = map(models.path, order)
    config = make_config(first)
    if release_in(">=0.12,<0.22"):
        with pytest.raises(UnsupportedError, match="one choice per process"):
            make_config(second)
        # vLLM itself copies a config with another model in it, for drafts and sub-models.
        dataclasses.replace(config, model_config=type(config.model_config)(second))
    else:
        assert uses_v2_model_runner(make_config(second)) == expected(order[1] == "qwen3")
    assert uses_v2_model_runner(config) == expected(order[0] == "qwen3")


def test_a_parents_choice_is_not_the_users(models):
    if release_in(">=0.12,<0.22"):
        os.environ.update(VLLM_USE_V2_MODEL_RUNNER="1", COMPAT_CHOSE_V2_MODEL_RUNNER="1")
    prepare()
    assert uses_v2_model_runner(make_config(models.path("llama"))) == ONLY_V2


def test_unlisted_models_are_refused_only_where_there_is_no_v1(models):
    prepare(refuse_unlisted=True)
    if ONLY_V2:
        make_config(models.path("qwen3"))
        with pytest.raises(UnsupportedError, match="doesn't list LlamaForCausalLM"):
            make_config(models.path("llama"))
    else:
        assert not uses_v2_model_runner(make_config(models.path("llama")))


@pytest.mark.parametrize("model", ["qwen3", "llama"])
def test_a_sub_models_config_follows_the_whole_model(models, model):
    prepare()
    config = make_config(models.path(model))
    other = {"qwen3": "LlamaForCausalLM", "llama": "Qwen3ForCausalLM"}[model]
    inner = config.with_hf_config(config.model_config.hf_config, architectures=[other])
    assert uses_v2_model_runner(inner) == uses_v2_model_runner(config) == expected(model == "qwen3")


@compares("model_runner", "speculative decoding")
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_draft_models_config_follows_its_target(models, is_listed):
    prepare(architectures="LlamaForCausalLM", speculative_methods=["eagle"] if is_listed else [])
    draft = {"method": "eagle", "model": models.path("llama"), "num_speculative_tokens": 1}
    config = make_config(models.path("llama"), speculative_config=draft)
    drafts = copy.copy(config)
    drafts.model_config = config.speculative_config.draft_model_config
    assert uses_v2_model_runner(drafts) == vllms_worker_uses_v2(config) == expected(is_listed)


def vllms_worker_uses_v2(config):
    plugins.pretend_triton(False)  # while it imports its kernels
    from vllm.v1.worker import gpu_worker

    plugins.pretend_triton()
    gpu_worker.HAS_TRITON = True
    worker = gpu_worker.Worker(config, local_rank=0, rank=0, distributed_init_method="")
    return ONLY_V2 if ONLY_V1 or ONLY_V2 else worker.use_v2_model_runner


def case(feature, model, releases=">=0.11", **settings):
    marks = compares("model_runner", feature, releases=releases)
    return pytest.param(model, settings, marks=marks, id=feature)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        case("model runner V1", "llama", releases="<0.34"),
        case("model runner V2", "qwen3", releases=">=0.12"),
        case(
            "pooling models",
            "qwen3",
            runner="pooling",
            enable_chunked_prefill=False,
            max_num_batched_tokens=96,
        ),
        case("tensor parallelism", "qwen3", tensor_parallel_size=2),
        case("pipeline parallelism", "llama", pipeline_parallel_size=2),
        case("data parallelism", "qwen3", data_parallel_size=2),
    ],
)
def test_vllms_own_worker_makes_the_same_choice(models, model, settings):
    prepare()
    config = make_config(models.path(model), **settings)
    is_v2 = expected(model == "qwen3" and "runner" not in settings)
    assert uses_v2_model_runner(config) == vllms_worker_uses_v2(config) == is_v2


@pytest.mark.parametrize(
    ("model", "method"),
    [
        pytest.param("qwen3", "fork", marks=compares("model_runner", "fork")),
        pytest.param("llama", "fork", marks=compares("model_runner", "fork")),
        pytest.param("qwen3", "spawn", marks=compares("model_runner", "spawn")),
    ],
)
def test_the_choice_holds_in_the_worker_and_the_scheduler(models, tmp_path, model, method):
    os.environ["VLLM_WORKER_MULTIPROC_METHOD"] = method
    importlib.import_module("support.runner_plugin").set_up()
    plugins.install(tmp_path, "general", "support.runner_plugin:set_up")
    events = Events(tmp_path)
    llm = start(models.path(model), worker_cls="support.workers.RecordingWorker")
    assert tokens(generate(llm)) == models.expected(model)
    [worker], [scheduler] = events.of("worker"), events.of("scheduler")
    is_v2 = uses_v2_model_runner(llm.llm_engine.vllm_config)
    assert is_v2 == worker["is_v2"] == expected(model == "qwen3")
    assert scheduler["is_v2"] == is_v2 or ONLY_V1 or ONLY_V2  # there it has no such attribute
    assert worker["pid"] != os.getpid()
