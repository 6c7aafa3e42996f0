"""What `--prune` takes out, and what it leaves as it is."""

import operator
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from vllm_compat._tools.check.fix.builds import admits, builds_around
from vllm_compat._tools.project.admitted import Admitted

OPEN, CLOSED = ">=0.20", ">=0.20,<=0.30.0"
HEAD = """import functools, importlib.metadata, os, sys, vllm, vllm_compat
from packaging.version import Version, parse
KEPT = functools, importlib, os, sys, vllm, vllm_compat, Version, parse
"""
OLD = "vllm.__version_tuple__ < (0, 20)"
NEW = "vllm.__version_tuple__ >= (0, 20)"
NOW, THEN = "from vllm.utils.math_utils import cdiv", "from vllm.utils import cdiv"
FLAG = f"IS_OLD = {OLD}\n"
HELPER = "def before(release):\n    return Version(vllm.__version__) < Version(release)\n"


def branch(test, before=""):
    return f"{before}if {test}:\n    a = 1\nelse:\n    a = 2\n"


def fallback(first, second, error="ImportError"):
    return f"try:\n    {first}\nexcept {error}:\n    {second}\n"


@pytest.fixture
def pruned(command, project):
    def run(source, wanted=OPEN, others=None):
        project({"p/__init__.py": "", "p/a.py": HEAD + source, **(others or {})})
        result = command("check", ".", "--vllm", wanted, "--prune", "--format", "json")
        assert result.json["fixed"]["skipped"] == []
        return Path("p/a.py").read_bytes().decode().removeprefix(HEAD)

    return run


DEAD = [
    OLD,
    "vllm.version.__version_tuple__[:2] <= (0, 19)",
    "(0, 11) <= vllm.__version_tuple__[:3] < (0, 12, 0)",
    "vllm.__version__ == '0.19.1'",
    "vllm.__version__ in ['0.11.0', '0.19.1']",
    "vllm.__version__.startswith('0.11.')",
    "Version(vllm.__version__) < Version('0.20.0.dev0')",
    "Version(vllm.__version__) < Version('0.19.1.post1')",
    "parse(importlib.metadata.version('vllm')) <= parse('0.19.1rc2')",
    "Version(vllm.__version__).release < (0, 20)",
    "Version(Version(vllm.__version__).base_version) < Version('0.20')",
    "vllm_compat.vllm_version() < Version('0.19')",
    "vllm_compat.vllm_version_is('0.19.1') or vllm_compat.vllm_version_is('0.11.0')",
    "not vllm_compat.vllm_version_matches('>=0.20')",
    f"KEPT is not None and {OLD}",
    f"not (KEPT or {NEW})",
]
LIVE = {
    "a release after the index": ("vllm.__version_tuple__[:2] >= (0, 60)", ">=0.30,<0.61"),
    "one series after the index": ("vllm.__version_tuple__[:2] == (0, 60)", OPEN),
    "a release before the index": ("vllm.__version_tuple__ < (0, 10)", ">=0.9"),
    "a patch that isn't indexed": ("vllm.__version__.startswith('0.21.7.')", CLOSED),
    "a gap in the index": ("(0, 21, 0, ) < Version(vllm.__version__).release < (0, 22)", CLOSED),
    "a vendor's label": ("vllm.__version__ == '0.20.0'", "==0.20.0"),
    "a label in a version": ("Version(vllm.__version__) > Version('0.20.0')", "==0.20.0"),
    "a label in the tuple": ("vllm.__version_tuple__ == (0, 20, 0)", "==0.20.0"),
    "a label that is named": ("vllm.__version__ == '0.20.0+tpu'", OPEN),
    "a label that is looked for": ("'+' in vllm.__version__", OPEN),
    "a candidate for the first release": ("Version(vllm.__version__) < Version('0.20')", OPEN),
    "a dev build": ("vllm_compat.vllm_version_is('0.20.0')", "==0.20.0"),
    "a tree that was never built": ("vllm.__version__ == 'dev'", OPEN),
    "texts in their own order": ("vllm.__version__ < '0.19'", OPEN),
    "a prefix of a number": ("vllm.__version__.startswith('0.1')", OPEN),
    "a slice of the text": ("vllm.__version__[:3] == '0.1'", OPEN),
    "a tuple that may hold a text": ("vllm.__version_tuple__ < (0, 20, 0, 0)", OPEN),
    "a malformed range": ("vllm_compat.vllm_version_matches('old')", OPEN),
    "a setting": ("(os.getenv('PEER') or vllm.__version__).startswith('0.11.')", OPEN),
    "another package": ("parse(importlib.metadata.version('torch')) < parse('0.11')", OPEN),
    "two versions": ("vllm.__version__ != importlib.metadata.version('vllm')", OPEN),
    "no check": ("vllm.__version__", OPEN),
    "a probe": ("hasattr(vllm, 'LLM')", CLOSED),
    "an effect": (f"os.getcwd() and {OLD}", OPEN),
    "a property": (f"sys.anything and {OLD}", OPEN),
}


