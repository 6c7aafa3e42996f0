"""Write docs/reference.md from the docstrings of the public names.

It reads the source, since many of those names can't be imported without vLLM.
"""

import ast
import builtins
import collections
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vllm_compat._exports import MODULES
from vllm_compat._shims.registry import SHIMS

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/reference.md"
PUBLIC_MODULES = ("moves", "pytest_plugin", "conformance")

# A name belongs to the subject that has the longest start of its module's path.
# The page has them in this order.
SUBJECTS = {
    "Versions": ["_core.version"],
    "Errors": ["_core.errors"],
    "Probes": ["_core.probes"],
    "Moved names": ["moves", "_bridges.resolving", "_bridges.locating", "_bridges.copies"],
    "Bridges": ["_bridges.calls", "_bridges.overrides", "_bridges"],
    "Gates": ["_core.gates"],
    "Patches": ["_patches.patch_set", "_patches"],
    "Shims for a platform": ["_shims.platform"],
    "Shims for a worker": ["_shims.worker"],
    "Shims for a scheduler": ["_shims.scheduler"],
    "Shims for the KV cache": ["_shims.kv_cache"],
    "Shims for KV connectors": ["_shims.connectors"],
    "Shims for attention": ["_shims.attention"],
    "Shims for layers": ["_shims.layers"],
    "Shims for sampling": ["_shims.sampling"],
    "For any shim": ["_shims.accepting", "_shims.common"],
    "Testing": ["pytest_plugin", "conformance"],
}

OPENING = """\
# Reference

<!-- Written by scripts/reference.py. Edit the docstrings, and run that. -->

Import each name from `vllm_compat`. A test runs every example. They leave out the imports of these
names, of torch, of pytest and of the standard library. Any other name that an example doesn't
define, such as `self`, `request` or `vllm_config`, stands for what your own code has at hand.
"""

# A run of lines that are indented by four spaces, after an empty line.
_EXAMPLE = re.compile(r"(?<=\n\n) {4}.*(?:\n+ {4}.*)*")

Definition = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Member:
    signature: str
    docstring: str


@dataclass(frozen=True)
class Entry:
    name: str
    module: str
    signature: str
    docstring: str
    members: tuple[Member, ...] = ()
    line: int = 0

    @property
    def example(self) -> str:
        return "\n".join(map(textwrap.dedent, _EXAMPLE.findall(self.docstring)))


def entry(name: str) -> Entry:
    module = name if name in PUBLIC_MODULES else MODULES[name].lstrip(".")
    path = ROOT / "compat/vllm_compat" / f"{module.replace('.', '/')}.py"
    tree = ast.parse(path.read_text(encoding="utf-8"))
    if name in PUBLIC_MODULES:
        return Entry(name, module, f"import vllm_compat.{name}", ast.get_docstring(tree) or "")
    definitions = {each.name: each for each in _definitions(tree.body)}
    node = definitions[name]  # the last of its name, and so no overload
    if isinstance(node, ast.ClassDef):
        signature, members = _class_line(node), tuple(_members(node, definitions))
    else:
        signature, members = _function_lines(node), ()
    return Entry(name, module, signature, ast.get_docstring(node) or "", members, node.lineno)


def entries() -> list[Entry]:
    """Modules first, shims as their specs list them, and the rest as the source has them."""
    listed = [*PUBLIC_MODULES, *(name for shim in SHIMS.values() for name in shim.exports)]
    others = [entry(name) for name in MODULES if name not in listed]
    return [*map(entry, listed), *sorted(others, key=lambda each: (each.module, each.line))]


def _definitions(body: list[ast.stmt]) -> Iterator[Definition]:
    """A name that a module's `__getattr__` serves is defined under `if TYPE_CHECKING`."""
    for node in body:
        if isinstance(node, Definition):
            yield node
        elif isinstance(node, ast.If):
            yield from _definitions(node.body)


def _class_line(node: ast.ClassDef) -> str:
    known = {*MODULES, *vars(builtins), "NamedTuple"}
    bases = [base for base in map(ast.unparse, node.bases) if base in known]
    return f"class {node.name}({', '.join(bases)})" if bases else f"class {node.name}"


def _members(node: ast.ClassDef, definitions: dict[str, Definition]) -> Iterator[Member]:
    for base in map(ast.unparse, node.bases):
        if base not in MODULES and isinstance(private := definitions.get(base), ast.ClassDef):
            yield from _members(private, definitions)
    for statement, following in itertools.pairwise([*node.body, None]):
        if isinstance(statement, ast.AnnAssign):
            yield from _field(statement, following)
        elif isinstance(statement, ast.FunctionDef) and statement.name == "__init__":
            yield from _constructor(node.name, statement)
        elif isinstance(statement, ast.FunctionDef) and not statement.name.startswith("_"):
            yield Member(_method_line(node.name, statement), ast.get_docstring(statement) or "")


