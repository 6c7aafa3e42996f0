"""Nothing is lost uncounted: where a release breaks a use, its line has a finding or is listed."""

import itertools
import random
from pathlib import Path

import pytest

from made_up import index_of
from vllm_compat._tools.index.storage import store

# Each case has a module of vLLM's to itself. Release 2.0 renames `old` in one of its four places.
VLLM = """
import other
from other import wrap

{decorator}
class Thing({base}):
    {attribute} = 0
    def __init__(self, {parameter}=0{rest}): ...
    {method_decorator}
    def {method}(self): ...
    {method_decorator}
    def run(self, {parameter}=0{rest}): ...
    def __enter__(self): ...
    def hook(self, given): ...
    {dynamic}

class Second: ...
class Holder:
    def __init__(self, anything):
        self.typed: Thing = anything
        self.untyped = anything
def {name}(): ...
def typed() -> Thing: ...
def untyped(): ...
def several() -> list[Thing]: ...
def either() -> Thing | Second: ...
def drive(thing: Thing):
    thing.{method}()
    thing.run({parameter}=1)
"""
PLAIN = {"decorator": "", "base": "", "rest": "", "method_decorator": "", "dynamic": ""}
OBSCURE = {
    "decorator": "@wrap",
    "base": "other.Base",
    "rest": ", **rest",
    "method_decorator": "@wrap",
    "dynamic": "def __getattr__(self, name): ...",
}
NAMES = {"attribute": "size", "method": "step", "parameter": "count", "name": "helper"}

# `USE` stands for a statement about `it`.
PLAIN_RECEIVERS = [
    "def f(it: v.Thing):\n    USE",
    "it = v.Thing()\nUSE",
    "it = v.typed()\nUSE",
    "it = v.Holder(0).typed\nUSE",
    "for it in v.several():\n    USE",
    "class Mine(v.Thing):\n    def f(it):\n        USE",
]
RECEIVERS = [
    *PLAIN_RECEIVERS,
    "it = v.untyped()\nUSE",
    "it = v.either()\nUSE",
    "it = v.Holder(0).untyped\nUSE",
    "it = v.untyped()[0]\nUSE",
    "it = v.untyped().get(0)\nUSE",
    "it = v.typed() or v.Second()\nUSE",
    "it = v.typed() if other.flag else v.Second()\nUSE",
    "it = {'key': v.typed()}[other.key]\nUSE",
    "it = other.wrap(v.typed())\nUSE",
    "it = getattr(v.Holder(0), other.name)\nUSE",
    "async def f():\n    it = await v.untyped()\n    USE",
    "with v.typed() as it:\n    USE",
    "def f(it: 'v.Thing | v.Second'):\n    USE",
    "def f(it):\n    USE\nf(v.untyped())",
    "def f(it):\n    USE\nf(v.typed())\nf(v.Second())",
    "def get():\n    return v.untyped()\nit = get()\nUSE",
    "KEPT = v.untyped()\ndef f():\n    it = KEPT\n    USE",
    "class A:\n    def f(self):\n        self.a = v.untyped()\n"
    "    def g(self):\n        it = self.a\n        USE",
    "class Mine(other.Base, v.Thing):\n    def f(it):\n        USE",
    "class Mine(v.Thing):\n    def hook(self, given):\n        it = given\n        USE",
]
PLAIN_USES = [
    ("attribute", "print(it.size)"),
    ("attribute", "print(getattr(it, 'size'))"),
    ("attribute", "it.size += 1"),
    ("attribute", "it.size = 1"),
    ("method", "it.step()"),
    ("parameter", "it.run(count=1)"),
]
USES = [
    *PLAIN_USES,
    ("attribute", "print(getattr(it, other.name))"),
    ("attribute", "setattr(it, other.name, 1)"),
    ("parameter", "it.run(**other.options)"),
    ("parameter", "functools.partial(it.run, count=1)"),
]
PLAIN_WHOLE = [
    ("name", "USE", "v.helper()"),
    ("name", "USE", "from MODULE import helper"),
    ("attribute", "USE", "print(v.Thing.size)"),
    ("parameter", "USE", "v.Thing(count=1)"),
    ("parameter", "class Mine(v.Thing): ...\nUSE", "Mine(count=1)"),
    ("parameter", "class A(v.Thing):\n  def __init__(s):\n    USE", "super().__init__(count=1)"),
    ("parameter", "class Mine(v.Thing):\n    USE", "def run(self, count=0): ..."),
    ("method", "class Mine(v.Thing):\n    USE", "def step(self): ..."),
]
WHOLE = [
    *PLAIN_WHOLE,
    ("attribute", "class Mine(other.wrap(v.Thing)):\n    def f(it):\n        USE", "it.size"),
    ("method", "class Mine(other.wrap(v.Thing)):\n    def f(it):\n        USE", "it.step()"),
    ("attribute", "async def f():\n    it = await v.untyped()\n    USE", "it.size"),
    ("name", "USE", "getattr(v, other.name)"),
    ("name", "USE", "v.helper = other.helper"),
    ("parameter", "USE", "v.Thing.run = other.run"),
    ("parameter", "def mine(self): ...\nUSE", "v.Thing.run = other.wrap(mine)"),
    ("parameter", "USE", "v.Thing(*other.arguments, **other.options)"),
    ("parameter", "class Mine(other.Base, v.Thing): ...\nUSE", "Mine(count=1)"),
    ("parameter", "class Mine(other.Base, v.Thing):\n    USE", "def run(self, count=0): ..."),
    ("method", "class Mine(other.Base, v.Thing):\n    USE", "def step(self): ..."),
]


