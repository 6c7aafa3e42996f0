"""Uses of what has kept its name, and means something else on some of the checked releases."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    LIBRARY,
    WARNING,
    Advice,
    Attr,
    Call,
    CallUse,
    Changes,
    Choice,
    Code,
    Const,
    Display,
    Item,
    Parameter,
    Place,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Self,
    Severity,
    Subscript,
    Symbol,
    Term,
    declared_patches,
    is_vllm,
    last_name_of,
    once,
    overrides_in,
    reads_in,
    stores_on_vllm,
    variable_of,
)
from ..model.knowledge import meanings
from ..model.knowledge.meanings import (
    MEANINGS,
    Calls,
    Indexes,
    Meaning,
    MeasuresKvCache,
    Reads,
    Replaces,
    Sets,
    Use,
)

CHANGED_MEANING = Code(
    "changed-meaning",
    meaning="Something that you use has kept its name and changed its meaning, between the "
    "checked releases",
    remedy="",
)


@dataclass(frozen=True, kw_only=True)
class ChangedMeaning(Problem):
    code = CHANGED_MEANING
    needs_both_sides = True
    severity: Severity = WARNING
    meaning: Meaning

    def message(self) -> str:
        return f"From vLLM {self.meaning.since}, {self.meaning.change}."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        return Advice("", Remedy(self.meaning.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for meaning in MEANINGS:
        places = [place for use in meaning.uses for place in places_of(project, module, use)]
        if places and not any(map(project.backend.has_name, meaning.unless)):
            yield Question(places, partial(_changed, project, meaning))


def _changed(project: Project, meaning: Meaning) -> Iterator[Problem]:
    if project.versions.matches(f">={meaning.since}"):
        yield ChangedMeaning(name=meaning.name, meaning=meaning)


def places_of(project: Project, module: ScannedModule, use: Use) -> Iterator[Place]:
    match use:
        case Reads():
            yield from _reads(project, module, use)
        case Sets(attribute, of):
            for store in module.stores.get(attribute, ()):
                if _is_another(project, store.owner, of):
                    yield store.place
        case Indexes(attribute, of) if attribute in module.mentions:
            for owner, indexings in module.indexings:
                if not isinstance(owner, Attr) or owner.name != attribute:
                    continue
                if _is_another(project, owner.owner, of):
                    yield from (each.place for each in indexings)
        case Calls(function) if function in module.mentions:
            yield from _calls(project, module, use)
        case Replaces():
            yield from _replacements(project, module, use)
        case MeasuresKvCache():
            yield from _measures_of_kv_caches(project, module.name)


def _reads(project: Project, module: ScannedModule, use: Reads) -> Iterator[Place]:
    for read, places in module.attributes if use.attribute in module.mentions else ():
        if read.name != use.attribute or not _may_be(project, read.owner, use.of):
            continue
        if not use.through or _is_vllms_attribute(project, read.owner, use.through):
            yield from (each for each in places if _is_within(project, each, use.within))
    for each in reads_in(project, module.name):
        # `getattr_first` bridges a rename, so it hides what only looks like one.
        is_bridged = each.fallbacks and use.attribute in each.names
        if is_bridged and use.of and _may_be(project, each.owner, use.of):
            yield from each.places


def _is_vllms_attribute(project: Project, term: Term, name: str) -> bool:
    return variable_of(term) == name and name not in project.backend.stored_names


def _calls(project: Project, module: ScannedModule, use: Calls) -> Iterator[Place]:
    for function, calls in module.calls:
        if last_name_of(function) != use.function:
            continue
        known = list(filter(None, project.types.possible(function)))
        if any(is_vllm(each.symbol.module) for each in known) or (use.within and not known):
            for call in calls:
                is_given = use.without and _may_pass(project, call, use.without)
                if not is_given and _is_within(project, call.place, use.within):
                    yield call.place


def _may_pass(project: Project, call: CallUse, parameter: str) -> bool:
    if call.is_partial or parameter in call.keywords:
        return True
    callees = project.callees.possible(call.function)
    return any(parameter in each.signature.positional[: len(call.positional)] for each in callees)


def _replacements(project: Project, module: ScannedModule, use: Replaces) -> Iterator[Place]:
    if use.of:
        if any(cls.module == module.name for cls in project.backend.definers(use.function)):
            for cls, method, _, place in overrides_in(project, module):
                if method.last_name == use.function and _derives(project, cls, use.of):
                    yield place
        return
    if use.function in module.stores:
        stores = stores_on_vllm(project, module)
        yield from (each.place for each in stores if each.name == use.function)
    patches = declared_patches(project, module)
    yield from (each.place for each in patches if each.target.last_name == use.function)


@once
def _measures_of_kv_caches(project: Project, module_name: str) -> list[Place]:
    backend, found = project.backend, list[Place]()
    mentions = backend.modules[module_name].mentions
    for name in filter(mentions.__contains__, meanings.AXIS_READERS):
        for read, places in backend.attributes_in(module_name, name):
            if _is_kv_cache(project, read.owner):
                found += places
    for name in filter(mentions.__contains__, meanings.AXIS_SETTERS):
        for function, calls in backend.calls_in(module_name, name):
            if isinstance(function, Attr) and _is_kv_cache(project, function.owner):
                found += (each.place for each in calls if _splits_keys_from_values(each))
    return found


def _splits_keys_from_values(call: CallUse) -> bool:
    """Other views, such as one of the bytes or of whole blocks, hold for any layout."""
    axes = [each.value for each in call.positional]
    if len(axes) == 1 and isinstance(axes[0], Display):
        axes = list(axes[0].items)
    return Const(2) in axes[:2] and len(axes) > 2


def _is_kv_cache(project: Project, term: Term, *, is_kept: bool = False) -> bool:
    """The parameter, or one of the tensors that it holds, also where `self` keeps that."""
    is_one = partial(_is_kv_cache, project, is_kept=is_kept)
    match term:
        case Parameter(_, _, _, name):
            return name in meanings.KV_CACHE_PARAMETERS
        case Subscript(inner) | Item(inner) | Call(Attr(inner, "values" | "items" | "get")):
            return is_one(inner)
        case Call(function, (first, *_)):
            return last_name_of(function) in ("next", "iter", "list") and is_one(first)
        case Choice(_, first, second):
            return is_one(first) or is_one(second)
        case Attr(Self(cls), name) if not is_kept:
            return _is_kv_cache(project, project.backend.term_of(cls.child(name)), is_kept=True)
    return False


def _is_another(project: Project, term: Term, class_name: str) -> bool:
    return not isinstance(term, Self) and _may_be(project, term, class_name)


def _may_be(project: Project, term: Term, class_name: str) -> bool:
    if not class_name:
        return True
    known = filter(None, project.types.possible(term))
    return any(_derives(project, each.symbol, class_name) for each in known)


def _is_within(project: Project, place: Place, class_name: str) -> bool:
    module, name = place.site.unit
    return not class_name or _derives(project, Symbol(module, name.partition(".")[0]), class_name)


def _derives(project: Project, cls: Symbol, base_name: str) -> bool:
    """Other than through the shim of that name, which has dealt with the change."""
    if not any(each.name == base_name for each in project.hierarchy.possible_vllm_bases(cls)):
        return False
    shim = Symbol(LIBRARY, base_name)
    return not project.reader.where(lambda: shim in project.api.names.mro(cls))


RULE = Rule([CHANGED_MEANING], questions)
