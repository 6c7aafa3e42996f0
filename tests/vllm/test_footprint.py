"""What a plain install adds to a serving image."""

import contextlib
from importlib import metadata
from pathlib import Path

import tomllib
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def brought_by(lines):
    """These distributions, and all that they need."""
    seen, waiting = set(), [(line, "") for line in lines]
    for line, asked_for in waiting:
        wanted = Requirement(line)
        if wanted.marker and not wanted.marker.evaluate({"extra": asked_for}):
            continue
        name = canonicalize_name(wanted.name)
        for extra in {"", *wanted.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                with contextlib.suppress(metadata.PackageNotFoundError):  # a GPU package
                    waiting += [(each, extra) for each in metadata.requires(name) or ()]
    return {name for name, _ in seen}


def test_at_most_four_distributions_are_added_and_never_pip():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    ours = brought_by(project["project"]["dependencies"])
    assert ours - brought_by(["vllm"]) <= {"pathspec", "platformdirs", "poetry-core", "wrapt"}
    assert "pip" not in ours


def test_vllm_brings_what_verify_asks_its_server_with():
    assert "requests" in brought_by(["vllm"])
