"""Merge inside one logical line."""

from __future__ import annotations

import tokenize
from collections.abc import Sequence
from typing import NamedTuple

from .aligning import are_alike
from .lines import Line, parsed
from .listing import has_item_per_line, written
from .lists import Item, merged_items
from .parts import CONJUNCTION, Kind, Part, key_of
from .tokens import shifted

_VALUES = (Kind.EXPRESSION, Kind.FORMULA, Kind.CALL, Kind.CONJUNCTION)


class Codes(NamedTuple):
    """A line with each conflict settled for the project, and for vLLM. Equal if it has none."""

    for_own: str
    for_new: str


class _Piece(NamedTuple):
    text: str
    # The syntax that the text is meant to have.
    key: str


def merged_code(own: Line, base: Line, new: Line) -> Codes:
    """The result has the indentation of `own`."""
    if new.key in (base.key, own.key):
        return Codes(own.code, own.code)
    new_code = shifted(new.code, new.indent, own.indent)
    if own.code == shifted(base.code, base.indent, own.indent):
        return Codes(new_code, new_code)
    if own.key != base.key and not (are_alike(base, own) and are_alike(base, new)):
        return Codes(own.code, new_code)
    roots = own.syntax.root, base.syntax.root, parsed(new_code).root
    for_own, for_new = _checked(*roots, favours_own=True), _checked(*roots, favours_own=False)
    if for_own is not None and for_new is not None:
        return Codes(for_own, for_new)
    return Codes(new_code if own.key == base.key else own.code, new_code)


def _checked(own: Part, base: Part, new: Part, favours_own: bool) -> str | None:
    """The merged text, if it reads back as the syntax that was meant."""
    for encloses in (False, True):
        piece = _Merger(favours_own, encloses).merged(own, base, new)
        try:
            if parsed(piece.text).root.key == piece.key:
                return piece.text
        except (SyntaxError, tokenize.TokenError):
            continue
    return None


class _Merger(NamedTuple):
    favours_own: bool
    # Whether what is put in gets parentheses, for its operators or its line breaks.
    encloses: bool

    def merged(self, own: Part, base: Part, new: Part) -> _Piece:
        if new.key in (base.key, own.key):
            return _Piece(own.text, own.key)
        is_untouched = own.key == base.key
        if own.kind is Kind.DESCRIPTION and not is_untouched:
            return _Piece(own.text, own.key)
        if own.kind is new.kind is Kind.CONJUNCTION:
            return self._conjunction(own, base, new)
        if own.label == base.label == new.label:
            if own.kind is Kind.LIST:
                return self._list(own, base, new)
            if is_untouched or _are_independent(own, base, new):
                sides = zip(own.children, base.children, new.children, strict=True)
                return _framed(own, [self.merged(*each) for each in sides])
        if is_untouched:
            return self._whole(new)
        return self._grafted(own, base, new) or self._whole(own if self.favours_own else new)

    def _whole(self, part: Part) -> _Piece:
        if self.encloses and part.kind in _VALUES:
            return _Piece(f"({part.text})", part.key)
        return _Piece(part.text, part.key)

    def _list(self, own: Part, base: Part, new: Part) -> _Piece:
        merged = merged_items(own.children, base.children, new.children)
        items = merged.for_own if self.favours_own else merged.for_new
        keeps_items = [item.own for item in items] == list(own.children)
        is_plain = own.key == base.key and not has_item_per_line(own) and "#" not in own.text
        if is_plain and not keeps_items:
            # vLLM's layout has room for vLLM's items.
            return self._whole(new)
        pieces = self._pieces(items)
        if keeps_items:
            return _framed(own, pieces)
        text = written(own, new, items, [piece.text for piece in pieces])
        return _Piece(text, key_of(own.label, [piece.key for piece in pieces]))

    def _pieces(self, items: Sequence[Item]) -> list[_Piece]:
        pieces = []
        for item in items:
            if item.own and item.base and item.new:
                pieces.append(self.merged(item.own, item.base, item.new))
            elif only := item.own or item.new:
                pieces.append(_Piece(only.text, only.key))
        return pieces

    def _conjunction(self, own: Part, base: Part, new: Part) -> _Piece:
        conditions = base.children if base.kind is Kind.CONJUNCTION else [base]
        merged = merged_items(own.children, conditions, new.children, are_conditions=True)
        items = merged.for_own if self.favours_own else merged.for_new
        pieces = self._pieces(items)
        if [item.own for item in items] == list(own.children):
            return _framed(own, pieces)
        if own.key == base.key or len(pieces) < 2:
            return self._whole(own if self.favours_own and own.key != base.key else new)
        first, second, last = own.children[0], own.children[1], own.children[-1]
        between = own.source[first.end : second.start]
        joined = (" and " if "#" in between else between).join(piece.text for piece in pieces)
        text = own.source[own.start : first.start] + joined + own.source[last.end : own.end]
        key = key_of(CONJUNCTION, [piece.key for piece in pieces])
        return _Piece(f"({text})" if self.encloses else text, key)

    def _grafted(self, own: Part, base: Part, new: Part) -> _Piece | None:
        """One side edited inside an expression that the other kept whole, in a new setting."""
        for editor, host in ((own, new), (new, own)):
            for old, edited in _edited_within(base, editor):
                if len(_occurrences(old, base)) != 1:
                    continue
                places = _occurrences(old, host)
                if len(places) == 1:
                    return _replaced(host, places[0], self._whole(edited))
                if host is own and not places and _occurrences(edited, own):
                    return _Piece(own.text, own.key)
        for kept, _ in _edited_within(new, own):
            # The project has vLLM's new setting already.
            if _occurrences(kept, base):
                return _Piece(own.text, own.key)
        return None


