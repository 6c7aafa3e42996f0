"""The differences between two runs, each at its line in today's source."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from watched_runs import Project

from vllm_compat._core.errors import UsageError
from vllm_compat._tools.watch.model.board import Board
from vllm_compat._tools.watch.model.facts import Configured, Passed, Ran
from vllm_compat._tools.watch.model.forms import Form
from vllm_compat._tools.watch.results.gathering import gathered
from vllm_compat._tools.watch.results.record import Record, as_json, from_json


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def run_of(project, *facts):
    """As if a process had written these on one occasion."""
    folder = project.folder / f"facts {len(list(project.folder.iterdir()))}"
    project.board = Board.create(folder, [project.folder / "plugin"])
    project.board.begin("one")
    for each in facts:
        project.board.write(each)
    project.board.finish("one")
    return gathered([project.board])


def test_only_the_outermost_function_that_is_gone_is_told_and_where_it_is_today(project):
    functions = ["outer", "inner", "deleted", "skipped", "crashed", "tested", "moved"]
    code = {name: f"def {name}(*calls): [engine.call(e) for e in calls]\n" for name in functions}
    head = "from vllm import engine\n"
    project.write({"vllm/engine.py": "def call(function, *args): function(*args)"})
    project.write({"plugin/code.py": head + "".join(code.values())})
    then = project.run("""
        from plugin.code import *
        engine.call(outer, inner)
        engine.call(deleted), engine.call(tested), engine.call(moved)
        for each in (skipped, crashed):
            board.begin(each.__name__), engine.call(each), board.finish(each.__name__)
    """)
    del code["deleted"]
    project.write({"plugin/other.py": head + code.pop("moved")})
    project.write({"plugin/code.py": f"{head}# A new line.\n" + "".join(code.values())})
    now = project.run("from plugin.code import *; tested(); board.begin('crashed')")
    assert project.differences(then, now) == [
        "code.py:3: vLLM no longer calls outer.",
        "code.py:7: vLLM no longer calls tested. Only other code does.",
        "other.py:2: vLLM no longer calls moved.",
    ]


def test_a_function_that_is_now_compiled_is_not_gone(project):
    project.write({"plugin/code.py": "def forward(): pass"})
    then = run_of(project, Ran("plugin/code.py:forward", "vllm", "", True))
    now = run_of(project, Ran("plugin/code.py:forward", "compiler", "", False))
    assert project.differences(then, now) == []


GUARDS = """
    import contextlib, importlib
    try:
        import os
        from vllm import Moved
    except (AttributeError, ImportError):
        pass
    def arrived():
        with contextlib.suppress(ModuleNotFoundError):
            import vllm.new
    def broad():
        try:
            from vllm import Other
            1 / 0
        except Exception:
            pass
    def by_a_call():
        try:
            importlib.import_module("vllm.new")
        except ImportError:
            pass
    try:
        import never_there
    except ImportError:
        pass
    arrived(), broad(), by_a_call()
