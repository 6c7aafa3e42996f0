"""Each line marked `# CODE RANGE` gets that finding on just those releases, and no other any."""

import re
import textwrap

import pytest
from packaging.specifiers import SpecifierSet

SOURCES = {
    "attributes": """
        import vllm.envs as envs
        from vllm.config import VllmConfig
        from vllm.v1.core.sched.scheduler import Scheduler
        from vllm.v1.request import RequestStatus

        class Mine(Scheduler):
            def log(self):
                self.parallel_config.world_size, self.never_in_vllm
                return self.log_stats  # missing-attribute >=0.35

        def read(config: "VllmConfig | None", anything):
            envs.VLLM_USE_V1  # missing-env-var >=0.11.1
            config.cache_config.blok_size  # missing-attribute >=0
            RequestStatus.NO_SUCH_STATUS  # missing-enum-member >=0
            return anything.lora_extra_vocab_size
    """,
    "a class that is built under a guard, and tested for anywhere": """
        from vllm.v1.core.sched.scheduler import Scheduler
        from vllm_compat import vllm_version_matches

        class Old(Scheduler):
            def log(self):
                return self.log_stats

        class Always(Scheduler):
            def log(self):
                return self.log_stats  # missing-attribute >=0.35

        def choose(other):
            if isinstance(other, Old | Always) or isinstance(other, (Old, pick())):
                return other
            if vllm_version_matches("<0.35"):
                return Old, pick()

        def pick():
            return Always
    """,
    "the library's own names": """
        from vllm.config import SchedulerConfig
        from vllm.model_executor.layers.layernorm import RMSNorm
        from vllm_compat import Scheduler, getattr_first, moves, register_ops
        from vllm_compat import Schedular  # missing-name >=0
        from vllm_compat.moves import no_such_move  # missing-name >=0

        class Mine(Scheduler):
            def resumed(self):
                cached = super().schedule().scheduled_cached_reqs
                return cached.resumed_from_preemption  # missing-attribute >=0.14

        def read(config: SchedulerConfig):
            getattr_first(config, "max_num_partial_prefills")  # missing-attribute >=0.27
            getattr_first(config, "max_num_partial_prefills", "max_num_seqs")
            getattr_first(config, "max_num_partial_prefills", default=1)

        class Norm(RMSNorm): ...

        register_ops({"SiluAndMul": Norm})  # dead-registration >=0
    """,
    "overlays": """
        from vllm_compat import register_ops

        def old():
            from vllm.model_executor.layers.fused_moe import SharedFusedMoE

        def new():
            from vllm.v1.worker.worker_base import CompilationTimes

        def too_early():
            from vllm.v1.worker.worker_base import CompilationTimes  # missing-name >=0.19,<0.20

        register_ops({}, overlays={">=0.19,<0.20": {"A": old(), "B": too_early()}})
        register_ops({"A": new()}, when=">=0.20")
    """,
    "own attributes": """
        from vllm.config import VllmConfig
        from vllm.v1.core.sched.scheduler import Scheduler

        def prepare(config: VllmConfig):
            config.lora_config.lora_extra_vocab_size = 0
            config.cache_config.my_flag = True
            return config.lora_config.lora_extra_vocab_size, config.cache_config.my_flag

        class Mine(Scheduler):
            def set_up(self):
                self.log_stats = True
                return self.log_stats
    """,
    "version checks": """
        import importlib.metadata
        import vllm
        from packaging.version import Version
        from vllm_compat import Gate, require_vllm, vllm_version, vllm_version_matches

        IS_OLD = Version(vllm.__version__) < Version("0.11.1")
        OLD = Gate.vllm("<0.11.1") & Gate.env("ANY", "1")

        def vllm_version_is(release):
            return Version(vllm.__version__) == Version(release)
        def at_least(release):
            return Version(importlib.metadata.version("vllm")) >= Version(release)

        if vllm_version_is("0.11.0"):
            from vllm.utils import get_ip
        if IS_OLD or OLD or not at_least("0.11.1") or vllm_version().release < (0, 11, 1):
            from vllm.utils import get_ip
        if vllm_version_matches("<0.20"):
            from vllm.utils import get_ip  # missing-name >=0.11.1,<0.20
        if tuple(int(part) for part in vllm.__version__.split(".")) < (0, 11, 1):
            from vllm.utils import get_ip

        def early():
            if not IS_OLD:
                return
            from vllm.utils import get_ip

        def required():
            require_vllm(">=0.11.1")
            from vllm.utils.network_utils import get_ip

        def _only_called_on_old():
            from vllm.utils import get_ip

        address = _only_called_on_old() if IS_OLD else None
    """,
    "probes and fallbacks": """
        import contextlib, inspect
        from typing import TYPE_CHECKING
        import vllm.envs
        from vllm.config import VllmConfig
        from vllm.engine.arg_utils import EngineArgs
        from vllm_compat import has_attribute, has_parameter

        if TYPE_CHECKING:
            from vllm.gone import Anything  # missing-module >=0
        try:
            from vllm.utils import get_ip
            HAS_OLD = True
        except ImportError:
            from vllm.utils.network_utils import get_ip
            HAS_OLD = False
        get_ip(1, 2, 3)  # call-mismatch >=0
        with contextlib.suppress(ImportError):
            import vllm.gone
        try:
            from vllm.utils import get_open_port  # missing-name >=0.14
        except ImportError as error:
            raise RuntimeError("Install vLLM") from error

        def use(config: VllmConfig):
            if HAS_OLD or has_attribute("vllm.envs:VLLM_USE_V1"):
                vllm.envs.VLLM_USE_V1
            lora = config.lora_config
            declared = inspect.signature(EngineArgs).parameters
            if has_parameter(EngineArgs, "task") or "task" in declared:
                EngineArgs(task="embed")
            getattr(lora, "lora_extra_vocab_size")  # missing-attribute >=0.12
            getattr(lora, "lora_extra_vocab_size", 0)
            return hasattr(lora, "lora_extra_vocab_size") and lora.lora_extra_vocab_size
    """,
    "shims": """
        from vllm_compat import PatchSet, Scheduler, resolve
        from vllm_compat.moves import cdiv
        from vllm_compat.moves import SharedFusedMoE  # missing-name >=0.20

        cdiv(1)  # call-mismatch >=0
        resolve("vllm.utils:get_ip")
        patches = PatchSet("mine")

        @patches.wrap("vllm.utils:cdiv", reason="")
        def fits(original, a, b): ...

        @patches.wrap("vllm.utils:cdiv", reason="")  # patch-mismatch >=0
        def too_few(original, a): ...

        @patches.wrap("vllm.envs:VLLM_USE_V1", when="<0.12", reason="")  # dead-patch >=0.11.1,<0.12
        def late(original): ...

        class Mine(Scheduler):
            def __init__(self, vllm_config, kv_cache_config, structured_output_manager):
                super().__init__(vllm_config, kv_cache_config, structured_output_manager)

            def schedule(self):
                return self.log_stats, self.use_eagle  # missing-attribute >=0.35
    """,
    "constructors": """
        from vllm.v1.core.sched.scheduler import Scheduler
        from vllm_compat import require_vllm

        require_vllm(">=0.19,<0.24")

        class Mine(Scheduler):
            def __init__(  # override-mismatch >=0.20,<0.24
                self, vllm_config, kv_cache_config, structured_output_manager, block_size,
                mm_registry=None, include_finished_set=False, log_stats=False,
            ):
                super().__init__(  # shifted-argument >=0.20,<0.24
                    vllm_config, kv_cache_config, structured_output_manager, block_size, mm_registry
                )

        class Open(Scheduler):
            def __init__(self, *args, **kwargs):
                super().__init__(*args, **kwargs)
    """,
    "ops and containers": """
        import vllm.lora.utils
        from vllm.model_executor.custom_op import CustomOp
        from vllm.model_executor.layers.activation import SiluAndMul

        class Mine(SiluAndMul): ...

        OPS = {
            "SiluAndMul": Mine,
            "SiluAndMulClamp": Mine,  # dead-registration >=0
        }
        for name, op in OPS.items():
            CustomOp.register_oot(op, name=name)
        vllm.lora.utils._all_lora_classes.add(Mine)  # changed-shape >=0.20
    """,
    "patches": """
        import vllm.utils
        from unittest import mock
        from vllm.v1.core.sched.scheduler import Scheduler

        def schedule(self): ...

        Scheduler.schedule = schedule  # patch-mismatch >=0.24
        Scheduler.added_by_the_backend = schedule
        vllm.utils.get_open_port = lambda: 0  # dead-patch >=0.14
        mock.patch("vllm.utils.get_ip")  # dead-patch >=0.11.1
        mock.patch("vllm.utils.get_ip", create=True)
        mock.patch.object(Scheduler, "no_such_method")  # dead-patch >=0
    """,
    "flags, tables and helpers": """
        import functools, os, pytest
        import vllm.envs, vllm.utils
        from vllm.config import CacheConfig
        from vllm.engine.arg_utils import EngineArgs
        from vllm_compat import vllm_version_is

        class Features:
            OLD = vllm_version_is("0.11.0")

            def __init__(self):
                self.is_new = not self.OLD

            def address(self):
                if not self.is_new:
                    from vllm.utils import get_ip

        def _old():
            from vllm.utils import get_ip

        def has(owner, name):
            return hasattr(owner, name)

        BY_AGE = {True: _old}
        if not hasattr(vllm.utils, "cdiv"):
            vllm.utils.cdiv = None
        from vllm.utils import cdiv

        def test(cache: CacheConfig):
            if has(cache, "swap_space"):
                cache.swap_space
            options = dict(task="embed")
            EngineArgs(**options)  # call-mismatch >=0.13
            functools.partial(EngineArgs, task="embed")  # call-mismatch >=0.13
            options.pop("task")
            EngineArgs(**options)
            os.environ["VLLM_USE_V1"] = "1"  # missing-env-var >=0.11.1
            for name in ("get_ip", "my_own"):
                setattr(vllm.utils, name, None)  # dead-patch >=0.11.1
            pytest.importorskip("vllm.utils.network_utils")
            from vllm.utils.network_utils import get_ip
    """,
    "types that flow": """
        from vllm.config import VllmConfig
        from vllm.v1.core.sched.async_scheduler import AsyncScheduler
        from vllm.v1.worker.worker_base import WorkerBase

        class Runner:
            def __init__(self, vllm_config):
                self.config = vllm_config

            @property
            def lora(self):
                return self.config.lora_config

            def update(self, configs: list[VllmConfig]):
                self.lora.lora_extra_vocab_size  # missing-attribute >=0.12
                for _, each in enumerate(configs):
                    if each.lora_config.lora_extra_vocab_size:  # missing-attribute >=0.12
                        each.lora_config.lora_extra_vocab_size = 0  # dead-patch >=0.12

        class Timing:
            def schedule(self): ...  # override-mismatch >=0.24

        class Timed(Timing, AsyncScheduler): ...

        class Worker(WorkerBase):  # abstract-method >=0.35
            def get_kv_cache_spec(self): ...  # dead-override >=0.35
    """,
    "ignores": """
        import vllm.gone  # vllm-compat: ignore
        from vllm.utils import (  # vllm-compat: ignore[missing-name, dead-patch]
            never,
        )
        text = "# vllm-compat: ignore"; import vllm.gone  # missing-module >=0
        import vllm.gone  # vllm-compat: ignore[missing-name]  # missing-module >=0
    """,
}


