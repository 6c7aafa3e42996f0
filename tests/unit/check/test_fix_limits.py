"""Where a fix stops, and its rarer forms, on the shipped releases."""

from pathlib import Path

import pytest

SCHEDULER = "from vllm.v1.core.sched.scheduler import Scheduler\n"
MANAGER = "from vllm.v1.core.kv_cache_manager import KVCacheManager\n"
LOOKUP = f"{MANAGER}def f(manager: KVCacheManager, request, more):\n    "
OUTPUT = "from vllm.v1.outputs import ModelRunnerOutput\n"
FIELDS = "req_id_to_index={}, logprobs=None, prompt_logprobs_dict={}, pooler_output=[]"
EXPERTS = "from vllm.model_executor.layers.fused_moe import FusedMoE\n"
NAMES = 'ckpt_gate_proj_name="g", ckpt_down_proj_name="d", ckpt_up_proj_name="u", num_experts=2'
CONFIG = "from vllm.config import CacheConfig, CompilationConfig, ParallelConfig, VllmConfig\n"
ADAPTER = f"{CONFIG}from vllm_compat import adapt_call\n"
SHIM = "from vllm_compat import Scheduler\nclass Mine(Scheduler):\n    "
PASSING_ON = "def schedule(self, throttle_prefills=False):\n        return super().schedule(%s)\n"

PARSER = "from vllm.reasoning import ReasoningParser\nclass Mine(ReasoningParser):\n"
OLD_NAME = "    def extract_reasoning_content(self, %s):\n        return super().%s\n"
CHECK = "from vllm_compat import vllm_version_matches as matches\n"
MOVED = "try:\n    %s\nexcept %s:\n    import vllm.utils\n"
PRUNED = ("--vllm", ">=0.24,<=0.35.0", "--prune")

