import pytest

PLUGINS = {
    "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1",
    "mine-1.dist-info/entry_points.txt": "[vllm.general_plugins]\nkept = a:b\ndropped = a:c",
}


def test_without_vllm_it_still_lists_the_plugins(command, write_modules, monkeypatch):
    write_modules(PLUGINS)
    monkeypatch.setenv("VLLM_PLUGINS", "kept")
    result = command("doctor")
    assert result.status == 1
    assert "vLLM is not installed" in result.out
    assert (
        "dropped = a:c  filtered out by VLLM_PLUGINS\n  vllm.general_plugins: kept = a:b\n"
        in result.out
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import no_such_driver", "no_such_driver"), ("import os; os._exit(7)", "status 7")],
)
def test_a_vllm_that_fails_to_import(command, write_modules, source, cause):
    write_modules({"vllm/__init__.py": source, "vllm/_version.py": "__version__ = '0.99.0+cpu'"})
    report = command("doctor", "--format", "json").json
    vllm = report["vllm"]
    assert (vllm["version"], "0.99.0+cpu" in vllm["version_source"]) == ("0.99.0", True)
    assert cause in vllm["import_error"]
    assert "index add 0.99.0" in vllm["notes"][0]
    assert {each["state"] for each in report["shims"]} == {"unavailable"}


SWALLOWING_VLLM = """
from importlib.metadata import entry_points

current_platform = object()
for point in entry_points(group="vllm.platform_plugins"):
    try:
        point.load()()
    except Exception:
        pass
READY = True
"""


@pytest.fixture
def doctor(command, write_modules):
    def run(group, source):
        write_modules(
            {
                "vllm/__init__.py": "",
                "vllm/_version.py": "__version__ = '0.27.1'",
                "vllm/platforms.py": SWALLOWING_VLLM,
                "mine.py": source,
                "sound.py": "def run(): ...",
                "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1",
                "mine-1.dist-info/entry_points.txt": f"[vllm.{group}]\nmine=mine:run\nz=sound:run",
            }
        )
        result = command("doctor", "--format", "json")
        return result.status, result.json

    return run


@pytest.mark.parametrize(
    ("group", "source", "cause"),
    [
        ("general_plugins", "def run():\n    raise OSError('no driver')", "no driver (at "),
        ("general_plugins", "def run():\n    raise SystemExit(3)", "SystemExit: 3"),
        ("general_plugins", "def other(): ...", "has no attribute 'run'"),
        ("platform_plugins", "def run():\n    1 / 0", "mine.py:2"),
        # It imports without a fault once vLLM has been imported.
        ("platform_plugins", "from vllm.platforms import READY\ndef run(): ...", "circular import"),
        ("logits_processors", "import no_such_package", "no_such_package"),
    ],
)
def test_a_plugins_swallowed_error_is_shown(doctor, command, group, source, cause):
    status, report = doctor(group, source)
    mine, sound = report["plugins"]
    assert (status, mine["state"], sound["error"]) == (1, "failed", None)
    assert sound["state"] == ("inactive" if group == "platform_plugins" else "loaded")
    assert cause in mine["error"]
    assert f"mine:run  failed\n    {mine['error']}" in command("doctor").out


def test_a_plugin_that_ends_python_is_named(doctor):
    status, report = doctor("general_plugins", "import os\ndef run():\n    os._exit(7)")
    assert (status, [each["state"] for each in report["plugins"]]) == (1, ["failed", "not_reached"])
    assert "status 7" in report["plugins"][0]["error"]


def test_a_plugins_code_is_checked_against_the_installed_release(doctor, command):
    assert doctor("general_plugins", "def run(): ...")[0] == 0
    later = "def run(): ...\ndef later():\n    from vllm.utils import cdiv"
    status, report = doctor("general_plugins", later)
    assert (status, [each["errors"] for each in report["packages"]]) == (1, [1, 0])
    assert "mine.py:3: vllm.utils has no cdiv." in command("doctor").out


ENGINE = {
    "vllm/__init__.py": "",
    "vllm/_version.py": "__version__ = '0.27.1'",
    "vllm/platforms/__init__.py": "from mine.platform import Mine\ncurrent_platform = Mine()",
    "vllm/platforms/interface.py": """
        class Platform:
            def check_and_update_config(self, config): ...
            def get_punica_wrapper(self): return "vllm.needs_a_gpu.Wrapper"
            def get_compile_backend(self): ...
            def get_builder_cls(self, vllm_config): ...
    """,
    "vllm/utils.py": """
        import importlib
        def resolve_obj_by_qualname(name):
            module, _, attribute = name.rpartition(".")
            return getattr(importlib.import_module(module), attribute)
    """,
    "vllm/engine/arg_utils.py": """
        from vllm.platforms import current_platform
        class ParallelConfig:
            worker_cls = "auto"
        class EngineArgs:
            def __init__(self, **settings):
                self.parallel_config = ParallelConfig()
                self.parallel_config.worker_cls = "auto"
                self.parallel_config.distributed_executor_backend = "mp"
                self.model_config = object()
            def create_engine_config(self):
                try:
                    current_platform.check_and_update_config(self)
                except ValueError as error:  # as pydantic does
                    raise ValueError("1 validation error") from None
                return self
    """,
    "mine/__init__.py": "",
    "mine/worker.py": "class Worker: ...\nif False:\n    class Later: ...",
    "mine/other_chip.py": "import its_driver\nclass Worker: ...",
    "mine/crash.py": "import os\nos._exit(7)",
}
PLATFORM = """
from vllm.platforms.interface import Platform
class Mine(Platform):
    def check_and_update_config(self, config):
        parallel = config.parallel_config
        {}
    {}
"""


