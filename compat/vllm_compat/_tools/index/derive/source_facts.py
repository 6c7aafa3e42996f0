"""Read what bears on the proof of a move, and is only in a release's source."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..extract.blocks import assignments, statements
from ..extract.imports import absolute
from ..extract.release import module_name
from ..model.symbols import Symbol, is_vllm
from .answers import Answers

SourceFiles = Mapping[str, bytes]
"""Contents by path, such as `vllm/envs.py`."""

# Patterns, since parsing every file of every release would take ten minutes.
_INNER_IMPORT = re.compile(r"\n[ \t]+from (\.+[\w.]*|vllm[\w.]*) import (\([^)]*\)|.*)")
_QUOTED_ADDRESS = re.compile(r"""["'](vllm(?:\.\w+)+)[.:](\w+)["']""")
# As vLLM's registries list a class: a module, perhaps relative to the package, and then its name.
_QUOTED_PAIR = re.compile(r'"([a-z][\w.]*)",\s*"([A-Z]\w+)"')
_SPLIT_STRING = re.compile(r'"\n\s*"')


@dataclass(frozen=True)
class SourceFacts:
    values: Mapping[Symbol, str] = field(default_factory=dict)
    """The text that each variable is set to."""
    imports: Mapping[str, list[Symbol]] = field(default_factory=dict)
    """What each module imports inside functions, or names by its address in strings."""


def source_facts(files: SourceFiles, variables: set[Symbol], answers: Answers) -> SourceFacts:
    values, imports = {}, {}
    wanted = {each.module for each in variables}
    for path, source in files.items():
        module = module_name(path)
        if module is None:
            continue
        package = module if path.endswith("/__init__.py") else module.rpartition(".")[0]
        hidden = functools.partial(_listed_imports, package)
        imports[module] = answers.to(("imports", package), hidden, source)
        if module in wanted:
            texts = answers.to("values", _values, source)
            values.update({Symbol(module, name): text for name, text in texts.items()})
    return SourceFacts(values, imports)


def _listed_imports(package: str, source: bytes) -> list[Symbol]:
    return list(_hidden_imports(source.decode(errors="replace"), package))


def _hidden_imports(text: str, package: str) -> Iterator[Symbol]:
    for written, names in _INNER_IMPORT.findall(text):
        level = len(written) - len(written.lstrip("."))
        module = absolute(written[level:], level, package)
        for name in re.sub(r"#.*|\bas \w+", "", names).strip("()").split(","):
            if name.strip().isidentifier():
                yield Symbol(module, name.strip())
    joined = _SPLIT_STRING.sub("", text)
    yield from map(Symbol._make, _QUOTED_ADDRESS.findall(joined))
    for module, name in _QUOTED_PAIR.findall(joined):
        yield Symbol(module if is_vllm(module) else f"{package}.{module}", name)


def _values(source: bytes) -> dict[str, str]:
    """All that each top-level variable is set to."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about invalid escapes
        tree = ast.parse(source)
    values: dict[str, str] = {}
    for statement, _ in statements(tree.body):
        for target, _, value in assignments(statement):
            if isinstance(target, ast.Name) and value is not None:
                values[target.id] = f"{values.get(target.id, '')}\n{ast.unparse(value)}".strip()
    return values