"""


def test_a_handler_that_starts_or_stops_firing_is_told_at_its_import(project):
    project.write({"vllm/__init__.py": "Moved = Other = 1", "plugin/code.py": GUARDS})
    then = project.run("import plugin.code")
    edited = GUARDS.replace("import os", "import sys\n        import os")
    project.write({"vllm/__init__.py": "", "vllm/new.py": "", "plugin/code.py": edited})
    fails = "now fails, and its handler runs. It used to succeed."
    succeeds = "now succeeds. It used to fail, and its handler ran."
    assert project.differences(then, project.run("import plugin.code")) == [
        f"code.py:5: The import of Moved {fails}",
        f"code.py:10: The import of vllm.new {succeeds}",
        f"code.py:13: The import of Other {fails}",
        f"code.py:19: An import under this line {succeeds}",
    ]


@pytest.mark.parametrize(
    ("then", "now", "told"),
    [
        (["f[7, 256]"], ["f[512, 256]"], None),
        (["f[3, 7]", "f[3, 1]"], ["f[3, 9]"], None),
        (["f[2, 1000, 16]"], ["f[2, 999, 16]"], None),
        (["f[2000, 8]"], ["f[1998, 8]"], None),
        (["None", "f[1, 4]"], ["f[1, 4]"], None),
        (["f[7, 256]"], ["f[7, 4, 64]"], "was f[*, 256], and is now f[*, 4, 64]"),
        (["f[7, 256]"], ["f[7, 320]"], "was f[*, 256], and is now f[*, 320]"),
        (["int64[7]"], ["int32[7]"], "was int64[*], and is now int32[*]"),
        (["f[2, 1000, 16]"], ["f[999, 2, 16]"], "was f[2, *, 16], and is now f[*, 2, 16]"),
        (["None"], ["f[7, 4]"], "was None, and is now f[*, 4]"),
        (["list of f[7]"], ["f[7]"], "was list of f[*], and is now f[*]"),
        (["an object"], ["an object", "None"], "was always an object, and may now be None"),
    ],
)
def test_an_argument_differs_by_more_than_its_batch_or_its_blocks(project, then, now, told):
    project.write({"plugin/code.py": "def forward(\n    other,\n    cache,\n): pass"})

    def passing(forms, blocks):
        passed = [Passed("plugin/code.py:forward", "cache", each) for each in forms]
        ran = Ran("plugin/code.py:forward", "vllm", "", True)
        return run_of(project, ran, Configured({}, True, blocks), *passed)

    expected = [f"code.py:3: forward gets other arguments: cache {told}."] if told else []
    assert project.differences(passing(then, 1000), passing(now, 999)) == expected


@given(st.lists(st.none() | st.integers(0, 3), max_size=4), st.randoms())
def test_a_form_is_stored_whole_and_fits_one_that_is_wider(axes, random):
    form = Form("list of int8", tuple(axes))
    other = Form(form.kind, tuple(random.choice([each, 9]) for each in axes))
    assert Form.parse(str(form)) == form
    assert form.fits(form.widened(other)) and form.widened(other).fits(form)
    assert form.fits(other) == other.fits(form)


READS = """
    def unused(config): return config.cache_config.block_size
    def check(self, vllm_config, parallel: "ParallelConfig"):
        self.block_size, self.hf_config.block_size, self.config.dtype
        cache, model = vllm_config.cache_config, vllm_config.model_config
        cache.enable_prefix_caching = True
        cache.block_size, cache.block_size
        getattr(vllm_config.scheduler_config, "is_async", False)
        parallel.backend, model.seed, model.new
"""


def test_a_default_is_told_once_where_the_plugin_reads_it(project):
    project.write({"plugin/code.py": READS})
    changes = {
        "cache_config.block_size": ("16", "64"),
        "cache_config.enable_prefix_caching": ("False", "True"),
        "model_config.dtype": ("torch.float16", "torch.float32"),
        "model_config.seed": ("a value", "0"),
        "scheduler_config.is_async": ("False", "True"),
        "parallel_config.backend": ("None", "a value"),
    }
    ran = Ran("plugin/code.py:check", "vllm", "", False)
    old, new = ({name: values[side] for name, values in changes.items()} for side in (0, 1))
    then = run_of(project, ran, Configured(old, True, None))
    unresolved = Configured(old, False, None)
    now = run_of(project, ran, unresolved, Configured({**new, "model_config.new": "1"}, True, None))
    assert project.differences(then, now) == [
        "code.py:6: cache_config.block_size, which this reads, was 16, and is now 64.",
        "code.py:7: scheduler_config.is_async, which this reads, was False, and is now True.",
        "code.py:8: parallel_config.backend, which this reads, was None, and is now a value.",
    ]


@pytest.mark.parametrize(
    ("change", "told"),
    [({"format": 2}, "Upgrade"), ({"functions": []}, "not a record"), ({"format": "1"}, "not a")],
)
def test_a_newer_or_a_damaged_record_is_refused(change, told):
    with pytest.raises(UsageError, match=told):
        from_json({**as_json(Record()), **change}, "it")
