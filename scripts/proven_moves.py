"""Write the table of the shipped releases' moves, from the index and the releases' source.

It reads the releases that the table lacks, so delete the table after a change to the matcher.
"""

import ast
import functools
import gc
import re
import warnings
from collections.abc import Callable, Iterator

from packaging.version import Version

from vllm_compat._tools.index.derive import shipped_matches
from vllm_compat._tools.index.derive.address_table import write_address_table
from vllm_compat._tools.index.derive.matching import find_matches
from vllm_compat._tools.index.derive.sides import Side, SourceFacts
from vllm_compat._tools.index.extract.blocks import assignments, statements
from vllm_compat._tools.index.extract.imports import absolute
from vllm_compat._tools.index.extract.release import module_name
from vllm_compat._tools.index.fetch.files import Files
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.model.matches import Match
from vllm_compat._tools.index.model.symbols import Symbol, is_vllm
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

# Patterns, since parsing every file of every release would take ten minutes.
_INNER_IMPORT = re.compile(r"\n[ \t]+from (\.+[\w.]*|vllm[\w.]*) import (\([^)]*\)|.*)")
_QUOTED_ADDRESS = re.compile(r"""["'](vllm(?:\.\w+)+)[.:](\w+)["']""")
# As vLLM's registries list a class: a module, perhaps relative to the package, and then its name.
_QUOTED_PAIR = re.compile(r'"([a-z][\w.]*)",\s*"([A-Z]\w+)"')
_SPLIT_STRING = re.compile(r'"\n\s*"')


def source_facts(files: Files, variables: set[Symbol]) -> SourceFacts:
    values, imports = {}, {}
    wanted = {each.module for each in variables}
    for path, source in files.items():
        module = module_name(path)
        if module is None:
            continue
        package = module if path.endswith("/__init__.py") else module.rpartition(".")[0]
        imports[module] = list(_hidden_imports(source.decode("utf-8"), package))
        if module in wanted:
            values.update({Symbol(module, name): text for name, text in _values(source).items()})
    return SourceFacts(values, imports)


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


def matches_of(index: Index, position: int, files_of: Callable[[Version], Files]) -> list[Match]:
    positions = position - 1, position
    plain = [Side(index.tables(each)) for each in positions]
    changed = plain[0].defined ^ plain[1].defined
    names = {each.name for each in changed} - {"logger"}
    sides = []
    for side, at in zip(plain, positions, strict=True):
        variables = {
            each for each in side.defined if each.name in names and side.kind(each) == "var"
        }
        facts = source_facts(files_of(Version(index.releases[at])), variables)
        sides.append(Side(side.tables, facts))
    return find_matches(*sides)


def write_tables(index: Index) -> None:
    """The table of moves, and those from which run time finds a moved name."""
    known = dict(shipped_matches.load())
    files_of = functools.lru_cache(maxsize=1)(release_sources)
    for position, release in list(enumerate(index.releases))[1:]:
        if release not in known:
            known[release] = matches_of(index, position, files_of)
            gc.collect()
            print(f"Matched vLLM {release}.", flush=True)
    shipped_matches.write({release: known[release] for release in index.releases[1:]})
    write_address_table(index)


if __name__ == "__main__":
    gc.disable()
    write_tables(Index.load(store.BUNDLED))
