"""What the extractor keeps of how vLLM uses declared classes, models, results and attributes."""

import gc
import random
import textwrap

import pytest

from made_up import api_of, files_of
from vllm_compat._tools.index.fetch.reading import TreeReader
from vllm_compat._tools.index.fetch.shares import packed_share
from vllm_compat._tools.index.fetch.snapshots import Snapshot
from vllm_compat._tools.index.model.facts import Call
from vllm_compat._tools.index.model.roles import ResultUse, TypeUse
from vllm_compat._tools.index.model.symbols import Symbol

ENGINE = Symbol("vllm.base", "Engine")
BASE = """
    class Engine(ABC): ...
    class Fast(Engine): ...
    class Plain: ...
    AnyEngine = Engine
    def current() -> "Engine | None": ...
    class Layer:
        engine: Engine
        kind: Engine
        @abstractmethod
        def engine_class(self) -> type[Engine]: ...
        @property
        def spares(self) -> dict[str, Engine]: ...
    class FastLayer(Layer):
        def engine_class(self) -> type[Fast]: ...
    class Options:
        kind: str
"""
IMPORTS = "import torch\nfrom vllm.base import AnyEngine, Engine, Layer, Options, Plain, current\n"


def api_with(source):
    return api_of({"base.py": BASE, "m.py": IMPORTS + textwrap.dedent(source)})


def uses_in(source):
    return api_with(source).roles.uses_of(ENGINE)


def test_a_use_has_its_call_and_its_surest_user():
    uses = uses_in("def a(e: Engine):\n if e.size: e.run(1, b=2)\ndef b(e: Engine): e.run(1, b=2)")
    assert set(uses) == {
        TypeUse("size", None, Symbol("vllm.m", "a"), False, False),
        TypeUse("run", Call("run", "", 1, ("b",), False), Symbol("vllm.m", "b"), False, False),
    }


@pytest.mark.parametrize(
    ("source", "is_inferred"),
    [
        ("def f(e: 'Optional[Engine]'): e.run()", False),
        ("def f(e: AnyEngine): e.run()", False),
        ("from vllm.base import Engine as Motor\ndef f(e: Motor): e.run()", False),
        ("def f(x):\n e: Engine = x\n e.run()", False),
        ("def f(x): cast(Engine, x).run()", False),
        ("def f(all: list[Engine]):\n for i, e in enumerate(all[1:]): e.run()", False),
        ("def f(all: tuple[Engine, ...]): [e.run() for e in reversed(all)]", False),
        ("def f(all: dict[str, Engine]):\n for _, e in all.items(): e.run()", False),
        ("def f(all: dict[str, Engine]): all.get('a').run()", False),
        ("def f(make: Callable[[], type[Engine]]): make().run()", False),
        ("async def f():\n if e := await current(): e.run()", False),
        ("def f(x):\n e = current() if x else None\n e.run()", False),
        ("def own() -> Engine: ...\ndef f(): own().run()", False),
        ("def f(layer: Layer): layer.kind.run()", False),
        ("def f(layer: Layer):\n for e in layer.spares.values(): e.run()", False),
        ("def f(): Layer.kind.run()", False),
        ("class A:\n e: ClassVar[None | Engine]\n def f(self): self.e.run()", False),
        ("class A:\n def g(self): self.e = None; self.e = current()\n def f(s): s.e.run()", False),
        ("class A(Layer):\n def f(self): self.engine.run()", True),
        ("def f(x):\n e = x.engine_class()\n e.run()", True),
        ("class A:\n def g(self, e: Engine): self.held = e\ndef f(x): x.held.run()", True),
    ],
)
def test_the_ways_to_a_declared_class(source, is_inferred):
    [use] = uses_in(source)
    assert (use.member, use.is_inferred) == ("run", is_inferred)


