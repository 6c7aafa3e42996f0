"""Install the vLLM that $RELEASE names, or the newest, lean, into this environment."""

import os
import subprocess
import sys

from tox_matrix import PROJECT
from vllm_compat._tools.cli.main import main
from vllm_compat._tools.index.fetch.choosing import load_index
from vllm_compat._tools.index.fetch.download.wheels import PackageIndex, newest_release
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.matrix.installing import install_commands
from vllm_compat._tools.project.environments import environments

if __name__ == "__main__":
    release = os.environ.get("RELEASE") or str(newest_release(PackageIndex().wheels()))
    if status := main(["index", "add", release]):
        sys.exit(status)
    index = load_index(release, tell=print)
    [environment] = environments(index, Releases.only(index.position(release)))
    for command in install_commands(sys.prefix, release, environment.cutoff, PROJECT):
        subprocess.run(command, check=True)
