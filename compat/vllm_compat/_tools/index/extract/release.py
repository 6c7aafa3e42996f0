"""The modules among a release's files, and the facts about each."""

import ast
import functools
import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model.conduct import StoredConduct
from ..model.entries import Entries, ModuleEntry, encode
from ..model.facts import (
    ARCHITECTURES,
    FINGERPRINT,
    IndexDataError,
    Table,
    Tables,
    bodies_table,
    conduct_table,
    mentions_table,
)
from .areas import is_core, is_vendored, keeps_mentions
from .bodies import body_hashes
from .conduct import conduct_by_function
from .flags import Fillers, fillers_in
from .functions import Function, without_docstring
from .mentions import mention_texts
from .models import architectures_in
from .modules import Binding, add_extra, merge, module_facts
from .sites import Sites, sites_of
from .usage import Usage, usage_of

COMPILED = (".so", ".pyd")
_PACKAGE_FILE = "/__init__.py"
_SHORTEST_FINGERPRINTED_BODY = 60  # shorter bodies are alike by chance


@dataclass
class ModuleFacts:
    name: str
    info: ModuleEntry
    entries: Entries = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    bodies: dict[str, str] = field(default_factory=dict)
    mentions: dict[str, str] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    fillers: Fillers = field(default_factory=dict)
    conduct: dict[str, StoredConduct] = field(default_factory=dict)
    architectures: dict[str, str] = field(default_factory=dict)
    scopes: list[Sites] = field(default_factory=list)


@functools.cache
def module_name(path: str) -> str | None:
    """The module that a file of the wheel is imported as, if any."""
    *packages, file = path.split("/")
    stem = file.partition(".")[0] if file.endswith(COMPILED) else file.removesuffix(".py")
    parts = packages if stem == "__init__" else [*packages, stem]
    return ".".join(parts) if all(part.isidentifier() for part in parts) else None


def module_paths(paths: Iterable[str]) -> dict[str, str]:
    """The file that each module is read from. A package hides a module of the same name."""
    found: dict[str, str] = {}
    for path in sorted(paths):
        name = module_name(path)
        if name is not None and (name not in found or path.endswith(_PACKAGE_FILE)):
            found[name] = path
    return found


def read_module(path: str, source: bytes) -> ModuleFacts:
    """`path` is one of `module_paths`."""
    name = module_name(path)
    assert name is not None
    if path.endswith(COMPILED):
        return ModuleFacts(name, ModuleEntry(is_compiled=True, is_open=True))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about invalid escapes, which aren't ours to mend
            tree = ast.parse(source, path)
    except (SyntaxError, ValueError, RecursionError) as error:
        if b"\n<<<<<<< " in b"\n" + source:
            advice = "Finish or abort the merge or rebase."
            raise IndexDataError(f"{path} has a conflict's markers. {advice}") from None
        raise IndexDataError(f"Can't parse {path} with this Python: {error}") from None

    is_package = path.endswith(_PACKAGE_FILE)
    package = name if is_package else name.rpartition(".")[0]
    info, found, extra = module_facts(tree, package, source)
    info = replace(info, is_package=is_package)
    by_name: dict[str, list[Binding]] = defaultdict(list)
    for binding in found:
        by_name[binding.name].append(binding)
    entries: Entries = {}
    fingerprints = {}
    lines = source.splitlines()
    for defined, candidates in by_name.items():
        entries.update(merge(candidates))
        if defined in entries and (fingerprint := _fingerprint(candidates[0].statement, lines)):
            fingerprints[defined] = fingerprint
    for lazy_name, entry in extra.items():
        add_extra(entries, lazy_name, entry)
    scopes = sites_of(tree)
    return ModuleFacts(
        name,
        info,
        entries,
        fingerprints,
        bodies={} if is_vendored(name) else body_hashes(tree),
        mentions=mention_texts(tree) if keeps_mentions(name) else {},
        usage=usage_of(scopes),
        fillers=fillers_in(tree),
        conduct={} if is_vendored(name) else conduct_by_function(scopes, is_core=is_core(name)),
        architectures=architectures_in(name, tree),
        scopes=scopes,
    )


def _fingerprint(statement: ast.stmt, lines: list[bytes]) -> str | None:
    """A hash of a definition's text without its name, to recognise it after a move or a rename."""
    if not isinstance(statement, Function | ast.ClassDef):
        return None
    body = without_docstring(statement.body)
    text = b"".join(lines[body[0].lineno - 1 : statement.end_lineno]) if body else b""
    # As an attribute the name is something else, such as the kernel that the function wraps.
    name = statement.name.encode()
    text = b"".join(text.replace(b"." + name, b"." + name[::-1]).replace(name, b"").split())
    if len(text) < _SHORTEST_FINGERPRINTED_BODY:
        return None
    return hashlib.blake2s(text, digest_size=3).hexdigest()


def own_tables(module: ModuleFacts) -> Tables:
    """Those to which no other module adds."""
    table: Table = {name: encode(entry) for name, entry in module.entries.items()}
    table.update({name + FINGERPRINT: text for name, text in module.fingerprints.items()})
    return {
        module.name: table,
        bodies_table(module.name): module.bodies,
        mentions_table(module.name): module.mentions,
        conduct_table(module.name): module.conduct,
        ARCHITECTURES: module.architectures,
    }
