"""The changes that real plugins branched on, with no branch and no hint."""

import contextlib
import inspect
import sys

import pytest
import torch
from vllm.config import CacheConfig, CompilationConfig, SchedulerConfig
from vllm.engine.arg_utils import EngineArgs

from support.real_drift import BRIDGED_ONLY_IN, NAMES, PARAMETERS, THING
from support.releases import RELEASE, release_in
from vllm_compat import (
    MissingAttributeError,
    PatchSet,
    UnsupportedError,
    adapt_call,
    adapt_override,
    get_field,
    has_field,
    moves,
    resolve,
    set_field,
)
from vllm_compat._core.signatures import Parameters
from vllm_compat._tools.index.compare.history import histories
from vllm_compat._tools.index.storage.index import Index

INDEX = Index.load()


def applies(change):
    [life, *_] = histories(INDEX, change.address)
    [name] = change.given
    releases = BRIDGED_ONLY_IN.get((change.release, name), ">=0.11")
    return INDEX.position(RELEASE) in life.releases and release_in(releases)


HERE = pytest.mark.parametrize(
    "change",
    list(filter(applies, PARAMETERS)),
    ids=lambda change: f"{change.address.partition(':')[2]}-{next(iter(change.given))}",
)


class EnteredError(BaseException):
    pass


def received(function, call):
    """The arguments with which Python enters vLLM's function. Most bodies would need a GPU."""
    code = inspect.unwrap(getattr(function, "__func__", function)).__code__

    def stop(frame, event, _):
        if frame.f_code is code:
            raise EnteredError(dict(frame.f_locals))

    sys.settrace(stop)
    try:
        with pytest.raises(EnteredError) as entered:
            result = call()
            if isinstance(result, contextlib.AbstractContextManager):
                result.__enter__()
            next(result)
    finally:
        sys.settrace(None)
    return entered.value.args[0]


class Target:
    """The installed function of a change, and arguments for it."""

    def __init__(self, change):
        self.change = change
        head, _, self.method = change.address.partition(":")[2].partition(".")
        self.owner = resolve(f"{change.address.partition(':')[0]}:{head}")
        self.is_class = isinstance(self.owner, type)
        if self.is_class:
            self.owner.__abstractmethods__ = frozenset()
            self.method = self.method or "__init__"
        self.function = getattr(self.owner, self.method) if self.is_class else self.owner
        self.parameters = Parameters.of(self.bound_to(self.owner))
        self.order = [*self.parameters.positional]
        self.order += sorted(self.parameters.names.difference(self.order))
        [self.name] = change.given
        other = change.spelt.get(self.name)
        self.local = next((n for n in (self.name, other) if n in self.parameters.names), None)

    def bound_to(self, cls):
        if not self.is_class or self.method == "__init__":
            return cls
        instance = object.__new__(cls)
        for name, value in self.change.state.items():
            vars(instance)[name] = value
        return getattr(instance, self.method)

    def others(self):
        """A value of its own for each other parameter."""
        names = [name for name in self.order if name != self.local]
        return {name: self.change.beside.get(name, object()) for name in names}

    def assert_arrives(self, call, expected):
        found = received(self.function, call)
        assert {name: found[name] for name in expected} == expected
        assert self.name not in found.get("kwargs", ())


@HERE
def test_one_call_serves_both_sides(change):
    target = Target(change)
    call, others = adapt_call(target.bound_to(target.owner)), target.others()
    value = {target.local: change.given[target.name]} if target.local else {}
    target.assert_arrives(lambda: call(**others, **change.given), {**others, **value})
    if change.refused and not target.local:
        refusal = pytest.raises(UnsupportedError, match=rf'hints=\["{target.name}"\]')
        if target.parameters.takes_kwargs:  # the base that gets it may have no row
            refusal = pytest.raises((UnsupportedError, TypeError), match=target.name)
        with refusal:
            call(**others, **change.refused)


@HERE
@pytest.mark.parametrize("declares_it", [False, True])
def test_one_override_or_patch_serves_both_sides(change, declares_it):
    target = Target(change)
    others = target.others()
    names = list(others)
    if declares_it:
        names.insert(target.order.index(target.local) if target.local else len(names), target.name)
    declared, passed = ", ".join(names), ", ".join(f"{name}={name}" for name in names)
    namespace = {"Base": target.owner, "adapt_override": adapt_override, "ran": []}
    member = inspect.getattr_static(target.owner, target.method) if target.is_class else None
    if member is torch.nn.Module.__init__:  # 0.11.0's RejectionSampler has none of its own
        with pytest.raises(RuntimeError) as caught:
            type("Mine", (target.owner,), {"__init__": adapt_override(lambda self: None)})
        assert "can't be adapted" in str(caught.value.__cause__)
        return
    if not target.is_class or isinstance(member, staticmethod):
        optional = [name in target.parameters.defaults for name in names]
        first = optional.index(True) if any(optional) else len(names)
        declared = ", ".join([*names[:first], *(f"{name}=None" for name in names[first:])])
        exec(f"def wrap(original, {declared}): ran.append(1); return original({passed})", namespace)
        patches = PatchSet("mine")
        patches.wrap(change.address, reason="a test")(namespace["wrap"])
        patches.apply()
        call = resolve(change.address)
    else:
        decorator = "@classmethod\n  " if isinstance(member, classmethod) else ""
        source = f"""class Mine(Base):
  @adapt_override
  {decorator}def {target.method}(self, {declared}):
    ran.append(1); return super().{target.method}({passed})"""
        exec(source, namespace)
        namespace["Mine"].__abstractmethods__ = frozenset()
        call = target.bound_to(namespace["Mine"])

    given = {**others, target.local: THING} if target.local else others
    target.assert_arrives(lambda: call(**given), given)
    assert namespace["ran"] == [1]


