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


class Original(NamedTuple):
    """vLLM's function in one release, and how vLLM calls it."""

    signature: Signature
    params: Sequence[str]
    calls: Sequence[Call]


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
        self._lacked = [name for name in lacked if name not in own.names]

    def forwarding_by_name(self) -> Remedy | None:
        """If every release has the parameters."""
        if not all({*self._lacked} <= {*each.signature.names} for each in self._originals):
            return None
        if not self._forwards or not self._do_forwards_fit(self._lacked):
            return None
        passed = [f"{name}={name}" for name in self._lacked]
        return self._remedy(self._declaring(self._lacked, is_exact=True), passed)

    def forwarding_the_rest(self) -> Remedy | None:
        arguments, own = self._node.args, self._signature([])
        is_free = syntax.names_in(self._node).isdisjoint(["args", "kwargs"]) and not arguments.kwarg
        if not self._lacked or not self._forwards or not is_free:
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
            if is_possible and self._fits(additions) and self._do_forwards_fit(self._lacked):
                return self._remedy(additions, rest)
        return None

    def doing_without(self) -> Remedy | None:
        """For one that passes nothing on. Ignoring any other argument could hide a wrong result.

        A switch that is off by default asks for a feature, so it is refused.
        """
        switches = [name for name in self._lacked if self._default(name) is False]
        advisory = ADVISORY_PARAMETERS.get(self._node.name, ())
        switches = [name for name in switches if name not in advisory]
        handled = [name for name in self._lacked if name in (*switches, *advisory)]
        problem = self._occasion.problem
        named = [name for name in (problem.name, *problem.more_names) if name in self._lacked]
        if self._forwards or not set(named).intersection(handled):
            return self._in_words(named)
        remedy = self._remedy(self._declaring(handled, is_exact=False), [])
        if remedy is None:
            return None
        remedy = remedy._replace(is_whole={*named} <= {*handled})
        if not switches:
            return remedy

        step, lines = self._indentation_step(), []
        for name in switches:
            lines += [f"if {name}:", f'{step}raise NotImplementedError("{name} is not supported.")']
        body = without_docstring(self._node.body)
        refusal = syntax.preceding(self._occasion.document, body[0], lines) if body else None
        return remedy._replace(
            text=f"{remedy.text}  # and raise NotImplementedError if {' or '.join(switches)}",
            edits=(*remedy.edits, refusal) if refusal else (),
            caution=f"{self._node.name}() now refuses {' and '.join(switches)}.",
        )

    def _in_words(self, names: list[str]) -> Remedy | None:
        remedy = self._remedy(self._declaring(names, is_exact=False), [])
        if remedy is None:
            return None
        return Remedy(f"{remedy.text}  # and do with {', '.join(names)} what vLLM's own code does")

    def _indentation_step(self) -> str:
        document = self._occasion.document
        outer, inner = (
            document.indentation(document.start(n)) for n in (self._node, self._node.body[0])
        )
        return (inner or "").removeprefix(outer or "") or "    "

    def _default(self, name: str) -> object:
        """UNREAD if vLLM's is no literal, or differs between releases."""
        having = [each for each in self._originals if name in each.signature.names]
        defaults = [default_of(each.params, name) for each in having]
        return defaults[0] if all(repr(each) == repr(defaults[0]) for each in defaults) else UNREAD

    def _declaring(self, lacked: list[str], *, is_exact: bool) -> list[_Addition] | None:
        """In vLLM's own place if that is one place, or else after the function's own."""
        if not lacked or syntax.names_in(self._node).intersection(lacked):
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
        candidates = [in_place, [_Addition(end, [*texts.values()])], [_Addition(end, optional)]]
        left = set(self._lacked).difference(lacked)
        return next((each for each in candidates if each and self._fits(each, left)), None)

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
        for upstream, _, calls in self._originals:
            swap = if_positional(reordered(own, upstream), upstream, calls)
            if swap or any(name not in left for name in gaps(own, upstream, calls)):
                return False
        return True

    def _do_forwards_fit(self, added: Sequence[str]) -> bool:
        """Whether each of its calls of the original binds as before, with these keywords more."""
        own = self._signature([]).positional
        for call in self._forwards:
            keywords = [each.arg or "" for each in call.keywords]
            if "" in keywords or any(isinstance(each, ast.Starred) for each in call.args):
                return False
            arguments = call.args[self._num_unnamed_in(call) :]
            for upstream, _, _ in self._originals:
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
