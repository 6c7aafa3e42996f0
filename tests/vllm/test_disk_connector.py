"""The example connector, on the example backend."""

import json
import os
import shutil
import types
from pathlib import Path

import pytest
import safetensors.torch
import torch
from vllm import ModelRegistry, SamplingParams
from vllm.config import KVTransferConfig
from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorRole
from vllm.v1.request import Request

from disk_connector import DiskConnector
from disk_connector.mover import Mover
from disk_connector.names import block_keys, model_key
from disk_connector.plan import Plan, Transfer
from disk_connector.store import Store
from support.engine import GREEDY, Events, generate, make_config, record, start, tokens
from support.kinds import model_folder
from support.layers import layer_context
from support.models import prompts
from support.releases import release_in
from torch_backend.worker import TorchWorker
from vllm_compat import (
    adapt_call,
    build_new_request_data,
    build_scheduler_output,
    import_first,
    resolve,
)


class CountingWorker(TorchWorker):
    def execute_model(self, scheduler_output):
        for data in scheduler_output.scheduled_new_reqs:
            record("start", position=data.num_computed_tokens)
        return super().execute_model(scheduler_output)


def on_disk(folder):
    return KVTransferConfig(
        kv_connector="DiskConnector",
        kv_connector_module_path="disk_connector",
        kv_role="kv_both",
        kv_connector_extra_config={"folder": str(folder)},
    )


def test_a_second_engine_uses_the_blocks_of_the_first(models, tmp_path):
    model, expected = models.path("qwen3"), models.expected("qwen3")
    folder, events = tmp_path / "cache", Events(tmp_path)
    store = Store(str(folder))

    def engine(**settings):
        worker = f"{__name__}.CountingWorker"
        return start(model, kv_transfer_config=on_disk(folder), worker_cls=worker, **settings)

    def ask(llm, number, params=GREEDY, **options):
        """The tokens, and the position at which the worker began to compute."""
        prompt = {"prompt_token_ids": prompts()[number], **options}
        [output] = tokens(llm.generate(prompt, params, use_tqdm=False))
        return output, events.of("start")[-1]["position"]

    def files():
        return sorted(folder.glob("v1/blocks/*/*"))

    assert tokens(generate(engine(async_scheduling=True))) == expected
    assert [event["position"] for event in events.of("start")][:2] == [0, 0]
    assert len(files()) == 4, "two blocks of each prompt, of which the third shares the first's"

    # It has no prefix cache of its own, so each hit is the connector's.
    second = engine(async_scheduling=False, enable_prefix_caching=False)
    assert [ask(second, number) for number in range(3)] == [(each, 32) for each in expected]
    assert tokens(generate(second)) == expected, "with chunks and preemption"
    assert list(folder.glob("v1/engines/*")) == []

    # Other contents under a valid checksum give other tokens, so the files are what is used.
    saved = {path: path.read_bytes() for path in files()}
    for path in saved:
        name = str(path.relative_to(store.folder))
        store.write(name, bytes(len(store.read(name))))
    forged, position = ask(second, 0)
    assert (forged != expected[0], position) == (True, 32)

    for path, data in saved.items():
        path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert [ask(second, number) for number in range(2)] == [(each, 0) for each in expected[:2]]
    assert ask(second, 0) == (expected[0], 32), "the damaged files were replaced"

    assert ask(second, 0, cache_salt="tenant") == (expected[0], 0)
    assert ask(second, 0, cache_salt="tenant") == (expected[0], 32)
    assert ask(second, 0, cache_salt="another") == (expected[0], 0)
    assert len(files()) == 8


def test_a_key_depends_on_the_weights_the_dtype_and_the_config(models, tmp_path):
    model = shutil.copytree(models.path("qwen3"), tmp_path / "model")

    def key(**settings):
        return model_key(make_config(str(model), **settings))

    first = key()
    assert key() == first
    keys = {first, key(dtype="bfloat16"), key(hf_overrides={"rms_norm_eps": 0.1})}
    weights = safetensors.torch.load_file(model / "model.safetensors")
    weights["model.embed_tokens.weight"] += 1
    safetensors.torch.save_file(weights, tmp_path / "new", {"format": "pt"})
    os.replace(tmp_path / "new", model / "model.safetensors")
    assert len({*keys, key()}) == 4


