"""However a project's code puts members onto vLLM's class, they are held against that class."""

import textwrap
from pathlib import Path

import pytest

VLLM = """
# file: vllm/runner.py
class Base:
    def inherited(self): ...  # vLLM <2
    def inherited(self, flag): ...  # vLLM >=2
class Runner(Base):
    def prepare(self, batch): ...  # vLLM <2
    def prepare(self): ...  # vLLM >=2
    def step(self): ...  # vLLM <2
    def step(self, grammar): ...  # vLLM >=2
    def _load(self): ...  # vLLM <2
    def _load(self, path): ...  # vLLM >=2
    def retire(self): ...  # vLLM <2
    def draft(self): ...  # vLLM >=2
    def draft(self, seen): ...  # vLLM <2
    def run(self):
        self.draft()
    @staticmethod
    def describe(other): ...
class Other:
    def prepare(self, batch): ...
"""
IMPORTS = "import inspect, types, typing\nfrom vllm.runner import Other, Runner\n"
STEP = "\n    def step(self):\n        self.prepare(1)\n"
FUNCTION = "def step(runner):\n    runner.prepare(1)\n"
COPY = """
def copy(source: Anything, target: Anything):
    for name, member in vars(source).items():
        setattr(target, name, member)
"""
BY_ATTRIBUTE = """
    @classmethod
    def apply(cls):
        copy(cls, cls.target)
"""
SELF, REPLACED = {"call-mismatch prepare"}, {"patch-mismatch step"}