@pytest.mark.parametrize("test", DEAD)
def test_a_branch_that_no_build_takes_goes(pruned, test):
    assert pruned(branch(test)) == "a = 2\n"


@pytest.mark.parametrize("name", LIVE)
def test_a_branch_that_some_build_may_take_stays(pruned, name):
    test, wanted = LIVE[name]
    assert pruned(branch(test), wanted) == branch(test)


def test_the_declared_range_counts_beside_the_given_one(pruned):
    declared = {"requirements.txt": "vllm>=0.9\n"}
    assert pruned(branch(OLD), "0.30.0", declared) == branch(OLD)


@pytest.mark.parametrize(
    ("test", "before"),
    [
        ("IS_OLD", FLAG),
        ("VERSION < (0, 20)", "VERSION: tuple = vllm.__version_tuple__\n"),
        ("before('0.19')", HELPER),
        ("before('0.19')", f"@functools.lru_cache(maxsize=1)\n{HELPER}"),
        (
            "old()",
            'def old():\n    """Why."""\n    import vllm\n    from vllm import __version_tuple__\n'
            "    mine = __version_tuple__\n    return mine < (0, 20)\n",
        ),
        ("flags.IS_OLD", "from . import flags\n"),
        ("p.flags.before('0.19')", "import p.flags\n"),
        ("matches('<0.20')", "from .flags import matches\n"),
    ],
)
def test_a_flag_or_a_function_of_the_project_is_read(pruned, test, before):
    flags = f"{HEAD}{FLAG}{HELPER}from vllm_compat import vllm_version_matches as matches\n"
    assert pruned(branch(test, before), OPEN, {"p/flags.py": flags}).endswith("\na = 2\n")


