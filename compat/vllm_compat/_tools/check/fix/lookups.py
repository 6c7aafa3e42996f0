"""Write a move that the package's tables lack into the code that looks the name up."""

import ast

from ...index.model.symbols import Symbol
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from . import syntax
from .addresses import Wanted, behind_moves, first_of


def mend_lookup(given: list[Symbol], occasion: Occasion) -> Remedy | None:
    """A call of `resolve` or of `import_first`, with these addresses."""
    head, _, member = given[0].name.partition(".")
    homes = Wanted(occasion, Symbol(given[0].module, head)).to_try()
    addresses = [home.child(member) if member else home for home in homes]
    if not occasion.always(lambda: any(map(occasion.project.api.names.find, addresses))):
        return None
    if len(given) > 1 and not set(given) <= set(addresses):
        return None  # the author's addresses are of more than one definition
    call = occasion.document.enclosing(occasion.place.span, ast.Call)
    if call is None or not all(isinstance(each, ast.Constant) for each in call.args):
        return Remedy(first_of(addresses, '"'))  # it is written elsewhere, and may have other uses
    return _replaced(occasion, call, addresses)


def mend_read_of_moves(occasion: Occasion, node: ast.Attribute) -> Remedy | None:
    wanted = behind_moves(occasion, node.attr) if isinstance(node.ctx, ast.Load) else None
    addresses = wanted.to_try() if wanted else []
    return _replaced(occasion, node, addresses) if addresses else None


def _replaced(occasion: Occasion, node: ast.expr, addresses: list[Symbol]) -> Remedy:
    document = occasion.document
    text = first_of(addresses, syntax.quoted(document, node, "")[0])
    if not syntax.can_be_rewritten(document, node):
        return Remedy(text)
    return Remedy(text, (syntax.replacing(document, node, text),))
