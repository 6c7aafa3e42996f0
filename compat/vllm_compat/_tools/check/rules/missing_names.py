"""Modules, and names in modules, that a release lacks."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .... import __all__ as _exported
from ...._bridges.addresses import moved_names
from ..ask import (
    LIBRARY,
    WARNING,
    Advice,
    Changes,
    Code,
    Known,
    Problem,
    Project,
    Question,
    Read,
    Ref,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Store,
    Symbol,
    Value,
    dotted,
    is_vllm,
    reads_in,
    text_of,
)
from ..fix.imports import mend_import
from ..fix.lookups import mend_lookup
from ..fix.modules import mend_module_read
from ..fix.strings import mend_handed_address
from ..model.knowledge.vllm import ENVS
from ..types.overlay import MOVES

MISSING_MODULE = Code(
    "missing-module",
    meaning="An imported module doesn't exist",
    remedy="No successor is known. Do without it.",
    raises=("ImportError", "ModuleNotFoundError"),
)
MISSING_NAME = Code(
    "missing-name",
    meaning="A module lacks a name that you import or read, or a class that you return or set by "
    "its address",
    remedy="No successor is known. Do without it.",
    raises=("ImportError", "AttributeError"),
)
MISSING_ENV_VAR = Code(
    "missing-env-var",
    meaning="`vllm.envs` lacks a variable that you read. A warning if you set it in `os.environ`",
    remedy="Find out what vLLM now reads in its place, or do without it.",
    raises=("ImportError", "AttributeError"),
)

_EXTENSION = re.compile(r"vllm\._(\w+_)?C(_\w+)?")  # the index has only those of one build
_PUBLIC = {*_exported, "moves", "pytest_plugin"}


class _Missing(Problem):
    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        newest = releases.last
        if changes.exists(symbol, newest) or changes.shim_for(symbol, newest):
            return super().remedy(changes, symbol, releases)
        if changes.new_home(symbol, newest) or changes.destinations(symbol, newest):
            return Remedy("Some release has no successor for what you use, so port that by hand.")
        if changes.replacements(symbol, newest):
            return Remedy("Read its names' successors, and port the code that needs it to them.")
        if (first := changes.coming(symbol, newest)) and not changes.predecessor(symbol, newest):
            return Remedy(
                f"It comes in {first}, with no known predecessor. {self._doing_without()}"
            )
        return super().remedy(changes, symbol, releases)

    def general_remedy(self) -> str:
        return f"No successor is known. {self._doing_without()}"

    def _doing_without(self) -> str:
        probe = "has_attribute" if self.symbol and self.symbol.name else "has_module"
        return f'Do without it unless {LIBRARY}.{probe}("{self.symbol}").'


class MissingModule(_Missing):
    code = MISSING_MODULE
    can_be_vendored = True

    def message(self) -> str:
        return f"The module {self.symbol} doesn't exist."


@dataclass(frozen=True, kw_only=True)
class MissingName(_Missing):
    code = MISSING_NAME
    can_be_vendored = True
    module: str

    def message(self) -> str:
        return f"{self.module} has no {self.name}."


class NotInThisLibrary(MissingName):
    def advice(self, changes: Changes, releases: Releases) -> Advice:
        text = "Correct the name. vllm_compat.resolve() reaches any moved name of vLLM's."
        return Advice("", Remedy(text))


class AtNoAddress(_Missing):
    code = MISSING_NAME

    def message(self) -> str:
        return f"{self.name} exists at no address."


class AtNoGivenAddress(_Missing):
    code = MISSING_NAME

    def message(self) -> str:
        return f"{self.name} exists at none of the given addresses."


class BeyondTheTables(Problem):
    code = MISSING_NAME

    def message(self) -> str:
        return f"{self.name} isn't found, since this vllm-compat's tables lack its move."

    def general_remedy(self) -> str:
        return f"Give each of its addresses to {LIBRARY}.import_first()."


class MissingVariable(Problem):
    code = MISSING_ENV_VAR

    def message(self) -> str:
        return f"{ENVS} has no {self.name}."


class IdleVariable(Problem):
    code = MISSING_ENV_VAR

    def message(self) -> str:
        return f"{ENVS} has no {self.name}, so setting it has no effect."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for address, place in module.imports:
        if project.copies.original(address.module):
            yield Question([place], partial(_imported_from_a_copy, project, address))
        elif is_vllm(address.module) or address.module in (LIBRARY, MOVES):
            yield Question(
                [place], partial(_imported, project, address, module.name), mend=mend_import
            )
    for name, place in module.starred:
        if name not in module.names and not hasattr(builtins, name):
            yield Question([place], partial(_starred, project, module.stars, name))
    for name, place in module.variables:
        if name.startswith("VLLM_"):
            yield Question([place], partial(_set_variable, project, name))
    for text, place in module.addresses:
        yield Question(
            [place], partial(_handed_over, project, text), mend=partial(mend_handed_address, text)
        )
    imported = partial(_imported, importer=module.name)
    for known, ask in ((Known.IMPORT_MODULE, imported), (Known.RESOLVE, _resolved)):
        for call in project.calls_of(module, known):
            given = text_of(call.positional[0].value) if call.positional else None
            if given and given.startswith(("vllm.", "vllm:")):
                address = Symbol.parse(given)
                mend = partial(mend_handed_address, given)
                if known is Known.RESOLVE:
                    mend = partial(mend_lookup, [address])
                yield Question([call.place], partial(ask, project, address), mend=mend)
    for call in project.calls_of(module, Known.IMPORT_FIRST):
        texts = [text_of(each.value) or "" for each in call.positional]
        is_known = texts and all(each.startswith(("vllm.", "vllm:")) for each in texts)
        if is_known and not call.keywords and not call.is_partial:
            tried = list(map(Symbol.parse, texts))
            mend = partial(mend_lookup, tried)
            yield Question([call.place], partial(_first_of, project, tried), mend=mend)
    for read in reads_in(project, module.name):
        if read.places and any(map(_is_checked_module, read.possible)):
            yield Question(
                read.places, partial(_read, project, read), mend=partial(mend_module_read, read)
            )


def _imported(project: Project, address: Symbol, importer: str = "") -> Iterator[Problem]:
    names = project.api.names
    if address.module == LIBRARY:
        if address.name and not address.name.startswith("_") and address.name not in _PUBLIC:
            yield NotInThisLibrary(name=address.name, module=LIBRARY)
    elif not all(map(names.module, project.backend.injections(dotted(address), importer))):
        return  # the backend supplies it. A mock of what exists is for where vLLM is absent
    elif names.module(address.module) is None:
        # Its names are missing for the same cause.
        if not address.name and not _is_built_for_another_device(project, address):
            yield MissingModule(name=address.module, symbol=address)
    elif names.find(address) is None:
        stores = project.backend.stores_for(address.name, importer)
        owners = (project.types.value(e.owner) for e in stores if not _comes_too_late(project, e))
        is_put_there = Ref(Symbol(address.module)) in owners
        if not is_put_there and not _may_be_an_addition(project, address, importer):
            yield _missing(project, address)


def _is_built_for_another_device(project: Project, module: Symbol) -> bool:
    return bool(_EXTENSION.fullmatch(module.module)) and not project.history.releases_with(module)


def _may_be_an_addition(project: Project, address: Symbol, importer: str) -> bool:
    """Whether no release has the name, and the backend sets it on what may be this module."""
    if not project.own_names.may_supply(address.name, importer):
        return False
    return not project.reader.where(partial(project.api.names.find, address))


def _comes_too_late(project: Project, store: Store) -> bool:
    """A patch that saves the original first raises before it sets anything."""
    site, backend = store.place.site, project.backend
    for patch in backend.modules[site.unit.module].stores.get(store.name, ()):
        owner = project.types.value(patch.owner)
        if not patch.is_update or owner is None or not _is_checked_module(owner):
            continue
        if project.api.names.find(owner.symbol.child(store.name)):
            continue
        for read, places in backend.attributes_in(site.unit.module, store.name):
            if read.owner is patch.owner and any(each.site is site for each in places):
                return True
    return False


def _imported_from_a_copy(project: Project, address: Symbol) -> Iterator[Problem]:
    """On a release that has the original, it is that."""
    if project.copies.is_replaced(address.module):
        yield from _imported(
            project, Symbol(project.copies.original(address.module) or "", address.name)
        )


def _starred(project: Project, stars: tuple[str, ...], name: str) -> Iterator[Problem]:
    names = project.api.names
    if not any(names.exported(source, name) for source in stars):
        for source in filter(is_vllm, stars):
            if names.module(source) and project.reader.where(partial(names.exported, source, name)):
                yield _missing(project, Symbol(source, name))


def _set_variable(project: Project, name: str) -> Iterator[Problem]:
    variable = Symbol(ENVS, name)
    is_absent = project.api.names.find(variable) is None
    if is_absent and project.has_gone(project.history.releases_with(variable)):
        yield IdleVariable(name=name, symbol=variable, severity=WARNING)


def _handed_over(project: Project, text: str) -> Iterator[Problem]:
    """vLLM imports a class by such a string, as a worker or an attention backend."""
    module, _, name = text.rpartition(".")
    address, names = Symbol(module, name), project.api.names
    if name[:1].isupper() and not names.find(address) and project.history.releases_with(address):
        yield from _imported(project, address if names.module(module) else Symbol(module))


def _resolved(project: Project, address: Symbol) -> Iterator[Problem]:
    if project.types.moved(address) is None:
        yield _unresolved(project, str(address), address)


def _unresolved(project: Project, name: str, address: Symbol) -> Problem:
    if project.types.followed(address):
        return BeyondTheTables(name=name, symbol=address)
    return AtNoAddress(name=name, symbol=address)


def _first_of(project: Project, addresses: list[Symbol]) -> Iterator[Problem]:
    if not any(map(project.api.names.find, addresses)):
        yield AtNoGivenAddress(name=str(addresses[0]), symbol=addresses[0])


def _is_checked_module(value: Value | None) -> bool:
    if not isinstance(value, Ref) or value.symbol.name:
        return False
    return is_vllm(value.symbol.module) or value.symbol.module == MOVES


def _read(project: Project, read: Read) -> Iterator[Problem]:
    owner = project.types.value(read.owner)
    if owner is None or not _is_checked_module(owner):
        return
    for name in read.names:
        is_there = project.api.names.find(owner.symbol.child(name)) is not None
        if is_there or project.members.is_set(owner, read.owner, name):
            return
    address = owner.symbol.child(read.name)
    if not _may_be_an_addition(project, address, read.places[0].site.unit.module):
        yield _missing(project, address)


def _missing(project: Project, address: Symbol) -> Problem:
    module, name = address
    if module == MOVES and name in moved_names():
        return _unresolved(project, name, Symbol.parse(moved_names()[name]))
    if module == MOVES:
        return NotInThisLibrary(name=name, module=module)
    if module == ENVS:
        return MissingVariable(name=name, symbol=address)
    submodule = Symbol(dotted(address))
    if project.history.releases_with(submodule):
        return MissingModule(name=name, symbol=submodule)
    return MissingName(name=name, symbol=address, module=module)


RULE = Rule([MISSING_MODULE, MISSING_NAME, MISSING_ENV_VAR], questions)