STAYS = {
    "an own vllm_version_is": branch(
        "vllm_version_is('0.11.0')",
        "def vllm_version_is(v):\n    return Version(vllm.__version__) >= Version(v) or KEPT\n",
    ),
    "another package's vllm_version_is": branch(
        "vllm_version_is('0.11.0')", "from other import vllm_version_is\n"
    ),
    "a function with an effect": branch("old()", f"def old():\n    print()\n    return {OLD}\n"),
    "a function with a decorator": branch("before('0.19')", f"@os.anything\n{HELPER}"),
    "a function of anything": branch("old()", f"def old(*more):\n    return {OLD}\n"),
    "a function that calls itself": branch("old()", "def old():\n    return old()\n"),
    "a method": f"class A:\n    def old(self):\n        return {OLD}\n"
    "    def f(self):\n        return 1 if self.old() else 2\n",
    "a class's flag": f"class A:\n    {FLAG}    def f(self): return 1 if self.IS_OLD else 2\n",
    "a flag that a setting raises": branch("IS_OLD", f"{FLAG}if os.getenv('A'): IS_OLD = True\n"),
    "a flag that a function sets": branch(
        "IS_OLD", f"{FLAG}def f():\n    global IS_OLD\n    IS_OLD = True\n"
    ),
    "a flag that a star may replace": branch("IS_OLD", f"{FLAG}from settings import *\n"),
    "a flag among computed names": branch("IS_OLD", f"{FLAG}globals().update(os.environ)\n"),
    "a flag in its own module's object": branch(
        "IS_OLD", f"{FLAG}setattr(sys.modules[__name__], sys.argv[1], True)\n"
    ),
    "a parameter of a flag's name": f"{FLAG}def f(IS_OLD):\n    return 1 if IS_OLD else 2\n",
    "a pattern of a flag's name": branch(
        "IS_OLD", f"{FLAG}match KEPT:\n    case {{**IS_OLD}}: 1\n"
    ),
    "a flag from outside the package": branch("IS_OLD", "from ...flags import IS_OLD\n"),
    "a flag for when vLLM is absent": branch(
        "IS_OLD", fallback(FLAG, "IS_OLD = True", "Exception")
    ),
    "a vllm that may be None": branch(OLD, fallback("import vllm", "vllm = None")),
    "a check that may raise": fallback(f"a = 1 if {OLD} else 2", "a = 3", "NameError"),
    "a check whose error is suppressed": (
        f"import contextlib\nwith contextlib.suppress(NameError):\n    a = 1 if {OLD} else 2\n"
    ),
    "a check whose caller catches": (
        "def f():\n    return 1 if vllm_compat.vllm_version_is('0.11.0') else 2\n"
        + fallback("f()", "pass", "vllm_compat.UnknownVersionError")
    ),
    "a generator's only yield": f"def f():\n    if {NEW}:\n        return\n    yield\n",
    "a choice's only yield": f"def f():\n    return (yield) if {OLD} else 2\n",
    "a comment in a choice": f"a = (1  # why\n    if {NEW} else 2)\n",
    "a refusal": f"if {OLD}:\n    raise RuntimeError\n",
    "a refusal in the else": f"if {NEW}:\n    a = 1\nelse:\n    sys.exit(1)\n",
    "a refusal that follows": f"def f():\n    if {NEW}:\n        return 1\n    raise OSError\n",
    "a refusal with a second cause": f"if {OLD} or KEPT is None:\n    raise RuntimeError\n",
    "a refusal that can be waived": f"if {OLD}:\n    if not os.getenv('A'): assert False\n",
    "a refusal in a function": f"def no():\n    raise OSError\nif {OLD}:\n    no()\n",
    "a refusal in a method": "class A:\n    def no(self):\n        raise OSError\n"
    f"    def f(self):\n        return self.no() if {OLD} or KEPT else 1\n",
    "a refusal in words": f"if {OLD}:\n    problem = 'this vLLM is too old'\n",
    "a warning": f"import warnings\nif {OLD}:\n    warnings.warn('untested')\n",
    "a plugin that declines": f"def register():\n    if {OLD}: return None\n    return 'p.P'\n",
    "a later arm that declines": f"def f():\n    if {NEW}: pass\n    elif KEPT: return\n",
    "a verdict for a refusal elsewhere": f"is_fine = False if {OLD} else True\n",
}


@pytest.mark.parametrize("name", STAYS)
def test_it_changes_nothing(pruned, name):
    assert pruned(STAYS[name]) == STAYS[name]


@pytest.mark.parametrize(
    "writer",
    [
        "import p.a\np.a.IS_OLD = True",
        "from unittest import mock\nmock.patch('p.a.IS_OLD', True)",
        "from unittest import mock\nmock.patch.multiple('p.a', IS_OLD=True)",
        "def test(monkeypatch, a):\n    monkeypatch.setattr(a, 'IS_OLD', True)",
        "from p import a as mine\ndef f(name):\n    setattr(mine, name, True)",
        "import p.a\ndef f(more):\n    vars(p.a).update(more)",
        "def f(names):\n    names['IS_OLD'] = True",
        "import vllm\nvllm.__version_tuple__ = (0, 11, 0)",
    ],
)
def test_a_flag_that_another_file_replaces_is_not_read(pruned, writer):
    source = branch("IS_OLD", FLAG)
    assert pruned(source, OPEN, {"tests/test_a.py": writer}) == source