def expected(source, releases):
    marks = (re.search(r"# ([a-z-]+) ([<>=]\S+)$", line) for line in source.splitlines())
    return [
        (number, mark[1], list(SpecifierSet(mark[2]).filter(releases)))
        for number, mark in enumerate(marks, 1)
        if mark
    ]


@pytest.mark.parametrize("name", SOURCES)
def test_findings_are_those_marked(command, tmp_path, name):
    source = textwrap.dedent(SOURCES[name])
    (tmp_path / "plugin.py").write_text(source)
    report = command("check", tmp_path, "--vllm", ">=0.11", "--format", "json").json
    found = [(each["line"], each["code"], each["releases"]) for each in report["findings"]]
    assert found == expected(source, report["releases"])


def test_a_raise_that_also_needs_a_setting_refuses_no_release(command, project):
    source = """
from vllm.config import ParallelConfig
def bind(config: ParallelConfig, groups):
    assigned = getattr(config, "assigned_physical_gpu_ids", None)
    if groups is not None:
        if assigned:
            if str(assigned) != groups[0]:
                raise RuntimeError
def start(config: ParallelConfig, groups):
    bind(config, groups)
    from vllm.utils import cdiv
"""
    project({"plugin.py": source})
    findings = command("check", "plugin.py", "--vllm", ">=0.20", "--format", "json").json[
        "findings"
    ]
    assert [each["severity"] for each in findings] == ["error"]


