"""What the extractor keeps of what a function does."""

import textwrap
from dataclasses import replace

import pytest

from made_up import api_of, index_of
from vllm_compat._tools.index.model.conduct import Forwarding
from vllm_compat._tools.index.model.facts import Call
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api

METHOD = Symbol("vllm.m", "A.f")


def conduct_of(body, params="self, x, **kwargs", decorator=""):
    method = f"{decorator}\ndef f({params}):\n{textwrap.indent(body, ' ')}"
    return api_of({"m.py": f"class A:\n{textwrap.indent(method, ' ')}"}).conduct


@pytest.mark.parametrize(
    ("body", "raised", "caught"),
    [
        ("if x: raise errors.Bad('no')\nraise KeyError", ("KeyError", "errors.Bad"), ()),
        ("raise x", (), ()),
        ("def inner(): raise Bad", (), ()),
        ("try: raise Bad\nexcept Bad: pass", (), ("Bad",)),
        ("try: raise Bad\nexcept: pass", (), ("BaseException",)),
        ("try: raise Bad\nexcept (Odd, Late): raise Worse", ("Bad", "Worse"), ("Late", "Odd")),
        ("try: raise Bad\nexcept Exception: log(); raise", ("Bad",), ()),
        ("try: raise Bad\nexcept Bad as error: raise error", ("Bad",), ()),
        ("try: x()\nexcept Bad: pass\nelse: raise Bad", ("Bad",), ("Bad",)),
    ],
)
def test_what_is_raised_and_caught(body, raised, caught):
    conduct = conduct_of(body)
    assert (conduct.raises(METHOD), conduct.catches(METHOD)) == (raised, caught)


@pytest.mark.parametrize(
    ("body", "tested"),
    [
        ("self.g()", None),
        ("if self.g(): pass", None),
        ("if x: return\nself.g()", None),
        ("for _ in x:\n with x: self.g()", None),
        ("try: self.g()\nexcept Bad: pass", None),
        ("if x: self.g(1)\nelif self.y: self.g(2)\nelse: self.g(3)", None),
        ("if x: self.g()\nelse: raise Bad", None),
        ("if x: x.g()", None),
        ("if self.config.size > 1: self.g()", ("size",)),
        ("if x: return self.g()\nif self.y: return\nraise Bad", ("x",)),
        ("if x: self.g(1)\nelif self.y: self.g(2)", ("x", "y")),
        ("x and self.g()", ("x",)),
        ("return self.g() if x else 0", ("x",)),
        ("try: x()\nexcept Bad: self.g()", ()),
        ("match x:\n case 1: self.g()", ()),
        ("return lambda: self.g()", ()),
        ("[self.g() for each in x if each]", ()),
    ],
)
def test_a_call_that_only_some_paths_make(body, tested):
    assert conduct_of(body).conditional_calls(METHOD).get("g") == tested


@pytest.mark.parametrize(
    ("body", "ignored"),
    [
        ("pass", ("x", "kwargs")),
        ("del x\nreturn kwargs", ("x",)),
        ("x += 1", ("kwargs",)),
        ("def inner(y=x): return kwargs", ()),
        ("class Inner:\n def g(self): return f'{x}'", ("kwargs",)),
        ("return g(**locals())", ()),
    ],
)
def test_the_parameters_that_are_never_read(body, ignored):
    assert conduct_of(body).ignored_params(METHOD) == ignored


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Args(x, **kwargs)", Forwarding("Args", ())),
        ("super().f(**kwargs)", Forwarding("super().f", ())),
        ("return type(self)(**kwargs)", Forwarding("self.__class__", ())),
        ("def inner(): return 1\nself.g(**kwargs)", Forwarding("self.g", ())),
        (
            "if 'a' in kwargs: kwargs.pop('a')\ndel kwargs['b']\nkwargs['c'] = kwargs.get('d')\n"
            "Args(**kwargs)",
            Forwarding("Args", ("a", "b")),
        ),
        ("if x: Args(**kwargs)", None),
        ("if x: return\nArgs(**kwargs)", None),
        ("try: Args(**kwargs)\nexcept TypeError: pass", None),
        ("Args(**kwargs); Other(**kwargs)", None),
        ("kwargs.pop(x); Args(**kwargs)", None),
        ("kwargs.clear(); Args(**kwargs)", None),
        ("sift(kwargs); Args(**kwargs)", None),
        ("kwargs = {}; Args(**kwargs)", None),
        ("x(**kwargs)", None),
    ],
)
def test_where_keywords_are_handed_on(body, expected):
    assert conduct_of(body).forwarding(METHOD) == expected


def test_the_calls_of_a_methods_own_class():
    conduct = conduct_of("self.__class__(1, b=2, a=3); type(self)(*x); type(x)(); x.__class__(4)")
    assert set(conduct.own_class_calls(METHOD)) == {
        Call("__init__", "", 1, ("a", "b"), False),
        Call("__init__", "", 0, (), True),
    }
    conduct = conduct_of("return cls(1, 2)", "cls", "@classmethod")
    assert conduct.own_class_calls(METHOD) == (Call("__init__", "", 2, (), False),)
    assert conduct_of("return cls(1, 2)", "cls", "@staticmethod").own_class_calls(METHOD) == ()


def test_a_name_with_two_definitions_ignores_no_parameter():
    api = api_of({"m.py": "if FAST:\n def f(x): raise Bad\nelse:\n def f(x): return x"})
    function = Symbol("vllm.m", "f")
    assert (api.conduct.ignored_params(function), api.conduct.raises(function)) == ((), ("Bad",))


def test_what_was_not_looked_for_is_unknown():
    source = "def f(x): raise Bad"
    index = index_of({"m.py": source, "models/m.py": source, "third_party/m.py": source})
    core, model, vendored = (
        Symbol(f"vllm.{module}", "f") for module in ("m", "models.m", "third_party.m")
    )
    conduct = Api(index).conduct
    assert [conduct.raises(each) for each in (core, model, vendored)] == [("Bad",), None, None]
    assert [conduct.ignored_params(each) for each in (model, vendored)] == [("x",), None]

    index.stored[0].header = replace(index.stored[0].header, extractor=3, facts=("mentions",))
    api = Api(index)
    assert api.bodies.is_known("vllm.m")
    assert not api.usage.knows_results()
    assert not api.roles.knows_architectures()
    assert {
        api.conduct.raises(core),
        api.conduct.conditional_calls(core),
        api.conduct.own_class_calls(core),
        api.roles.uses_of(core),
        api.roles.model_uses(),
        api.usage.may_set("size"),
        api.usage.is_hook_read("size"),
    } == {None}