def test_a_module_of_the_project_is_not_taken_for_this_library(pruned):
    source = branch("vllm_compat.vllm_version_is('0.11.0')")
    own = {"vllm_compat.py": "def vllm_version_is(release):\n    return True\n"}
    assert pruned(source, OPEN, own) == source


BECOMES = {
    "the comments of the first arm": (
        f"# above\nif {NEW}:  # header\n    # first\n    a = 1\n\n    # last\n"
        "else:  # dead\n    a = 2  # dead\n    # dead\n# below\n",
        "# above\n# header\n# first\na = 1\n\n# last\n# below\n",
    ),
    "the comments of the else": (
        f"if (  # test\n    {OLD}\n):  # type: ignore[operator]\n    a = 1\n    # dead\n"
        "# before\nelse:  # header\n    a = 2\n    # last\nb = 3\n",
        "# test\n# before\n# header\na = 2\n# last\nb = 3\n",
    ),
    "the comments of an elif": (
        f"if KEPT:\n    a = 0\n    # zero\nelif (  # test\n    {NEW}):  # header\n    a = 1\n"
        "    # last\nelse:\n    a = 2\n",
        "if KEPT:\n    a = 0\n    # zero\n# test\nelse:  # header\n    a = 1\n    # last\n",
    ),
    "an elif that comes first": (
        f"if {OLD}:\n    a = 1\n\n# why\nelif KEPT:  # header\n    a = 2\n",
        "\n# why\nif KEPT:  # header\n    a = 2\n",
    ),
    "an arm on its header's line": (
        f"if {NEW}: a = 1; b = 2  # why\n\nelse: a = 2\n",
        "a = 1; b = 2  # why\n",
    ),
    "a string's own spaces": (
        f'if {NEW}:\n    a = """\n    # b\n    else:"""\n    c = f"""\n    {{a}}"""\n',
        'a = """\n    # b\n    else:"""\nc = f"""\n    {a}"""\n',
    ),
    "other line ends": (
        f"if {NEW}:  # header\r\n\ta = 1\r\nelse:\r\n\ta = 2",
        "# header\r\na = 1\r\n",
    ),
    "what is no longer reached": (
        f"def f():\n    if {NEW}:\n        return 1\n    # dead\n    if {OLD}:\n        a = 1\n"
        "    return 2\n# below\n",
        "def f():\n    return 1\n# below\n",
    ),
    "a block that keeps its refusal": (
        f"def f():\n    if {OLD}:\n        a = 1\n    if {OLD}:\n        raise OSError\n",
        f"def f():\n    if {OLD}:\n        raise OSError\n",
    ),
    "a function's own flag": (
        f"def f():\n    old = {OLD}\n    return 1 if old else 2\n",
        f"def f():\n    old = {OLD}\n    return 2\n",
    ),
    "a call that only its parentheses continue": (
        f"a = (os\n    .getcwd() if {NEW} else 2)\nb = (os\n    .getcwd()) if {NEW} else 2\n",
        "a = ((os\n    .getcwd()))\nb = (os\n    .getcwd())\n",
    ),
    "a dead call of a function that refuses nothing": (
        f"def f():\n    def g(): raise OSError\n    f()\nif {OLD}:\n    f()\n",
        "def f():\n    def g(): raise OSError\n    f()\n",
    ),
    "an address that has gone": (fallback(f"{THEN}  # dead", f"{NOW}  # why"), f"{NOW}  # why\n"),
    "a fallback that has gone": (fallback(NOW, THEN), f"{NOW}\n"),
}


@pytest.mark.parametrize("name", BECOMES)
def test_it_becomes(pruned, name):
    source, expected = BECOMES[name]
    assert pruned(source, CLOSED) == expected