@pytest.mark.parametrize(
    "source",
    [
        "def f(e): e.run()",
        "def f(e: Engine | Plain): e.run()",
        "def f(all: list[Engine]): all.run()",
        "def f(all: dict[str, Engine]):\n for e in all: e.run()",
        "def f(pair: tuple[Engine, int]): pair[1].run()",
        "def f(x):\n e = current()\n e, _ = x\n e.run()",
        "def f(e, all: list[Engine]):\n [1 for e in all]\n e.run()",
        "def f(x): x.kind.run()",
        "def f(options: Options): options.kind.run()",
        "def f(x: torch.Tensor): x.engine.run(); torch.engine.run()",
        "class A:\n def g(self, x): self.engine = x\n def f(self): self.engine.run()",
        "class Mine(Engine):\n def f(self): self.run()",
        "def f(e: Engine): e.size = 1",
        "def f(e: Engine):\n if hasattr(e, 'run'): e.run()",
        "def f(e: Engine):\n if isinstance(e, Fast): e.run()",
        "def f(e: Engine):\n try: e.run()\n except AttributeError: pass",
    ],
)
def test_what_is_no_sure_use_of_the_class(source):
    assert uses_in(source) == ()


@pytest.mark.parametrize(
    ("source", "member"),
    [
        ("def f(cls: type[Engine]): cls(1, 2)", "__init__"),
        ("def f(name) -> Engine:\n cls = TABLE[name]\n return cls(1, 2)", "__init__"),
        ("class A:\n def f(self, cls): self.e: Engine = cls(1, 2)", "__init__"),
        ("def f(e: Engine): e(1, 2)", "__call__"),
    ],
)
def test_building_and_calling(source, member):
    assert [use.call for use in uses_in(source)] == [Call(member, "", 2, (), False)]


@pytest.mark.parametrize(
    "body", ["if x: e.run()", "if x: return\n e.run()", "try: e.run()\n except OSError: pass"]
)
def test_a_use_that_may_be_passed_by(body):
    assert [use.is_conditional for use in uses_in(f"def f(e: Engine, x):\n {body}")] == [True]


def test_a_class_that_nothing_stands_in_for_has_no_uses():
    api = api_with("def f(plain: Plain): plain.run()")
    assert api.roles.uses_of(Symbol("vllm.base", "Plain")) == ()


def test_namesakes_keep_their_own_uses():
    other = "class Engine: ...\ndef g(e: Engine): e.stop()"
    user = "from vllm.front import Engine\ndef f(e: Engine): e.run()"
    api = api_of(
        {"base.py": BASE, "front.py": "from .base import Engine", "other.py": other, "m.py": user}
    )
    assert [use.member for use in api.roles.uses_of(ENGINE)] == ["run"]
    assert [use.member for use in api.roles.uses_of(Symbol("vllm.other", "Engine"))] == ["stop"]


def test_what_is_asked_of_a_model():
    runner = """
        def run(self, model_cls):
            model_cls(config=1); self.model(2); self.get_model().embed(); load_model(3)
            getattr(self.draft_model, "mapper", None); self.remodel.size; self.size.other
    """
    model = "class M:\n size = 1\n unread = 2\n def f(self): self.model.inner()"
    api = api_of({"runner.py": runner, "models/m.py": model})
    uses = {(use.member, use.is_conditional) for use in api.roles.model_uses()}
    assert uses == {("__init__", False), ("__call__", False), ("embed", False), ("mapper", True)}
    names = ("size", "mapper", "embed", "unread", "other")
    assert [name for name in names if api.usage.is_hook_read(name)] == ["size", "mapper", "embed"]


def test_the_registrys_architectures():
    registry = """
        _TEXT = {"Old": ("old", "OldModel"), "New": ("vllm.models.new", "NewModel")}
        _ALL = {**_TEXT}
        _GONE = {"Gone": "0.9.2"}
    """
    api = api_of({"model_executor/models/registry.py": registry, "other.py": registry})
    assert {name: str(api.roles.architecture(name)) for name in api.roles.architectures()} == {
        "Old": "vllm.model_executor.models.old:OldModel",
        "New": "vllm.models.new:NewModel",
    }
    assert api.roles.architecture("Gone") is None


