"""The bridge table against the installed release, and bridging in a running vLLM."""

import dataclasses
import inspect
import sys

import pytest
import torch
from vllm.config import VllmConfig

from support.engine import generate, greedy, start, tokens
from support.releases import RELEASE, release_in
from vllm_compat import (
    CompatError,
    MissingAttributeError,
    Scheduler,
    UnsupportedError,
    adapt_call,
    get_field,
    resolve,
    set_field,
    vllm_version,
)
from vllm_compat._bridges import drift
from vllm_compat._bridges.drift import Verdict
from vllm_compat._core.signatures import Parameters
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.storage.index import Index


def loaded_subjects():
    """Each of the table's addresses at which a loaded module defines something, with its rows."""
    for line in drift.TABLE.read_text("utf-8").splitlines()[1:]:
        for address in line.partition("\t")[0].split():
            module, _, path = address.removesuffix("()").partition(":")
            head, _, method = path.partition(".")
            found = vars(sys.modules.get(module, sys)).get(head)
            if getattr(found, "__qualname__", None) == head and found.__module__ == module:
                yield address, found, method, drift.rows_at(address)


def installed_row(rows):
    return next((row for row in rows if row.holds_in(vllm_version())), None)


def varies(address):
    """The table says nothing of a function that the platform may replace with another."""
    index = Index.load()
    timeline = index.entry_timeline(Symbol.parse(address.removesuffix("()")))
    here = index.position(RELEASE)
    return any(getattr(each, "varies", False) for bits, each in timeline if here in Releases(bits))


def test_each_row_of_a_signature_holds_for_the_real_one():
    wrong, checked = [], 0
    for address, found, method, names in loaded_subjects():
        function = found if method in ("", "__init__") else getattr(found, method, None)
        if not address.endswith("()") or not callable(function):
            continue
        parameters = Parameters.of(function)
        if hasattr(function, "model_fields"):  # pydantic's constructor takes them as **kwargs
            parameters = dataclasses.replace(parameters, names=frozenset(function.model_fields))
        if parameters.takes_args:  # a decorator or a base from outside vLLM hides the names
            continue
        for name, rows in names.items():
            row, checked = installed_row(drift.where_lacking(rows)), checked + 1
            is_renamed = row is not None and row.verdict is Verdict.RENAMED
            is_there = row.value in parameters.names if is_renamed else True
            if (row is None) != (name in parameters.names) or not is_there:
                wrong.append((address, name, row))
    assert [each for each in wrong if not varies(each[0])] == []
    assert checked > 1500


def test_each_row_of_a_dataclass_holds_for_the_real_one():
    wrong, checked = [], 0
    for address, cls, _, names in loaded_subjects():
        if address.endswith("()") or not dataclasses.is_dataclass(cls):
            continue
        fields = {field.name for field in dataclasses.fields(cls)}
        for name, rows in names.items():
            if (row := installed_row(rows)) is None or "." in name + row.value:
                continue
            if row.verdict is Verdict.TWIN and not row.value:
                continue
            checked += 1
            if name in fields and drift.where_lacking([row]):
                wrong.append((address, name, row))
            is_respelt = row.verdict in (Verdict.RENAMED, Verdict.TWIN, Verdict.READ_AS)
            is_respelt |= row.verdict in (Verdict.COPY, Verdict.COPY_OF)
            is_there = row.value in fields or hasattr(cls, row.value)
            if is_respelt and not is_there and f"self.{row.value}" not in inspect.getsource(cls):
                wrong.append((address, name, row))
    assert wrong == []
    assert checked > 200


def test_a_field_is_followed_to_another_config(models):
    from vllm.engine.arg_utils import EngineArgs

    arguments = EngineArgs(model=models.path("qwen3"), max_model_len=96, cpu_offload_gb=2)
    config = arguments.create_engine_config()
    assert get_field(config, "scheduler_config.max_model_len") == 96
    old, new = "cache_config.cpu_offload_gb", "offload_config.uva.cpu_offload_gb"
    assert get_field(config, old) == get_field(config, new) == 2
    set_field(config, old, 3)
    assert get_field(config, new) == 3
    if release_in(">=0.11.1"):
        with pytest.raises(MissingAttributeError, match="start from a VllmConfig"):
            get_field(config.scheduler_config, "max_model_len")


def test_a_look_alike_is_not_bridged():
    from vllm.v1.kv_cache_interface import KVCacheTensor

    other = "shared_by" if release_in(">=0.29") else "layers"
    with pytest.raises(UnsupportedError, match=other):
        adapt_call(KVCacheTensor)(size=1, **{other: ["layer"]})
    tensor = object.__new__(KVCacheTensor)
    object.__setattr__(tensor, "layers" if release_in(">=0.29") else "shared_by", ["layer"])
    with pytest.raises(MissingAttributeError):
        get_field(tensor, other)


def test_a_package_is_followed():
    old, new = "model_executor.layers.fla.ops", "third_party.flash_linear_attention.ops"
    if release_in("<0.11.1"):  # there it needs Triton, and that failure is no absence
        with pytest.raises(Exception) as caught:
            resolve(f"vllm.{new}")
        assert not isinstance(caught.value, CompatError)
        return
    found = resolve(f"vllm.{old}")
    assert found is resolve(f"vllm.{new}")
    assert found.__name__ == f"vllm.{new if release_in('>=0.26') else old}"


def test_fields_and_calls_cause_no_graph_break():
    from vllm.v1.core.kv_cache_utils import KVCacheBlock

    config = VllmConfig()
    set_field(config, "compilation_config.mode", 2)
    cdiv = adapt_call(resolve("vllm.utils:cdiv"), neutral={"absent": None})
    block = KVCacheBlock(5)

    @torch.compile(fullgraph=True, backend="eager")
    def scale(x):
        ranks = get_field(config, "parallel_config.prefill_context_parallel_size")
        mode = get_field(config, "compilation_config.level")
        return x * cdiv(get_field(block, "block_id"), mode, absent=None) + ranks

    assert scale(torch.ones(1)).item() == 4


FREED = []


class Freeing(Scheduler):
    """Written for 0.11.0, with no decorator. Later releases pass more."""

    def _free_request(self, request):
        FREED.append(request.request_id)
        return super()._free_request(request)


def test_a_shims_subclass_has_all_its_overrides_adapted(models, monkeypatch):
    monkeypatch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
    llm = start(models.path("qwen3"), async_scheduling=False, scheduler_cls=Freeing)
    outputs = generate(llm)
    assert tokens(outputs) == models.expected("qwen3")
    assert len(FREED) == len(outputs)

    # An abort is the call that passes the newer argument.
    engine = llm.llm_engine
    engine.add_request("late", {"prompt_token_ids": [1, 2]}, greedy(4))
    engine.abort_request(["late"])
    assert len(FREED) == len(outputs) + 1