MLA = "from vllm.v1.attention.backends.mla"
ADAPTED = (
    "from vllm.config import CacheConfig\nvllm_compat.adapt_call(CacheConfig)(block_size=16)\n"
)
NEEDED = {
    "a fallback for a newer release": (fallback(NOW, "from vllm.arithmetic import cdiv"), OPEN),
    "a fallback for a fork": (fallback(NOW, "from vllm.arithmetic import cdiv"), CLOSED),
    "an address that may return": (fallback(THEN, NOW), OPEN),
    "a fallback for a build between releases": (fallback(NOW, THEN), ">0.11.0,<=0.30.0"),
    "a fallback for a missing package": (
        fallback(f"{MLA}.flashinfer_mla import FlashInferMLABackend", f"{MLA} import triton_mla"),
        CLOSED,
    ),
    "a fallback for when vLLM is absent": (fallback(NOW, "cdiv = None"), CLOSED),
    "a name that the project supplies": (f"vllm.utils.cdiv = 1\n{fallback(THEN, NOW)}", CLOSED),
    "an adapter for a newer release": (ADAPTED, OPEN),
    "a lookup for an older release": ("from vllm_compat.moves import LLM\n", ">=0.9"),
    "a library that may be absent": (
        fallback("from vllm_compat.moves import cdiv", "cdiv = None"),
        CLOSED,
    ),
    "another package's resolve": ("from other import resolve\na = resolve('vllm:LLM')\n", CLOSED),
    "a resolve of what the project sets": (
        "vllm.utils.cdiv = 1\na = vllm_compat.resolve('vllm.utils:cdiv')\n",
        CLOSED,
    ),
    "a field of an object whose type is a guess": (
        "def f(compilation_config): vllm_compat.get_field(compilation_config, 'level')\n",
        CLOSED,
    ),
}


@pytest.mark.parametrize("name", NEEDED)
def test_a_fallback_that_may_be_needed_stays(pruned, name):
    source, wanted = NEEDED[name]
    assert pruned(source, wanted).endswith(source.removeprefix("vllm.utils.cdiv = 1\n"))


def test_a_handler_that_never_ran_is_not_taken_for_the_live_side(pruned):
    assert "except" in pruned(fallback(THEN, NOW, "ModuleNotFoundError"), CLOSED)


def test_an_adapters_comment_stays(pruned):
    source = (
        "from vllm.v1.core.sched.scheduler import Scheduler\nclass Mine(Scheduler):\n"
        "    %s# why\n    def reset_encoder_cache(self):\n        pass\n"
    )
    assert pruned(source % "@vllm_compat.adapt_override  ", CLOSED) == source % ""


NUMBERS = st.lists(st.integers(0, 2), min_size=2, max_size=4).map(lambda n: ".".join(map(str, n)))
SUFFIXES = st.sampled_from(["", "", "", "rc1", "rc3", ".dev2", "rc2.dev1", ".post1", ".post3"])
VERSIONS = st.builds(operator.add, NUMBERS, SUFFIXES)
CLAUSES = st.builds(operator.add, st.sampled_from([">=", ">", "<", "<=", "==", "!="]), VERSIONS)


@given(
    clauses=st.lists(CLAUSES, min_size=1, max_size=2), bound=VERSIONS.map(Version), data=st.data()
)
def test_the_builds_that_are_tried_stand_for_every_other(clauses, bound, data):
    admitted = Admitted.parse(",".join(clauses))
    near = st.sampled_from([each.base_version for each in (bound, *admitted.bounds)]) | NUMBERS
    texts = st.tuples(near, SUFFIXES, st.sampled_from(["", "+tpu"])).map("".join)
    others = map(Version, data.draw(st.lists(texts, min_size=20, max_size=20)))

    def answers(builds):
        return {(each < bound, each == bound) for each in builds if admits(admitted, each)}

    assert answers(others) <= answers(builds_around([bound, *admitted.bounds]))
