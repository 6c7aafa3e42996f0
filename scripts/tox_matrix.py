"""Write the vLLM environments in pyproject.toml, for the releases that its env_list names."""

import re
from pathlib import Path

from vllm_compat._tools.base.writing import write_atomically
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.matrix.configs import tox_tables
from vllm_compat._tools.project.environments import environments

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PROJECT = ("-e", ".", "-e", "examples/torch_backend", "-e", "examples/disk_connector", "coverage")
START, END = "# Written by scripts/tox_matrix.py, from here...\n", "# ...to here.\n"


def pinned_releases(kind: str = "vllm") -> list[str]:
    """Those of the default environments `vllm-RELEASE`, or `shapes-RELEASE`."""
    return re.findall(rf'^    "{kind}-([\d.]+)",$', PYPROJECT.read_text(encoding="utf-8"), re.M)


def pyproject() -> str:
    before, _, rest = PYPROJECT.read_text(encoding="utf-8").partition(START)
    index = Index.load(store.BUNDLED)
    tables = tox_tables(
        environments(index, Releases.of(map(index.position, pinned_releases()))),
        parent=("tool", "tox"),
        project=PROJECT,
        tests=["tests/vllm"],
        is_staggered=True,
    )
    return f"{before}{START}{tables}{END}{rest.partition(END)[2]}"


if __name__ == "__main__":
    write_atomically(PYPROJECT, pyproject().encode())
