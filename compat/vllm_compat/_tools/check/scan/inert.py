"""The terms that no release can affect, such as `torch.zeros(n).shape`. Their uses aren't kept."""

import re

from ..model.knowledge.meanings import KV_CACHE_PARAMETERS
from ..model.knowledge.python import UNRELATED_PACKAGES
from ..model.terms import (
    UNREAD,
    And,
    Annotated,
    Attr,
    Call,
    Compare,
    Const,
    Display,
    Global,
    Import,
    Item,
    Narrowed,
    Not,
    Or,
    Other,
    Parameter,
    Subscript,
    Table,
    Term,
    Unread,
    Unspelt,
)
from .addresses import Addresses

_FIRST_NAMES = re.compile(r"(?<![\w.])[^\W\d]\w*")


class InertTerms(dict[Term, bool]):
    """Whether each term is inert, whatever the backend's other files hold."""

    def __init__(self, module: str, addresses: Addresses) -> None:
        self._module, self._addresses = module, addresses

    def __missing__(self, term: Term) -> bool:
        is_inert = self[term] = self._judge(term)
        return is_inert

    def _judge(self, term: Term) -> bool:
        match term:
            case Attr():
                return self[term.owner]
            case Global():
                return self._is_inert_name(term.name)
            case Call():
                # A plain function such as `sorted` may give back what it gets.
                passed = () if isinstance(term.function, Attr) else term.arguments
                return self[term.function] and all(self[each] for each in passed)
            case Parameter(_, _, _, name) if name in KV_CACHE_PARAMETERS:
                return False  # the release decides its axes
            case Parameter(_, inner):
                return inner is not UNREAD and self[inner]  # callers may give it a type
            case Subscript(inner) | Item(inner) | Narrowed(_, inner):
                return self[inner]
            case Annotated(module, text) if module == self._module:
                return all(map(self._is_inert_name, _FIRST_NAMES.findall(text)))
            case Import(address):
                return address.module.partition(".")[0] in UNRELATED_PACKAGES
            case Display(_, items) | Or(items) | Table(_, items):
                return all(self[each] for each in items)
            case Unread() | Other() | Const() | Unspelt():
                return True
            case Compare() | Not() | And():
                return True
        return False

    def _is_inert_name(self, name: str) -> bool:
        package = self._addresses.sole_package(name)
        return package == "builtins" or package in UNRELATED_PACKAGES
