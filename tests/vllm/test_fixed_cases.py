"""Each case in tests/unit/cases that `check --fix` makes clean gives the value that it should.

A case is fixed for its own two releases and the installed one, and runs if that leaves no finding.
"""

import asyncio
import contextlib
import importlib
import io
import json
import shutil
import sys
import types
from pathlib import Path
from unittest import mock

import pytest
import torch

from support.engine import generate, make_config, start, tokens
from support.kinds import model_folder
from support.releases import RELEASE, release_in
from vllm_compat import adapt_call, get_field, resolve, set_field
from vllm_compat._core.signatures import Parameters
from vllm_compat._tools.cli.main import main

FOLDER = Path(__file__).parents[1] / "unit/cases"
CASES = {row["file"]: row for row in json.loads((FOLDER / "cases.json").read_text("utf-8"))}
PROBES = {}


def probe(releases=">=0.11"):
    """`releases` are those on which the fixed case is clean."""

    def register(function):
        PROBES[function.__name__] = function, releases
        return function

    return register


@probe()
def adapter_summary(module, models):
    adapter = resolve("vllm.lora.models:LoRAModel")(1, 8, {})
    assert module.describe(adapter) == "rank 8, 0 layers"


@probe(">=0.11.1")
def fallback_backend(module, models):
    assert module.fallback_backend_path().endswith("CPUAttentionBackend")


@probe()
def eval_template(module, models):
    tokenizer = types.SimpleNamespace(
        name_or_path="own", get_chat_template=lambda *_, **__: "{{m}}"
    )
    assert module.template_for(tokenizer, make_config(model_folder()).model_config) == "{{m}}"


@probe()
def null_connector(module, models):
    caches, config = object(), types.SimpleNamespace(kv_transfer_config=object())
    kept = get_field(module.NullConnector(config, "role", caches), "_kv_cache_config", default=None)
    assert kept is (caches if release_in(">=0.11.1") else None)


@probe()
def embedded_app(module, models):
    got = {}

    def stop(frame, event, _):
        if frame.f_code.co_name == "init_app_state":
            got.update(frame.f_locals)
            raise KeyError

    module.build_app = lambda args: types.SimpleNamespace(state="state")
    sys.settrace(stop)
    with pytest.raises(KeyError):
        asyncio.run(module.make_app("engine", "config", "args"))
    assert (got["engine_client"], got["state"], got["args"]) == ("engine", "state", "args")
    assert got.get("vllm_config", "config") == "config"


@probe()
def image_splice(module, models):
    merged = module.splice_images(torch.zeros(2, 2), torch.tensor([1, 9]), [torch.ones(1, 2)], 9)
    assert merged.tolist() == [[0, 0], [1, 1]]


@probe()
def counting_scheduler(module, models):
    cls = module.CountingScheduler
    is_async = release_in(">=0.11.1")  # before, that setting replaces the scheduler
    llm = start(models.path("qwen3"), async_scheduling=is_async, scheduler_cls=cls)
    assert tokens(generate(llm)) == models.expected("qwen3")
    scheduler = llm.llm_engine.engine_core.engine_core.scheduler
    assert scheduler.tokens_emitted == sum(map(len, models.expected("qwen3")))


@probe(">=0.12")
def staged_config(module, models):
    config = module.StagedModelConfig(model=model_folder(), skip_tokenizer_init=True)
    assert (config.stage_name, config.max_model_len) == ("main", 256)


@probe()
def adapter_manager(module, models):
    cls = module.TrainingLoRAManager
    home = sys.modules["vllm.lora.worker_manager"]
    more = {}
    manager = object.__new__(cls)
    vars(manager).update(dict.fromkeys(["max_num_seqs", "max_num_batched_tokens", "vocab_size"]))
    vars(manager).update(lora_config=None, device=None)
    if "vllm_config" in Parameters.of(cls.create_lora_manager).names:
        more = {"vllm_config": "config"}
    with mock.patch.object(home, "create_lora_manager") as create:
        assert manager.create_lora_manager("model", *more.values()) is create.return_value.model
    assert manager.wrapped_model is create.return_value.model
    assert create.call_args.kwargs.get("vllm_config") == more.get("vllm_config")


@probe()
def engine_guard(module, models):
    assert module.worker_class() == "acme_plugin.worker.AcmeWorker"


@probe()
def step_result(module, models):
    output = module.step_result(["a", "b"], [7, 8])
    assert (output.req_ids, [list(row) for row in output.sampled_token_ids]) == (
        ["a", "b"],
        [[7], [8]],
    )
    assert hasattr(output.sampled_token_ids[0], "tolist") == release_in(">=0.11.1,<0.12")


@probe(">=0.11.1,<0.18")
def handler_boot(module, models):
    config = make_config(model_folder()).model_config
    served = mock.Mock(model_config=config)
    assert (
        module.JobHandler(mock.Mock(model_config=config), served).chat.response_role == "assistant"
    )


@probe("<0.34")
def native(module, models):
    assert module.EMPTY_SLOTS == [-1] * 8


@probe("<0.32")  # from there its old name is another field's, and it isn't fixed
def lazy_annotation(module, models):
    config = make_config(model_folder())
    assert module.hashing_unit(config) == 1
    if release_in(">=0.20"):
        set_field(config, "cache_config.prefix_match_unit", 8)
        assert module.hashing_unit(config) == 8


@probe("<0.32")
def parallel_switch(module, models):
    config = make_config(model_folder())
    passes = adapt_call(resolve("vllm.config:PassConfig"))(enable_sp=True)
    config.compilation_config.pass_config = passes
    assert module.splits_sequences(config) is True


@probe(">=0.13")
def acme_platform(module, models):
    more = {"num_heads": 4} if release_in(">=0.17") else {}
    select = module.AcmePlatform.get_attn_backend_cls
    assert select(None, attn_selector_config=None, **more) == "acme_plugin.attention.AcmeBackend"


@probe()
def swapped_processor(module, models):
    engine, replacement = object.__new__(module.LLMEngine), object()
    vars(engine)["input_processor" if release_in(">=0.12") else "processor"] = None
    module.install(engine, replacement)
    assert get_field(engine, "input_processor") is replacement


@pytest.mark.parametrize("name", [name for name in PROBES if release_in(PROBES[name][1])])
def test_a_case_that_becomes_clean_gives_its_value(models, tmp_path, monkeypatch, name):
    case = next(row for file, row in CASES.items() if Path(file).stem == name)
    root = tmp_path / case.get("root", case["file"])
    (shutil.copytree if "root" in case else shutil.copy)(FOLDER / root.name, root)
    releases = ",".join([case["good"], case["bad"], RELEASE])
    with contextlib.redirect_stdout(io.StringIO()) as out:
        main(
            ["check", str(root), "--vllm", releases, "--fix", "--unsafe-fixes", "--format", "json"]
        )
    assert json.loads(out.getvalue())["findings"] == []

    monkeypatch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
    monkeypatch.syspath_prepend(tmp_path)
    PROBES[name][0](importlib.import_module(case["file"][:-3].replace("/", ".")), models)
