"""The Python examples of the manual."""

import ast
import linecache
import re
import sys
import types
from pathlib import Path

ROOT = Path(__file__).parents[3]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


# The reference's examples are the docstrings', which have a test of their own.
PAGES = [
    str(path.relative_to(ROOT))
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if examples(path) and path.name != "reference.md"
]


class _CallNoter(ast.NodeTransformer):
    """Makes each function and lambda strike itself off `uncalled` when it runs."""

    def __init__(self):
        self.uncalled, self._path = {}, []

    def _note(self, node, name):
        place = (node.lineno, node.col_offset)
        self.uncalled[place] = ".".join([*self._path, name])
        return ast.parse(f"UNCALLED.pop({place}, None)").body[0]

    def _visit_inside(self, node):
        self._path.append(node.name)
        self.generic_visit(node)
        self._path.pop()
        return node

    def visit_ClassDef(self, node):
        return self._visit_inside(node)

    def visit_FunctionDef(self, node):
        node.body.insert(bool(ast.get_docstring(node)), self._note(node, node.name))
        return self._visit_inside(node)

    def visit_AsyncFunctionDef(self, node):
        return self.visit_FunctionDef(node)

    def visit_Lambda(self, node):
        self.generic_visit(node)
        pair = ast.Tuple([self._note(node, "<lambda>").value, node.body], ast.Load())
        node.body = ast.Subscript(pair, ast.Constant(1), ast.Load())
        return node


def run_examples(page):
    """Run a page's examples in order, as one module, and return it."""
    return run_as_module("doc_examples", "\n".join(examples(page)), f"<{page}>", {})


def run_as_module(name, source, filename, free_names):
    """The values of the module's `UNCALLED` name the functions that this process hasn't called."""
    module = sys.modules[name] = types.ModuleType(name)
    noter = _CallNoter()
    # vLLM 0.11.0 reads the source of a worker's methods, and the page has other line numbers.
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    tree = noter.visit(ast.parse(source))
    vars(module).update(free_names, UNCALLED=noter.uncalled)
    exec(compile(ast.fix_missing_locations(tree), filename, "exec"), vars(module))
    return module