def _are_independent(own: Part, base: Part, new: Part) -> bool:
    by_own, by_new = _changed(base, own), _changed(base, new)
    if own.kind is Kind.FORMULA:
        # Changes to two operands may be two ways to mend one thing.
        return set(by_new) <= set(by_own)
    if own.kind is Kind.CALL and own.children[0].key != new.children[0].key:
        # Another function may not take what was added. One of the project's whose name extends
        # the old one, as a subclass's does, stands in for it.
        caller, other = (new, own) if 0 in by_new else (own, new)
        if _callee(base) == _callee(caller) or (caller is own and _callee(base) in _callee(own)):
            return True
        return caller.children[1].key == base.children[1].key and _names(other) == _names(base)
    return True


def _callee(call: Part) -> str:
    return call.children[0].text.rpartition(".")[2].strip()


def _names(call: Part) -> list[str | None]:
    return [argument.name for argument in call.children[1].children]


def _changed(base: Part, side: Part) -> list[int]:
    pairs = zip(base.children, side.children, strict=True)
    return [at for at, (old, child) in enumerate(pairs) if old.key != child.key]


def _edited_within(base: Part, side: Part) -> list[tuple[Part, Part]]:
    """The expressions that hold all of a side's change, from the outermost."""
    found = []
    while base.label == side.label and len(base.children) == len(side.children):
        if base.kind in _VALUES:
            found.append((base, side))
        changed = _changed(base, side)
        if len(changed) != 1:
            break
        base, side = base.children[changed[0]], side.children[changed[0]]
    return found


def _occurrences(wanted: Part, within: Part) -> list[Part]:
    return [part for part in within.walk() if part.key == wanted.key]


def _replaced(part: Part, place: Part, piece: _Piece) -> _Piece:
    if part is place:
        return piece
    return _framed(part, [_replaced(child, place, piece) for child in part.children])


def _framed(part: Part, children: Sequence[_Piece]) -> _Piece:
    """The part's own text around other children."""
    text, done = "", part.start
    for child, piece in zip(part.children, children, strict=True):
        text += part.source[done : child.start] + piece.text
        done = child.end
    text += part.source[done : part.end]
    return _Piece(text, key_of(part.label, [piece.key for piece in children]))
