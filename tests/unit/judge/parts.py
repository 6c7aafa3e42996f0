"""The parts of which plugins are made. Each gives code with a function `probe_N`.

`_N` becomes the part's number. A line `# file: PATH` sends what follows to another file.
"""

import re
from typing import NamedTuple

from .builds import RANGES
from .stand_ins import model_hook, patch_class, receiver, replaced_method
from .text import indented, probe


class Moved(NamedTuple):
    name: str
    homes: tuple[str, str]
    use: str


MOVED = [
    Moved("cdiv", ("vllm.utils", "vllm.utils.math_utils"), "(7, 2)"),
    Moved("get_ip", ("vllm.utils", "vllm.utils.network_utils"), "()"),
    Moved("LoRAModel", ("vllm.lora.models", "vllm.lora.lora_model"), "(1, 8).rank"),
]
BOUNDS = ["0.9.2", "0.10", "0.11.0", "0.12", "0.20", "0.20.0", "0.21", "0.35.0", "0.36", "0.60"]
COMPARISONS = ["<", "<=", "==", "!=", ">=", ">"]
PARSER = "from packaging.version import Version\n"
CONFIGS = "from vllm.config import CompilationConfig, VllmConfig\n"
SCHEDULER = "from vllm.v1.core.sched.scheduler import Scheduler\n"


def moved_import(pick):
    name, homes, use = pick(MOVED)
    home, other = pick([homes, homes[::-1]])
    local = pick([name, "mine_N"])
    alias = name if local == name else f"{name} as {local}"
    beside = pick(["", "random_uuid, "]) if home == "vllm.utils" else ""
    line = pick(
        [
            f"from {home} import {beside}{alias}",
            f"from {home} import {beside}{alias}  # keep this",
            f"from {home} import (  # keep the first\n    {beside}{alias},  # keep the second\n)",
        ]
    )
    result = f"return {local}{use}"
    tried = f"try:  # keep the header\n{indented(line)}\nexcept ImportError:\n"
    untold = f"try:  # keep the header\n    from {home} import {alias}\nexcept ImportError:\n"
    return pick(
        [
            f"{line}\n{probe(result)}",
            probe(f"{line}\n{result}"),
            f"{untold}    from {other} import {alias}\n{probe(result)}",
            probe(f"{untold}    from {other} import {alias}\n{result}"),
            f"{tried}    {local} = None\n" + probe(f"{result} if {local} else 'fallback'"),
            f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n{indented(line)}\n"
            + f"def typed_N(value: '{local}'):\n    return value\n{probe('return typed_N(1)')}",
            f"from plugin.shared_N import {local}\n"
            f"{probe(result)}# file: plugin/shared_N.py\n{line}\n",
            f"from plugin.shared_N import *\n{probe(result)}# file: plugin/shared_N.py\n{line}\n",
        ]
    )


def module_attribute(pick):
    name, homes, use = pick(MOVED)
    home = pick(homes)
    package, _, last = home.rpartition(".")
    line, owner = pick(
        [
            (f"import {home}", home),
            (f"import {home} as module_N", "module_N"),
            (f"from {package} import {last}", last),
        ]
    )
    read = f"{owner}.{name}{use}"
    return pick(
        [
            f"{line}\n" + probe(f"return {read}  # keep the read"),
            f"{line}\nVALUE_N = {read}\n" + probe("return VALUE_N"),
            probe(f"{line}\nreturn {read}"),
            probe(f"{line}\nreturn ({owner}  # keep within\n    .{name}{use})"),
            f"{line}\ndef later_N():\n    return {read}\n" + probe("return 'never called'"),
            f"import vllm\ndef later_N():\n    return {home}.{name}\n" + probe("return 'entry'"),
            f"try:\n    {line}\n    HAS_N = True\nexcept ImportError:\n    HAS_N = False\n"
            + probe(f"return {read} if HAS_N else 'absent'"),
            f"{line}\n" + probe(f"return {read} if hasattr({owner}, '{name}') else 'lacking'"),
        ]
    )


