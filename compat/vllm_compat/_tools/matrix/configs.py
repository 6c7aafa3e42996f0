"""A matrix as a tox configuration, or as a GitHub Actions workflow."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ..project.environments import LOCAL_ONLY, Environment
from .installing import install_commands

# Into the folder that comes first. A report that is missing becomes an empty one, which fails.
_COLLECT = (
    "import sys; from pathlib import Path; folder, *reports = map(Path, sys.argv[1:]); "
    "folder.mkdir(exist_ok=True); [(folder / each.name).write_bytes("
    "each.read_bytes() if each.exists() else b'') for each in reports]"
)
_REMOVE = "import os, sys; [os.remove(each) for each in sys.argv[1:] if os.path.exists(each)]"
_TOX_REPORTS = "{work_dir}/verify"
# Outside the checkout, which may have a folder of this name.
_GITHUB_REPORTS = "$RUNNER_TEMP/verify"
_SETUP_PYTHON = "actions/setup-python@v7"


@dataclass(frozen=True, kw_only=True)
class Verifying:
    """For a configuration that runs `verify`."""

    library: str
    """The requirement that installs vllm-compat."""
    has_tests: bool
    flags: Sequence[str] = ()
    """More of those of `verify`."""


def _array(items: Sequence[str]) -> str:
    lines = [""]
    for item in map(json.dumps, items):
        if lines[-1] and len(lines[-1]) + len(item) > 88:
            lines.append("")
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
    verifying: Verifying | None = None,
    is_staggered: bool = False,
) -> str:
    """The base of all environments, and one for each release. `parent` is the enclosing table.

    With `is_staggered`, at most two are under way at once, even under `tox run-parallel`.
    """
    prefix = "".join(f"{name}." for name in parent)
    commands = install_commands("{env_dir}", "{env:RELEASE}", "{env:CUTOFF}", project)
    inherited = f'{{ replace = "ref", of = {json.dumps([*parent, "env_run_base", "set_env"])} }}'
    arguments = f'{{ replace = "posargs", default = {json.dumps(list(tests))}, extend = true }}'
    runs = [f'["pytest", {arguments}]']
    afterwards = []
    if verifying:
        # tox empties this folder first, and runs `commands_post` even after a failed install.
        report = "{env_tmp_dir}/{env:RELEASE}.json"
        verify = _array(["vllm-compat", "verify", *verifying.flags, "--report", report])
        runs = [verify, *runs] if verifying.has_tests else [verify]
        collect = _array(["python", "-c", _COLLECT, _TOX_REPORTS, report])
        afterwards = [f"commands_post = [{collect}]"]
    lines = [
        f"[{prefix}env_run_base]",
        'description = "tests against one real vLLM release, without its GPU packages"',
        f'base_python = ["python{environments[0].python}"]',
        "skip_install = true",
        'deps = ["uv"]',
        'pass_env = ["HF_*", "PIP_FIND_LINKS"]',
        "commands_pre = [",
        *(f"    {_array(command)}," for command in commands),
        "]",
        f"commands = [{', '.join(runs)}]",
        *afterwards,
        "",
        f"[{prefix}env_run_base.set_env]",
        'VLLM_CACHE_ROOT = "{env_dir}/vllm-cache"',
        "# Without these, vLLM reports usage and contacts an outside address to learn its own.",
        *(f'{name} = "{value}"' for name, value in LOCAL_ONLY.items()),
    ]
    for earlier, each in zip([None, None, *environments], environments, strict=False):
        lines += ["", f'[{prefix}env."vllm-{each.release}"]']
        if earlier and is_staggered:
            lines.append(f'depends = ["vllm-{earlier.release}"]')
        if each.python != environments[0].python:
            lines.append(f'base_python = ["python{each.python}"]')
        own = f'{{ RELEASE = "{each.release}", CUTOFF = "{each.cutoff}" }}'
        lines += ["set_env = [", f"    {inherited},", f"    {own},", "]"]
    return "\n".join(lines) + "\n"


def tox_file(
    environments: Sequence[Environment], project: Sequence[str], verifying: Verifying | None = None
) -> str:
    names = [f"vllm-{each.release}" for each in environments]
    tables = tox_tables(
        environments, project=_with_library(project, verifying), verifying=verifying
    )
    if verifying:
        summary = _tox_summary([each.release for each in environments], verifying)
        names, tables = [*names, "summary"], "\n".join([tables, *summary, ""])
    listed = "".join(f'    "{name}",\n' for name in names)
    head = f'requires = ["tox>=4.40", "tox-uv>=1.29"]\nenv_list = [\n{listed}]\n'
    return f"# From `vllm-compat matrix`. Run it with `tox -c tox.toml`.\n{head}\n{tables}"


def _tox_summary(releases: Sequence[str], verifying: Verifying) -> list[str]:
    """It sums a report only once, so a release that is left out of a later run has none."""
    fresh = [f"{{work_dir}}/vllm-{each}/tmp/{each}.json" for each in releases]
    reports = [f"{_TOX_REPORTS}/{each}.json" for each in releases]
    return [
        "[env.summary]",
        'description = "the scenarios by release"',
        f"depends = {_array([f'vllm-{each}' for each in releases])}",
        f"deps = {_array([verifying.library])}",
        f"commands_pre = [{_array(['python', '-c', _COLLECT, _TOX_REPORTS, *fresh])}]",
        f"commands = [{_array(['vllm-compat', 'matrix', '--summary', *reports])}]",
        f"commands_post = [{_array(['python', '-c', _REMOVE, *fresh])}]",
    ]


def _with_library(project: Sequence[str], verifying: Verifying | None) -> list[str]:
    return [*project, verifying.library] if verifying else list(project)


def github_workflow(
    environments: Sequence[Environment], project: Sequence[str], verifying: Verifying | None = None
) -> str:
    installed = _with_library(project, verifying)
    commands = install_commands("$RUNNER_TEMP", "$RELEASE", "$CUTOFF", installed)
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
        *(_blank_report() if verifying else []),
        "      - uses: actions/checkout@v7",
        f"      - uses: {_SETUP_PYTHON}",
        "        with:",
        "          python-version: ${{ matrix.python }}",
        "      - run: |",
        *(f"          {line}" for line in ["pip install uv", *shell]),
        *(_verifying_steps(environments, verifying) if verifying else ["      - run: pytest"]),
    ]
    return "\n".join(lines) + "\n"


def _blank_report() -> list[str]:
    """A job that fails early uploads this, in place of the report of an earlier attempt."""
    return [
        "      - run: |",
        f'          mkdir -p "{_GITHUB_REPORTS}"',
        f'          : > "{_GITHUB_REPORTS}/$RELEASE.json"',
    ]


def _verifying_steps(environments: Sequence[Environment], verifying: Verifying) -> list[str]:
    """The rest of the test job, and a job that sums the reports."""
    tests = ["      - run: pytest"] if verifying.has_tests else []
    reports = " ".join(f"verify/{each.release}.json" for each in environments)
    verify = shlex.join(["vllm-compat", "verify", *verifying.flags])
    return [
        "      - run: |",
        f'          {verify} --report "{_GITHUB_REPORTS}/$RELEASE.json"',
        "      - uses: actions/upload-artifact@v7",
        "        if: ${{ !cancelled() }}",
        "        with:",
        "          name: verify-${{ matrix.release }}",
        "          path: ${{ runner.temp }}/verify/",
        "          overwrite: true",
        *tests,
        "  summary:",
        "    needs: test",
        "    if: ${{ !cancelled() }}",
        "    runs-on: ubuntu-latest",
        "    steps:",
        "      - uses: actions/download-artifact@v8",
        "        with:",
        "          pattern: verify-*",
        "          path: verify",
        "          merge-multiple: true",
        f"      - uses: {_SETUP_PYTHON}",
        "        with:",
        '          python-version: "3.12"',
        "      - run: |",
        f"          pip install {shlex.quote(verifying.library)}",
        "          # A release that left no report gets an empty one, which fails.",
        f"          mkdir -p verify && touch {reports}",
        '          vllm-compat matrix --summary verify --format markdown >> "$GITHUB_STEP_SUMMARY"',
    ]
