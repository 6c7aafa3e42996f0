"""What is seen of a plugin, and that watching changes nothing."""

import json
import signal

import pytest
from watched_runs import START, Project

from vllm_compat._tools.installed.plugins import Plugin
from vllm_compat._tools.watch.declared import declared_plugins
from vllm_compat._tools.watch.results.record import as_text
from vllm_compat._tools.watch.results.verdicts import loaded_plugins, served_classes, verdict


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def names(seen, wanted):
    return {key.partition(":")[2] for key, each in seen.record.functions.items() if wanted(each)}


def test_a_call_is_vllms_through_other_packages_and_decorators_but_not_through_the_plugin(project):
    project.write(
        {
            "other.py": "def relay(function): return function()",
            "vllm/engine.py": """
                import other
                def call(function): return function()
                def relayed(function): return other.relay(function)
                def decorator(function):
                    def wrapper(*args): return function(*args)
                    return wrapper
                class Base:
                    def step(self, extra=0): return self.hook()
            """,
            "plugin/code.py": """
                import functools
                from vllm import engine
                from vllm_compat import adapt_override
                def decorator(function):
                    def wrapper(): return function()
                    return wrapper
                @decorator
                @functools.cache
                def cached(): pass
                @decorator
                @decorator
                def decorated(): pass
                @engine.decorator
                def helper(): pass
                def direct(): helper()
                def relayed(): pass
                def by_a_test(): pass
                def idle(): pass
                def make():
                    def beside(): pass
                    def closure(): beside()
                    return closure
                class Own(engine.Base):
                    @adapt_override
                    def step(self): self.middle(super().step)
                    def middle(self, step): step()
                    def hook(self): pass
            """,
        }
    )
    seen = project.run("""
        from plugin import code
        from vllm import engine
        for each in (code.direct, code.decorated, code.cached, code.make(), code.Own().step):
            engine.call(each)
        engine.relayed(code.relayed)
        code.by_a_test()
    """)
    by_vllm = {"direct", "decorated", "cached", "relayed", "make.closure", "Own.step", "Own.hook"}
    assert names(seen, lambda each: each.called) == by_vllm
    assert {"helper", "by_a_test", "make.beside"} < names(seen, lambda each: not each.called)
    assert "idle" not in names(seen, lambda each: True)
    assert seen.record.functions["plugin/code.py:Own.hook"].within == {"plugin/code.py:Own.step"}


def test_a_fork_that_is_killed_has_told_what_it_saw_in_a_file_that_was_loaded_by_its_path(project):
    project.write({"far/single.py": "def early(): pass\nlate = lambda: None"})
    script = """
        import importlib.util, os
        spec = importlib.util.spec_from_file_location("any", "far/single.py")
        spec.loader.exec_module(single := importlib.util.module_from_spec(spec))
        single.early()
        board.begin_serving()
        if os.fork():
            os.wait()
        else:
            single.late()
        os.kill(os.getpid(), 9)
    """
    seen = project.run(script, roots=["far/single.py"], status=-signal.SIGKILL)
    served = {key: each.has_served for key, each in seen.record.functions.items()}
    assert served == {"single.py:early": False, "single.py:<lambda>": True}


UNCHANGED = '''
    """The module's."""
    from __future__ import annotations
    import contextlib, weakref
    class Thing: pass
    def documented(one, /, two=2, *more, three, **named):
        """The function's."""
        global unused
        return sorted(locals())
    def only_documented():
        """Nothing else."""
    def frees(thing):
        reference = weakref.ref(thing := thing.pop())
        del thing
        return reference() is None
    def generator():
        with contextlib.suppress(ImportError):
            import absent
        try:
            import absent
        except ImportError as error:
            yield error.__traceback__.tb_lineno
    def fails():
        with contextlib.suppress(ImportError, KeyError):
            (lambda: 1 /
                0)()
    def annotated(value: Annotated[int, lambda each: each]): pass
'''
LOOKS = """
    import cloudpickle, dis, inspect, pickle, subprocess, sys, traceback
    from plugin import code, deep
    lines = []
    def tracer(frame, event, _):
        if frame.f_code.co_filename == code.__file__:
            if event == "line" and frame.f_lineno not in lines:
                lines.append(frame.f_lineno)
            return tracer
    sys.settrace(tracer)
    print(code.documented(1, three=3), list(code.generator()), lines)
    sys.settrace(None)
    print(code.__doc__, code.documented.__doc__, code.only_documented.__doc__)
    print(type(code.__loader__), code.annotated.__annotations__, deep.total)
    print(inspect.getsource(code.documented), inspect.signature(code.documented))
    print(code.frees([code.Thing()]))
    try:
        code.fails()
    except ZeroDivisionError:
        print(traceback.format_exc().split("\\n", 2)[2])
    cloudpickle.register_pickle_by_value(code)
    call = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(1, three=3))"
    sys.stdout.flush()
    pickled = cloudpickle.dumps(code.documented)
    subprocess.run([sys.executable, "-c", call], input=pickled, check=True)
"""


