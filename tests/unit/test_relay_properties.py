"""Generated overrides against an oracle that uses only `inspect.Signature.bind`."""

import inspect
from dataclasses import dataclass
from inspect import Parameter, Signature

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from vllm_compat import UnsupportedError, UsageError, adapt_override

seeded = settings(derandomize=True, max_examples=250, deadline=None)
values = st.sampled_from([None, True, False, 0, 1, 2])
NAMES = "abcde"


@st.composite
def signatures(draw, names, *, may_require, may_star):
    only, positional = sorted(draw(st.integers(0, len(names))) for _ in range(2))
    if draw(st.booleans()):
        only, positional = 0, len(names)
    num_required = draw(st.integers(0, len(names)))
    parameters, has_default = [], False
    for at, name in enumerate(names):
        kind = Parameter.POSITIONAL_OR_KEYWORD if at < positional else Parameter.KEYWORD_ONLY
        has_default = has_default or at >= num_required or name not in may_require
        default = draw(values) if has_default else Parameter.empty
        kind = Parameter.POSITIONAL_ONLY if at < only else kind
        parameters.append(Parameter(name, kind, default=default))
    if may_star and draw(st.booleans()):
        parameters.insert(positional, Parameter("args", Parameter.VAR_POSITIONAL))
    if may_star and draw(st.booleans()):
        parameters.append(Parameter("kwargs", Parameter.VAR_KEYWORD))
    return Signature(parameters)


def named(signature):
    return [name for name in signature.parameters if name not in ("args", "kwargs")]


def positional(signature):
    return [n for n in named(signature) if signature.parameters[n].kind != Parameter.KEYWORD_ONLY]


def header(signature):
    owner = Parameter("self", Parameter.POSITIONAL_ONLY)
    return f"def run{signature.replace(parameters=[owner, *signature.parameters.values()])}:"


@st.composite
def bases(draw):
    names = draw(st.lists(st.sampled_from(NAMES), unique=True))
    signature = draw(signatures(names, may_require=NAMES, may_star=False))
    namespace = {}
    exec(f"class Base:\n {header(signature)} return [{', '.join(names)}]", namespace)
    return namespace["Base"], signature


def draw_call(data, signature):
    order = positional(signature)
    only = [n for n in order if signature.parameters[n].kind == Parameter.POSITIONAL_ONLY]
    count = data.draw(st.integers(len(only), len(order)))
    kwargs = {
        name: data.draw(values)
        for name in named(signature)[count:]
        if signature.parameters[name].default is Parameter.empty or data.draw(st.booleans())
    }
    return [data.draw(values) for _ in range(count)], kwargs


@dataclass
class Level:
    """An override. It spells a renamed parameter in upper case."""

    signature: Signature
    passes: dict
    """For each of its parameters, an expression: a constant, or any of its parameters."""
    count: int
    """How many of those go by position."""

    def define(self, base):
        expressions = list(self.passes.values())[: self.count]
        if "args" in self.signature.parameters and self.count == len(positional(self.signature)):
            expressions.append("*args")
        expressions += [f"{n}={e}" for n, e in list(self.passes.items())[self.count :]]
        if "kwargs" in self.signature.parameters:
            expressions.append("**kwargs")
        renamed = {name: name.lower() for name in self.passes if name.isupper()}
        namespace = {"Base": base, "adapt_override": adapt_override}
        exec(
            f"class Mine(Base):\n @adapt_override(renamed={renamed})\n {header(self.signature)}\n"
            f"  return super().run({', '.join(expressions)})",
            namespace,
        )
        return namespace["Mine"]

    def variables_agree_with(self, order):
        passed = list(self.passes.values())[: self.count]
        return len(order) >= self.count and all(
            expression.lower() == name.lower()
            for expression, name in zip(passed, order, strict=False)
            if expression in self.passes
        )

    def apply(self, arguments, theirs):
        """The oracle: what the next level gets, or None if a value has nowhere to go."""
        scope = {}
        for name in self.passes:
            default = self.signature.parameters[name].default
            if default is Parameter.empty:
                default = theirs.parameters[name.lower()].default
            scope[name] = arguments.get(name.lower(), default)
        result = dict(arguments)
        for name, expression in self.passes.items():
            value = eval(expression, {}, scope)
            if name.lower() in theirs.parameters:
                result[name.lower()] = value
            elif value != self.signature.parameters[name].default:
                return None
        return result


@st.composite
def levels(draw, theirs):
    names = draw(st.lists(st.sampled_from(NAMES), unique=True))
    names = [n.upper() if n in theirs.parameters and draw(st.booleans()) else n for n in names]
    shared = [name for name in names if name.lower() in theirs.parameters]
    signature = draw(signatures(names, may_require=shared, may_star=True))
    passes = {n: draw(st.just(n) | values.map(repr) | st.sampled_from(names)) for n in names}
    order = positional(signature)
    count = len(order) if "args" in signature.parameters else draw(st.integers(0, len(order)))
    level = Level(signature, passes, count)
    # Such a call has left out a parameter that only the override has. The next test covers it.
    undeclared = [name for name in positional(theirs) if name not in map(str.lower, names)]
    shorter = [name for name in order if name.lower() in positional(theirs)] + undeclared
    if not level.variables_agree_with(order):
        assume(not level.variables_agree_with(shorter))
        assume("args" not in signature.parameters)
    return level


@seeded
@given(st.data())
def test_each_value_reaches_the_parameter_that_the_override_names(data):
    cls, theirs = data.draw(bases())
    chain = data.draw(st.lists(levels(theirs), min_size=1, max_size=2))
    assume(all(level.signature != theirs for level in chain))
    for level in chain:
        cls = level.define(cls)

    for _ in range(3):
        args, kwargs = draw_call(data, theirs)
        expected, error = dict(theirs.bind(*args, **kwargs).arguments), None
        for level in reversed(chain):
            is_swapped = not level.variables_agree_with(positional(level.signature))
            if is_swapped and level.variables_agree_with(positional(theirs)):
                error = UsageError
                break
            expected = level.apply(expected, theirs)
            if expected is None:
                error = UnsupportedError
                break
        if error:
            with pytest.raises(error, match=r"as keywords|has no argument"):
                cls().run(*args, **kwargs)
        else:
            wanted = [expected.get(n, p.default) for n, p in theirs.parameters.items()]
            assert repr(cls().run(*args, **kwargs)) == repr(wanted)  # True isn't 1 here


@seeded
@given(st.permutations(NAMES), st.data())
def test_a_constructor_may_leave_its_own_options_out(order, data):
    theirs = data.draw(st.lists(st.sampled_from(NAMES), unique=True))
    ours = order[: data.draw(st.integers(0, len(order)))]
    namespace = {"adapt_override": adapt_override}
    exec(
        f"class Base:\n def __init__(self, {''.join(f'{n}=None,' for n in theirs)}):\n"
        f"  self.got = [{', '.join(theirs)}]\n"
        "class Mine(Base):\n @adapt_override\n"
        f" def __init__(self, {''.join(f'{n}=None,' for n in ours)}):\n"
        f"  super().__init__({', '.join(n for n in ours if n in theirs)})",
        namespace,
    )
    arguments = {name: data.draw(values) for name in NAMES if name in (*ours, *theirs)}
    assert repr(namespace["Mine"](**arguments).got) == repr([arguments[n] for n in theirs])
    assert list(inspect.signature(namespace["Mine"]).parameters) == theirs