BECOMES = {
    "a method under the one name that the range has": (
        PARSER + OLD_NAME % ("model_output, request", "extract_reasoning_content(1, request)"),
        "def extract_reasoning(self, model_output, request):\n"
        "        return super().extract_reasoning(1, request)",
        *("--vllm", ">=0.20"),
    ),
    "a choice that also depends on a setting": (
        f"{CHECK}def f(a): return 1 if a and matches('>=0.20') else 2",
        "return 1 if a else 2",
        *PRUNED,
    ),
    "a module that needs no fallback": (
        MOVED % ("import vllm.utils.math_utils", "ImportError"),
        "import vllm.utils.math_utils\n",
        *PRUNED,
    ),
    "a class under the one name that its module has": (
        "from vllm import config\nconfig.CompilationLevel",
        "config.CompilationMode",
        *("--vllm", ">=0.20"),
    ),
    "a moved name in an import that shares its line": (
        "if True: from vllm.utils import cdiv, random_uuid",
        "; from vllm_compat.moves import cdiv",
    ),
    "a call in a traced method": (
        f"{CONFIG}def forward(mode):\n    CompilationConfig(mode=mode)",
        "adapt_call(CompilationConfig)(mode=mode)",
    ),
    "an adapter that needs a hint": (
        "from vllm_compat import adapt_call\n"
        "from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorBase_V1 as A\n"
        "def f(one, config, kv_cache_config):\n    adapt_call(A.__init__)(one, config, role=None)",
        'adapt_call(A.__init__, hints=["kv_cache_config"])(one',
    ),
    "a lookup with three results": (
        f"{LOOKUP}a, b, c = manager.get_computed_blocks(request)",
        "a, b, c = get_computed_blocks(manager, request)\n",
    ),
    "the choice of runner": (
        f"{CONFIG}def f(config: VllmConfig):\n    return config.use_v2_model_runner",
        "return uses_v2_model_runner(config)",
    ),
    "a mapping that is given its model": (
        f"{EXPERTS}def f(model):\n    FusedMoE.make_expert_params_mapping(model, {NAMES})",
        "    make_expert_params_mapping(model, ckpt_gate",
    ),
    "an empty value for a parameter that left": (
        "from vllm.lora.request import LoRARequest\n"
        "LoRARequest('a', 1, 'p', long_lora_max_len=None)",
        "LoRARequest('a', 1, 'p')",
    ),
    "a write to a deprecated twin": (
        f"{CONFIG}def f(config: CompilationConfig):\n    config.level = 0",
        'set_field(config, "level", 0)',
    ),
    "a bare adapter that isn't needed": (
        f"{ADAPTER}adapt_call(CacheConfig)(block_size=16)",
        "\nCacheConfig(block_size=16)",
        *("--vllm", ">=0.30,<=0.35.0", "--prune"),
    ),
    "a base class that has nothing to adapt": (
        SHIM + PASSING_ON % "throttle_prefills",
        SCHEDULER,
        *("--vllm", ">=0.24,<=0.34.0", "--prune"),
    ),
    "an adapter on an override that fits": (
        f"{SCHEDULER}from vllm_compat import adapt_override\nclass Mine(Scheduler):\n"
        f"    @adapt_override\n    {PASSING_ON % 'throttle_prefills'}",
        "class Mine(Scheduler):\n    def schedule",
        *PRUNED,
    ),
    "a resolved module": (
        'from vllm_compat import resolve\nutils = resolve("vllm.utils.math_utils")',
        "import vllm.utils.math_utils as utils",
        *PRUNED,
    ),
}
STAYS = {
    "a renamed method with other parameters": (
        PARSER + OLD_NAME % ("text, a, b", "missing()") + "    def extract_reasoning(self): ..."
    ),
    "a read in a self-describing f-string": 'import vllm.utils\nf"{vllm.utils.cdiv=}"',
    "a switch in a self-describing f-string": 'import vllm.envs\nf"{vllm.envs.VLLM_USE_V1=}"',
    "a module of which a name has no successor": (
        "import vllm.lora.models\nvllm.lora.models.no_such_name"
    ),
    "a keyword whose name returns for something else": (f"{CONFIG}CacheConfig(hash_block_size=16)"),
    "the same from a table": (
        f"{CONFIG}def table(): return {{'hash_block_size': 16}}\nCacheConfig(**table())"
    ),
    "a relayed call with a keyword of no release": (
        f"{SHIM}def schedule(self):\n        return super().schedule(mine=1)"
    ),
    "a lookup with a starred request": f"{LOOKUP}a, b = manager.get_computed_blocks(*more)",
    "a lookup that is unpacked later": (
        f"{LOOKUP}found = manager.get_computed_blocks(request)\n    a, b = found"
    ),
    "an output without its tokens": f"{OUTPUT}ModelRunnerOutput(req_ids=[], {FIELDS})",
    "an output with a field that no release has": (
        f"{OUTPUT}ModelRunnerOutput(req_ids=[], sampled_token_ids=[], {FIELDS}, mine=1)"
    ),
    "an output's constructor, from a subclass": (
        f"{OUTPUT}class Mine(ModelRunnerOutput):\n    def __init__(self, ids):\n"
        "        super().__init__(req_ids=ids, req_id_to_index=dict(ids), sampled_token_ids=[])"
    ),
    "a mapping with no model at hand": (
        f"{EXPERTS}def f():\n    FusedMoE.make_expert_params_mapping({NAMES})"
    ),
    "a mapping by positions": f'{EXPERTS}FusedMoE.make_expert_params_mapping("g", "d", "u", 2)',
    "a write to the choice of runner": (
        f"{CONFIG}def f(config: VllmConfig):\n    config.use_v2_model_runner = False"
    ),
    "a registry that is emptied": (
        "import vllm.lora.utils\nvllm.lora.utils._all_lora_classes.clear()"
    ),
    "a table with a value that counts": (
        f"{CONFIG}def table(): return {{'calculate_kv_scales': True}}\nCacheConfig(**table())"
    ),
    "a write with two targets": (
        f"{CONFIG}def f(config: CompilationConfig):\n    config.level = other = 0"
    ),
    "a write of a bare tuple": (
        f"{CONFIG}def f(config: CompilationConfig):\n    config.level = 0, 1"
    ),
}
KEPT_BY_PRUNING = {
    "a fallback that keeps its error": MOVED % ("import vllm.config", "ImportError as error"),
    "a fallback for another error": MOVED % ("import vllm.config", "OSError"),
    "a choice in a self-describing f-string": CHECK + "f\"{1 if matches('>=0.20') else 2=}\"",
    "a base class that relays an argument": (
        f"{SHIM}def schedule(self):\n        return super().schedule()"
    ),
    "a base class whose other spelling is read": f"{SHIM}def f(self): return self.collect_stats",
    "a base class with no plain spelling": (
        "from vllm_compat import WorkerBase\nclass A(WorkerBase): ..."
    ),
    "a base class that makes a call fit": SHIM + PASSING_ON % "1, 2",
    "an adapter with unknown keywords": f"{ADAPTER}def f(more): adapt_call(CacheConfig)(**more)",
    "an adapter that is made beforehand": f"{ADAPTER}make = adapt_call(CacheConfig)\nmake()",
    "a resolved member": (
        'from vllm_compat import resolve\nf = resolve("vllm.config:VllmConfig.compute_hash")'
    ),
    "a resolve inside an expression": (
        'from vllm_compat import resolve\nresolve("vllm.utils:cdiv")(1, 2)'
    ),
    "a field of a result": (
        f"{CONFIG}from vllm_compat import get_field\nget_field(CompilationConfig(), 'level')"
    ),
    "a field of an unknown object": (
        "from vllm_compat import get_field\ndef f(a): get_field(a, 'level')"
    ),
}