def checkpoint(*names):
    folder = Path(model_folder())
    for name in names or ["model.safetensors"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(name)
    return folder


def test_a_key_depends_on_all_that_chooses_the_weights_or_the_code(tmp_path):
    folder = checkpoint("base.safetensors", "tuned.safetensors", "part/more.safetensors")

    def key(**settings):
        transfer = on_disk(folder / "cache")
        return model_key(make_config(str(folder), kv_transfer_config=transfer, **settings))

    keys = [key()]
    Store(str(folder / "cache")).write("block", b"the cache may lie among the model's files")
    assert key() == keys[0]
    outside = tmp_path / "outside.safetensors"
    outside.write_text("first")
    for name in ("base.safetensors", "tuned.safetensors", str(outside)):
        index = {"weight_map": {"lm_head.weight": name}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
        keys.append(key())
    for path in (outside, folder / "part/more.safetensors", folder / "modeling.py"):
        path.write_text("second")
        keys.append(key())
    keys.append(key(model_loader_extra_config={"pattern": "tuned*"}))
    keys.append(key(additional_config={"precision": "low"}))
    model = import_first("vllm.model_executor.models.qwen3:Qwen3ForCausalLM")
    ModelRegistry.register_model("Qwen3ForCausalLM", type("OfAPlugin", (model,), {}))
    keys.append(key())
    assert len(set(keys)) == len(keys)


def full_disk(folder, tmp_path):
    """A scheduler's connector that finds every block."""
    config = make_config(str(folder), kv_transfer_config=on_disk(tmp_path))
    connector = DiskConnector(config, KVConnectorRole.SCHEDULER, None)
    connector.store.read = lambda name: b"there"
    return connector


def hits_and_saves(connector, **options):
    prompt, params = list(range(40)), SamplingParams(**options)
    request = adapt_call(Request, hints=["eos_token_id"])(
        request_id="a",
        prompt_token_ids=prompt,
        sampling_params=params,
        pooling_params=None,
        eos_token_id=None,
    )
    hits, _ = connector.get_num_new_matched_tokens(request, 0)
    connector.update_state_after_alloc(request, None, 0)
    config = connector._vllm_config
    new = build_new_request_data(
        vllm_config=config,
        req_id="a",
        prompt_token_ids=prompt,
        block_ids=([1, 2, 3],),
        sampling_params=params,
    )
    step = build_scheduler_output(vllm_config=config, scheduled_new_reqs=[new])
    return hits, len(connector.build_connector_meta(step).saves)


def test_a_request_that_skips_caches_is_saved_and_not_served(tmp_path):
    connector = full_disk(checkpoint(), tmp_path)
    assert hits_and_saves(connector) == (32, 2)
    assert hits_and_saves(connector, prompt_logprobs=0) == (0, 2)
    if release_in(">=0.11.1"):
        assert hits_and_saves(connector, skip_reading_prefix_cache=True) == (0, 2)
    if release_in(">=0.34"):
        scored = {"prompt_logprob_token_ids": [[1]], "skip_reading_prefix_cache": False}
        assert hits_and_saves(connector, **scored) == (0, 2)


def test_nothing_is_served_or_saved_once_the_weights_may_be_others(tmp_path):
    folder = checkpoint()
    for change in (
        lambda connector: connector.reset_cache(),
        lambda connector: (folder / "model.safetensors").write_text("trained further"),
        lambda connector: (folder / "another.safetensors").touch(),
    ):
        connector = full_disk(folder, tmp_path)
        (folder / "server.log").write_text("no weights")
        assert hits_and_saves(connector) == (32, 2)
        change(connector)
        assert hits_and_saves(connector) == (0, 0)

    worker = DiskConnector(connector._vllm_config, KVConnectorRole.WORKER, None)
    worker.bind_connector_metadata(Plan())
    worker.start_load_kv(None)
    worker._vllm_config.model_config.model = str(checkpoint())  # as vLLM's reload_weights does
    with pytest.raises(RuntimeError, match="reloading another checkpoint"):
        worker.start_load_kv(None)


def test_a_request_that_is_more_than_tokens_has_no_keys():
    def keys(**changes):
        plain = {"lora_request": None, "mm_features": [], "prompt_embeds": None}
        fields = {**plain, "cache_salt": None, "prompt_token_ids": [1, 2, 3, 4, 5], **changes}
        return block_keys(types.SimpleNamespace(**fields), "model", 2)

    adapter = import_first("vllm.lora.request:LoRARequest")("name", 1, "/adapter")
    assert len(keys()) == 2
    assert keys(lora_request=adapter) == keys(mm_features=["image"]) == []
    assert keys(prompt_embeds=torch.zeros(5, 1)) == []
    assert set(keys(prompt_token_ids=[9, 2, 3, 4, 5])).isdisjoint(keys())


def mover(folder, layout="layout", rank=0):
    view = types.SimpleNamespace(blocks=torch.randn(3, 1, 2, 4).bfloat16(), layout=layout)
    return Mover(Store(str(folder)), {"layer": view}, rank, 2), view.blocks


def test_a_block_goes_only_to_its_own_layout_and_rank(tmp_path):
    saver, saved = mover(tmp_path)
    saver.save(Transfer("key", 1))
    loader, loaded = mover(tmp_path)
    loader.load(Transfer("key", 2))
    assert torch.equal(loaded[2], saved[1])
    for other, _ in (mover(tmp_path, layout="other"), mover(tmp_path, rank=1)):
        with pytest.raises(RuntimeError, match="was removed or damaged"):
            other.load(Transfer("key", 2))


def test_a_file_is_whole_and_under_its_own_name_or_is_a_miss(tmp_path, monkeypatch):
    store = Store(str(tmp_path))
    store.write("a", b"contents")
    data = (store.folder / "a").read_bytes()
    assert store.read("a") == b"contents"
    (store.folder / "b").write_bytes(data)
    assert store.read("b") is store.read("missing") is None
    for damaged in (b"", data[:30], data[:-1], data + b"0", data.replace(b" 1\n", b" 2\n", 1)):
        (store.folder / "a").write_bytes(damaged)
        assert store.read("a") is None

    store.write("a", b"contents")

    def fail(source, target):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(OSError, match="No space"):
        store.write("a", b"other contents")
    assert store.read("a") == b"contents"
    assert sorted(path.name for path in store.folder.iterdir()) == ["a", "b"]


def test_nothing_is_saved_from_a_model_that_failed(tmp_path):
    config = make_config(model_folder(), kv_transfer_config=on_disk(tmp_path))
    connector = DiskConnector(config, KVConnectorRole.WORKER, None)
    connector.mover, connector.computed_layers = mover(tmp_path)[0], set()
    connector.bind_connector_metadata(Plan(saves=[Transfer("key", 1)]))
    connector.wait_for_save()
    assert list(tmp_path.rglob("key")) == []
    connector.save_kv_layer("layer", None, None)
    connector.wait_for_save()
    assert len(list(tmp_path.rglob("key"))) == 1


def test_a_prompt_that_attends_in_both_directions_is_refused(tmp_path):
    config = make_config(model_folder(), kv_transfer_config=on_disk(tmp_path))
    connector = DiskConnector(config, KVConnectorRole.WORKER, None)
    with layer_context(config):
        resolve("vllm.attention.layer:Attention")(4, 16, 1.0, prefix="layers.0.attn")
        connector.register_kv_caches({})
        assert len(list(tmp_path.glob("v1/engines/*"))) == 1
        if release_in(">=0.24"):
            layer = import_first("vllm.model_executor.layers.attention:PrefillPrefixLMAttention")
            # Its constructor needs an attention backend with a metadata builder.
            config.compilation_config.static_forward_context["layers.1.attn"] = layer.__new__(layer)
            with pytest.raises(ValueError, match=r"bidirectional attention, which layers\.1\.attn"):
                connector.register_kv_caches({})


def test_bad_settings_are_named(tmp_path):
    for folder, settings, message in [
        ("", {}, "needs kv_connector_extra_config"),
        (tmp_path, {"load_format": "dummy"}, "doesn't support dummy weights"),
        (tmp_path, {"load_format": "tensorizer"}, "the load format tensorizer"),
        (tmp_path, {"hf_overrides": {"is_causal": False}}, "bidirectional attention"),
        (tmp_path, {}, "found no weights"),
    ]:
        config = make_config(model_folder(), kv_transfer_config=on_disk(folder), **settings)
        with pytest.raises(ValueError, match=message):
            DiskConnector(config, KVConnectorRole.SCHEDULER, None)
