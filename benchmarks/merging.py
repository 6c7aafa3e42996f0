"""Merge vLLM's changes into edited copies of its core methods, and judge each result.

Every changed method of five classes is copied once for each kind of edit. The edit's place is
drawn from all the places of the old method, whether vLLM changed them or not. ruff then gives the
copy another width, quoting and indentation. The expected result is the same edit, made to the
new method at the place that has the same text: the merge has no part in finding it.

Needs ruff on the PATH, and downloads the releases' Python files.
"""

import argparse
import ast
import itertools
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from merging_edits import EDITS, Edit, Method, syntax
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.sync.merge import Labels, merge

CLASSES = {
    "Scheduler": "vllm/v1/core/sched/scheduler.py",
    "KVCacheManager": "vllm/v1/core/kv_cache_manager.py",
    "GPUModelRunner": "vllm/v1/worker/gpu_model_runner.py",
    "Worker": "vllm/v1/worker/gpu_worker.py",
    "EngineCore": "vllm/v1/engine/core.py",
}
SUCCESSORS = {CLASSES["GPUModelRunner"]: "vllm/v1/worker/gpu/model_runner.py"}
PAIRS = ["0.16.0:0.18.0", "0.23.0:0.25.1", "0.35.0:0.36.0"]
STYLE = ["line-length=70", "indent-width=2", "format.quote-style='single'"]
# Without a place in the new method, a result can only be held against the edit's undoing.
VERDICTS = ["equal", "equal but for the edit", "conflict", "wrong"]


class Case(NamedTuple):
    name: str
    edit: Edit
    old: Method
    new: Method
    copy: str
    # None if the new method lacks the edit's place.
    expected: str | None


def methods(release: str) -> dict[str, Method]:
    files = release_sources(Version(release))
    found = {}
    for name, path in CLASSES.items():
        text = files[path if path in files else SUCCESSORS[path]].decode()
        lines = text.split("\n")
        classes = [e for e in ast.parse(text).body if isinstance(e, ast.ClassDef)]
        for node in [member for each in classes if each.name == name for member in each.body]:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(each.lineno for each in [node, *node.decorator_list])
                source = "\n".join(lines[first - 1 : node.end_lineno]) + "\n"
                found[f"{name}.{node.name}"] = Method(source)
    return found


def cases(pair: str, seed: int) -> Iterator[Case]:
    before, after = map(methods, pair.split(":"))
    changed = [e for e in before if e in after and syntax(before[e].text) != syntax(after[e].text)]
    for name, edit in itertools.product(changed, EDITS):
        old, new = before[name], after[name]
        if places := edit.places(old):
            place = random.Random(f"{seed} {pair} {name} {edit.name}").choice(places)
            there = edit.counterpart(place, old, new)
            expected = edit.made(there, new) if there else None
            yield Case(f"{pair} {name}", edit, old, new, edit.made(place, old), expected)


def reformatted(copies: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.py") for number in range(len(copies))]
        for path, copy in zip(paths, copies, strict=True):
            path.write_text(f"class Copy:\n{copy}", encoding="utf-8")
        options = [f"--config={each}" for each in STYLE]
        subprocess.run(["ruff", "format", "-qn", "--isolated", *options, folder], check=True)
        return [path.read_text(encoding="utf-8").partition("\n")[2] for path in paths]


def verdict(case: Case, text: str, conflicts: int) -> str:
    if conflicts:
        return "conflict"
    if case.expected is not None:
        return "equal" if syntax(text) == syntax(case.expected) else "wrong"
    return "equal but for the edit" if case.edit.is_in(text, case.new) else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", default=PAIRS, metavar="OLD:NEW")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for each result that isn't equal")
    options = parser.parse_args()
    drawn = [case for pair in options.pairs for case in cases(pair, options.seed)]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    start = time.process_time()
    copies = reformatted([case.copy for case in drawn])
    for number, (case, copy) in enumerate(zip(drawn, copies, strict=True)):
        merged = merge(copy, case.old.text, case.new.text, Labels("copy", "vLLM"))
        result = verdict(case, *merged)
        place = "vLLM kept the place" if case.expected else "vLLM changed the place"
        for row in (f"edit: {case.edit.name}", f"place: {place}", "total"):
            counts[row][result] += 1
        if options.keep and result != "equal":
            name = f"{result} {case.edit.name} {case.name} {bool(case.expected)}".replace(" ", "_")
            options.keep.mkdir(exist_ok=True)
            for suffix, text in [("merged", merged.text), ("expected", case.expected or "")]:
                (options.keep / f"{name}.{number}.{suffix}").write_text(text, encoding="utf-8")
    print(f"{len({case.name for case in drawn})} changed methods, {len(drawn)} copies")
    print(f"| | {' | '.join(VERDICTS)} | share equal |")
    print("| --- " * (len(VERDICTS) + 2) + "|")
    for row, count in sorted(counts.items()):
        cells = " | ".join(str(count[each]) for each in VERDICTS)
        print(f"| {row} | {cells} | {count['equal'] / count.total():.1%} |")
    print(f"{time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main()
