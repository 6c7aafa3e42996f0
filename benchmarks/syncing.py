"""How many of the maintainers' line edits to copied functions `sync` makes in a real upgrade.

    python benchmarks/syncing.py GIT_DIRECTORY vllm_ascend cd0ac76e00:0.16.0:0.18.0

It runs the command on the commit's parent, in the package's files that the commit touched.
A copy is a function that shares half of its lines, and at least 8, with a namesake of vLLM's. A
line edit is a line that is added to it or removed, after `ast.unparse`. A conflict counts as no
edit. The scoring calls none of the command's code.
"""

import argparse
import ast
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from vllm_compat._tools.index.fetch.sources import release_sources

FEWEST_LINES = 8
CONFLICT = re.compile(r"^<{7} .*\n((?:.*\n)*?)={7}\n(?:.*\n)*?>{7} .*\n", re.MULTILINE)

Function = ast.FunctionDef | ast.AsyncFunctionDef
Lines = Counter[str]


def functions(tree: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, Function):
            yield prefix + node.name, node
        else:
            inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
            yield from functions(node, inner)


def lines_of(function: Function) -> Lines:
    if ast.get_docstring(function) is not None:
        function.body = function.body[1:] or [ast.Pass()]
    return Counter(filter(None, map(str.strip, ast.unparse(function).splitlines())))


def lines_by_function(source: str) -> dict[str, Lines]:
    tree = ast.parse(CONFLICT.sub(r"\1", source))
    return {name: lines_of(node) for name, node in functions(tree)}


def namesakes(release: str, names: set[str]) -> dict[str, list[Lines]]:
    found, words = defaultdict(list), [f"def {name}(".encode() for name in names]
    for data in release_sources(Version(release)).values():
        if any(word in data for word in words):
            for _, node in functions(ast.parse(data)):
                if node.name in names:
                    found[node.name].append(lines_of(node))
    return found


def is_a_copy(lines: Lines, originals: list[Lines]) -> bool:
    shared = max(((lines & each).total() for each in originals), default=0)
    return shared >= max(FEWEST_LINES, lines.total() / 2)


def line_edits(before: Lines, after: Lines) -> Lines:
    added = Counter(f"+ {line}" for line in (after - before).elements())
    return added + Counter(f"- {line}" for line in (before - after).elements())


def score(repository: Path, package: str, upgrade: str, tree: Path, *, is_whole: bool) -> None:
    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", "-C", repository, *arguments])

    commit, old, new = upgrade.split(":")
    with tarfile.open(fileobj=io.BytesIO(git("archive", f"{commit}^", package))) as archive:
        archive.extractall(tree, filter="data")
    changed = git("diff", "--name-only", "--diff-filter=M", f"{commit}^", commit, "--", package)
    touched = [each for each in changed.decode().splitlines() if each.endswith(".py")]
    before = {path: lines_by_function((tree / path).read_text("utf-8")) for path in touched}
    names = {name.rpartition(".")[2] for each in before.values() for name in each}
    originals = namesakes(old, names)

    paths = [package] if is_whole else touched
    sides = ["--from", old, "--to", new, "--vllm", f"{old},{new}"]
    line = [sys.executable, "-m", "vllm_compat", "sync", *paths, *sides, "--format=json"]
    report = json.loads(subprocess.run(line, cwd=tree, stdout=subprocess.PIPE).stdout)

    num_theirs, num_same, others = 0, 0, []
    for path in touched:
        theirs = lines_by_function(git("show", f"{commit}:{path}").decode())
        ours = lines_by_function((tree / path).read_text("utf-8"))
        for name, lines in before[path].items():
            wanted = line_edits(lines, theirs.get(name, Counter()))
            made = line_edits(lines, ours.get(name, Counter()))
            others += [f"{path} {name}: {each}" for each in (made - wanted).elements()]
            if name in theirs and is_a_copy(lines, originals[name.rpartition(".")[2]]):
                num_theirs += wanted.total()
                num_same += (made & wanted).total()
    copies = [each for each in report["copies"] if each["state"] in ("merged", "conflict")]
    inside = [each for each in copies if each["path"] in touched]
    print(
        f"{commit}, {old} to {new}: {num_same} of the maintainers' {num_theirs} line edits, "
        f"{len(others)} that they didn't make, and {sum(e['conflicts'] for e in inside)} "
        "conflicts."
    )
    if is_whole:
        print(f"  It also edits {len(copies) - len(inside)} copies in files that they left.")
    for each in others:
        print(f"  {each}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="the project's git directory")
    parser.add_argument("package", help="the folder to sync")
    parser.add_argument("upgrades", nargs="+", metavar="COMMIT:OLD:NEW")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the synced trees")
    parser.add_argument("--whole", action="store_true", help="also sync the untouched files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for upgrade in options.upgrades:
            tree = (options.keep or Path(scratch)) / upgrade.partition(":")[0]
            score(options.repository, options.package, upgrade, tree, is_whole=options.whole)


if __name__ == "__main__":
    main()
