"""Adapters and probes inside `torch.compile(fullgraph=True)`."""

import dataclasses
import types

import pytest
import torch

from vllm_compat import (
    adapt_call,
    adapt_override,
    getattr_first,
    has_attribute,
    has_field,
    has_module,
    has_parameter,
    import_first,
)


@dataclasses.dataclass
class Record:
    size: int = 3


class Base(torch.nn.Module):
    width = 4

    def forward(self, x, scale=1, shift=0):
        return x * scale + shift


class Older(Base):
    @adapt_override(renamed={"offset": "shift"})
    def forward(self, x, offset=0, later=None):
        return super().forward(x, offset=offset, later=later)


class Oldest(Older):
    @adapt_override
    def forward(self, x, *args, **kwargs):
        return super().forward(x + 1, *args, **kwargs)


def compiled(function):
    torch._dynamo.reset()
    return torch.compile(function, fullgraph=True, backend="eager")


def test_adapters():
    older, oldest = Older(), Oldest()
    call = adapt_call(
        lambda x, by: x * by, neutral={"bias": 0}, hints=["fast"], renamed={"factor": "by"}
    )

    def step(x):
        return [
            older(x),
            older(x, 10, 3),
            older(x, shift=3, scale=10),
            older(x, offset=3),
            oldest(x, 10, shift=3),
            oldest(x, 10, 3),
            call(x, factor=5, bias=0.0, fast=True),
        ]

    step = compiled(step)
    assert step(torch.tensor(1)) == [1, 13, 13, 4, 23, 23, 5]
    with torch._dynamo.config.patch(error_on_recompile=True):
        assert step(torch.tensor(2)) == [2, 23, 23, 5, 33, 33, 10]


def test_each_override_has_its_own_allowance_of_graphs():
    def adapted(offset):
        class Mine(Base):
            @adapt_override
            def forward(self, x):
                return super().forward(x + offset)

        return Mine()

    torch._dynamo.reset()
    with torch._dynamo.config.patch(error_on_recompile=True):
        for offset in range(3):
            forward = torch.compile(adapted(offset).forward, fullgraph=True, backend="eager")
            assert forward(torch.tensor(1), 10) == (1 + offset) * 10


def test_an_argument_is_carried_across_a_break_in_the_graph():
    class Breaking(Base):
        @adapt_override
        def forward(self, x):
            torch._dynamo.graph_break()
            return super().forward(x + 1)

    torch._dynamo.reset()
    step = torch.compile(Breaking(), backend="eager")
    assert [step(torch.tensor(1), scale) for scale in (10, 20, 10)] == [20, 40, 20]


def test_probes():
    layer, record = Base(), Record()
    questions = [
        (lambda x: getattr_first(record, "length", "size"), 3),
        (lambda x: getattr_first(layer, "length", "width"), 4),
        (lambda x: getattr_first(layer, "length", default=7), 7),
        (lambda x: getattr_first(x, "rank", "ndim"), 0),
        (lambda x: getattr_first(torch, "no_such_op", "neg")(x), -1),
        (lambda x: has_attribute(record, "size"), True),
        (lambda x: has_attribute(layer, "size"), False),
        (lambda x: has_attribute(x, "no_such_thing"), False),
        (lambda x: has_attribute(Record, "size"), True),
        (lambda x: has_attribute(torch, "no_such_op"), False),
        (lambda x: has_attribute("vllm.config", "VllmConfig"), True),
        (lambda x: has_attribute("vllm.config:Nothing"), False),
        (lambda x: has_module("vllm.nothing"), False),
        (lambda x: has_field(record, "size"), True),
        (lambda x: has_field(Record, "length"), False),
        (lambda x: has_field("vllm.config:CacheConfig", "block_size"), True),
        (lambda x: has_parameter(Base.forward, "scale"), True),
        (lambda x: has_parameter(layer.forward, "scale"), True),
        (lambda x: has_parameter(Record, "length"), False),
        (lambda x: import_first("vllm.nothing:neg", "torch:neg")(x), -1),
        (lambda x: import_first("vllm.nothing:neg", default=5), 5),
    ]
    for question, answer in questions:
        assert compiled(lambda x, ask=question: x + ask(x))(torch.tensor(1)) == 1 + answer


def test_an_answer_about_an_object_follows_the_object():
    step = compiled(lambda x, config: x * getattr_first(config, "new", "old"))
    one = torch.tensor(1)
    assert step(one, types.SimpleNamespace(old=2)) == 2
    assert step(one, types.SimpleNamespace(old=2, new=3)) == 3


def test_a_failing_property_is_still_no_absence():
    class Config:
        old = 2

        @property
        def new(self):
            return self.misspelt

    config = Config()
    with pytest.raises(Exception, match=r"misspelt|Observed exception"):
        compiled(lambda x: x * getattr_first(config, "new", "old"))(torch.tensor(1))