def test_a_layer_has_the_weight_that_its_quantisation_method_registers(command, project):
    module = "vllm.model_executor.layers.vocab_parallel_embedding"
    project({"plugin.py": f"from {module} import ParallelLMHead\nParallelLMHead(8, 8).weight"})
    assert command("check", "plugin.py", "--vllm", ">=0.24").status == 0


def test_guards_and_types_cross_modules(command, tmp_path):
    files = {
        "__init__.py": "from .flags import IS_OLD\nif IS_OLD:\n    from . import old",
        "flags.py": "from vllm_compat import vllm_version_is\nIS_OLD = vllm_version_is('0.11.0')",
        "old.py": "from vllm.utils import get_ip",
        "base.py": "from vllm.v1.core.sched.scheduler import Scheduler\nclass Base(Scheduler): ...",
        "sub/mine.py": "from ..base import Base\nclass Mine(Base):\n    def schedule(self): ...",
    }
    for name, text in files.items():
        (tmp_path / "pkg" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pkg" / name).write_text(text)
    for paths in (["."], ["pkg/old.py", "pkg/sub/mine.py"]):
        arguments = [tmp_path / path for path in paths]
        [finding] = command("check", *arguments, "--format", "json").json["findings"]
        assert (finding["code"], finding["releases"][0]) == ("override-mismatch", "0.24.0")
        assert finding["remedy"] == "def schedule(self, throttle_prefills=False)"
