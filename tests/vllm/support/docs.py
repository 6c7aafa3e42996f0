"""The Python examples of the manual."""

import re
import sys
import types
from pathlib import Path

ROOT = Path(__file__).parents[3]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


PAGES = [
    str(path.relative_to(ROOT))
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if examples(path)
]


def run_examples(page):
    """Run a page's examples in order, as one module, and return it."""
    module = sys.modules["doc_examples"] = types.ModuleType("doc_examples")
    exec(compile("\n".join(examples(page)), page, "exec"), vars(module))
    return module