@pytest.mark.parametrize(
    "change", [each for each in NAMES if release_in(each.releases)], ids=lambda each: each.old
)
def test_either_address_gives_the_object(change):
    address = change.new if release_in(f">={change.release}") else change.old
    found = resolve(address)
    assert resolve(change.old) is found
    assert resolve(change.new) is found
    if change.in_moves:
        assert getattr(moves, change.new.partition(":")[2]) is found


def test_the_compilation_mode_has_both_its_names():
    config = CompilationConfig()
    set_field(config, "level", moves.CompilationMode.VLLM_COMPILE)
    assert getattr(config, "mode" if release_in(">=0.11.1") else "level") == 3
    set_field(config, "mode", moves.CompilationLevel.DYNAMO_ONCE)
    assert get_field(config, "level") == get_field(config, "mode") == 2
    assert get_field(adapt_call(CompilationConfig)(level=1), "mode") == 1
    assert get_field(adapt_call(CompilationConfig)(mode=1), "level") == 1


def test_removed_options_are_dropped_only_where_they_ask_for_nothing():
    required = {"max_model_len": 64}
    if has_field(SchedulerConfig, "is_multimodal_model") and release_in(">=0.12"):
        required["is_encoder_decoder"] = False
    config = adapt_call(SchedulerConfig)(**required, max_num_seqs=3, send_delta_data=False)
    assert config.max_num_seqs == 3
    assert adapt_call(CacheConfig)(block_size=32, calculate_kv_scales=False).block_size == 32
    if release_in(">=0.28"):
        with pytest.raises(UnsupportedError, match=r"leaves in 0\.28\.0"):
            adapt_call(CacheConfig)(calculate_kv_scales=True)
        with pytest.raises(MissingAttributeError, match=r"leaves in 0\.28\.0"):
            get_field(CacheConfig(), "calculate_kv_scales")


def test_swap_space_is_dropped_from_the_engines_arguments(models):
    from vllm import LLM

    assert adapt_call(EngineArgs)(model=models.path("qwen3"), swap_space=0, seed=5).seed == 5
    found = received(LLM.__init__, lambda: adapt_call(LLM)("model", swap_space=0, max_num_seqs=2))
    assert found["kwargs"] == {"max_num_seqs": 2}


def test_the_attention_metadata_takes_its_host_lengths_by_either_name():
    cls = moves.CommonAttentionMetadata
    parameters = Parameters.of(cls)
    required = dict.fromkeys(parameters.names - parameters.defaults.keys() - {"seq_lens_cpu"})
    if release_in("<0.30"):
        assert adapt_call(cls)(**required, seq_lens_cpu=THING).seq_lens_cpu is THING
        assert adapt_call(cls)(**required, _seq_lens_cpu=THING).seq_lens_cpu is THING
    else:
        with pytest.raises(UnsupportedError, match="seq_lens_cpu"):
            adapt_call(cls)(**required, seq_lens_cpu=THING)


RENAMED_METHODS = [
    (
        "vllm.model_executor.models.qwen2:Qwen2ForCausalLM",
        ("get_input_embeddings", "embed_input_ids"),
        "0.11.1",
        ">=0.11,<0.35",
    ),
    (
        "vllm.model_executor.models.interfaces:SupportsEagle3",
        ("get_eagle3_aux_hidden_state_layers", "get_eagle3_default_aux_hidden_state_layers"),
        "0.18.0",
        ">=0.11",
    ),
    (
        "vllm.v1.worker.gpu.spec_decode.eagle.speculator:EagleSpeculator",
        ("generate_draft", "_generate_draft"),
        "0.23.0",
        ">=0.12,<0.34",
    ),
]


@pytest.mark.parametrize(
    ("address", "names", "release"),
    [each[:3] for each in RENAMED_METHODS if release_in(each[3])],
    ids=lambda each: each[0] if isinstance(each, tuple) else "",
)
@pytest.mark.parametrize("side", [0, 1])
def test_a_renamed_method_is_called_overridden_and_patched_by_either_name(
    address, names, release, side
):
    base, mine, theirs = resolve(address), names[side], names[release_in(f">={release}")]
    original = getattr(base, theirs)
    given = {name: object() for name in Parameters.of(original, skip_first=True).names}
    namespace = {"Base": base, "adapt_override": adapt_override, "ran": []}
    exec(
        f"""class Mine(Base):
  @adapt_override
  def {mine}(self, *args, **kwargs):
    ran.append("override"); return super().{mine}(*args, **kwargs)""",
        namespace,
    )
    patches = PatchSet("mine")

    @patches.wrap(f"{address}.{mine}", reason="a test")
    def wrap(original, *args, **kwargs):
        namespace["ran"].append("patch")
        return original(*args, **kwargs)

    patches.apply()
    namespace["Mine"].__abstractmethods__ = base.__abstractmethods__ = frozenset()
    instance = object.__new__(namespace["Mine"])
    found = received(original, lambda: getattr(instance, theirs)(**given))
    assert {name: found[name] for name in given} == given
    assert namespace["ran"] == ["override", "patch"]
    assert get_field(base, mine) is getattr(base, theirs)
