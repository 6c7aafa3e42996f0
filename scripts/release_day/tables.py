"""What the release did to the tables: renames, names without a place, and changes of meaning."""

from collections.abc import Iterable, Iterator, Mapping

from vllm_compat._tools.check.model.knowledge import meanings
from vllm_compat._tools.index.derive.drift.callers import Pair, Testimony
from vllm_compat._tools.index.model.symbols import Symbol

from .imitations import body_changes
from .interfaces import changes_of
from .items import Item, some
from .step import Step

_MOST_NAMES = 30


def renames(step: Step, heard: Mapping[Pair, Testimony]) -> Iterator[Item]:
    """`heard` is what vLLM's callers say of each rename that was proposed in this release."""
    upheld = {pair for pair, testimony in heard.items() if testimony.upholds(step.release)}
    kinds = {
        "Bridged": upheld,
        "Refused, since a caller passes something else": heard.keys() - upheld,
    }
    for kind, pairs in kinds.items():
        if pairs:
            listed = ", ".join(f"{old} to {new}" for old, new in sorted(pairs))
            yield Item(f"{kind}: {listed}", f"grep '^{step.release}' scripts/bridges/callers.tsv")


def lost_places(step: Step, moved_names: Mapping[str, str]) -> Iterator[Item]:
    """`moved_names` has the latest address of each name of `vllm_compat.moves`."""
    latest = {name: Symbol.parse(address) for name, address in moved_names.items()}
    find = step.api.names.find
    places = {name: step.places(at) for name, at in latest.items() if not step.after(find, at)}
    lost = [name for name, (old, new) in places.items() if old and not new]
    if lost:
        text = f"Names of `moves` with no proven place: {some(sorted(lost), _MOST_NAMES)}"
        yield Item(text, "vllm-compat history NAME")
    if unproven := step.lineages.unproven(step.new):
        table = "compat/vllm_compat/_tools/index/data/moves.tsv"
        yield Item(
            f"Definitions that only resemble one in {step.release}: {len(unproven)}",
            f"sed -n '/^{step.release}$/,/^[0-9]/p' {table} | grep 'none$'",
        )


def anchors(step: Step, known: Iterable[meanings.Meaning]) -> Iterator[Item]:
    """What a known change of meaning is about may have changed again."""
    for meaning in known:
        for address in dict.fromkeys(each for use in meaning.uses for each in _anchors(step, use)):
            old, new = step.places(address)
            if old is None:
                continue
            bodies = body_changes(step, old, new) if new else ""
            if changes := "; ".join(filter(None, [*changes_of(step, address), bodies])):
                yield Item(f"{address.name} {changes}", step.shows(address), (meaning.name,))


def _anchors(step: Step, use: meanings.Use) -> Iterator[Symbol]:
    match use:
        case meanings.Calls(function) | meanings.Replaces(function, of=""):
            name = function
        case meanings.Replaces(member, of=cls):
            name = f"{cls}.{member}"
        case (
            meanings.Reads(member, cls) | meanings.Sets(member, cls) | meanings.Indexes(member, cls)
        ):
            name = f"{cls}.{member}"
        case _:
            return
    head = name.partition(".")[0]
    for module in step.index.homes(head):
        if step.old in step.lineages.defined(Symbol(module, head)):
            yield Symbol(module, name)
