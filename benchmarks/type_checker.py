"""Run the type checker ty on a project, against one release's Python files."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

import vllm_compat
from vllm_compat._tools.index.fetch.sources import release_sources


class Diagnostic(NamedTuple):
    path: str
    line: int
    end_line: int
    rule: str
    text: str


def add_sources_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sources", type=Path, help="where RELEASE/vllm is, or is unpacked")


def upstream_folder(release: str, options: argparse.Namespace) -> Path:
    folder: Path = (options.sources or options.folder / "vllm").absolute() / release
    if not folder.exists():
        for name, data in release_sources(Version(release)).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    return folder


def diagnostics(tree: Path, package: str, upstream: Path) -> list[Diagnostic]:
    paths = [upstream, Path(vllm_compat.__file__).parents[1], (tree / package).parent.absolute()]
    line = ["ty", "check", "--output-format=gitlab", "--exit-zero", "--python-version=3.12"]
    line += [f"--extra-search-path={each}" for each in paths]
    run = subprocess.run([*line, package], cwd=tree, stdout=subprocess.PIPE, check=True)
    return [
        Diagnostic(
            path=each["location"]["path"],
            line=each["location"]["positions"]["begin"]["line"],
            end_line=each["location"]["positions"]["end"]["line"],
            rule=each["check_name"],
            text=each["description"],
        )
        for each in json.loads(run.stdout)
    ]