@pytest.fixture
def classes(command, write_modules):
    def run(setting="pass", hook=""):
        write_modules({**ENGINE, "mine/platform.py": PLATFORM.format(setting, hook)})
        result = command("doctor", "--format", "json")
        return result.status, [each["state"] for each in result.json["classes"]]

    return run


@pytest.mark.parametrize(
    ("setting", "status", "states"),
    [
        ("parallel.worker_cls = 'mine.worker.Worker'", 0, ["loaded"]),
        ("parallel.worker_cls = 'mine.worker.Work' + 'er'", 0, ["loaded"]),
        ("parallel.worker_cls = 'mien.worker.Worker'", 1, ["failed"]),
        ("parallel.worker_cls = 'mine.worker:Worker'", 1, ["failed"]),
        ("parallel.worker_cls = 'Worker'", 1, ["failed"]),
        ("parallel.worker_cls = 'mine.platform'", 1, ["failed"]),
        ("parallel.worker_cls = 'mine.other_chip.Worker'", 1, ["failed"]),
        ("parallel.worker_cls = 'mine.crash.Worker'", 1, ["failed"]),
        ("parallel.distributed_executor_backend = 'mine.worker.Executor'", 1, ["failed"]),
        ("from .wroker import Worker", 1, ["failed"]),
        # The platform refuses the made-up model.
        ("raise ValueError", 0, ["unsure"]),
        ("parallel.worker_cls = 'mien.' + 'Worker'; raise ValueError", 1, ["unsure", "failed"]),
        ("raise ValueError; parallel.worker_cls = 'mine.worker.Work'", 1, ["unsure", "failed"]),
        # A branch that isn't taken here.
        ("if not config: parallel.worker_cls = 'mine.wroker.Worker'", 1, ["failed"]),
        ("if not config: dict(worker_cls=config or 'mine.worker.Wroker')", 1, ["failed"]),
        ("if not config: parallel.worker_cls = 'mine.other_chip.Worker'", 0, ["unsure"]),
        ("if not config: parallel.worker_cls = 'mine.worker.Later'", 0, ["unsure"]),
        ("if not config: parallel.worker_cls = 'an_extra.Worker'", 0, ["unsure"]),
        ("if not config: parallel.worker_cls = 'vllm.worker.Worker'", 0, []),
    ],
)
def test_the_classes_in_the_config_are_loaded(classes, setting, status, states):
    assert classes(setting) == (status, states)


@pytest.mark.parametrize(
    ("hook", "status", "states"),
    [
        ("def get_punica_wrapper(self): return 'mine.' + 'Wrapper'", 1, ["failed"]),
        ("def get_builder_cls(self, vllm_config): return 'mine.' + 'Builder'", 1, ["failed"]),
        ("def get_builder_cls(self, key): return {1: 'mine.Builder'}[key]", 1, ["failed"]),
        ("def get_punica_wrapper(self): raise NotImplementedError", 0, []),
        ("def get_compile_backend(self): return 'eager'", 0, []),
    ],
)
def test_the_classes_that_hooks_give_are_loaded(classes, hook, status, states):
    assert classes(hook=hook) == (status, states)


def test_a_mistyped_worker_is_shown_with_its_error(classes, command):
    classes("parallel.worker_cls = 'mine.worker.Wroker'")
    shown = "  worker_cls: mine.worker.Wroker  failed\n    AttributeError: module 'mine.worker'"
    assert shown in command("doctor").out


def test_a_refusal_of_the_made_up_model_is_shown_at_the_platforms_line(classes, command):
    classes("raise ValueError('Only ours.')")
    output = command("doctor").out
    assert "ValueError: Only ours. (at " in output and "mine/platform.py:6)" in output


def test_a_field_that_a_shim_doesnt_know_is_named(command, write_modules):
    selector = """
        from typing import NamedTuple
        class AttentionSelectorConfig(NamedTuple):
            head_size: int
            use_mla: bool = False
            use_magic: bool = False
    """
    interface = "class Platform:\n    def get_attn_backend_cls(self, attn_selector_config): ..."
    write_modules(
        {
            "vllm/__init__.py": "",
            "vllm/_version.py": "__version__ = '0.27.1'",
            "vllm/platforms/__init__.py": "current_platform = object()",
            "vllm/platforms/interface.py": interface,
            "vllm/v1/attention/selector.py": selector,
        }
    )
    result = command("doctor", "--format", "json")
    unlisted = {each["name"]: each["unlisted"] for each in result.json["shims"] if each["unlisted"]}
    assert unlisted == {"attention_selector": ["AttentionSelectorConfig.use_magic"]}
    assert result.status == 0
    assert "It doesn't know AttentionSelectorConfig.use_magic, and" in command("doctor").out