def cases(receivers, uses, whole):
    return [(kind, frame, use) for frame, (kind, use) in itertools.product(receivers, uses)] + whole


@pytest.fixture
def check(command, project, tmp_path_factory, monkeypatch):
    """For each case and its shape of vLLM: whether the use's line has a finding, and is listed."""

    def run(shaped, release):
        before, after, lines = {}, {}, {}
        for number, ((kind, frame, use), shape) in enumerate(shaped):
            # What one plugin does with a name may excuse another, so each has names of its own.
            names = {each: f"{name}{number}" for each, name in NAMES.items()}
            before[f"m{number}.py"] = VLLM.format(**shape, **names)
            after[f"m{number}.py"] = VLLM.format(**shape, **{**names, kind: f"other{number}"})
            for each, name in NAMES.items():
                use = use.replace(name, names[each])
            text = f"import functools, other\nimport MODULE as v\n{frame}\n"
            lines[f"p{number}.py"] = text.partition("USE")[0].count("\n") + 1
            text = text.replace("USE", use).replace("MODULE", f"vllm.m{number}")
            project({f"p{number}.py": text})
        data = tmp_path_factory.mktemp("data")
        for name, stored in zip(("1.0", "2.0"), index_of(before, after).stored, strict=True):
            store.write(stored, data / f"{name}{store.SUFFIX}")
        monkeypatch.setattr(store, "BUNDLED", data)
        options = ("--vllm", release, "--verbose", "--no-cache", "--format", "json")
        report = command("check", ".", *options).json
        assert report["uses"]["unfollowed"] == len(report["unfollowed"])
        found, listed = (
            {(each["path"], each["line"]) for each in report[key]}
            for key in ("findings", "unfollowed")
        )
        return [(place in found, place in listed) for place in lines.items()]

    return run


@pytest.mark.parametrize("seed", range(2))
def test_a_broken_use_has_a_finding_or_is_listed(check, seed):
    draw = random.Random(seed)
    chosen = draw.sample(cases(RECEIVERS, USES, []), 50) + WHOLE
    shaped = [
        (case, {key: draw.choice([PLAIN, PLAIN, OBSCURE])[key] for key in PLAIN}) for case in chosen
    ]
    results = check(shaped, "2.0")
    assert [each for each, result in zip(shaped, results, strict=True) if not any(result)] == []


def test_a_plain_use_that_works_is_not_listed(check):
    plain = cases(PLAIN_RECEIVERS, PLAIN_USES, PLAIN_WHOLE)
    results = check([(case, PLAIN) for case in plain], "1.0")
    assert [each for each, result in zip(plain, results, strict=True) if any(result)] == []


def test_each_use_is_listed_with_its_reason(command, enter_scenario, assert_stored):
    path = Path(__file__).with_name("unfollowed_uses.txt")
    enter_scenario(path)
    report = command("check", ".", "--verbose", "--format", "json").json
    lines = path.read_text("utf-8").splitlines()
    listed = (f"{lines[e['line'] - 1].strip()}\n  {e['message']}\n" for e in report["unfollowed"])
    assert_stored("".join(listed), path.with_name("unfollowed_uses.report.txt"))