def test_watching_changes_no_result_line_traceback_or_cached_file(project):
    project.write({"plugin/code.py": UNCHANGED, "looks.py": LOOKS})
    project.write({"plugin/deep.py": "total = 0" + " + 1" * 600})
    seen = project.run("import looks", PYTHONDONTWRITEBYTECODE="")
    assert {"documented", "generator", "fails.<lambda>"} < names(seen, lambda each: True)
    [cached] = (project.folder / "plugin/__pycache__").glob("code.*.pyc")
    assert b"probe" not in cached.read_bytes()
    plain = project.python("-c", f"{START}import looks")
    assert "\nTrue\n" in plain.stdout and "line 24, in <lambda>" in plain.stdout, plain.stderr
    assert project.done.stdout == plain.stdout


CORE = """
    class EngineCore:
        def __init__(self, vllm_config):
            self.vllm_config = vllm_config
"""
CONFIG = """
    from dataclasses import dataclass, field
    from typing import Literal
    @dataclass
    class CacheConfig:
        block_size: int = 16
        num_gpu_blocks: int = 77777
        cache_dtype: Literal["auto", "fp8"] | str = "auto"
    @dataclass
    class ModelConfig:
        model: str = "/home/secret/model"
        hf_token: bool | str | None = "secret"
        tokenizer_mode: Literal["auto"] | str = "secret"
        extra_config: dict = field(default_factory=lambda: {"secret": 1})
        port: int = 77777
        stop_token_ids: list = field(default_factory=lambda: [77777])
        enforce_eager: bool = True
    @dataclass
    class VllmConfig:
        model_config: ModelConfig = field(default_factory=ModelConfig)
        cache_config: CacheConfig = field(default_factory=CacheConfig)
        def __post_init__(self): pass
"""


def test_the_record_holds_no_value_free_string_or_path(project):
    code = """
        def hook(prompt, tokens, cache, **named):
            try:
                __import__(prompt)
            except ImportError:
                pass
    """
    caller = "def call(function, *args, **named): function(*args, **named)"
    project.write({"vllm/v1/engine/core.py": CORE, "vllm/config.py": CONFIG})
    project.write({"vllm/engine.py": caller, "plugin/code.py": code})
    seen = project.run("""
        from numpy import ndarray
        from plugin import code
        from vllm import config, engine
        from vllm.v1.engine.core import EngineCore
        EngineCore(config.VllmConfig())
        engine.call(code.hook, "secret", [77777], {"secret": ndarray(2, 77777, 16)}, secret=1)
    """)
    text = as_text(seen.record)
    assert not [each for each in ("secret", "77777", project.folder.name) if each in text]
    stored = json.loads(text)
    assert stored["functions"]["plugin/code.py:hook"]["arguments"] == {
        "cache": {"dict of float32[2, *, 16]": "1"},
        "prompt": {"an object": "1"},
        "tokens": {"an object": "1"},
    }
    kept = {name: value for name, [value] in stored["settings"].items() if value != "a value"}
    assert kept == {
        "cache_config.block_size": "16",
        "cache_config.cache_dtype": "'auto'",
        "model_config.enforce_eager": "True",
    }


LOADER = """
    from importlib.metadata import entry_points
    def load(group):
        for point in entry_points(group=group):
            if point.value.startswith("p_"):
                try:
                    point.load()()
                except Exception:
                    pass
"""
POINTS = """
    [vllm.general_plugins]
    busy = p_busy:register
    idle = p_idle:register
    broken = p_broken:register
    heir = p_heir:register
    [vllm.platform_plugins]
    raising = p_raising:register
    [vllm.endpoint_plugins]
    unasked = p_busy:register
"""


