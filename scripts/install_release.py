"""Install the vLLM that $RELEASE names, or the newest, lean, into this environment."""

import os
import subprocess
import sys
from pathlib import Path

from vllm_compat._tools.cli.main import main
from vllm_compat._tools.index.fetch.wheels import PackageIndex
from vllm_compat._tools.index.index import Index
from vllm_compat._tools.index.releases import Releases
from vllm_compat._tools.matrix.environments import LEAN_EXCLUDES, TORCH, environments

if __name__ == "__main__":
    release = os.environ.get("RELEASE") or str(
        max(version for version in PackageIndex().wheels() if not version.is_prerelease)
    )
    if status := main(["index", "add", release]):
        sys.exit(status)
    index = Index.load()
    [environment] = environments(index, Releases.only(index.position(release)))
    excludes = Path(sys.prefix, "excludes.txt")
    excludes.write_text("\n".join(LEAN_EXCLUDES), encoding="utf-8")
    install = ["uv", "pip", "install", "--quiet"]
    lean = [f"--exclude-newer={environment.cutoff}", f"--excludes={excludes}"]
    subprocess.run([*install, f"vllm=={release}", "pytest", *lean], check=True)
    subprocess.run([*install, TORCH, "-e", ".", "-e", "examples/torch_backend"], check=True)
