"""Give one of the backend's functions the parameters that vLLM passes to it."""

import ast
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ...index.extract.functions import parameter_texts, without_docstring
from ...index.model.facts import Call
from ...index.model.signatures import Signature, parameter_name, signature
from ..ask.document import Function
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..ask.relays import default_of
from ..ask.stand_ins import gaps, if_positional, reordered
from ..model.knowledge.vllm import ADVISORY_PARAMETERS
from ..model.spans import Edit
from ..model.terms import UNREAD
from . import syntax
from .listings import arguments_of, parameters_of
from .variables import is_local, sees_its_keywords


class Original(NamedTuple):
    """vLLM's function in one release, and how vLLM calls it."""

    signature: Signature
    params: Sequence[str]
    calls: Sequence[Call]
    ignored: Collection[str] | None
    """The parameters that make no difference to it. None if its body isn't known."""


class _Addition(NamedTuple):
    place: int
    """Among the function's parameters as they are written."""
    texts: list[str]


class StandIn:
    """An override or a patch."""

    def __init__(
        self,
        occasion: Occasion,
        node: Function,
        original: Callable[[], Original | None],
        *,
        num_unnamed: int,
        forwards: Sequence[ast.Call],
        is_called_by_backend: bool,
    ) -> None:
        """`num_unnamed` counts `self` and the like. `forwards` are its calls of the original."""
        self._occasion, self._node, self._forwards = occasion, node, forwards
        self._params, self._num_unnamed = parameter_texts(node.args), num_unnamed
        self._is_called_by_backend = is_called_by_backend
        self._originals = [each for each in occasion.answers(original) if each]
        own, lacked = self._signature([]), dict[str, None]()
        for each in self._originals:
            found = gaps(own, each.signature, each.calls)
            lacked.update({name: None for name in each.signature.names if name in found})
        self.lacked = [name for name in lacked if name not in own.names]

    def forwarding_by_name(self) -> Remedy | None:
        """If every release has the parameters."""
        if not all({*self.lacked} <= {*each.signature.names} for each in self._originals):
            return None
        if not self._forwards or not self._do_forwards_fit(self.lacked):
            return None
        if syntax.names_in(self._node).intersection(self.lacked):
            return None
        passed = [f"{name}={name}" for name in self.lacked]
        return self._remedy(self._declaring(self.lacked, is_exact=True), passed)

    def forwarding_the_rest(self) -> Remedy | None:
        arguments, own = self._node.args, self._signature([])
        is_free = syntax.names_in(self._node).isdisjoint(["args", "kwargs"]) and not arguments.kwarg
        if not self.lacked or not self._forwards or not is_free:
            return None
        passes_all_in_order = (
            not own.takes_args
            and not own.keyword_only
            and all(
                len(call.args) - self._num_unnamed_in(call) == len(own.positional)
                and not call.keywords
                for call in self._forwards
            )
        )
        for rest in (["**kwargs"], ["*args", "**kwargs"]):
            additions = [_Addition(len(self._params), rest)]
            is_possible = passes_all_in_order or "*args" not in rest
            if is_possible and self._fits(additions) and self._do_forwards_fit(self.lacked):
                return self._remedy(additions, rest)
        return None

    def doing_without(self) -> Remedy | None:
        """For one that passes nothing on. It takes all that it lacks in one edit, if it can."""
        problem = self._occasion.problem
        named = [name for name in (problem.name, *problem.more_names) if name in self.lacked]
        if self._forwards or not named:
            return self._in_words(named)
        if self.can_ignore() and (remedy := self._taking(self.lacked)):
            return remedy
        handled = [name for name in self.lacked if name in self._advisory or self._is_off(name)]
        if set(named).intersection(handled) and (remedy := self._taking(handled)):
            return remedy._replace(is_whole={*named} <= {*handled})
        return self._in_words(named)

    def can_ignore(self) -> bool:
        """Not if an argument that it lacks may be one that it takes, under another name."""
        if self._forwards or not self.lacked:
            return False
        own, had, lost = self._signature([]), set[str](), set[str]()
        earlier = [e for e in self._originals if not {*self.lacked} <= {*e.signature.names}]
        for upstream, _, _, ignored in self._originals:
            counterparts = _counterparts(own, upstream)
            kept = {ours for ours, theirs in counterparts.items() if theirs not in self.lacked}
            had |= kept
            if not set(self.lacked).isdisjoint(upstream.names):
                if ignored is None:
                    return False
                lost |= set(own.names) - kept
        its_own = set(own.names) - had - own.required if earlier else set()
        return lost <= its_own

    def caution_about(self, names: Sequence[str]) -> str:
        """What to review once it takes these arguments, and does nothing with them."""
        used = [name for name in names if not self._is_idle(name)]
        if not used:
            return ""
        listed = " and ".join(used)
        return f"{self._node.name}() ignores {listed}. Review what vLLM's own code does with that."

    @property
    def _advisory(self) -> Sequence[str]:
        return ADVISORY_PARAMETERS.get(self._node.name, ())

    def _is_idle(self, name: str) -> bool:
        having = [each for each in self._originals if name in each.signature.names]
        is_ignored = bool(having) and all(name in (each.ignored or ()) for each in having)
        return is_ignored or name in self._advisory

    def _is_off(self, name: str) -> bool:
        """A switch that is off by default asks for a feature."""
        return self._default(name) is False and not self._is_idle(name)

    def _taking(self, names: list[str]) -> Remedy | None:
        remedy = self._remedy(self._declaring(names, is_exact=False), [])
        if remedy is None or sees_its_keywords(self._node):
            return None
        function, document = self._node.name, self._occasion.document
        # An argument that it overwrites is ignored, whatever it asks for.
        switches = [e for e in names if self._is_off(e) and not is_local(self._node, e)]
        valued = [name for name in names if name not in switches and not self._is_idle(name)]
        notes = [_do_as_vllm(valued)] if valued else []
        edits, cautions = list(remedy.edits), [self.caution_about(valued)]
        if switches:
            step, lines = syntax.indentation_step(document, self._node), []
            for name in switches:
                lines.append(f"if {name}:")
                lines.append(f'{step}raise NotImplementedError("{name} is not supported.")')
            body = without_docstring(self._node.body)
            refusal = syntax.preceding(document, body[0], lines) if body else None
            edits = [*edits, refusal] if refusal else []
            notes.append(f"raise NotImplementedError if {' or '.join(switches)}")
            cautions.append(f"{function}() now refuses {' and '.join(switches)}.")
        text = f"{remedy.text}  # and {', and '.join(notes)}" if notes else remedy.text
        return Remedy(text, tuple(edits), caution=" ".join(filter(None, cautions)))

    def _in_words(self, names: list[str]) -> Remedy | None:
        remedy = self._remedy(self._declaring(names, is_exact=False), [])
        return Remedy(f"{remedy.text}  # and {_do_as_vllm(names)}") if remedy else None

    def _default(self, name: str) -> object:
        """UNREAD if vLLM's is no literal, or differs between releases."""
        having = [each for each in self._originals if name in each.signature.names]
        defaults = [default_of(each.params, name) for each in having]
        return defaults[0] if all(repr(each) == repr(defaults[0]) for each in defaults) else UNREAD

    def _declaring(self, lacked: list[str], *, is_exact: bool) -> list[_Addition] | None:
        """In vLLM's own place if that is one place, or else after the function's own."""
        used = syntax.names_in(self._node).intersection(lacked)
        if not lacked or not all(is_local(self._node, name) for name in used):
            return None
        texts = {}
        for name in lacked:
            is_required = all(name in each.signature.required for each in self._originals)
            default = self._default(name)
            if is_required and not self._is_called_by_backend:
                texts[name] = name
            elif default is UNREAD and is_exact:
                return None  # None would be passed on in place of vLLM's default
            else:
                texts[name] = f"{name}={None if default is UNREAD else default!r}"
        names = [parameter_name(text) for text in self._params]
        end = next((at for at, name in enumerate(names) if name.startswith("*")), len(names))
        in_place = self._in_vllms_order(texts, names)
        optional = [text if "=" in text else f"{text}=None" for text in texts.values()]
        at_the_end = [[_Addition(end, [*texts.values()])], [_Addition(end, optional)]]
        keyword_only = self._keyword_only(optional, names)
        candidates = [in_place, *at_the_end]
        if self._signature([]).takes_args:
            candidates = [keyword_only]  # one before `*args` would take the first of those
        elif not is_exact and not self._is_in_step(at_the_end[1]):
            candidates = [in_place, keyword_only, *at_the_end]
        left = set(self.lacked).difference(lacked)
        return next((each for each in candidates if each and self._fits(each, left)), None)

    def _keyword_only(self, texts: list[str], names: list[str]) -> list[_Addition]:
        has_a_star = any(name.startswith("*") and not name.startswith("**") for name in names)
        place = len(names) - self._signature([]).takes_kwargs
        return [_Addition(place, texts if has_a_star else ["*", *texts])]

    def _is_in_step(self, additions: Sequence[_Addition]) -> bool:
        """If not, a call by position that the index lacks would give it the wrong arguments."""
        own = self._signature(additions)
        return not any(reordered(own, each.signature) for each in self._originals)

    def _in_vllms_order(self, texts: dict[str, str], names: list[str]) -> list[_Addition] | None:
        orders = {each.signature.positional for each in self._originals}
        order = orders.pop()
        if orders or self._is_called_by_backend or not {*texts} <= {*order}:
            return None
        additions: dict[int, list[str]] = {}
        for name in filter(texts.__contains__, order):
            earlier = [each for each in order[: order.index(name)] if each not in texts]
            additions.setdefault(self._num_unnamed + len(earlier), []).append(texts[name])
        if max(additions) > len(names) or "/" in names:
            return None
        return [_Addition(*pair) for pair in additions.items()]

    def _with(self, additions: Sequence[_Addition]) -> list[str]:
        params = list(self._params)
        for place, texts in sorted(additions, reverse=True):
            params[place:place] = [text.replace("=", " = ", 1) for text in texts]
        return params

    def _signature(self, additions: Sequence[_Addition]) -> Signature:
        params = self._with(additions)
        num_unnamed = sum(not text.startswith("*") for text in params[: self._num_unnamed])
        return signature(tuple(params[num_unnamed:]))

    def _fits(self, additions: Sequence[_Addition], left: Collection[str] = ()) -> bool:
        """Whether it takes all that vLLM passes, other than what is `left` for its author."""
        own = self._signature(additions)
        required = [name in own.required for name in own.positional]
        if required != sorted(required, reverse=True):
            return False  # Python refuses a parameter without a default after one with it
        for upstream, _, listed, _ in self._originals:
            calls = [*listed, *self._unlisted_calls(upstream)]
            swap = if_positional(reordered(own, upstream), upstream, calls)
            if swap or any(name not in left for name in gaps(own, upstream, calls)):
                return False
        return True

    def _unlisted_calls(self, upstream: Signature) -> list[Call]:
        """The index leaves out a call that only gives the required arguments, by position.

        There is none if the function has never taken those in vLLM's order.
        """
        own = self._signature([]).positional
        required = [name for name in upstream.positional if name in upstream.required]
        old = [name for name in required if name not in self.lacked]
        pairs = zip(own, old, strict=False)
        is_in_order = all(ours == theirs or ours not in upstream.names for ours, theirs in pairs)
        if not is_in_order or len(old) > len(own):
            return []
        return [Call(self._node.name, "", len(required), (), False)]

    def _do_forwards_fit(self, added: Sequence[str]) -> bool:
        """Whether each of its calls of the original binds as before, with these keywords more."""
        own = self._signature([]).positional
        for call in self._forwards:
            keywords = [each.arg or "" for each in call.keywords]
            if "" in keywords or any(isinstance(each, ast.Starred) for each in call.args):
                return False
            arguments = call.args[self._num_unnamed_in(call) :]
            for upstream in (each.signature for each in self._originals):
                more = [name for name in added if name in upstream.names]
                if upstream.misfits(len(arguments), [*keywords, *more]):
                    return False
                if upstream.positional[: len(arguments)] != own[: len(arguments)]:
                    return False
        return True

    def _num_unnamed_in(self, call: ast.Call) -> int:
        """1 for `Base.method(self, ...)`."""
        unnamed = [parameter_name(text) for text in self._params[: self._num_unnamed]]
        return int(bool(call.args) and syntax.dotted_name(call.args[0]) in unnamed[-1:])

    def _remedy(self, additions: list[_Addition] | None, passed: list[str]) -> Remedy | None:
        document = self._occasion.document
        listing = parameters_of(document, self._node)
        if additions is None or listing is None:
            return None
        edits: list[Edit] = [listing.inserting(*each) for each in additions]
        for call in self._forwards if passed else ():
            arguments = arguments_of(document, call)
            if arguments is None:
                return None
            edits.append(arguments.inserting(len(arguments.slots), passed))
        new = {parameter_name(text): text for each in additions for text in each.texts}
        shown = [
            new.get(parameter_name(each), parameter_name(each) + ("=..." if " = " in each else ""))
            for each in self._with(additions)
        ]
        text = f"def {self._node.name}({', '.join(shown)})"
        if passed:
            text += f"  # and pass on {', '.join(passed)}"
        return Remedy(text, tuple(edits))


def _counterparts(own: Signature, upstream: Signature) -> dict[str, str]:
    """By our parameter, vLLM's of that name, or else another that is in its position."""
    pairs = zip(own.positional, upstream.positional, strict=False)
    by_position = {ours: theirs for ours, theirs in pairs if theirs not in own.names}
    return by_position | {name: name for name in own.names if name in upstream.names}


def _do_as_vllm(names: Sequence[str]) -> str:
    return f"do with {', '.join(names)} what vLLM's own code does"