CLASSES = {
    "arguments": (COPY, f"class P:{STEP}copy(P, Runner)"),
    "keywords": (COPY, f"class P:{STEP}copy(target=Runner, source=P)"),
    "pairs": (COPY, f"class P:{STEP}for a, b in [(P, Runner)]:\n    copy(a, b)"),
    "no helper": ("", f"class P:{STEP}for n in dir(P):\n    setattr(Runner, n, getattr(P, n))"),
    "inherited members": (
        "def copy(a, b):\n    for n, m in inspect.getmembers(a):\n        setattr(b, n, m)",
        f"class Q:{STEP}class P(Q): ...\ncopy(P, Runner)",
    ),
    "decorator": (
        COPY + "def onto(t):\n    def run(c):\n        copy(c, t)\n    return run",
        f"@onto(Runner)\nclass P:{STEP}",
    ),
    "decorator by hand": (
        COPY + "def onto(t):\n    def run(c):\n        copy(c, t)\n    return run",
        f"class P:{STEP}onto(Runner)(P)",
    ),
    "decorator class": (
        COPY + "class Onto:\n    def __init__(self, t):\n        self.t = t\n"
        "    def __call__(self, c):\n        copy(c, self.t)",
        f"@Onto(Runner)\nclass P:{STEP}",
    ),
    "registry": (
        COPY + "ALL = []\ndef onto(t):\n    def run(c):\n        c.where = t\n"
        "        ALL.append(c)\n    return run\n"
        "def apply():\n    for each in ALL:\n        copy(each, each.where)",
        f"@onto(Runner)\nclass P:{STEP}",
    ),
    "class keyword": (
        COPY + "class B:\n    def __init_subclass__(cls, target=None):\n        copy(cls, target)",
        f"class P(B, target=Runner):{STEP}",
    ),
    "class keyword, kept": (
        COPY
        + "class B:\n    def __init_subclass__(cls, to):\n        cls.target = to"
        + BY_ATTRIBUTE,
        f"class P(B, to=Runner):{STEP}",
    ),
    "class attribute": (
        COPY + "class B:\n    target = None" + BY_ATTRIBUTE,
        f"class P(B):\n    target = Runner{STEP}",
    ),
    "annotated attribute": (
        COPY + "class B:" + BY_ATTRIBUTE,
        f"class P(B):\n    target: type = Runner{STEP}",
    ),
    "method's argument": (
        COPY + "class B:\n    @classmethod\n    def onto(cls, t):\n        copy(cls, t)",
        f"class P(B):{STEP}P.onto(Runner)",
    ),
    "generic": (
        COPY + "class B(typing.Generic[T]):\n    def __init_subclass__(cls):\n"
        "        copy(cls, typing.get_args(cls.__orig_bases__[0])[0])",
        f"class P(B[Runner]):{STEP}",
    ),
    "metaclass": (
        "class M(type):\n    def __new__(m, name, bases, space, target):\n"
        "        for n, v in space.items():\n            setattr(target, n, v)",
        f"class P(metaclass=M, target=Runner):{STEP}",
    ),
    "object's class": ("", f"class P:{STEP}def swap(r: Runner):\n    r.__class__ = P"),
    "class made on the spot": (
        "",
        f"class P:{STEP}def swap(r: Runner):\n    r.__class__ = type('R', (P, type(r)), {{}})",
    ),
    "bound one by one": (
        "def bind(c, to):\n    for n, m in vars(c).items():\n"
        "        setattr(to, n, types.MethodType(m, to))",
        f"class P:{STEP}def f(r: Runner):\n    bind(P, r)",
    ),
    "a default target": (
        COPY + "def put(c, t=None):\n    if t is None:\n        t = getattr(c, 'to', None)\n"
        "    if not isinstance(t, type):\n        raise TypeError\n    copy(c, t)",
        f"class P:\n    to = Runner{STEP}put(P)",
    ),
    "one member": ("", f"class P:{STEP}Runner.step = P.step"),
}
FUNCTIONS = {
    "assigned": ("", f"{FUNCTION}Runner.step = step"),
    "from another module": (FUNCTION, "import helpers\nRunner.step = helpers.step"),
    "MethodType": ("", f"{FUNCTION}def f(r: Runner):\n    r.step = types.MethodType(step, r)"),
    "__get__": ("", f"{FUNCTION}def f(r: Runner):\n    r.step = step.__get__(r)"),
    "by a helper": (
        "def put(t, n, f):\n    setattr(t, n, f)",
        f"{FUNCTION}put(Runner, 'step', step)",
    ),
    "onto a parameter": ("", f"{FUNCTION}def put(cls):\n    cls.step = step\nput(Runner)"),
    "by its name": (
        "def onto(t, name=None):\n    def run(f):\n        setattr(t, name or f.__name__, f)\n"
        "    return run",
        f"@onto(Runner)\n{FUNCTION}",
    ),
}
UNLINKED = {
    "settings are copied": (COPY, f"class P:{STEP}copy(P(), Runner)"),
    "under other names": ("", f"class P:{STEP}for n in dir(P):\n    setattr(Runner, 'x' + n, 1)"),
    "onto its own class": (COPY, f"class P:{STEP}class Q: ...\ncopy(P, Q)"),
    "a subscript alone": (
        "class B:\n    def __class_getitem__(cls, item):\n        return cls",
        f"class P(B[Runner]):{STEP}",
    ),
    "an attribute alone": (COPY, f"class P:\n    target = Runner{STEP}"),
    "for one release": (
        COPY,
        f"import vllm\nclass P:{STEP}if vllm.__version__ == '1.0':\n    copy(P, Runner)",
    ),
    "a static method": ("", f"{FUNCTION}Runner.describe = step"),
    "an addition without self": ("", f"{FUNCTION}Runner.helper = step"),
    "put on an object": (
        "def put(t, n, f):\n    setattr(t, n, f)",
        "def step(grammar=None): ...\ndef f(r: Runner):\n    put(r, 'step', step)",
    ),
    "only where there is one": (
        "",
        "class P:\n    def retire(self): ...\nfor n, m in vars(P).items():\n"
        "    if hasattr(Runner, n):\n        setattr(Runner, n, m)",
    ),
    "a subclass's own field": (
        "",
        "class Own(Runner):\n    retire: int\ndef f(r: Runner):\n    r.retire = 1",
    ),
    "names in a circle": (
        "try:\n    from helpers import x\nexcept ImportError:\n    x = None\ny = y.z",
        f"import helpers\n{FUNCTION}def put(c):\n    c.step = step\nput(helpers.x)\nput(helpers.y)",
    ),
    "a class with objects of its own": ("", f"class P:{STEP}P()\nRunner.other = P.step"),
    "set on an object": ("", f"{FUNCTION}def f(r: Runner):\n    r.step = step"),
}
DECLARED = {
    "subscript": f"class P(patchlib.Patch[Runner]):{STEP}",
    "keyword": f"class P(patchlib.Patch, to=Runner):{STEP}",
    "attribute": f"class B(patchlib.Patch): ...\nclass P(B):\n    to = Runner{STEP}",
    "decorator": f"from patchlib import onto as to\n@to(Runner)\nclass P:{STEP}",
    "call": f"class P:{STEP}patchlib.onto(Runner, P)",
    "function": f"@patchlib.onto(Runner)\n{FUNCTION}",
}


