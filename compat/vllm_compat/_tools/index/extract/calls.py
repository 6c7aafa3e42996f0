"""The ways in which vLLM calls its own functions, which an override or a patch has to take."""

import functools
import re
from collections import defaultdict
from collections.abc import Mapping

from ..model.entries import ClassEntry, Entries, FunctionEntry
from ..model.facts import STORES, Call, Tables, calls_table
from ..model.signatures import Signature, signature
from .areas import is_a_model, is_vendored
from .usage import Usage

_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{2,}(?![a-z])")


@functools.cache
def words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORDS.findall(name))


def usage_tables(entries: Mapping[str, Entries], usages: Mapping[str, Usage]) -> Tables:
    """Both mappings are by module."""
    own = [name for name in usages if not is_vendored(name)]
    signatures: dict[str, set[Signature]] = defaultdict(set)
    owner_words: dict[str, set[str]] = defaultdict(set)
    classes = set()
    for module in own:
        for key, entry in entries[module].items():
            owner, _, name = key.rpartition(".")
            if isinstance(entry, ClassEntry):
                classes.add(name)
            elif isinstance(entry, FunctionEntry):
                is_bound = bool(owner) and "staticmethod" not in entry.decorators
                signatures[name].add(signature(entry.params or (), skip_first=is_bound))
                if owner:
                    owner_words[name] |= words(owner)

    keys, stores = set(), defaultdict(set)
    for module in own:
        usage, is_model = usages[module], is_a_model(module)
        keys |= usage.reads & owner_words.keys()
        for call in usage.calls:
            is_own = ":" in call.receiver
            if call.name.startswith("__") or (is_model and is_own):
                continue
            if call.name in classes:
                keys.add(str(call._replace(receiver="")))
            elif any(_says_more(call, each) for each in signatures.get(call.name, ())):
                # A receiver is worth keeping only if it hints at the class.
                is_hint = is_own or words(call.receiver) & owner_words.get(call.name, set())
                keys.add(str(call if is_hint else call._replace(receiver=call.receiver and "?")))
            elif call.receiver and not is_model and call.name not in signatures:
                keys.add(call.name)  # perhaps a hook that only plugins define
        for attribute, receiver in usage.stores:
            stores[attribute].add(receiver)

    tables: Tables = defaultdict(dict)
    for key in keys:
        tables[calls_table(key.partition(" ")[0])][key] = 1
    tables[STORES] = {attribute: sorted(receivers) for attribute, receivers in stores.items()}
    return dict(tables)


def _says_more(call: Call, declared: Signature) -> bool:
    """Whether the call fits, and does more than pass the required arguments by position."""
    if declared.misfits(call.num_positional, call.keywords, is_partial=call.is_partial):
        return False
    return bool(call.keywords) or call.num_positional > len(declared.required)