def test_a_result_that_is_dropped():
    source = """
        class A:
            def run(self): return 1
            def stop(self) -> None: ...
        class B(A):
            def run(self): ...
            def stop(self): ...
        async def drop(a, b): await a.run(); b.run(); a.stop()
        def take(b, c): return b.run(), c.run()
    """
    usage = api_of({"m.py": source}).usage
    drop, take = Symbol("vllm.m", "drop"), Symbol("vllm.m", "take")
    assert (usage.droppers("run"), usage.droppers("stop")) == (["a", "b"], [])
    results = [usage.result_use("run", receiver) for receiver in "abc"]
    assert results == [ResultUse(drop, None), ResultUse(drop, take), None]


HELPERS = """
    def replace(layer, name, value): layer.register_parameter(name, value)
    def refill(layer, name): replace(layer, name, 0)
    def mark(weight, marks):
        for key in marks: setattr(weight, key, marks[key])
    def show(layer, text): print(layer, text)
"""


@pytest.mark.parametrize(
    ("source", "receivers"),
    [
        ("class A:\n def f(self): replace(self, 'scale', 1)", ("A",)),
        ("def f(layer): refill(layer, 'scale')", ("layer",)),
        ("def f(weight): mark(weight, {'scale': 1})", ("weight",)),
        ("def f(layer):\n for each in ('scale', 'bias'): replace(layer, each, 1)", ("layer",)),
        ("def f(layer):\n for each in ['scale']: setattr(layer, each, 1)", ("layer",)),
        ("def f(config): object.__setattr__(config, 'scale', 1)", ("config",)),
        ("def decorate(cls):\n def __init__(self): self.scale = 1", ("self",)),
        ("def f(layer): show(layer, 'scale')", ()),
        ("class A:\n def f(self): self.scale = 1; self.register_buffer('scale', 1)", ()),
    ],
)
def test_an_attribute_that_is_set_in_a_roundabout_way(source, receivers):
    usage = api_of({"helpers.py": HELPERS, "m.py": source}).usage
    assert (usage.receivers("scale"), usage.may_set("scale")) == (receivers, bool(receivers))


def test_a_computed_name_is_kept_as_a_pattern():
    source = "def f(layer, a): setattr(layer, f'{a}_scale', 1); setattr(layer, f'{a}_{a}', 1)"
    usage = api_of({"m.py": source}).usage
    assert (usage.may_set("k_scale"), usage.may_set("k_bias")) == (True, False)


def test_what_one_module_implies_about_another_follows_each_change():
    files = {
        "base.py": "class Engine(ABC): ...",
        "giver.py": "from .base import Engine\nclass A:\n def engine(self) -> Engine: ...",
        "rival.py": "class B:\n def engine(self) -> str: ...",
        "user.py": "def f(x): x.engine().run(); put(x, 'size')",
        "helper.py": "def put(x, key): setattr(x, key, 1)",
    }
    chance, reader, seen = random.Random(0), TreeReader(), set()
    for _ in range(25):
        sources = dict(chance.sample(sorted(files.items()), chance.randint(3, 5)))
        snapshot, first = Snapshot.of(files_of(sources)), TreeReader()
        tables = reader.tables(snapshot)
        assert (tables, reader.reading) == (first.tables(snapshot), first.reading)
        seen.add(("@uses" in tables, "@stores" in tables))
    assert seen >= {(True, False), (False, True), (False, False)}


def test_reading_a_file_leaves_nothing_for_the_collector():
    source = b"class A:\n def f(self, e: Engine): self.e = e; self.e.run()"
    gc.collect()
    gc.disable()
    try:
        packed_share("vllm/m.py", source)
        assert gc.collect() == 0
    finally:
        gc.enable()
