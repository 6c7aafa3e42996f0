"""The entry that the extractor makes of each construct."""

import ast

import pytest

from made_up import api_of, index_of
from vllm_compat._tools.index.extract.expressions import annotation_text, default_text, value_text
from vllm_compat._tools.index.model.entries import (
    ClassEntry,
    FunctionEntry,
    ImportEntry,
    VariableEntry,
)
from vllm_compat._tools.index.model.symbols import UNKNOWN, Symbol


def entries_in(source):
    return index_of({"m.py": source}).entries(0, "vllm.m")


def function(*params, is_void=True, **facts):
    return FunctionEntry(params=params, is_void=is_void, **facts)


def imported(address, **facts):
    return ImportEntry(source=Symbol.parse(address), **facts)


LAZY = "def __getattr__(name):\n  "
TYPED = "if TYPE_CHECKING:\n  "


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import a.b as x", imported("a.b")),
        ("import x.y", imported("x")),
        ("from . import y as x", imported("vllm:y")),
        ("def x(): log(); raise Error", function(is_void=False)),
        ("async def x(): return 1, 2", function(is_async=True, tuple_length=2, is_void=False)),
        ("def x(): return 1, *a", function(is_void=False)),
        (
            "def x():\n  'Told.'\n  raise NotImplementedError()",
            function(is_stub=True, is_void=False),
        ),
        ("def x(): raise", function(is_void=False)),
        ("def x(): yield", function(is_void=False)),
        ("def x(): return None", function()),
        ("def x(): current_platform.a()", function(platform_calls=("a",))),
        ("def x():\n  if platform.is_cuda(): current_platform.a()", function()),
        ("def x(): ...\n@overload\ndef x(a): ...", function()),
        ("if a:\n  def x(): ...", function(is_conditional=True)),
        ("match a:\n  case 1:\n    def x(): ...", function(is_conditional=True)),
        ("with a:\n  def x(): ...", function()),
        ("try: x = None\nfinally:\n  def x(): ...", function()),
        ("if a: x = None\nelse:\n  def x(): ...", function(varies=True)),
        ("if __name__ == '__main__': x = 1", None),
        ("with a as (y, *x): ...", VariableEntry()),
        ("x: int", VariableEntry(annotation="int", is_typing_only=True)),
        ("x: int\nx = a", VariableEntry(annotation="int", default="a", value="a")),
        (
            "if not TYPE_CHECKING: x = None\nelse: from a import x",
            imported("a:x", varies=True, is_placeholder=True),
        ),
        ("def f():\n  global x", VariableEntry(is_conditional=True)),
        ("x = a\ndef f():\n  global x", VariableEntry(default="a", value="a")),
        ("globals()['x'] = 1", VariableEntry(is_conditional=True)),
        (
            f"{LAZY}if name == 'x':\n    from a import y\n    return y",
            imported("a:y", is_lazy=True),
        ),
        (f"{LAZY}if name in frozenset({{'x'}}): ...", VariableEntry(is_lazy=True)),
        (f"x: int\nT = {{'x': 'a.b'}}\n{LAZY}T.get(name)", imported("a.b:x", is_lazy=True)),
        (f"{TYPED}def x(): ...\n{LAZY}name == 'x'", function(is_lazy=True)),
        (
            "@d(init=False)\nclass x(A[int], f(), metaclass=abc.M, total=t): ...",
            ClassEntry(bases=("A", "..."), decorators=("d",), metaclass="M", init=False),
        ),
    ],
)
def test_top_level_names(source, expected):
    assert entries_in(source).get("x") == expected


def attribute(**facts):
    return VariableEntry(is_instance=True, **facts)


