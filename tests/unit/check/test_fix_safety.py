"""What a fix must leave as it is, and what it may do only with `--unsafe-fixes`."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from vllm_compat._tools.check.ask.problems import Remedy
from vllm_compat._tools.check.model.spans import Edit
from vllm_compat._tools.check.rules import missing_names
from vllm_compat._tools.check.run import passes

BOTH, NEWER = ("--vllm", "0.11.0,0.35.0"), ("--vllm", "0.20.0,0.35.0")
IP, PLAIN_IP = "from vllm.utils import get_ip\n", "from vllm.utils.network_utils import get_ip\n"
UTILS = "import vllm.utils\n"
CONFIG = "from vllm.config import CompilationConfig, VllmConfig\n"
REQUEST = "from vllm.v1.request import Request\n"
SCHEDULER = "from vllm.v1.core.sched.scheduler import Scheduler\n"
LENGTH = "config.scheduler_config.max_model_len"
WRITE = f"{CONFIG}def clamp(config: VllmConfig, limit):\n    {LENGTH} = limit\n"
READ = f"{CONFIG}def length(config: VllmConfig):\n    return {LENGTH}\n"
OUTPUT = "from vllm.v1.outputs import ModelRunnerOutput\n"
STEP = (
    "def step(ids):\n    return ModelRunnerOutput(req_ids=ids, req_id_to_index={},\n"
    "        sampled_token_ids=[[1]], logprobs=None, prompt_logprobs_dict={}, pooler_output=[])\n"
)
NEXT = ("--vllm", "0.11.0,0.11.1")

# By the mender that would make the edit. a.py is the file in question.
NEVER = {
    "imports: a name that the project sets in a loop": (
        {
            "a.py": IP,
            "b.py": f"{UTILS}def get_ip(): ...\n"
            "for each in [get_ip]: setattr(vllm.utils, each.__name__, each)",
        },
        NEWER,
    ),
    "imports: a name that the project sets through the module's table": (
        {"a.py": IP, "b.py": f"{UTILS}def get_ip(): ...\nvars(vllm.utils).update(get_ip=get_ip)"},
        NEWER,
    ),
    "imports: a name that the project sets through sys.modules": (
        {"a.py": IP, "b.py": "import sys\nsys.modules['vllm.utils'].get_ip = print"},
        NEWER,
    ),
    "imports: the project's own module hides the library": (
        {"a.py": IP, "vllm_compat.py": ""},
        BOTH,
    ),
    "imports: the project's own package hides it": (
        {"a.py": IP, "vllm_compat/__init__.py": ""},
        BOTH,
    ),
    "modules: the file has another vllm_compat": (
        {"a.py": f"{UTILS}from mine import vllm_compat\nprint(vllm.utils.get_ip())"},
        BOTH,
    ),
    "modules: a name that the project sets in a loop": (
        {
            "a.py": f"{UTILS}vllm.utils.get_ip()",
            "b.py": f"{UTILS}def get_ip(): ...\nvllm.utils.__dict__[get_ip.__name__] = get_ip",
        },
        NEWER,
    ),
    "modules: a module that another file gets from this one": (
        {"a.py": "from vllm.lora import models\nmodels.LoRAModel", "b.py": "from a import models"},
        BOTH,
    ),
    "modules: a module that is listed in __all__": (
        {"a.py": "from vllm.lora import models\nmodels.LoRAModel\n__all__ = ['models']"},
        BOTH,
    ),
    "modules: a module whose name is also a parameter's": (
        {"a.py": "from vllm.lora import models\ndef f(models): return models.LoRAModel"},
        BOTH,
    ),
    "modules: a module with a silenced use": (
        {"a.py": "from vllm.lora import models\nmodels.LoRAModel  # vllm-compat: ignore"},
        BOTH,
    ),
    "modules: the only import in a try": (
        {"a.py": "try:\n    from vllm.lora import models\nfinally:\n    pass\nmodels.LoRAModel"},
        BOTH,
    ),
    "fields: the project's own object under a config's name": (
        {
            "a.py": "class Options:\n    level = 2\n"
            "def f(compilation_config): return compilation_config.level\nf(Options())"
        },
        NEWER,
    ),
    "fields: the same from only one of its callers": (
        {
            "a.py": "class Options:\n    level = 2\n"
            "def f(compilation_config): return compilation_config.level\n"
            "def g(other): return f(Options()), f(other)"
        },
        NEWER,
    ),
    "fields: a read whose write is in another file": ({"a.py": READ, "b.py": WRITE}, NEXT),
    "fields: a read whose write is silenced": (
        {"a.py": f"{WRITE[:-1]}  # vllm-compat: ignore\n    return {LENGTH}"},
        NEXT,
    ),
    "fields: a read whose write can't be rewritten": (
        {"a.py": f"{READ}def f(config: VllmConfig):\n    {LENGTH} = other = 8"},
        NEXT,
    ),
    "fields: a read beside an update in place": (
        {"a.py": f"{READ}def f(config: VllmConfig):\n    {LENGTH} += 8"},
        NEXT,
    ),
    "assignments: a write whose read is in another file": ({"a.py": WRITE, "b.py": READ}, NEXT),
    "assignments: a write that nothing reads": (
        {
            "a.py": "from vllm.model_executor.layers.fused_moe import FusedMoE\n"
            "class Mine(FusedMoE):\n    def set_up(self):\n        self.use_overlapped = True"
        },
        ("--vllm", "0.19.1,0.20.2"),
    ),
    "calls: a method that is kept in a class's body": (
        {
            "a.py": f"{REQUEST}class Mine(Request):\n    _orig = Request.is_finished\n"
            "    def is_finished(self): return self._orig()"
        },
        NEWER,
    ),
    "calls: the same in a class that is patched in": (
        {
            "a.py": f"{REQUEST}class Patch:\n    _orig = Request.is_finished\n"
            "    def is_finished(self): return self._orig()"
        },
        NEWER,
    ),
    "calls: an argument that every release requires": (
        {"a.py": f"{REQUEST}class Mine:\n    def f(self): return Request.is_finished()"},
        NEWER,
    ),
    "strings: a target that is kept in a variable": (
        {"a.py": "from unittest import mock\ndef f():\n  a = 'vllm.utils.get_ip'\n  mock.patch(a)"},
        NEWER,
    ),
    "overrides: one whose decorator may hide its parameters": (
        {
            "a.py": f"{SCHEDULER}from mine import traced\nclass Mine(Scheduler):\n"
            "    @traced\n    def _free_request(self, request): return request"
        },
        BOTH,
    ),
    "patches: one that hands its arguments to a helper": (
        {
            "a.py": f"{SCHEDULER}from mine import helper\nold = Scheduler._free_request\n"
            "def free(self, request): return helper(old, self, request)\n"
            "Scheduler._free_request = free"
        },
        BOTH,
    ),
    "bases: a class that calls its base by name": (
        {
            "a.py": "from vllm.v1.worker.worker_base import WorkerBase\nclass Mine(WorkerBase):\n"
            "    def initialize_cache(self, a, b): WorkerBase.initialize_cache(self, a, b)"
        },
        BOTH,
    ),
    "shims: the project's own module hides the library": (
        {"a.py": OUTPUT + STEP, "vllm_compat.py": ""},
        NEXT,
    ),
}
LEVEL = ".mode"
ONLY_IF_UNSAFE = {
    "a parameter's name": ("def f(compilation_config): return compilation_config.level", LEVEL),
    "a parameter's name, by way of an attribute": (
        "class A:\n    def __init__(self, vllm_config): self.all = vllm_config\n"
        "    def f(self): return self.all.compilation_config.level",
        LEVEL,
    ),
    "a parameter's name, by way of a result": (
        "def part(vllm_config): return vllm_config.compilation_config\n"
        "def f(a): return part(a).level",
        LEVEL,
    ),
    "a parameter's name, by way of a copy": (
        "import copy\ndef f(compilation_config): return copy.copy(compilation_config).level",
        LEVEL,
    ),
    "the calls that are seen": (f"{CONFIG}def f(a): return a.level\nf(CompilationConfig())", LEVEL),
    "a list's first item": (
        f"{CONFIG}def f(other):\n    for a in [CompilationConfig(), other]: print(a.level)",
        LEVEL,
    ),
    "an attribute that is also set elsewhere": (
        f"{CONFIG}class A:\n    def __init__(self): self.part = CompilationConfig()\n"
        "    def f(self): return self.part.level\ndef swap(a, b): a.part = b",
        LEVEL,
    ),
    "an attribute that a subclass sets": (
        f"{CONFIG}class A:\n    def __init__(self): self.part = CompilationConfig()\n"
        "    def f(self): return self.part.level\nclass B(A):\n    def g(self, b): self.part = b",
        LEVEL,
    ),
    "a base's constructor's annotation": (
        f"{CONFIG}class A:\n    def __init__(self, a: CompilationConfig): ...\n"
        "class B(A):\n    def __init__(self, a): print(a.level)",
        LEVEL,
    ),
    "a field that unknown code sets": (
        f"{CONFIG}def f(a: VllmConfig): return a.scheduler_config.max_model_len\n"
        "def g(b): b.other.max_model_len = 1",
        "a.model_config.max_model_len",
    ),
    "a class that is kept in an attribute": (
        "from vllm.config import CacheConfig\nclass A:\n    make = CacheConfig\n"
        "    def f(self): return self.make(calculate_kv_scales=False)",
        "self.make()",
    ),
    "a name that may be set in a loop": (
        f"{IP}{UTILS}def f(table):\n    for a, b in table: setattr(vllm.utils, a, b)",
        PLAIN_IP,
    ),
    "a name that is patched at another address": (
        f"{IP}import vllm.utils.network_utils as net\nnet.get_ip = print",
        PLAIN_IP,
    ),
    "a module that would be imported later": (
        "import vllm.lora.models\ndef f(): return vllm.lora.models.LoRAModel",
        "moves.LoRAModel",
        *BOTH,
    ),
    "a target that would be imported earlier": (
        "from unittest import mock\n@mock.patch('vllm.utils.get_ip')\ndef f(a): ...",
        "locate(",
        *BOTH,
    ),
    "a comment that would be lost": (
        "from vllm.model_executor.layers.fused_moe import FusedMoE\n"
        "def f(model):\n    (FusedMoE  # why\n    .make_expert_params_mapping)(model,\n"
        "        ckpt_gate_proj_name='g', ckpt_down_proj_name='d', ckpt_up_proj_name='u',\n"
        "        num_experts=2)",
        "(make_expert_params_mapping)(model",
        *BOTH,
    ),
}
PROVEN = {
    "an annotation": f"{CONFIG}def f(a: CompilationConfig): return a.level",
    "a constructor": f"{CONFIG}A = CompilationConfig()\ndef f(): return A.level",
    "a test of its class": (
        f"{CONFIG}def f(a):\n    if isinstance(a, CompilationConfig): return a.level"
    ),
    "the overridden method's annotation": (
        "from vllm.platforms import Platform\nclass A(Platform):\n    @classmethod\n"
        "    def check_and_update_config(cls, vllm_config): vllm_config.compilation_config.level"
    ),
    "an attribute that is set once": (
        f"{CONFIG}class A:\n    def __init__(self, a: VllmConfig): self.all = a\n"
        "    def f(self): return self.all.compilation_config.level"
    ),
}


@pytest.fixture
def fix(command, project):
    def run(files, *flags):
        project({name: text.removesuffix("\n") + "\n" for name, text in files.items()})
        report = command("check", ".", "--fix", *flags, "--format", "json").json
        assert report["fixed"]["skipped"] == []
        return Path("a.py").read_text()

    return run


@pytest.mark.parametrize("name", NEVER)
def test_it_changes_nothing(fix, name):
    files, flags = NEVER[name]
    assert fix(files, "--unsafe-fixes", *flags).strip() == files["a.py"].strip()


@pytest.mark.parametrize("name", ONLY_IF_UNSAFE)
def test_a_guess_or_a_side_effect_needs_the_flag(fix, name):
    source, expected, *flags = ONLY_IF_UNSAFE[name]
    assert expected not in fix({"a.py": source}, *flags or NEWER)
    assert expected in fix({"a.py": source}, "--unsafe-fixes", *flags or NEWER)


@pytest.mark.parametrize("name", PROVEN)
def test_a_proven_class_is_mended_safely(fix, name):
    assert fix({"a.py": PROVEN[name]}, *NEWER) == PROVEN[name].replace(".level", ".mode") + "\n"


def test_a_method_that_is_kept_on_an_object_is_not_bound(command, project):
    source = f"{REQUEST}class A:\n    def __init__(self): self.f = Request.is_finished\n"
    project({"a.py": f"{source}    def g(self, request): return self.f(request)\n"})
    assert command("check", ".", *NEWER).status == 0


@pytest.mark.parametrize(("more", "status"), [("", 0), ("def g(other): f(other)", 1)])
def test_a_names_guess_is_given_up_only_if_every_call_refutes_it(command, project, more, status):
    files, flags = NEVER["fields: the project's own object under a config's name"]
    project({"a.py": f"{files['a.py']}\n{more}"})
    assert command("check", ".", *flags).status == status


@pytest.mark.parametrize(("other", "is_bound_early"), [("", True), ("mine.TypeVar = 1", False)])
def test_a_name_from_outside_vllm_is_imported_unless_it_is_patched(fix, other, is_bound_early):
    files = {"a.py": "import vllm.lora.models\nvllm.lora.models.TypeVar", "b.py": other}
    assert ("from typing import TypeVar" in fix(files, *NEWER)) == is_bound_early


def test_a_read_and_a_write_change_together(fix):
    source = f"{WRITE}    return {LENGTH}\n"
    assert fix({"a.py": source}, *NEXT) == source
    assert LENGTH not in fix({"a.py": source}, *NEXT, "--unsafe-fixes")


@pytest.mark.parametrize(
    ("body", "is_plain"),
    [
        ("return vllm.utils.get_ip()", True),
        ("if vllm.utils.get_ip(): pass", True),
        ("class B(vllm.utils.get_ip): ...", True),
        ("return vllm.utils.get_ip() if a else None", False),
        ("return a and vllm.utils.get_ip()", False),
        ("return a(), vllm.utils.get_ip()", False),
        ("return lambda: vllm.utils.get_ip()", False),
        ("if a: pass\n    elif vllm.utils.get_ip(): pass", False),
        ("class B:\n        ip = vllm.utils.get_ip()", False),
        ("b: vllm.utils.get_ip = a", None),
    ],
)
def test_an_import_runs_when_the_read_ran(fix, body, is_plain):
    text = fix({"a.py": f"{UTILS}def f(a):\n    {body}"}, *NEWER)
    assert (f"def f(a):\n    {PLAIN_IP}" in text) == bool(is_plain)
    assert ("moves.get_ip" in text) == (is_plain is False)
    assert not re.search("^from vllm[. ]", text, re.MULTILINE)


@pytest.mark.parametrize(
    "mock", ["mock.patch('vllm.utils.get_ip')", "mock.patch.object(vllm.utils, 'get_ip')"]
)
def test_a_mocked_name_is_looked_for_where_the_mock_is(fix, mock):
    files = {"a.py": f"def f():\n    {IP}", "b.py": f"{UTILS}from unittest import mock\n{mock}"}
    assert 'get_ip = resolve("vllm.utils:get_ip")' in fix(files, *BOTH)


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"{UTILS}import mine\nprint(vllm.utils.get_ip, mine.get_ip)"},
        {"a.py": f"{UTILS}print(vllm.utils.get_ip)", "b.py": "def get_ip(): ...\nfrom a import *"},
    ],
)
def test_a_new_name_takes_no_others_place(fix, files):
    assert "moves.get_ip" in fix(files, *NEWER)


def test_what_a_fix_imports_at_the_top_loads_no_vllm():
    """Neither vLLM nor torch is installed here, and the finder tells of any attempt."""
    program = (
        "import sys\nclass Finder:\n    def find_spec(name, *_):\n"
        "        assert name.split('.')[0] not in ('vllm', 'torch'), name\n"
        "sys.meta_path.insert(0, Finder)\n"
        "from vllm_compat import (adapt_call, adapt_override, get_computed_blocks, get_field,"
        " import_first, locate, make_expert_params_mapping, model_runner_output, moves,"
        " register_lora_classes, resolve, set_field, uses_v2_model_runner)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(("bound", "expected"), [("0.9", "vllm_compat.moves"), ("0.12", "vllm.")])
def test_a_branch_may_also_run_before_the_index(fix, bound, expected):
    source = f"import vllm\nif not (0, 10) <= vllm.__version_tuple__ < (0, 20):\n    {IP}"
    assert f"    from {expected}" in (text := fix({"a.py": source}, "--vllm", f">={bound}"))
    assert IP not in text


def test_a_split_modules_names_are_still_looked_up_at_each_use(fix):
    source = "import vllm.lora.models\ndef f(): return vllm.lora.models.LoRAModel\n"
    assert fix({"a.py": source}, *NEWER) == source.replace(".models", ".lora_model")


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"try:\n    {OUTPUT}except ImportError:\n    pass\n"},
        {"a.py": f"from contextlib import suppress\nwith suppress(ImportError):\n    {OUTPUT}"},
        {"a.py": OUTPUT.replace("\n", "  # noqa: F401\n")},
        {"a.py": OUTPUT.replace("\n", " as ModelRunnerOutput\n")},
        {"a.py": "from b import ModelRunnerOutput\n", "b.py": OUTPUT},
        {"a.py": OUTPUT, "b.py": "from a import ModelRunnerOutput"},
        {"a.py": OUTPUT, "b.py": "from a import *"},
        {"a.py": OUTPUT, "b.py": "import a\na.ModelRunnerOutput"},
        {"a.py": OUTPUT, "b.py": f"{OUTPUT}import a\nassert a.ModelRunnerOutput"},
        {
            "a.py": OUTPUT,
            "b.py": "import a\ndef f(mock): mock.patch.object(a, 'ModelRunnerOutput')",
        },
    ],
)
def test_a_freed_import_stays_if_it_may_be_needed(fix, files):
    text = fix({**files, "a.py": files["a.py"] + STEP}, *NEXT)
    assert "model_runner_output(" in text
    assert files["a.py"].splitlines()[-1] in text.splitlines()
    assert "import ModelRunnerOutput" in text


def test_a_freed_import_of_vllms_goes(fix):
    files = {"a.py": OUTPUT + STEP, "b.py": f"{OUTPUT}from a import step\nModelRunnerOutput"}
    assert "ModelRunnerOutput" not in fix(files, *NEXT)


def homes(text):
    statements = [each for each in ast.parse(text).body if isinstance(each, ast.ImportFrom)]
    return {alias.name: each.module for each in statements for alias in each.names}


def test_a_neighbour_that_is_silenced_or_unsafe_keeps_its_address(fix):
    source = "from vllm.utils import (\n  cdiv,\n  logger,\n  get_ip,  # vllm-compat: ignore\n)"
    moved = {"cdiv": "vllm.utils.math_utils", "get_ip": "vllm.utils", "logger": "vllm.utils"}
    assert homes(fix({"a.py": source}, *NEWER)) == moved
    assert homes(fix({"a.py": source}, *NEWER, "--unsafe-fixes")) == moved | {
        "logger": "vllm.logger"
    }


def test_a_neighbour_in_the_baseline_keeps_its_address(command, project, fix):
    project({"a.py": IP})
    command("check", ".", *NEWER, "--write-baseline", "old.json")
    text = fix({"a.py": "from vllm.utils import get_ip, cdiv"}, *NEWER, "--baseline", "old.json")
    assert homes(text) == {"cdiv": "vllm.utils.math_utils", "get_ip": "vllm.utils"}


def test_a_plain_fix_imports_no_library_over_the_files_own(fix):
    source = "from mine import vllm_compat\nvllm_compat.helper()\n"
    assert fix({"a.py": source + IP}, *NEWER) == source + PLAIN_IP


def test_the_module_that_hides_the_library_is_named(command, project):
    project({"a.py": IP, "vllm_compat.py": ""})
    result = command("check", ".", *BOTH, "--fix")
    assert (result.status, "vllm_compat.py hides the library" in result.out) == (1, True)


def number_in(pattern, text):
    found = re.search(pattern, text)
    return int(found[1]) if found else 0


@pytest.mark.parametrize("flags", [(), ("--unsafe-fixes",)])
def test_it_mends_as_many_as_it_said(command, project, flags):
    sources = [*[each[0] for each in ONLY_IF_UNSAFE.values()][:6], *PROVEN.values()]
    sources += [
        "from vllm.utils import cdiv, get_ip, logger, no_such_name",
        f"{UTILS}vllm.utils.cdiv(vllm.utils.cdiv(1, 2), 3)",
        "from vllm.lora.models import LoRAModel\nLoRAModel.from_lora_tensors",
    ]
    project({f"m{number}.py": text for number, text in enumerate(sources)} | {"locked.py": IP})
    os.chmod("locked.py", 0o444)
    said = number_in(
        rf"{' '.join(['--fix', *flags])} mends (\d+)", command("check", ".", *BOTH).out
    )
    first, second = (command("check", ".", *BOTH, "--fix", *flags).out for _ in range(2))
    assert said == number_in(r"Fixed (\d+)", first) > 0
    assert "Fixed 0 findings" in second


def test_an_edit_that_would_change_nothing_is_not_counted(command, project):
    files, flags = NEVER["assignments: a write that nothing reads"]
    project(files)
    out = command("check", ".", *flags, "--fix").out
    assert ("idle-write" in out, "Fixed 0 findings" in out, "mends" in out) == (True, True, False)


def test_a_function_keeps_the_global_vllm(fix):
    source = (
        "import vllm\ndef f(a):\n    if a:\n        from vllm.lora import models\n"
        "        return models.LoRAModel\n    return vllm.LLM"
    )
    text = fix({"a.py": source}, *NEWER, "--unsafe-fixes")
    assert ("moves.LoRAModel" in text, " import vllm" in text) == (True, False)


def read_only():
    os.chmod("pkg/a.py", 0o444)


def hard_link():
    os.link("pkg/a.py", "../twin.py")


def link_to_a_file():
    os.rename("pkg/a.py", "../a.py")
    os.symlink("../../a.py", "pkg/a.py")


def link_to_a_folder():
    os.rename("pkg", "../pkg")
    os.symlink("../pkg", "pkg")


@pytest.mark.parametrize("prepare", [read_only, hard_link, link_to_a_file, link_to_a_folder])
def test_a_file_that_is_not_ours_to_write_is_named_and_left(command, project, monkeypatch, prepare):
    project({"own/pkg/a.py": IP, "own/b.py": IP, "own/pyproject.toml": ""})
    monkeypatch.chdir("own")
    prepare()
    result = command("check", "pkg/a.py", "b.py", *NEWER, "--fix")
    assert (Path("pkg/a.py").read_text(), Path("b.py").read_text()) == (IP, PLAIN_IP)
    assert (result.status, "Left pkg/a.py alone: " in result.out) == (1, True)


def test_pruning_a_read_only_file_fails(command, project):
    source = "from vllm_compat.moves import get_ip\n"
    project({"a.py": source})
    os.chmod("a.py", 0o444)
    result = command("check", ".", *NEWER, "--prune")
    assert (result.status, Path("a.py").read_text()) == (1, source)
    assert "Left a.py alone: it is read-only." in result.out


@pytest.mark.parametrize("was_broken_there", [True, False])
def test_an_error_that_comes_to_light_holds_back_no_other_file(
    command, project, monkeypatch, was_broken_there
):
    """It is in a file that doesn't import the one whose fix makes it run."""

    def faulty(occasion):
        new = PLAIN_IP + ("import dead\ndead._unused()\n" if occasion.module.name == "b" else "")
        is_mended = occasion.problem.name == "get_ip"
        return Remedy("", (Edit(0, len(IP), new),)) if is_mended else None

    dead = "def _unused():\n    import vllm.gone\n"
    project({"a.py": IP, "b.py": IP, "c.py": IP, "dead.py": dead})
    monkeypatch.setattr(missing_names, "mend_import", faulty)
    monkeypatch.setattr(passes, "_raises", lambda finding: was_broken_there)
    out = command("check", ".", *NEWER, "--fix").out
    assert ("Left b.py alone" not in out) == was_broken_there
    assert Path("a.py").read_text() == Path("c.py").read_text() == PLAIN_IP


def test_the_dependency_is_told_as_this_copy_installs(command, project, monkeypatch):
    project({"a.py": IP})
    origin = '{"url": "https://me:s3cret@example.org/c.git", "vcs_info": %s}'
    origin %= '{"vcs": "git", "commit_id": "abc"}'
    monkeypatch.setattr("importlib.metadata.PathDistribution.read_text", lambda *_: origin)
    out = command("check", ".", *BOTH, "--fix").out
    assert "as: vllm-compat @ git+https://example.org/c.git@abc\n" in out
