"""The ways in which vLLM calls its own functions, which an override or a patch has to take."""

import functools
import re
from collections.abc import Iterator

from ..model.entries import ClassEntry, Entries, FunctionEntry
from ..model.facts import STORES, Call, calls_table
from ..model.signatures import Signature, parameter_name, signature
from .areas import is_a_model, is_vendored
from .notes import Details, Kind, Note, Row
from .usage import Usage

_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{2,}(?![a-z])")


@functools.cache
def words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORDS.findall(name))


def usage_notes(module: str, entries: Entries, usage: Usage) -> Iterator[Note]:
    is_foreign, is_model = is_vendored(module), is_a_model(module)
    read, called = Kind.READ.value, Kind.CALL.value
    for name in usage.reads:
        yield name, read, is_foreign
    if is_foreign:
        return
    for key, entry in entries.items():
        owner, _, name = key.rpartition(".")
        if isinstance(entry, ClassEntry):
            yield name, Kind.CLASS.value
        elif isinstance(entry, FunctionEntry) and not name.startswith("__"):
            is_bound = bool(owner) and "staticmethod" not in entry.decorators
            yield name, Kind.FUNCTION.value, tuple(map(_bare, entry.params or ())), is_bound
        if owner and isinstance(entry, FunctionEntry):
            yield name, Kind.OWNER.value, owner
    for call in usage.calls:
        if not call.name.startswith("__") and not (is_model and _is_own(call)):
            yield call.name, called, *call[1:], is_model
    for attribute, receiver in usage.stores:
        yield attribute, Kind.STORE.value, receiver


@functools.cache
def _bare(parameter: str) -> str:
    """Only what decides whether a call fits."""
    return parameter_name(parameter) + (" = ..." if " = " in parameter else "")


def _is_own(call: Call) -> bool:
    return ":" in call.receiver


def usage_rows(name: str, details: Details) -> Iterator[Row]:
    for key in _call_keys(name, details):
        yield Row(calls_table(name), key, 1)
    if stores := details[Kind.STORE]:
        yield Row(STORES, name, sorted(receiver for (receiver,) in stores))


def _call_keys(name: str, details: Details) -> Iterator[str]:
    if details[Kind.OWNER] and not all(is_foreign for (is_foreign,) in details[Kind.READ]):
        yield name
    if not details[Kind.CALL]:
        return
    signatures = {signature(texts, skip_first=bound) for texts, bound in details[Kind.FUNCTION]}
    owner_words = {word for (owner,) in details[Kind.OWNER] for word in words(owner)}
    is_class = bool(details[Kind.CLASS])
    for receiver, count, keywords, is_partial, is_model in details[Kind.CALL]:
        call = Call(name, receiver, count, keywords, is_partial)
        if is_class:
            yield str(call._replace(receiver=""))
        elif any(_says_more(call, each) for each in signatures):
            # A receiver is worth keeping only if it hints at the class.
            is_hint = not receiver or _is_own(call) or words(receiver) & owner_words
            yield str(call if is_hint else call._replace(receiver="?"))
        elif call.receiver and not is_model and not signatures:
            yield name  # perhaps a hook that only plugins define


def _says_more(call: Call, declared: Signature) -> bool:
    """Whether the call does more than pass the required arguments by position, and fits."""
    if not call.keywords and call.num_positional <= len(declared.required):
        return False
    return not declared.misfits(call.num_positional, call.keywords, is_partial=call.is_partial)