INIT = "def __init__(self, c: Config):\n    "


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x: int\n  x = a", VariableEntry(annotation="int", default="a", value="a")),
        ("x, y = a", VariableEntry(default="...")),
        ("x: int = Field(..., kw_only=True)", VariableEntry(annotation="int", kw_only=True)),
        ("x: int = field(default=1)", VariableEntry(annotation="int", default="1")),
        ("class x: ...", ClassEntry()),
        (
            "if a:\n    def x(s): ...\n  else:\n    def x(s, b): ...",
            function("s", "b", varies=True),
        ),
        (f"{INIT}self.x = c.cache", attribute(value="_of[Config].cache")),
        (f"{INIT}self.x: T = None\n    self.x = []", attribute(annotation="T", value="list()")),
        (f"{INIT}self.x = []\n    self.x = None", attribute(value="list()")),
        (f"{INIT}self.x = []\n    self.x = {{}}", attribute()),
        (f"{INIT}import y\n    self.x = y.z", attribute()),
        (f"{INIT}setattr(self, 'x', 1)", attribute()),
        (f"{INIT}self.register_buffer('x', 1)", attribute()),
        (f"{INIT}setattr(c, 'x', 1)", None),
        ("@staticmethod\n  def f(c): c.x = 1", None),
        (f"def x(s): ...\n  {INIT}self.x = 1", function("s", varies=True)),
        (
            f"@property\n  def x(s): ...\n  {INIT}self.x = 1",
            function("s", decorators=("property",)),
        ),
    ],
)
def test_members(body, expected):
    assert entries_in(f"class A:\n  {body}").get("A.x") == expected


@pytest.mark.parametrize("statement", ["setattr(self, c, 1)", "self.__dict__.update(c)"])
def test_a_class_that_sets_computed_names_is_open(statement):
    assert entries_in(f"class A:\n  {INIT}{statement}")["A"].is_open


@pytest.mark.parametrize(
    "source", [f"{LAZY}return 1", "def __getattr__(*a): ...", "from a import *"]
)
def test_a_module_that_may_have_any_name(source):
    assert api_of({"m.py": source}).names.find(Symbol("vllm.m", "x")) == UNKNOWN


@pytest.mark.parametrize(
    ("read", "source", "expected"),
    [
        (annotation_text, "Optional['List[int]']", "list[int] | None"),
        (annotation_text, "Union[a.B, Annotated[int, 1]] | None", "a.B | int | None"),
        (annotation_text, 'Callable[[int], Literal["a"]]', "Callable[[int], Literal['a']]"),
        (annotation_text, "'not a type'", "..."),
        (default_text, "-1", "-1"),
        (default_text, "{}", "{}"),
        (default_text, "f()", "..."),
        (lambda node: value_text(node, {}), "a.B() if c else None", "a.B()"),
        (lambda node: value_text(node, {}), "1 if c else 'a'", None),
    ],
)
def test_one_spelling_of_an_expression(read, source, expected):
    assert read(ast.parse(source, mode="eval").body) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("class A: ...", ("self",)),
        ("class A(torch.Module): ...", None),
        ("class A:\n  def __new__(cls, a): ...", None),
        ("@dataclass\nclass A(dict):\n  a: int", None),
        ("@dataclass(init=False)\nclass A:\n  a: int", ("self",)),
        ("@dataclass\nclass A:\n  a: int\n  def a(self): ...", ("self", "a: ... = ...")),
        (
            "class B:\n  def __init__(s, b): ...\n"
            "class A(B):\n  def __init__(s, *args, **kwargs): ...",
            ("s", "b"),
        ),
        ("class A:\n  def __init__(s, *args, **kwargs): ...", ("s", "*args", "**kwargs")),
    ],
)
def test_constructors(source, expected):
    assert api_of({"m.py": source}).classes.constructor(Symbol("vllm.m", "A")) == expected


def test_kinds_of_member():
    source = """
        class CustomOp: ...
        class A(CustomOp):
            seed: InitVar[int]
            kept: InitVar[int] = 0
            @abstractmethod
            def must(self): ...
            def may(self): raise NotImplementedError
    """
    classes, cls = api_of({"m.py": source}).classes, Symbol("vllm.m", "A")
    assert (classes.abstract_methods(cls), classes.stubs(cls)) == (("must",), ("may",))
    names = ("seed", "kept", "may", "none")
    assert [each for each in names if classes.is_member(cls.child(each))] == ["kept", "may"]
    names = ("A", "CustomOp", "A.may")
    assert [each for each in names if classes.is_overridable(Symbol("vllm.m", each))] == ["A"]
