"""What the extractor reads from source, held against what Python makes of the same source."""

import inspect
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from made_up import api_of, files_of, index_of
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.model.signatures import signature
from vllm_compat._tools.index.model.symbols import UNKNOWN, Symbol
from vllm_compat._tools.index.query.changes import form_of
from vllm_compat._tools.index.storage import store

TRAPS = {
    "__init__.py": """
        MODULE_ATTRS = {"LLM": ".engine:LLM"}
        def __getattr__(name):
            if name in MODULE_ATTRS: ...
    """,
    "engine.py": """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from vllm.stars.a import shown as only_typed
        try:
            import triton
            def kernel(): ...
        except ImportError:
            kernel = None
        class LLM: ...
        OldLLM = LLM
        temporary = 1
        del temporary
    """,
    "envs.py": """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            REAL: bool = False
            STALE_STUB: bool = False
        environment_variables = {"REAL": lambda: 1, "UNSTUBBED": lambda: 2}
        def __getattr__(name):
            if name in environment_variables:
                return environment_variables[name]()
            raise AttributeError(name)
    """,
    "stars/__init__.py": "from .a import *\nfrom .b import *",
    "stars/a.py": "def shown(): ...\ndef _private(): ...",
    "stars/b.py": "__all__ = ['listed']\ndef listed(): ...\ndef unlisted(): ...",
    "namespace/inner.py": "x = 1",
    "dynamic.py": "for n in 'ab':\n    globals()[n] = 1",
    "_C.abi3.so": "",
}


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("vllm:LLM", "vllm.engine:LLM"),
        ("vllm:Other", None),
        ("vllm.engine:only_typed", None),
        ("vllm.engine:kernel", "vllm.engine:kernel"),
        ("vllm.engine:OldLLM", "vllm.engine:LLM"),
        ("vllm.engine:temporary", None),
        ("vllm.envs:REAL", "vllm.envs:REAL"),
        ("vllm.envs:UNSTUBBED", "vllm.envs:UNSTUBBED"),
        ("vllm.envs:STALE_STUB", None),
        ("vllm.stars:shown", "vllm.stars.a:shown"),
        ("vllm.stars:listed", "vllm.stars.b:listed"),
        ("vllm.stars:_private", None),
        ("vllm.stars:unlisted", None),
        ("vllm.namespace:inner", "vllm.namespace.inner"),
        ("vllm.dynamic:a", str(UNKNOWN)),
        ("vllm._C:anything", str(UNKNOWN)),
    ],
)
def test_names_exist_as_they_do_at_run_time(address, expected):
    found = api_of(TRAPS).names.find(Symbol.parse(address))
    assert (found and str(found)) == expected


RECORDS = """
import dataclasses, enum, msgspec, typing
from dataclasses import KW_ONLY, InitVar, dataclass, field
@dataclass
class Base:
    a: int
    shared: typing.ClassVar[int] = 0
    b: list = field(default_factory=list)
    derived: int = field(init=False)
@dataclass
class Child(Base):
    seed: InitVar[int] = 0
    _: KW_ONLY
    c: int
    a: int = 1
class Plain(Child):
    ignored: int = 0
class Pair(typing.NamedTuple):
    x: int
    y: int = 0
class Message(msgspec.Struct):
    id: str
class Reply(Message, kw_only=True):
    ok: bool
class Left(Base):
    pass
class Right(Base):
    def __init__(self, only, /, *rest, flag=False): ...
class Diamond(Left, Right):
    pass
"""


@pytest.mark.parametrize("name", ["Base", "Child", "Plain", "Pair", "Message", "Reply", "Diamond"])
def test_constructors_equal_pythons(name, write_modules):
    write_modules({"records.py": RECORDS})
    real = inspect.signature(getattr(__import__("records"), name)).parameters.values()
    api = api_of({"m.py": RECORDS})
    read = signature(api.classes.constructor(Symbol("vllm.m", name)), skip_first=True)
    named = [p for p in real if p.kind is not p.VAR_POSITIONAL]
    assert read.names == tuple(p.name for p in named)
    assert read.keyword_only == tuple(p.name for p in named if p.kind is p.KEYWORD_ONLY)
    assert read.required == {p.name for p in named if p.default is p.empty}


def test_members_include_instance_attributes_and_enum_fields():
    api = api_of(
        {
            "m.py": """
                import enum
                class Base:
                    def setup(this):
                        this.late, this.other = 1, 2
                class Child(Base): ...
                class Mode(enum.IntEnum):
                    OFF = 0
                    ON = enum.auto()
                    def method(self): ...
            """
        }
    )
    assert str(api.names.find(Symbol("vllm.m", "Child.late"))) == "vllm.m:Base.late"
    assert api.names.find(Symbol("vllm.m", "Child.never")) is None
    assert form_of(api, Symbol("vllm.m", "Mode")).fields == ("OFF", "ON")


@st.composite
def parameter_lists(draw):
    names = iter("abcdef")
    positional = [next(names) for _ in range(draw(st.integers(0, 3)))]
    required = draw(st.integers(0, len(positional)))
    texts = [name + "=0" * (place >= required) for place, name in enumerate(positional)]
    if texts and draw(st.booleans()):
        texts.insert(draw(st.integers(1, len(texts))), "/")
    keywords = [
        next(names) + "=0" * default for default in draw(st.lists(st.booleans(), max_size=2))
    ]
    texts += ["*args"] if draw(st.booleans()) else ["*"] * bool(keywords)
    return ", ".join([*texts, *keywords, *["**kwargs"] * draw(st.booleans())])


@given(parameter_lists(), st.integers(0, 4), st.sets(st.sampled_from("abcdef"), max_size=3))
def test_a_call_fits_exactly_when_python_accepts_it(parameters, count, keywords):
    source = f"def f({parameters}): pass"
    namespace = {}
    exec(source, namespace)
    try:
        namespace["f"](*range(count), **dict.fromkeys(keywords))
    except TypeError:
        fits = False
    else:
        fits = True
    read = signature(tuple(extract(files_of({"m.py": source}))["vllm.m"]["f"]["params"]))
    assert (not read.misfits(count, keywords)) == fits


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 2)), min_size=1, max_size=5))
def test_deltas_give_back_each_release(history):
    releases = [{f"{m}.py": f"def f{n}(): ..." for m, n in each.items()} for each in history]
    index = index_of(*releases)
    for position, sources in enumerate(releases):
        assert index.tables(position) == {k: v for k, v in extract(files_of(sources)).items() if v}


def test_the_file_holds_facts_only_and_is_the_same_each_time(tmp_path):
    source = '''
        def f(x="a sentence of theirs"):
            """Their docstring."""
            # Their comment.
            return "their body"
    '''
    header = store.Header(release="1.0", previous=None, is_delta=False)
    files = files_of({"m.py": source, **TRAPS})
    for name, order in (("a", files), ("b", dict(reversed(files.items())))):
        store.write(store.encode(header, extract(order)), tmp_path / name)
    data = (tmp_path / "a").read_bytes()
    assert data == (tmp_path / "b").read_bytes()
    assert b"their" not in lzma.decompress(data).lower()


def test_the_package_holds_every_release(index):
    assert (index.position("0.10.1.1"), index.position("0.35.0")) == (0, 38)
