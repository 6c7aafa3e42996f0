"""What torch and vLLM's decorators make of a call of a layer, or of its class."""

from dataclasses import replace

from ...index.model.signatures import Signature, signature
from ...index.model.symbols import Symbol
from ..model.knowledge.vllm import COMPILED_KEYWORDS, OP_BASES, OP_FORWARDS
from ..model.terms import Attr, Call, Choice, Const, Term
from ..types.annotations import origin_term
from ..types.backend import Backend
from ..types.types import Types
from ..types.values import Instance, Method, Ref, SelfInstance, Value


def when_compiled(taken: Signature) -> Signature:
    """`support_torch_compile` takes these keywords itself, and passes on all others."""
    added = tuple(name for name in COMPILED_KEYWORDS if name not in taken.names)
    required = taken.required.difference(COMPILED_KEYWORDS)
    return replace(taken, keyword_only=taken.keyword_only + added, required=required)


def forward_of(backend: Backend, types: Types, layer: Term) -> Method | None:
    """What calling the layer runs. A subclass's takes other arguments, so it must be of none."""
    found, api = types.value(layer), types.api
    if not isinstance(found, Instance) or "Module" not in api.classes.foreign_bases(found.symbol):
        return None
    if types.member_of(found, "__call__") or not is_exact(backend, types, layer):
        return None
    forward = types.member_of(found, "forward")
    if forward and forward.name.partition(".")[0] in OP_BASES:
        forward = _dispatched(types, found)
    return Method(forward, found) if forward and types.is_method(forward) else None


def _dispatched(types: Types, op: Value) -> Symbol | None:
    """One of an op's implementations, if they all take the same."""
    members = filter(None, (types.member_of(op, name) for name in OP_FORWARDS))
    own = [each for each in members if each.name.partition(".")[0] not in OP_BASES]
    taken = {signature(types.api.facts.params(each) or ()) for each in own}
    return own[0] if len(taken) == 1 else None


def is_exact(backend: Backend, types: Types, layer: Term) -> bool:
    """Whether it is of no subclass: it is built there, or in the class that holds it."""
    if not isinstance(layer, Attr):
        return _is_built(types, layer)
    owner = types.value(layer.owner)
    member = types.member_of(owner, layer.name) if isinstance(owner, SelfInstance) else None
    if member is None or member.module in backend.modules:
        return member is not None and _is_built(types, backend.term_of(member))
    return _is_built(types, origin_term(member, types.api.facts.value(member) or ""))


def _is_built(types: Types, term: Term) -> bool:
    if isinstance(term, Choice):
        sides = (side for side in (term.if_true, term.if_false) if side is not Const(None))
        return all(_is_built(types, side) for side in sides)
    cls = types.value(term.function) if isinstance(term, Call) else None
    return isinstance(cls, Ref) and types.api.facts.kind(cls.symbol) == "class"
