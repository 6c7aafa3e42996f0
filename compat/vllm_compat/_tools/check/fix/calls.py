"""Mend a call's arguments: plainly if one spelling works everywhere, or else with `adapt_call`."""

import ast
from dataclasses import replace

from ...._core.signatures import is_neutral
from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import is_relayed
from ..ask.ignored import ignored_by_all
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..ask.relays import default_of
from ..calls.adaptation import Fate
from ..calls.callees import Callee
from ..calls.hints import Hints, literal_of
from ..model.knowledge.calls import LIBRARY
from ..model.terms import NO_KEYWORDS, UNREAD, Const, Display, Term
from ..model.uses import CallUse
from ..types.values import Adapted
from . import syntax
from .added_renames import renamed_keywords
from .arguments import Added, NewCall, Passed, read_call
from .overrides import mend_around
from .variables import at_hand

_EMPTY_VALUES: tuple[object, ...] = (None, {}, [], ())
_TRACED = "forward"


def mend_call(call: CallUse, completed: CallUse, occasion: Occasion) -> Remedy | None:
    """`completed` also has the keywords that a helper's table gives."""
    if remedy := mend_around(call, occasion):
        return remedy
    if not occasion.always(lambda: not is_relayed(occasion.project, call)):
        return None
    function = _without_a_bare_adapter(occasion, call)
    hints = Hints(renamed=renamed_keywords(occasion, function, completed))
    found = occasion.answers_in_order(lambda: occasion.project.callees.adapted(function, hints))
    callees = [each for each in found if each]
    if len(callees) < len(found):
        return None
    mending, new = _Mending(occasion, function, callees, hints), read_call(occasion, call, callees)
    if new is None or len(completed.arguments) > len(call.arguments):
        remedy = mending.around_a_table(completed)
    return remedy or (mending.remedy(new) if new else None)


def _without_a_bare_adapter(occasion: Occasion, call: CallUse) -> Term:
    node = occasion.document.enclosing(call.place.span, ast.Call)
    value = occasion.in_newest(lambda: occasion.project.types.value(call.function))
    is_inline = node is not None and isinstance(node.func, ast.Call) and len(node.func.args) == 1
    if isinstance(value, Adapted) and value.hints is NO_KEYWORDS and is_inline:
        return value.function
    return call.function