def replaced_name(pick):
    name, homes, use = pick(MOVED[:2])
    home = pick(homes)
    reader = pick(
        [
            f"import {home}\ndef read_N():\n    return {home}.{name}{use}\n",
            f"def read_N():\n    from {home} import {name}\n    return {name}{use}\n",
        ]
    )
    mocks = [
        f"mock.patch('{home}.{name}', return_value='mocked')",
        f"mock.patch.object({home}, '{name}', return_value='mocked')",
    ]
    mocking = probe(f"with {pick(mocks)}:  # keep the mock\n    return read_N()")
    setter = pick([f"{home}.{name} = %s", f"setattr({home}, '{name}', %s)"])
    own = setter % "lambda *given: 'own'"
    return pick(
        [
            f"from unittest import mock\nimport {home}\n{reader}{mocking}",
            f"from unittest import mock\nimport {home}\nfrom plugin.read_N import read_N\n{mocking}"
            f"# file: plugin/read_N.py\n{reader}",
            f"import {home}\n{reader}" + probe(f"{own}\nreturn read_N()"),
            f"import {home}\nfor name_N in ['{name}']:\n"
            f"    setattr({home}, name_N, lambda *given: 'own')\n"
            f"{reader}{probe('return read_N()')}",
        ]
    )


def call(pick):
    field = pick(["level", "mode"])
    order = pick(["embeds, mask, items", "embeds, items, mask"])
    inputs = "from vllm.inputs import merge, pad\n"
    return pick(
        [
            CONFIGS + probe(f"return CompilationConfig({field}=2).describe()"),
            CONFIGS + probe(f"return CompilationConfig(  # keep why\n    {field}=2,  # keep it\n)"),
            CONFIGS + probe(f"given = {{'{field}': 2}}\nreturn CompilationConfig(**given), given"),
            f"{CONFIGS}from vllm_compat import adapt_call\n"
            + probe(f"return adapt_call(CompilationConfig)({field}=2).describe()"),
            # A silently wrong result is no working code, so the probe asserts the right one.
            inputs + probe(f"embeds, mask, items = 1, 2, 3\nassert merge({order}) == [1, 2, 3]"),
            inputs + probe("block_size = 16\nreturn pad(3), block_size"),
            inputs + probe("try:\n    return pad(3)\nexcept TypeError:\n    return pad(3, 4)"),
        ]
    )


def override(pick):
    more, passed = pick([("", ""), (", delay_free_blocks=False", ", delay_free_blocks")])
    decorator = pick(["", "    @adapt_override  # keep the adapter's\n"])
    body = pick([f"['mine', *super()._free_request(request{passed})]", "['only mine']"])
    head = f"{SCHEDULER}from vllm_compat import adapt_override\nclass Mine_N(Scheduler):\n"
    finishing = probe("return Mine_N().finish('a')")
    method = pick(["extract_reasoning", "extract_reasoning_content"])
    return pick(
        [
            f"{head}{decorator}    def _free_request(self, request{more}):  # keep the method's\n"
            f"        return {body}\n{finishing}",
            f"{head}    plain = Scheduler.finish\n    def finish(self, request):\n"
            f"        return self.plain(request)\n{finishing}",
            f"{SCHEDULER}original_N = Scheduler._free_request\n"
            f"def patch_N(self, request{more}):\n"
            f"    return ['patched', *original_N(self, request{passed})]\n"
            f"Scheduler._free_request = patch_N\n" + probe("return Scheduler().finish('a')"),
            "from vllm.reasoning.abs_reasoning_parsers import ReasoningParser, serve\n"
            f"class Parser_N(ReasoningParser):\n    def {method}(self, model_output, request):\n"
            f"        return ['mine', *super().{method}(model_output, request)]\n"
            + probe(f"return Parser_N().{method}('c|d', None)"),
        ]
    )


def field(pick):
    name = pick(["level", "mode"])
    path = pick([f"compilation_config.{name}", "scheduler_config.max_model_len"])
    parameter = pick(["vllm_config", "vllm_config: VllmConfig"])
    body = pick(
        [
            f"return vllm_config.{path}  # keep the field's",
            f"vllm_config.{path} = 3\nreturn vllm_config.{path}",
            f"vllm_config.{path} += 1\nreturn vllm_config.{path}",
            f"value = vllm_config.{path}\nvllm_config.{path} = 3\nreturn value, vllm_config.{path}",
            f"return f'{{vllm_config.{path}}} and {{vllm_config.{path}=}}'",
            f"try:\n    return vllm_config.{path}\nexcept AttributeError:\n    return 'lacking'",
            f"from vllm_compat import get_field\nreturn get_field(vllm_config, '{path}')",
        ]
    )
    function = f"def use_N({parameter}):\n{indented(body)}\n"
    return CONFIGS + function + probe("return use_N(VllmConfig())")


