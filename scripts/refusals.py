"""Read from the marks in tests/vllm which features the shims refuse. Running those needs vLLM."""

import ast
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).parents[1] / "tests/vllm"


class Refusal(NamedTuple):
    shim: str
    feature: str
    releases: str


def refusals() -> list[Refusal]:
    found: set[Refusal] = set()
    for path in TESTS.glob("test_*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "compares":
                found.update(_refused_by(node))
    return sorted(found)


def _refused_by(mark: ast.Call) -> list[Refusal]:
    keywords = {each.arg: each.value for each in mark.keywords}
    if "refused" not in keywords:
        return []
    shim, *features = map(ast.literal_eval, mark.args)
    return [Refusal(shim, feature, ast.literal_eval(keywords["refused"])) for feature in features]
