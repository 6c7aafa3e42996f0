"""Count what real backends import from vLLM: `backend_imports.py FOLDER...`, of unpacked wheels."""

import ast
import sys
from collections import Counter
from pathlib import Path

LIST = Path(__file__).with_name("backend_imports.tsv")


def imported(folder: Path) -> set[str]:
    nodes = (
        node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    )
    return {
        f"{node.module}:{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom) and f"{node.module}.".startswith("vllm.")
        for alias in node.names
        if not node.level and alias.name != "*"
    }


if __name__ == "__main__":
    counts = Counter(address for folder in sys.argv[1:] for address in imported(Path(folder)))
    rows = (f"{address}\t{count}\n" for address, count in sorted(counts.items()))
    LIST.write_text("".join(rows), encoding="utf-8")
