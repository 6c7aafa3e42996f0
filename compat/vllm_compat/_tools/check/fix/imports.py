"""Mend `from module import names`."""

import ast
import re
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from ...index.model.symbols import Symbol, is_vllm
from ..ask.document import Document
from ..ask.guesses import Guess, guesses_in
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..model.doubts import Doubt
from ..model.knowledge.vllm import LOGGER
from ..model.spans import Edit
from ..types.overlay import MOVES
from ..types.own_names import Sets
from . import modules, syntax
from .addresses import Wanted, behind_moves
from .listings import names_of

_MODULE = re.compile(r"from(?:\s|\\)+([\w.]+)")


class Move(NamedTuple):
    """Where one of the statement's names is to come from."""

    place: int
    local: str
    source: Symbol | None
    """Without one, `lookup` gives it."""
    lookup: str = ""
    caution: str = ""


def mend_import(occasion: Occasion) -> Remedy | None:
    """One remedy for all the statement's names, so that each of its findings has the same edits."""
    statement = occasion.document.enclosing(occasion.place.span, ast.Import, ast.ImportFrom)
    if isinstance(statement, ast.Import):
        return modules.mend_plain_import(occasion, statement)
    if not isinstance(statement, ast.ImportFrom) or statement.level or not statement.module:
        return None
    if not is_vllm(statement.module) and statement.module != MOVES:
        return None

    moves, stuck = [], []
    own_names = guesses_in(occasion.project).own_names
    for place, alias in enumerate(statement.names):
        address = Symbol(statement.module, alias.name.replace("*", ""))
        if occasion.always(partial(occasion.project.api.names.find, address)):
            continue
        is_ours, sets = address.module == MOVES, own_names.sets(address)
        wanted = behind_moves(occasion, address.name) if is_ours else Wanted(occasion, address)
        if wanted is None or sets is Sets.YES or _is_silenced(occasion, statement, alias):
            stuck.append(alias.name)
        elif move := _move(occasion, wanted, place, alias):
            moves.append(move._replace(caution=Guess.SET.value) if sets is Sets.MAYBE else move)
        elif address.name and not wanted.address.name:
            return modules.mend_by_uses(occasion, statement, alias, wanted)
        else:
            stuck.append(alias.name)
    if stuck == ["*"] and Wanted(occasion, Symbol(statement.module)).is_followed():
        return Remedy("Import the names that you use in place of *, and --fix can mend those.")
    if not moves or (occasion.problem.name in stuck):
        return None
    own = [each for each in moves if statement.names[each.place].name == occasion.problem.name]
    if own:  # a neighbour's risk isn't this finding's
        moves = [each for each in moves if each.caution == own[0].caution]
    text = "; ".join(_lines(moves))
    return Remedy(
        f"{text}  # and nothing stands in for {', '.join(stuck)}." if stuck else text,
        _claiming(occasion.document, statement, moves),
        caution=next((each.caution for each in moves if each.caution), ""),
        is_whole=not stuck or occasion.problem.name != statement.module,
        alone=_claiming(occasion.document, statement, own) if own else (),
    )


def _is_silenced(occasion: Occasion, statement: ast.ImportFrom, alias: ast.alias) -> bool:
    """A comment on the statement's first line would have silenced this finding too."""
    is_apart = alias.lineno != statement.lineno and alias.name != occasion.problem.name
    return is_apart and occasion.is_silenced(alias.lineno)


def _claiming(document: Document, statement: ast.ImportFrom, moves: list[Move]) -> tuple[Edit, ...]:
    """With an edit of its first word, so that other moves out of it wait for the next pass."""
    edits, start = moving(document, statement, moves), document.start(statement)
    if any(each.start <= start < each.end for each in edits):
        return tuple(edits)
    return (Edit(start, start + len("from"), "from"), *edits)


def _move(occasion: Occasion, wanted: Wanted, place: int, alias: ast.alias) -> Move | None:
    local, source = alias.asname or alias.name, wanted.importable()
    if alias.name == "*":
        return Move(place, local, source.child("*")) if source else None
    if source and not source.name:
        package, _, name = source.module.rpartition(".")
        source = Symbol(package, name)
    if source:
        return Move(place, local, source)
    if occasion.problem.doubt is not Doubt.TYPING and (lookup := wanted.lookup()):
        return Move(place, local, None, lookup)
    if alias.name == LOGGER.name and Wanted(occasion, LOGGER).is_at(LOGGER):
        caution = f"The log's records will bear the name {LOGGER.module}."
        return Move(place, local, LOGGER, caution=caution)
    return None


def _lines(moves: list[Move]) -> list[str]:
    by_module, resolved = defaultdict(list), []
    for move in moves:
        if move.source:
            by_module[move.source.module].append(syntax.aliased(move.source.name, move.local))
        else:
            resolved.append(f"{move.local} = {move.lookup}")
    imports = [f"from {module} import {', '.join(names)}" for module, names in by_module.items()]
    return imports + resolved


def moving(document: Document, statement: ast.ImportFrom, moves: list[Move]) -> list[Edit]:
    """If every name leaves, the statement stays for those that go to the first one's module."""
    sources = [each.source.module for each in moves if each.source]
    spelt = _MODULE.match(document.text, document.start(statement))
    edits = []
    if len(moves) == len(statement.names) and (not sources or spelt is None):
        return [syntax.in_place_of(document, statement, _lines(moves))]
    is_emptied = len(moves) == len(statement.names)
    home = sources[0] if is_emptied else statement.module
    if spelt and is_emptied:
        edits.append(Edit(spelt.start(1), spelt.end(1), sources[0]))
    leaving = []
    for move in moves:
        alias = statement.names[move.place]
        if move.source is None or move.source.module != home:
            leaving.append(move)
        elif move.source.name != alias.name:
            text = syntax.aliased(move.source.name, move.local)
            edits.append(syntax.replacing(document, alias, text))
    if not leaving:
        return edits
    listing, commented = names_of(document, statement), []
    if syntax.has_own_lines(document, statement) and listing.is_in_parentheses:
        commented = [each for each in leaving if listing.comment_of(each.place)]
    others = [each for each in leaving if each not in commented]
    lines = [*_lines(others), *(_lines([e])[0] + listing.comment_of(e.place) for e in commented)]
    edits += listing.without_lines([each.place for each in commented])
    edits += listing.without([each.place for each in others])
    return [*edits, syntax.following(document, statement, lines)]