@pytest.fixture
def found(command, enter_scenario, tmp_path_factory):
    """Each error on 3.0, as its code and the method that it is about."""

    def check(helpers, plugin, settings=None):
        imports = "".join(
            f"from helpers import {line.split()[1].split('(')[0].rstrip(':')}\n"
            for line in helpers.splitlines()
            if line.startswith(("def ", "class "))
        )
        path = tmp_path_factory.mktemp("scenario") / "scenario.py"
        path.write_text(
            f"{IMPORTS}{imports}{plugin}\n# file: helpers.py\n{IMPORTS}{helpers}\n{VLLM}"
        )
        enter_scenario(path)
        return again(settings)

    def again(settings):
        if settings is not None:
            Path("pyproject.toml").write_text(f"[tool.vllm-compat]\n{settings}\n")
        findings = command("check", ".", "--vllm", "3.0", "--format", "json").json["findings"]
        assert len({(each["code"], each["message"]) for each in findings}) == len(findings)
        return {f"{e['code']} {e['message'].split('()')[0].split('.')[-1]}" for e in findings}

    check.again = again
    return check


@pytest.mark.parametrize("way", [*CLASSES, *FUNCTIONS])
def test_a_patch_is_linked_to_its_target(found, way):
    assert found(*{**CLASSES, **FUNCTIONS}[way]) == SELF | REPLACED


@pytest.mark.parametrize("way", UNLINKED)
def test_what_only_looks_like_a_patch_is_left_alone(found, way):
    assert found(*UNLINKED[way]) == set()


@pytest.mark.parametrize("base", ["__bases__[0]", "__base__", "__mro__[1]"])
def test_a_class_that_derives_from_its_target_is_told_of_once(found, base):
    helpers = COPY + f"def merge(c):\n    copy(c, c.{base})"
    plugin = f"@merge\nclass P(Runner):{STEP}    def _load(self, path, more=1): ...\n"
    plugin += "def use(r: Runner):\n    Runner._load(r, 1, 2)"
    assert found(helpers, plugin) == SELF | {"override-mismatch step"}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Runner.__bases__ = (P, *Runner.__bases__)", {"patch-mismatch inherited"}),
        ("Runner.__bases__ = (P,) + Runner.__bases__", {"patch-mismatch inherited"}),
        ("Runner.__bases__ += (P,)", set()),
    ],
)
def test_a_new_base_replaces_only_what_comes_after_it(found, statement, expected):
    members = f"{STEP}    def inherited(self):\n        self.step(1)\n        self.inherited(1)\n"
    assert found("", f"class P:{members}{statement}") == SELF | expected


@pytest.mark.parametrize(
    ("test", "replaced"),
    [
        ("not name.startswith('_')", {"step"}),
        ("not name.startswith('__') and callable(member)", {"step", "_load"}),
        ("name.endswith(('load', 'save'))", {"_load"}),
        ("name != 'step' or name in ()", {"step", "_load"}),
        ("name not in SKIPPED", {"_load"}),
        ("not (hasattr(Runner, name) or name == 'x')", set()),
    ],
)
def test_only_the_members_that_the_loop_copies_are_patches(found, test, replaced):
    loop = f"""
        SKIPPED = {{"step"}}
        class P:
            def step(self): ...
            def _load(self): ...
        for name, member in vars(P).items():
            if {test}:
                setattr(Runner, name, member)
    """
    assert found("", textwrap.dedent(loop)) == {f"patch-mismatch {each}" for each in replaced}


def test_an_added_property_gets_the_object(found):
    assert found("", "def size(self):\n    self.prepare(1)\nRunner.size = property(size)") == SELF


@pytest.mark.parametrize(("caller", "expected"), [("run", set()), ("go", {"patch-mismatch draft"})])
def test_a_patch_may_require_more_if_its_callers_are_replaced_too(found, caller, expected):
    members = f"    def draft(self, seen): ...\n    def {caller}(self):\n        self.draft(1)\n"
    assert found(COPY, f"class P:\n{members}copy(P, Runner)") == expected


def test_self_is_unknown_in_a_class_with_two_targets(found):
    assert found(COPY, f"class P:{STEP}copy(P, Runner)\ncopy(P, Other)") == REPLACED


@pytest.mark.parametrize("way", DECLARED)
def test_a_declared_helper_is_followed_and_the_kept_findings_are_not_reused(found, way):
    assert found("", f"import patchlib\n{DECLARED[way]}", "") == set()
    assert found.again('patch-helpers = ["patchlib.Patch", "patchlib:onto"]') == SELF | REPLACED


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ('"patchlib.Patch"', "patch-helpers must be a list of strings"),
        ('["Patch"]', "patch-helpers has 'Patch', which is no address"),
        ('["patchlib.Patch[]"]', "patch-helpers has 'patchlib.Patch[]', which is no address"),
    ],
)
def test_a_mistake_in_the_setting_is_named(command, project, value, cause):
    project({"a.py": "", "pyproject.toml": f"[tool.vllm-compat]\npatch-helpers = {value}\n"})
    result = command("check", ".")
    assert result.status == 2
    assert cause in result.err
