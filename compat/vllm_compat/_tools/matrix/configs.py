"""A matrix as a tox configuration, or as a GitHub Actions workflow."""

import json
from collections.abc import Sequence

from .environments import LEAN_EXCLUDES, LOCAL_ONLY, TORCH, Environment

_WRITE_LINES = "import sys; open(sys.argv[1], 'w').write(chr(10).join(sys.argv[2:]))"
_INSTALL = ("uv", "pip", "install", "--quiet")


def _install_commands(
    folder: str, release: str, cutoff: str, project: Sequence[str]
) -> list[list[str]]:
    lean, own = f"{folder}/lean-excludes.txt", f"{folder}/own-excludes.txt"
    return [
        ["python", "-c", _WRITE_LINES, lean, *LEAN_EXCLUDES],
        [
            *_INSTALL,
            f"vllm=={release}",
            "pytest",
            f"--exclude-newer={cutoff}",
            f"--excludes={lean}",
        ],
        [*_INSTALL, TORCH],
        # The project's own pins would bring back another vLLM or torch, with their GPU packages.
        ["python", "-c", _WRITE_LINES, own, "vllm", "torch"],
        [*_INSTALL, *project, f"--excludes={own}"],
    ]


def _array(items: Sequence[str]) -> str:
    lines = [""]
    for item in map(json.dumps, items):
        lines += [""] * (bool(lines[-1]) and len(lines[-1]) + len(item) > 88)
        lines[-1] += f"{item}, "
    if len(lines) == 1:
        return f"[{lines[0].removesuffix(', ')}]"
    return "[\n" + "".join(f"        {line.rstrip()}\n" for line in lines) + "    ]"


def tox_tables(
    environments: Sequence[Environment],
    *,
    parent: tuple[str, ...] = (),
    project: Sequence[str],
    tests: Sequence[str] = (),
) -> str:
    """The base of all environments, and one for each release. `parent` is the enclosing table."""
    prefix = "".join(f"{name}." for name in parent)
    commands = _install_commands("{env_dir}", "{env:RELEASE}", "{env:CUTOFF}", project)
    inherited = f'{{ replace = "ref", of = {json.dumps([*parent, "env_run_base", "set_env"])} }}'
    arguments = f'{{ replace = "posargs", default = {json.dumps(list(tests))}, extend = true }}'
    lines = [
        f"[{prefix}env_run_base]",
        'description = "tests against one real vLLM release, without its GPU packages"',
        f'base_python = ["python{environments[0].python}"]',
        "skip_install = true",
        'deps = ["uv"]',
        'pass_env = ["HF_*"]',
        "commands_pre = [",
        *(f"    {_array(command)}," for command in commands),
        "]",
        f'commands = [["pytest", {arguments}]]',
        "",
        f"[{prefix}env_run_base.set_env]",
        "UV_FIND_LINKS = \"{env:PIP_FIND_LINKS:{tox_root}}\" # uv doesn't read pip's settings",
        'VLLM_CACHE_ROOT = "{env_dir}/vllm-cache"',
        "# Without these, vLLM reports usage and contacts an outside address to learn its own.",
        *(f'{name} = "{value}"' for name, value in LOCAL_ONLY.items()),
    ]
    for each in environments:
        lines += ["", f'[{prefix}env."vllm-{each.release}"]']
        lines += [f'base_python = ["python{each.python}"]'] * (
            each.python != environments[0].python
        )
        own = f'{{ RELEASE = "{each.release}", CUTOFF = "{each.cutoff}" }}'
        lines += ["set_env = [", f"    {inherited},", f"    {own},", "]"]
    return "\n".join(lines) + "\n"


def tox_file(environments: Sequence[Environment], project: Sequence[str]) -> str:
    names = "".join(f'    "vllm-{each.release}",\n' for each in environments)
    head = f'requires = ["tox>=4.40", "tox-uv>=1.29"]\nenv_list = [\n{names}]\n'
    tables = tox_tables(environments, project=project)
    return f"# tox.toml, from `vllm-compat matrix`.\n{head}\n{tables}"


def github_workflow(environments: Sequence[Environment], project: Sequence[str]) -> str:
    commands = _install_commands("$RUNNER_TEMP", "$RELEASE", "$CUTOFF", project)
    shell = [
        " ".join(f'"{word}"' if set(word) & set(" $[") else word for word in command)
        for command in commands
    ]
    lines = [
        "# .github/workflows/vllm.yml, from `vllm-compat matrix`.",
        "name: vLLM",
        "on: [push, pull_request]",
        "permissions: {contents: read}",
        "jobs:",
        "  test:",
        "    runs-on: ubuntu-latest",
        "    strategy:",
        "      fail-fast: false",
        "      matrix:",
        "        include:",
        *(f"          - {json.dumps(vars(each))}" for each in environments),
        "    env:",
        "      RELEASE: ${{ matrix.release }}",
        "      CUTOFF: ${{ matrix.cutoff }}",
        '      UV_SYSTEM_PYTHON: "1"',
        *(f'      {name}: "{value}"' for name, value in LOCAL_ONLY.items()),
        "    steps:",
        "      - uses: actions/checkout@v4",
        "      - uses: actions/setup-python@v5",
        "        with:",
        "          python-version: ${{ matrix.python }}",
        "      - run: |",
        *(f"          {line}" for line in ["pip install uv", *shell]),
        "      - run: pytest",
    ]
    return "\n".join(lines) + "\n"