class _Mending:
    def __init__(
        self, occasion: Occasion, function: Term, callees: list[Callee], hints: Hints
    ) -> None:
        """Any adapter that is written needs these `hints`."""
        self._hints = hints
        self._occasion, self._function, self._callees = occasion, function, callees
        self._adaptations = [each.adaptation for each in callees if each.adaptation]

    def remedy(self, call: NewCall) -> Remedy | None:
        if any(self._has_a_namesake(each.name) for each in call.keywords):
            return None
        call, hints = self._completed(call)
        call, hints = self._without_empty_values(call, hints)
        hints = replace(hints, needless=hints.needless | self._idle(call))
        plain = self._plain(call, hints)
        if not any(each._replace(adaptation=None).misfits(plain.use()) for each in self._callees):
            return self._written(plain, None)
        if self._occasion.always(lambda: self._is_adaptable(call.use(), hints)):
            return self._written(call, hints)
        return self._in_words(call)

    def around_a_table(self, call: CallUse) -> Remedy | None:
        """Keywords that come from a table after `**` can't be edited, but can be adapted."""
        node = self._occasion.document.enclosing(call.place.span, ast.Call)
        if node is None or node.args or not node.keywords or call.is_partial or call.positional:
            return None
        if any(self._has_a_namesake(name) for name in call.keywords):
            return None
        if not self._occasion.always(lambda: self._is_adaptable(call, self._hints)):
            return None
        table = Passed("", node.keywords[-1], UNREAD, is_keyword=False)  # it is shown as `...`
        return self._written(NewCall(call, node, (table,)), self._hints)

    def _has_a_namesake(self, name: str) -> bool:
        """Whether one release renames the parameter, and another has both names."""
        spellings = {each.spell(name) for each in self._adaptations} | {name}
        had_the_name = was_renamed = False
        for adaptation in self._adaptations:  # the oldest first
            names = adaptation.signature.names
            if not was_renamed and adaptation.spell(name) != name:
                if not had_the_name:
                    return False  # the name is the new one
                was_renamed = True
            # Before the rename, the two are a parameter and its deprecated twin.
            if was_renamed and len(spellings.intersection(names)) > 1:
                return True
            had_the_name = had_the_name or name in names
        return False

    def _is_adaptable(self, call: CallUse, hints: Hints) -> bool:
        callee = self._occasion.project.callees.adapted(self._function, hints)
        if callee is None or callee.adaptation is None or callee.misfits(call):
            return False
        return Fate.DOUBTFUL not in callee.adaptation.fates(call).values()

    def _completed(self, call: NewCall) -> tuple[NewCall, Hints]:
        """With a value for each parameter that some release requires, if one is at hand.

        Neither None nor an old default is one, since vLLM has come to require it for a reason.
        """
        needless = set()
        for name in self._missing(call):
            rows = [each.bridge for each in self._adaptations]
            implied = [b.neutral[name] for b in rows if name in b.suppliable and name in b.neutral]
            if any(name in b.suppliable and name in b.derived for b in rows):
                continue  # the adapter supplies it
            if implied:
                added, caution = _constant(name, implied[0]), call.caution
            elif name in at_hand(self._occasion.document, call.node) and self._has_come_or_gone(
                name
            ):
                added = Added(name, name)
                caution = f"Your variable {name} is taken to hold what vLLM asks for."
                needless.add(name)
            else:
                continue
            call = replace(call, added=(*call.added, added), caution=caution)
        lacked = {name for name in needless if any(each.lacks(name) for each in self._adaptations)}
        return call, replace(self._hints, needless=frozenset(lacked))

    def _idle(self, call: NewCall) -> set[str]:
        """The arguments that some release refuses, and that make no difference to any other."""
        project = self._occasion.project
        refused = {
            each.name
            for each in call.keywords
            for adaptation in self._adaptations
            if adaptation.fates(call.use()).get(each.name) is Fate.REFUSED
        }
        # Where one goes as another comes, its value may belong in the newcomer.
        required = [each.signature.required for each in self._callees]
        if not refused or any(each - {e.name for e in call.passed} for each in required):
            return set()

        def taken_and_ignored() -> tuple[set[str], set[str]]:
            callee = project.callees.of(self._function)
            if callee is None or project.backend.definers(callee.symbol.last_name):
                return set(), set()
            return set(callee.signature.names), ignored_by_all(project, callee.symbol)

        answers = self._occasion.answers(taken_and_ignored)
        taken = {name for names, _ in answers for name in names}
        read = {name for names, ignored in answers for name in names - ignored}
        return refused & taken - read

    def _has_come_or_gone(self, name: str) -> bool:
        """If every release requires it, the call is likelier misread than wrong."""
        callees = self._occasion.project.callees.possible(self._function)
        return any(name not in each.signature.required for each in callees)

    def _missing(self, call: NewCall) -> list[str]:
        found: dict[str, None] = {}
        for each in self._adaptations:
            keywords = [each.spell(passed.name) for passed in call.keywords]
            count = len(call.use().positional)
            misfits = each.signature.misfits(count, keywords, is_partial=call.written.is_partial)
            # Where one goes as another comes, its value may belong in the newcomer.
            if Fate.REFUSED not in each.fates(call.use()).values():
                found.update({name: None for kind, name in misfits if kind == "missing"})
        return list(found)

    def _default(self, name: str) -> object:
        project = self._occasion.project
        callee = project.callees.of(self._function)
        symbol = callee.symbol if callee else Symbol("")
        if project.api.facts.kind(symbol) == "class":
            return default_of(project.api.classes.constructor(symbol) or (), name)
        return default_of(project.api.facts.params(symbol) or (), name)

    def _without_empty_values(self, call: NewCall, hints: Hints) -> tuple[NewCall, Hints]:
        """An empty value, for a parameter that comes or goes, is taken to ask for nothing."""
        neutral = {}
        for each in call.keywords:
            literal = literal_of(each.literal)
            is_refused = any(
                adaptation.lacks(each.name)
                and each.name in adaptation.bridge.notes
                and not adaptation.bridge.has_stand_in(each.name)
                for adaptation in self._adaptations
            )
            if is_refused and any(is_neutral(literal, empty) for empty in _EMPTY_VALUES):
                neutral[each.name] = literal
        if neutral:
            caution = f"An empty {' or '.join(neutral)} is taken to ask for nothing."
            call = replace(call, caution=caution)
        return call, replace(hints, neutral=neutral)

    def _plain(self, call: NewCall, hints: Hints) -> NewCall:
        for each in call.keywords:
            spellings = {adaptation.spell(each.name) for adaptation in self._adaptations}
            if self._can_be_left_out(call, each, hints):
                call = call.changing(each, replace(each, is_dropped=True))
            elif len(spellings) == 1 and spellings.isdisjoint(one.name for one in call.keywords):
                call = call.changing(each, replace(each, name=spellings.pop()))
        return call

    def _can_be_left_out(self, call: NewCall, passed: Passed, hints: Hints) -> bool:
        """Where a release takes it, that must be the same as its default."""
        name, literal = passed.name, literal_of(passed.literal)
        lacking = [each for each in self._adaptations if each.lacks(name)]
        is_harmless = literal is not UNREAD or syntax.dotted_name(passed.value) is not None
        if not lacking or not is_harmless or self._occasion.document.comments(passed.node):
            return False
        is_dropped = all(each.fates(call.use())[name] is Fate.DROPPED for each in lacking)
        if not is_dropped and name not in hints.neutral:
            return False

        def is_as_without_it() -> bool:
            callee = self._occasion.project.callees.adapted(self._function, self._hints)
            if callee is None or callee.adaptation is None or callee.adaptation.lacks(name):
                return True
            default = self._default(callee.adaptation.spell(name))
            return literal is not UNREAD and is_neutral(literal, default)

        return self._occasion.always(is_as_without_it)

    def _written(self, call: NewCall, hints: Hints | None) -> Remedy | None:
        document, node, caution = self._occasion.document, call.node, call.caution
        edits, function = call.edits(self._occasion), node.func
        if self._function is not call.written.function and isinstance(function, ast.Call):
            function = function.args[0]
        text, shown = document.text_of(function), syntax.in_short(function)
        if hints is not None:
            text, shown = (
                f"{LIBRARY}.adapt_call({each}{_as_code(hints)})" for each in (text, shown)
            )
            if getattr(document.scope_of(node), "name", "").startswith(_TRACED):
                caution = "torch.compile can trace an adapter only if it was made beforehand."
        if edits is not None and text != document.text_of(node.func):
            is_editable = syntax.can_be_extended(document, node) and not document.comments(function)
            edits = [syntax.replacing(document, node.func, text), *edits] if is_editable else None
        if edits == []:
            return None
        return Remedy(shown + call.in_short(), tuple(edits or ()), caution=caution)

    def _in_words(self, call: NewCall) -> Remedy | None:
        """Where only the author can know a value, or what it asks for."""
        shown, added = syntax.in_short(call.node.func), {each.name for each in call.added}
        if missing := [name for name in self._missing(call) if name not in added]:
            call = replace(call, added=tuple(Added(name, "...") for name in missing))
            lacked = [name for name in missing if any(a.lacks(name) for a in self._adaptations)]
            hints = replace(self._hints, needless=frozenset(lacked))
            if self._occasion.always(lambda: self._is_adaptable(call.use(), hints)):
                if lacked:
                    shown = f"{LIBRARY}.adapt_call({shown}{_as_code(hints)})"
                return Remedy(f"Find a value for {', '.join(missing)}: {shown}{call.in_short()}")
        return None


def _constant(name: str, value: object) -> Added:
    if value is None or isinstance(value, str | int | float):
        return Added(name, repr(value), Const(value))
    return Added(name, repr(value), Display("dict", ()) if value == {} else UNREAD)


def _as_code(hints: Hints) -> str:
    names = ", ".join(f'"{name}"' for name in sorted(hints.needless))
    values = ", ".join(f'"{name}": {value!r}' for name, value in hints.neutral.items())
    pairs = ", ".join(f'"{old}": "{new}"' for old, new in hints.renamed.items())
    return (
        (f", hints=[{names}]" if names else "")
        + (f", neutral={{{values}}}" if values else "")
        + (f", renamed={{{pairs}}}" if pairs else "")
    )