def fixed(command, project, source, flags):
    project({"plugin.py": source + "\n"})
    result = command("check", "plugin.py", "--fix", "--unsafe-fixes", *flags, "--format", "json")
    assert result.json["fixed"]["skipped"] == []
    return Path("plugin.py").read_text(), result.json["findings"]


@pytest.mark.parametrize("name", BECOMES)
def test_it_becomes(command, project, name):
    source, expected, *flags = BECOMES[name]
    text, findings = fixed(command, project, source, flags or ["--vllm", ">=0.11"])
    assert (expected in text, findings) == (True, []), text


@pytest.mark.parametrize("name", STAYS)
def test_it_stays_and_is_still_told(command, project, name):
    text, findings = fixed(command, project, STAYS[name], ["--vllm", ">=0.11"])
    assert text.splitlines()[-1] == STAYS[name].splitlines()[-1]
    assert findings


@pytest.mark.parametrize("name", KEPT_BY_PRUNING)
def test_pruning_keeps(command, project, name):
    source = KEPT_BY_PRUNING[name]
    assert (
        fixed(command, project, source, ["--vllm", ">=0.24,<=0.34.0", "--prune"])[0]
        == source + "\n"
    )


@pytest.mark.parametrize(
    ("hints", "is_read"),
    [
        ('hints="calculate_kv_scales"', True),
        ('hints=["other"]', False),
        ("hints=unknown", None),
        ("hints=[unknown]", None),
        ("neutral=unknown", None),
        ('renamed={"a": unknown}', None),
        ("hints=NAMES", True),
    ],
)
def test_an_adapters_hints_are_read_where_they_are_spelt_out(command, project, hints, is_read):
    call = f"adapt_call(CacheConfig, {hints})(calculate_kv_scales=True)"
    project({"plugin.py": f"{ADAPTER}NAMES = ['calculate_kv_scales']\ndef f(unknown): {call}"})
    report = command("check", "plugin.py", "--vllm", "0.35.0", "--format", "json").json
    assert bool(report["findings"]) == (is_read is False)
