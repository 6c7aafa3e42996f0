"""The uses of the helpers that `patch-helpers` lists, whose own code needn't be readable."""

from collections.abc import Collection, Iterator

from ....index.model.symbols import Symbol
from ...model.terms import UNREAD, Attr, Defined, Import, Term, text_of
from ...model.uses import CallUse, ScannedModule
from .members import Copy, grafts_of
from .names import Names
from .records import Graft, Host, Rank


class DeclaredHelpers:
    def __init__(self, names: Names, addresses: Collection[str]) -> None:
        self._names, self._addresses = names, {each.replace(":", ".") for each in addresses}

    def grafts_in(self, module: ScannedModule) -> Iterator[Graft | Host]:
        if not self._addresses:
            return
        for function, calls in module.calls:
            for call in calls if self._is_helper(function) else ():
                yield from self._by_call(call)
        for cls in module.classes.values():
            if self._is_marked(cls.symbol) and (target := self._target_of(cls.symbol)):
                yield from grafts_of(self._names, Copy(cls.symbol, target))

    def _by_call(self, call: CallUse) -> Iterator[Graft | Host]:
        names, site = self._names, call.place.site
        given = [each.value for each in call.arguments]
        own = (e.symbol for e in map(names.resolved, given) if isinstance(e, Defined))
        patch = call.decorated or next(own, None)
        target = self._vllms_among(given)
        if patch is None or target is None:
            return
        if names.function(patch):
            own_name = names.resolved(Attr(Defined(patch), "__name__"))
            name = next(filter(None, map(text_of, [*given, own_name])))
            yield Graft(target, name, patch, Rank.FIRST, site, bool(call.decorated))
            yield Host(patch, target, name)
        else:
            yield from grafts_of(names, Copy(patch, target, site))

    def _is_marked(self, cls: Symbol) -> bool:
        """Whether it has a helper as a base, a metaclass or a bare decorator."""
        names, marks = self._names, list(self._names.header(cls).decorators)
        for each in names.lineage(cls):
            marks += [*names.bases(each), *names.header(each).keywords.values]
        return any(map(self._is_helper, marks))

    def _target_of(self, cls: Symbol) -> Term | None:
        header, module = self._names.header(cls), self._names.code.modules[cls.module]
        given = [*(each.key for each in header.subscripts), *header.keywords.values]
        in_the_body = [
            values[0]
            for key, values in module.assigned.items()
            if key.rpartition(".")[0] == cls.name
            and isinstance(self._names.resolved(values[0]), Import)
        ]
        return self._vllms_among([*given, *self._names.bases(cls)[:1]]) or self._vllms_among(
            in_the_body
        )

    def _vllms_among(self, terms: list[Term]) -> Term | None:
        """None also if there are several."""
        found = {self._names.resolved(each) for each in terms if self._names.is_vllms(each)}
        return found.pop() if len(found) == 1 else None

    def _is_helper(self, term: Term) -> bool:
        return term is not UNREAD and _address(self._names.resolved(term)) in self._addresses


def _address(term: Term) -> str:
    match term:
        case Import(symbol) | Defined(symbol):
            return str(symbol).replace(":", ".")
        case Attr(owner, name):
            return f"{_address(owner)}.{name}"
    return "?"