def namesake(pick):
    own = "class Own_N:\n    level = 5\n"
    return pick(
        [
            f"{own}def flags_N(compilation_config):\n    return compilation_config.level\n"
            + probe("return flags_N(Own_N())"),
            f"{own}from vllm_compat import get_field\ndef flags_N(compilation_config):\n"
            "    return get_field(compilation_config, 'level')\n"
            + probe("return flags_N(Own_N())"),
            f"{CONFIGS}class Own_N(CompilationConfig):\n    level = 5\n"
            + probe("return Own_N().level"),
            f"{CONFIGS}def get_field(*given):\n    return 'own'\n"
            + probe("return get_field(1), CompilationConfig().level"),
            "import vllm.utils\n" + probe("cdiv = 'own'\nreturn cdiv, vllm.utils.cdiv(7, 2)"),
            "from plugin.tools_N import resolve\nvalue_N = resolve('vllm.utils:random_uuid')\n"
            + probe("return value_N")
            + "# file: plugin/tools_N.py\ndef resolve(address):\n    return address\n",
        ]
    )


def version_test(pick):
    """What has to come before it, and a condition."""
    bound, sign = pick(BOUNDS), pick(COMPARISONS)
    numbers = tuple(map(int, bound.split(".")))
    plain = f"vllm.__version_tuple__[:{len(numbers)}] {sign} {numbers}"
    before, test = pick(
        [
            ("", plain),
            ("", f"vllm.__version_tuple__ {sign} {numbers}"),
            ("", f"vllm.__version__ {sign} '{bound}'"),
            ("", f"vllm.__version__.startswith('{bound}{pick(['', '.'])}')"),
            (PARSER, f"Version(vllm.__version__) {sign} Version('{bound}')"),
            (PARSER, f"Version(vllm.__version__).release {sign} {numbers}"),
            ("import vllm_compat\n", f"vllm_compat.vllm_version_is('{bound}')"),
            ("from vllm_compat import vllm_version_matches as m_N\n", f"m_N('{sign}{bound}')"),
            (
                f"{PARSER}def vllm_version_is(release):\n"
                f"    return Version(vllm.__version__) {sign} Version(release)\n",
                f"vllm_version_is('{bound}')",
            ),
            (f"FLAG_N = {plain}\n", "FLAG_N"),
            (
                f"FLAG_N = {plain}\ndef flip_N():\n    globals()['FLAG_N'] ^= True\nflip_N()\n",
                "FLAG_N",
            ),
            (
                "import os\nos.environ['PEER_N'] = '0.11.0'\n"
                "PEER_N = os.getenv('PEER_N') or vllm.__version__\n",
                "PEER_N.startswith('0.11.')",
            ),
            (
                f"class Base_N:\n    def test(self):\n        return {plain}\n"
                "    def ask(self):\n        return True if self.test() else False\n"
                "class Sub_N(Base_N):\n    def test(self):\n        return not super().test()\n",
                "Sub_N().ask()",
            ),
        ]
    )
    around = pick(["%s", "%s", "not %s", "SWITCH_N and %s", "%s or SWITCH_N"])
    return f"import vllm\nSWITCH_N = {pick([True, False])}\n{before}", around % test


def version_branch(pick):
    before, test = version_test(pick)
    first = "# of first_N\nvalue = 'first_N'  # beside first_N\n# after first_N"
    second = "value = 'second_N'\n# after second_N"
    both = f"if {test}:  # keep the header\n{indented(first)}\nelse:  # of second_N\n"
    both += f"{indented(second)}"
    chain = f"if SWITCH_N is None:\n    value = 0\nelif {test}:  # of first_N\n{indented(first)}"
    return before + pick(
        [
            probe(f"# keep above\n{both}\n# keep below\nreturn value"),
            f"{both.replace('value', 'value_N')}\n" + probe("return value_N"),
            probe(f"{chain}\nelse:\n{indented(second)}\nreturn value"),
            probe(
                f"if {test}:\n    return 'first_N'  # of first_N\nreturn 'second_N'  # of second_N"
            ),
            probe(f"return 1 if {test} else 2  # keep the choice's"),
            f"from plugin import registry\nfrom {pick(['plugin.ops_N', 'kernels'])} import legacy\n"
            + probe(f"if {test}:\n    return legacy()\nreturn sorted(registry.OPS)")
            + "# file: plugin/ops_N.py\nfrom plugin.registry import OPS\nOPS.add('op_N')\n"
            "def legacy():\n    return 'legacy'\n",
            probe(
                f"if {test}:\n    from vllm.utils import cdiv\nelse:\n"
                "    from vllm.utils.math_utils import cdiv\nreturn cdiv(7, 2)"
            ),
        ]
    )


