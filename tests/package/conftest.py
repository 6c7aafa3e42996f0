import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built by way of the sdist."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(["uv", "build", "--quiet", "--out-dir", folder, ROOT], cwd=folder, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    clone = tmp_path_factory.mktemp("git") / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".git", ".tox", ".tools", ".venv"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m."]):
        subprocess.run([*git, *arguments], cwd=clone, capture_output=True, check=True)
    return f"git+{clone.as_uri()}"
