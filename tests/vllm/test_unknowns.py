"""The refusal of unknown fields and switches, on each kind of record that vLLM has."""

import dataclasses
import os

import pytest
import torch
import vllm.envs
from vllm import SamplingParams
from vllm.v1.core.sched.output import CachedRequestData
from vllm.v1.outputs import LogprobsLists

import vllm_compat
from support.unknown import FIELD, add_unknown_field, newer_class
from vllm_compat import UnsupportedError, UsageError
from vllm_compat._core.journal import undoing
from vllm_compat._shims.common.declaration import Shim, forget_unknowns
from vllm_compat._shims.common.record_fields import vllm_fields
from vllm_compat._shims.common.understanding import Record, Switches
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.doctor.unlisted import unlisted


def shim_of(cls=CachedRequestData, **more):
    names = tuple(field.name for field in vllm_fields(cls))
    record = Record(f"{cls.__module__}:{cls.__name__}", read=names)
    SHIMS["trial"] = Shim(
        name="trial",
        exports={"Trial": ""},
        upstream=(),
        remedy="",
        **{"detect": str, "shapes": (), "records": (record,), **more},
    )
    return SHIMS["trial"]


def test_an_unknown_field_may_hold_only_its_default_until_it_is_accepted():
    shim, record = shim_of(), CachedRequestData.make_empty()
    add_unknown_field(CachedRequestData, None)
    shim.check(record)
    assert unlisted(shim) == [f"CachedRequestData.{FIELD}"]

    setattr(CachedRequestData, FIELD, torch.zeros(2))
    with pytest.raises(UnsupportedError, match="doesn't know") as caught:
        shim.check(record)
    call = str(caught.value).partition(" call ")[2].partition(" in the module")[0]
    with undoing():
        eval(call)
        shim.check(record)
    with pytest.raises(UnsupportedError):
        shim.check(record)


@pytest.mark.parametrize("cls", [SamplingParams, LogprobsLists])
def test_a_struct_and_a_named_tuple_are_checked_too(cls):
    shim, newer = shim_of(cls), newer_class(cls)
    given = dict.fromkeys(getattr(cls, "_fields", ()))
    shim.check(newer(**given))
    with pytest.raises(UnsupportedError, match=FIELD):
        shim.check(newer(**given, **{FIELD: 0}))


def test_a_field_of_the_plugins_own_subclass_is_its_own_business():
    @dataclasses.dataclass
    class Own(CachedRequestData):
        mine: int = 0

    record = Own(**dataclasses.asdict(CachedRequestData.make_empty()), mine=1)
    shim = shim_of()
    shim.check(record)
    add_unknown_field(CachedRequestData)
    with pytest.raises(UnsupportedError, match=FIELD):
        shim.check(record)


def test_a_check_stays_inside_one_compiled_graph():
    shim, record = shim_of(), CachedRequestData.make_empty()
    add_unknown_field(CachedRequestData, None)

    def step(tensor):
        shim.check(record)
        shim.check_switches()
        return tensor + 1

    assert torch.compile(step, fullgraph=True, backend="eager")(torch.zeros(1)).item() == 1


def test_a_switch_of_the_imitated_code_may_hold_only_its_default():
    name = "VLLM_ENABLE_V1_MULTIPROCESSING"
    shim = shim_of(switches=Switches(stands_in_for=("vllm.v1.engine.llm_engine:LLMEngine",)))
    assert name in unlisted(shim)
    os.environ.update({name: "1", "VLLM_LOGGING_PREFIX": "other code reads this"})
    shim.check_switches()

    os.environ[name] = "0"
    forget_unknowns()
    with pytest.raises(UnsupportedError, match=rf'accept_unknown\("Trial", "{name}"\)'):
        shim.check_switches()
    assert vllm.envs.environment_variables[name]() is False
    vllm_compat.accept_unknown("Trial", name)
    shim.check_switches()


@pytest.mark.parametrize("arguments", [("Tracker", "A.b"), ("RequestTracker", "priority")])
def test_a_mistyped_acceptance_is_an_error(arguments):
    with pytest.raises(UsageError):
        vllm_compat.accept_unknown(*arguments)