def refusal(pick):
    test = f"vllm.__version_tuple__ < {pick([(0, 11), (0, 20), (0, 35)])}"
    refuse = "raise SystemError('refused')"
    return "import vllm\n" + pick(
        [
            f"if {test}:\n    {refuse}\n" + probe("return 1"),
            probe(f"if not {test}:\n    return 1\n{refuse}"),
            f"def refuse_N():\n    {refuse}\n" + probe(f"if {test} or not vllm:\n    refuse_N()"),
        ]
    )


def fallback(pick):
    first, second, result = pick(
        [
            ("utils.math_utils import round_up", "arithmetic import round_up", "round_up(5, 4)"),
            ("ancient import random_uuid", "utils import random_uuid", "random_uuid()"),
            ("kernels.fast import NAME", "kernels.plain import NAME", "NAME"),
        ]
    )
    lines = f"try:\n    from vllm.{first}\nexcept ImportError:\n    from vllm.{second}\n"
    return pick([lines + probe(f"return {result}"), probe(f"{lines}return {result}")])


def without_vllm(pick):
    test = f"vllm.__version_tuple__ >= {pick([(0, 9), (0, 11), (0, 20)])}"
    return pick(
        [
            f"try:\n    import vllm\n    NEW_N = {test}\nexcept ImportError:\n    NEW_N = False\n"
            + probe("return 'new' if NEW_N else 'other'"),
            f"def kind_N():\n    import vllm\n    if {test}:\n        return 'new'\n"
            "    return 'old'\n"
            + probe("try:\n    return kind_N()\nexcept ImportError:\n    return 'absent'"),
            probe(
                "from vllm_compat import vllm_version_matches\ntry:\n"
                "    return 1 if vllm_version_matches('>=0.11') else 2\n"
                "except Exception:\n    return 3"
            ),
        ]
    )


def lookup(pick):
    name, homes, use = pick(MOVED)
    line = pick(
        [
            f"from vllm_compat.moves import {name}  # keep the lookup's",
            f"from vllm_compat import resolve\n{name} = resolve('{pick(homes)}:{name}')  # keep it",
        ]
    )
    return pick([f"{line}\n" + probe(f"return {name}{use}"), probe(f"{line}\nreturn {name}{use}")])


PARTS = [
    *(moved_import, moved_import, module_attribute, module_attribute, replaced_name, call),
    *(override, field, field, namesake, version_branch, version_branch, version_branch),
    *(refusal, fallback, without_vllm, lookup),
    *(replaced_method, replaced_method, patch_class, receiver, model_hook),
]
COMMON = {
    "plugin/__init__.py": "",
    "plugin/registry.py": "OPS = set()\n",
    "elsewhere/kernels.py": "from plugin.registry import OPS\nOPS.add('kernel')\nlegacy = list\n",
}


class Plugin(NamedTuple):
    range: str
    files: dict
    probes: list


def plugin_of(random):
    """Parts may share a module, and so its imports and names."""
    wanted, files, probes = random.choice(RANGES), dict(COMMON), []
    files["pyproject.toml"] = (
        f'[project]\nname = "plugin"\ndependencies = ["vllm{wanted}", "vllm-compat"]\n'
        '[tool.vllm-compat]\nexclude = ["elsewhere"]\n'
    )
    for number in range(random.randint(1, 4)):
        module = random.choice(["a", "b", "c"])
        code = random.choice(PARTS)(random.choice)
        effect = random.choice(["", "", "import kernels  # keep for its effect\n"])
        text = re.sub(r"_N\b", f"_{number}", f"# file: plugin/{module}.py\n{effect}{code}")
        for name, body in re.findall(r"(?ms)^# file: (\S+)\n(.*?)(?=^# file: |\Z)", text):
            files[name] = files.get(name, "") + body
        probes.append(f"plugin.{module}:probe_{number}")
    return Plugin(wanted, files, probes)
