"""The commands that fill a lean environment. They need only Python and uv, so any CI runs them."""

import json
from collections.abc import Sequence
from importlib import metadata
from urllib.parse import urlsplit

from .environments import LEAN_EXCLUDES, TORCH

# Each is one line with no braces, dollars or double quotes, which tox or a shell would read.
_WRITE_LINES = "import sys; open(sys.argv[1], 'w').write(chr(10).join(sys.argv[2:]))"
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
_INSTALL = ("uv", "pip", "install")


def install_commands(
    folder: str, release: str, cutoff: str, project: Sequence[str]
) -> list[list[str]]:
    lean, own = f"{folder}/lean-excludes.txt", f"{folder}/own-excludes.txt"
    links = f"{folder}/links.txt"
    quietly = (*_INSTALL, "--quiet", "-r", links)
    return [
        ["python", "-c", _WRITE_LINES, lean, *LEAN_EXCLUDES],
        ["python", "-c", _WRITE_LINKS, links],
        [
            *("python", "-c", _EXPLAIN, *_INSTALL, "-r", links, f"vllm=={release}", "pytest"),
            *(f"--exclude-newer={cutoff}", f"--excludes={lean}"),
        ],
        [*quietly, TORCH],
        # The project's own pins would bring back another vLLM or torch, with their GPU packages.
        ["python", "-c", _WRITE_LINES, own, "vllm", "torch"],
        [*quietly, *project, f"--excludes={own}"],
    ]


def own_requirement() -> str:
    """This library, from wherever it was installed from, less any credential."""
    distribution = metadata.distribution("vllm-compat")
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return f"vllm-compat=={distribution.version}"
    parts = urlsplit(origin["url"])
    host = parts.netloc if parts.netloc.startswith("git@") else parts.netloc.rpartition("@")[2]
    url = parts._replace(netloc=host, query="", fragment="").geturl()
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"vllm-compat @ {url}"