def _constructor(owner: str, node: ast.FunctionDef) -> Iterator[Member]:
    """One without a docstring is for the library or vLLM to call."""
    if docstring := ast.get_docstring(node):
        yield Member(f"{owner}({', '.join(_parameters(node)[1:])})", docstring)
    for statement, following in itertools.pairwise([*node.body, None]):
        if isinstance(statement, ast.AnnAssign):
            yield from _field(statement, following)


def _field(node: ast.AnnAssign, following: ast.stmt | None) -> Iterator[Member]:
    name = ast.unparse(node.target).removeprefix("self.")
    if name.startswith("_"):
        return
    signature = f"{name}: {_annotation(node.annotation)}"
    if isinstance(node.value, ast.Constant | ast.Tuple):
        signature += f" = {ast.unparse(node.value)}"
    match following:
        case ast.Expr(value=ast.Constant(value=str(docstring))):
            yield Member(signature, inspect.cleandoc(docstring))
        case _:
            yield Member(signature, "")


def _method_line(owner: str, node: ast.FunctionDef) -> str:
    decorators = set(map(ast.unparse, node.decorator_list))
    if "property" in decorators:
        return f"{node.name}: {_annotation(node.returns)}"
    parameters = _parameters(node) if "staticmethod" in decorators else _parameters(node)[1:]
    prefix = f"{owner}." if decorators & {"classmethod", "staticmethod"} else ""
    return f"{prefix}{node.name}({', '.join(parameters)}) -> {_annotation(node.returns)}"


def _function_lines(node: ast.FunctionDef) -> str:
    parameters, result = _parameters(node), _annotation(node.returns)
    line = f"def {node.name}({', '.join(parameters)}) -> {result}"
    if len(line) <= 100:
        return line
    rows = "".join(f"    {parameter},\n" for parameter in parameters)
    return f"def {node.name}(\n{rows}) -> {result}"


def _parameters(node: ast.FunctionDef) -> list[str]:
    def shown(argument: ast.arg, default: ast.expr | None = None) -> str:
        text = f"{argument.arg}: {_annotation(argument.annotation)}"
        return text if default is None else f"{text} = {ast.unparse(default)}"

    all_of = node.args
    positional = [*all_of.posonlyargs, *all_of.args]
    defaults = [*[None] * (len(positional) - len(all_of.defaults)), *all_of.defaults]
    parameters = list(map(shown, positional, defaults))
    if all_of.posonlyargs:
        parameters.insert(len(all_of.posonlyargs), "/")
    if all_of.vararg:
        parameters.append(f"*{shown(all_of.vararg)}")
    elif all_of.kwonlyargs:
        parameters.append("*")
    parameters += map(shown, all_of.kwonlyargs, all_of.kw_defaults)
    if all_of.kwarg:
        parameters.append(f"**{shown(all_of.kwarg)}")
    return parameters


def _annotation(node: ast.expr | None) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return "Any" if node is None else ast.unparse(node)


def _start_of(module: str) -> str:
    starts = itertools.chain(*SUBJECTS.values())
    fitting = [start for start in starts if f"{module}.".startswith(f"{start}.")]
    if not fitting:
        raise SystemExit(f"vllm_compat.{module} has a public name. Give it one of the SUBJECTS.")
    return max(fitting, key=len)


def anchor(heading: str) -> str:
    return heading.strip("`").lower().replace(" ", "-")


def _fenced(code: str) -> str:
    return f"```python\n{code}\n```"


def _rendered(entry: Entry) -> str:
    prose = _EXAMPLE.sub(lambda found: _fenced(textwrap.dedent(found[0])), entry.docstring)
    rows = [f"- `{each.signature}`: {' '.join(each.docstring.split())}" for each in entry.members]
    parts = [f"### `{entry.name}`", _fenced(entry.signature), prose, "\n".join(rows)]
    return "\n\n".join(filter(None, parts))


def page() -> str:
    by_start = collections.defaultdict(list)
    for each in entries():
        by_start[_start_of(each.module)].append(each)
    rows, sections = ["| Subject | Names |", "| --- | --- |"], []
    for title, starts in SUBJECTS.items():
        listed = [each for start in starts for each in by_start[start]]
        links = ", ".join(f"[`{each.name}`](#{anchor(each.name)})" for each in listed)
        rows.append(f"| [{title}](#{anchor(title)}) | {links} |")
        sections += [f"## {title}", *map(_rendered, listed)]
    return OPENING + "\n" + "\n\n".join(["\n".join(rows), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
