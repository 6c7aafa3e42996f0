"""The commands that fill a lean environment. They need only Python and uv, so any CI runs them."""

from collections.abc import Sequence

from ..project.environments import LEAN_EXCLUDES, TORCH

# Each is one line with no braces, dollars or double quotes, which tox or a shell would read.
_WRITE_LINES = (
    "import os, sys; os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True); "
    "open(sys.argv[1], 'w').write(chr(10).join(sys.argv[2:]))"
)
# uv doesn't read pip's settings. From a file, it adds these to those of UV_FIND_LINKS.
_WRITE_LINKS = (
    "import os, sys; links = os.getenv('PIP_FIND_LINKS', '').split(); "
    "open(sys.argv[1], 'w').writelines('--find-links ' + each + chr(10) for each in links)"
)
_EXPLAIN = (
    "import subprocess, sys; "
    "run = subprocess.run(sys.argv[1:], stderr=subprocess.PIPE, text=True); "
    "why = 'Your package index gives no upload times, which the cutoff for dependencies needs. "
    "Set UV_DEFAULT_INDEX to one that does, as PyPI does.'; "
    "sys.exit(run.returncode and (why if 'missing an upload date' in run.stderr else run.stderr))"
)
# A build such as 2.13.0+cpu is its release. A fork under another name overwrites the same files.
_ASSERT_PINS = (
    "import sys; from importlib.metadata import distributions; "
    "names = [pin.split('==')[0] for pin in sys.argv[1:]]; "
    "found = sorted(set(each.name + '==' + each.version.split('+')[0] for each in distributions() "
    "if each.name in names or 'vllm/__init__.py' in "
    "[line.split(',')[0] for line in (each.read_text('RECORD') or '').splitlines()])); "
    "sys.exit(found != sorted(sys.argv[1:]) and 'This environment should have %s, but has %s. "
    "Look for an override in UV_OVERRIDE or a uv.toml, or a package that brings its own vLLM.' "
    "% (' and '.join(sys.argv[1:]), ' and '.join(found) or 'neither') or 0)"
)
_INSTALL = ("uv", "pip", "install")


def install_commands(
    folder: str, release: str, cutoff: str, project: Sequence[str]
) -> list[list[str]]:
    lean, own = f"{folder}/lean-excludes.txt", f"{folder}/own-excludes.txt"
    links = f"{folder}/links.txt"
    quietly = (*_INSTALL, "--quiet", "-r", links)
    vllm = f"vllm=={release}"
    # In a workspace of its own, uv reads none of the project's overrides, constraints or indexes.
    # Unlike --no-config, that keeps the machine's settings, such as a mirror.
    workspace = f"{folder}/empty-workspace"
    apart = f"--project={workspace}"
    return [
        ["python", "-c", _WRITE_LINES, lean, *LEAN_EXCLUDES],
        ["python", "-c", _WRITE_LINKS, links],
        ["python", "-c", _WRITE_LINES, f"{workspace}/pyproject.toml", "[tool.uv.workspace]"],
        [
            *("python", "-c", _EXPLAIN, *_INSTALL, apart, "-r", links, vllm, "pytest"),
            *(f"--exclude-newer={cutoff}", f"--excludes={lean}"),
        ],
        [*quietly, apart, TORCH],
        # The project's own pins would bring back another vLLM or torch, with their GPU packages.
        ["python", "-c", _WRITE_LINES, own, "vllm", "torch"],
        [*quietly, *project, f"--excludes={own}"],
        ["python", "-c", _ASSERT_PINS, vllm, TORCH],
    ]
