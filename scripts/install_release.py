"""Install the vLLM that $RELEASE names, or the newest, lean, into this environment."""

import os
import subprocess
import sys
from pathlib import Path

from vllm_compat._tools.cli.main import main
from vllm_compat._tools.cli.options import load_index
from vllm_compat._tools.index.fetch.wheels import PackageIndex, newest_release
from vllm_compat._tools.index.releases import Releases
from vllm_compat._tools.matrix.environments import LEAN_EXCLUDES, TORCH, environments

if __name__ == "__main__":
    release = os.environ.get("RELEASE") or str(newest_release(PackageIndex().wheels()))
    if status := main(["index", "add", release]):
        sys.exit(status)
    index = load_index(release)
    [environment] = environments(index, Releases.only(index.position(release)))
    excludes = Path(sys.prefix, "excludes.txt")
    excludes.write_text("\n".join(LEAN_EXCLUDES), encoding="utf-8")
    install = ["uv", "pip", "install", "--quiet"]
    lean = [f"--exclude-newer={environment.cutoff}", f"--excludes={excludes}"]
    subprocess.run([*install, f"vllm=={release}", "pytest", *lean], check=True)
    own = ["-e", ".", "-e", "examples/torch_backend", "-e", "examples/disk_connector"]
    subprocess.run([*install, TORCH, *own], check=True)