def test_a_plugin_passes_only_if_it_served_and_the_others_say_why(project, monkeypatch):
    register = "def register(): pass\n"
    files = {
        "vllm/plugins.py": LOADER,
        "vllm/tools.py": "class ToolParser: pass",
        "p-1.dist-info/entry_points.txt": POINTS,
        "p-1.dist-info/METADATA": "Name: p",
        "p_busy.py": f"{register}def work(): pass",
        "q-1.dist-info/entry_points.txt": "[vllm.general_plugins]\nthin = p_thin:register",
        "q-1.dist-info/METADATA": "Name: q",
        "q-1.dist-info/RECORD": "p_thin.py,,\np_beside.py,,",
        "p_thin.py": register,
        "p_beside.py": "def serve(): pass",
        "p_idle.py": f"{register}register()",
        "p_broken.py": f"{register}from vllm import gone",
        "p_heir.py": f"{register}from vllm.tools import ToolParser\nclass Heir(ToolParser): pass",
        "p_raising.py": "def register():\n    raise OSError('no device')",
    }
    project.write(files)
    script = """
        from vllm import plugins
        board.begin_serving()
        plugins.load("vllm.general_plugins"), plugins.load("vllm.platform_plugins")
        import p_beside, p_busy, p_heir
        p_busy.work(), p_beside.serve()
        process.note_served(p_heir.Heir())
    """
    seen = project.run(script, roots=[each for each in files if each.startswith("p_")])
    monkeypatch.syspath_prepend(project.folder)
    project.write({"setup.py": ""})
    installed = declared_plugins(project.folder)

    def told(name):
        found = verdict(name, installed, seen)
        return found.is_passed, found.message, found.path.rpartition("/")[2], found.line

    assert told("busy")[:2] == (True, "Its work ran while requests were served.")
    assert told("thin")[:2] == (True, "Its serve ran while requests were served.")
    assert told("heir")[:2] == (True, "Its parser p_heir.Heir served.")
    idle = "It loaded, but none of its code ran while requests were served."
    assert told("idle")[:2] == (False, idle)
    is_passed, message, *place = told("broken")
    assert (is_passed, place) == (False, ["p_broken.py", 2]) and "name 'gone'" in message
    assert told("raising") == (
        False,
        "It raised as it loaded: OSError: no device",
        "p_raising.py",
        2,
    )
    assert told("unasked")[1].startswith("vLLM never loaded it.")
    assert told("absent")[1].startswith("It isn't installed.")
    assert [each.name for each in loaded_plugins(seen)] == ["busy", "heir", "idle", "thin"]
    assert served_classes(seen) == {"parser": ["p_heir.Heir"]}
    monkeypatch.setenv("VLLM_PLUGINS", "idle")
    assert told("busy")[:2] == (False, "VLLM_PLUGINS filters it out.")


def test_an_entry_point_of_the_backports_class_is_seen_to_load(project):
    backport = """
        class EntryPoint:
            group, name, value = "vllm.general_plugins", "mine", "plugin:register"
            def load(self): pass
    """
    loader = "import importlib_metadata; importlib_metadata.EntryPoint().load()"
    project.write({"importlib_metadata.py": backport, "vllm/plugins.py": loader})
    seen = project.run(
        "import sys; assert 'importlib_metadata' not in sys.modules; import vllm.plugins"
    )
    assert [each.name for each in loaded_plugins(seen)] == ["mine"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '\ufeff[project.entry-points."vllm.general_plugins"]\r\nMine = "a:b"'),
        ("pyproject.toml", '[tool.poetry.plugins."vllm.general_plugins"]\nMine = "a:b"'),
        ("setup.cfg", "[options.entry_points]\nvllm.general_plugins =\n\tMine = a:b\nx =\n\ty = z"),
    ],
)
def test_a_project_declares_its_entry_points(tmp_path, name, text):
    assert declared_plugins(tmp_path) == []
    (tmp_path / name).write_text(text, "utf-8")
    assert declared_plugins(tmp_path) == [Plugin("vllm.general_plugins", "Mine", "a:b")]
