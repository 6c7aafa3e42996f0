"""What makes any mender's edits unsafe."""

from collections import Counter
from collections.abc import Iterator, Sequence
from tokenize import TokenError

from ..ask.document import Document
from ..ask.guesses import Guess, guesses_in
from ..ask.occasion import Occasion
from ..model.spans import Edit
from ..model.terms import Term
from ..model.uses import Place, ScannedModule


def terms_by_place(module: ScannedModule) -> dict[Place, list[Term]]:
    """What the rules took to be vLLM's at each place."""
    found: dict[Place, list[Term]] = {}
    for place, term in _subjects(module):
        found.setdefault(place, []).append(term)
    return found


def _subjects(module: ScannedModule) -> Iterator[tuple[Place, Term]]:
    for attribute, places in module.attributes:
        yield from ((place, attribute) for place in places)
    for function, calls in module.calls:
        yield from ((call.place, function) for call in calls)
    for stores in module.stores.values():
        yield from ((store.place, store.owner) for store in stores)
    yield from ((each.place, each.value) for each in module.unpackings)


def guess_behind(occasion: Occasion, terms: Sequence[Term]) -> Guess | None:
    guesses = guesses_in(occasion.project)
    found = occasion.answers(lambda: [guesses.behind(term) for term in terms])
    made = [guess for each in found for guess in each if guess]
    return Guess.WRONG if Guess.WRONG in made else next(iter(made), None)


def lost_comment(document: Document, edits: Sequence[Edit]) -> str:
    if not any("#" in document.text[each.start : each.end] for each in edits):
        return ""
    try:
        lost = Counter(document.all_comments()) - Counter(document.all_comments(edits))
    except (SyntaxError, TokenError):
        return ""  # the file is left alone for that, with its name
    return "A comment is dropped." if lost else ""
