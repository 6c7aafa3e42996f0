"""Mend an address in a string: a patch's target, or a class that is handed to vLLM."""

import ast

from ...index.extract.expressions import last_name
from ...index.model.symbols import Symbol
from ..ask.document import Document
from ..ask.occasion import Occasion
from ..ask.patches import located_by
from ..ask.problems import Remedy
from ..model.knowledge.calls import LIBRARY
from ..model.spans import Edit
from . import syntax
from .addresses import Wanted


def mend_mocked_address(text: str, occasion: Occasion) -> Remedy | None:
    """A patch acts where it is put, so a name that a module only imported stays with it."""
    address = _split(occasion, text)
    name, _, member = address.name.partition(".")
    wanted = Wanted(occasion, Symbol(address.module, name))
    origin = wanted.origin_of(wanted.address)
    if member or origin == wanted.address:
        return _mended(occasion, text, wanted, member)
    module = Wanted(occasion, Symbol(address.module))

    def still_has_it() -> bool:
        home = module.definition()
        return home is not None and occasion.project.api.names.find(home.child(name)) is not None

    if not occasion.always(still_has_it):
        return None
    if plain := module.plain():
        return _replaced(occasion, text, plain=f"{plain.module}.{name}")
    if module.is_followed() and not module.is_resolved():
        return None
    return _replaced(occasion, text, code=f'{_locate(module.address)}.address + ".{name}"')


def mend_handed_address(text: str, occasion: Occasion) -> Remedy | None:
    wanted = Wanted(occasion, _split(occasion, text))
    if copy := wanted.in_a_copy():
        return _replaced(occasion, text, plain=_dotted(copy))
    return _mended(occasion, text, wanted, "")


def _mended(occasion: Occasion, text: str, wanted: Wanted, member: str) -> Remedy | None:
    if not wanted.is_followed():
        return None
    address = wanted.address.child(member) if member else wanted.address
    project = occasion.project
    found = occasion.answers(lambda: located_by(project.types.followed, project, address))
    if None in found:
        return None
    members = {each.name.partition(".")[2] for each in found if each}
    # What merely imports a name is no place for a patch of it.
    homes = {Symbol(each.module, each.name.partition(".")[0]) for each in found if each}
    plain = wanted.plain() if member else homes.pop() if len(homes) == 1 else None
    if plain and len(members) == 1:
        spelling = ".".join(filter(None, [_dotted(plain), members.pop()]))
        return _replaced(occasion, text, plain=spelling)
    if not wanted.is_resolved():
        return None
    return _replaced(occasion, text, code=f"{_locate(address)}.address")


def _locate(address: Symbol) -> str:
    return f'{LIBRARY}.locate("{address}")'


def _dotted(address: Symbol) -> str:
    return str(address).replace(":", ".")


def _split(occasion: Occasion, text: str) -> Symbol:
    """After the longest part that has ever been a module."""
    parts, releases_with = text.split("."), occasion.project.history.releases_with
    for count in range(len(parts), 1, -1):
        if releases_with(module := Symbol(".".join(parts[:count]))):
            return Symbol(module.module, ".".join(parts[count:]))
    return Symbol(parts[0], ".".join(parts[1:]))


def _replaced(occasion: Occasion, text: str, *, plain: str = "", code: str = "") -> Remedy | None:
    document = occasion.document
    shown = code or f'"{plain}"'
    statement = document.enclosing(occasion.place.span, ast.Call, ast.stmt)
    literals = [
        node
        for node in ast.walk(statement or ast.Pass())
        if isinstance(node, ast.Constant) and node.value == text
    ]
    if len(literals) != 1 or not syntax.can_be_rewritten(document, literals[0]):
        return Remedy(shown)  # it is written elsewhere, and may have other uses
    start = document.text.find(text, document.start(literals[0]), document.end(literals[0]))
    if plain and start >= 0:
        return Remedy(shown, (Edit(start, start + len(text), plain),))
    is_early = code and not _is_imported_at_once(document, literals[0])
    caution = "locate() imports the module there, which is earlier than before." if is_early else ""
    return Remedy(shown, (syntax.replacing(document, literals[0], shown),), caution=caution)


def _is_imported_at_once(document: Document, address: ast.Constant) -> bool:
    """A mock imports its target only as it starts, and vLLM a class only where it builds it."""
    call = document.parent(address)
    if not isinstance(call, ast.Call):
        return False
    is_entered = isinstance(document.parent(call), ast.withitem)
    return is_entered or last_name(call.func) in ("import_module", "setattr")
