"""Find an override's calls to `super()`, and the variables that they pass by position.

This reads bytecode, because source may be missing or out of date. It follows the stack only as
far as it must: whatever it doesn't understand becomes an unknown value.
"""

from __future__ import annotations

import dis
import enum
import inspect
from dataclasses import dataclass
from types import CodeType


@dataclass(frozen=True)
class Site:
    """The positional arguments of one call."""

    variables: tuple[str | None, ...]
    """Those before any `*`: the variable's name, or None for any other expression."""
    is_open: bool = False
    """Whether a `*` follows, so that the count is known only when it runs."""
    starred: str | None = None
    """The variable behind that `*`."""

    def can_pass(self, count: int) -> bool:
        if self.is_open:
            return count >= len(self.variables)
        return count == len(self.variables)


class _Mark(enum.Enum):
    NULL = enum.auto()
    """From Python 3.11, it stands beside a callable that has no `self`."""
    SUPER = enum.auto()
    PROXY = enum.auto()
    INHERITED_METHOD = enum.auto()
    OTHER_METHOD = enum.auto()


# A string is a variable, a Site a sequence being built, and a tuple a constant one.
_Value = str | Site | tuple[object, ...] | _Mark | None
_CALLS = ("CALL", "CALL_KW", "CALL_METHOD", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX")
_NO_RESULT = ("POP_", "JUMP", "STORE_", "END_FOR", "NOP", "NOT_TAKEN", "EXTENDED_ARG")
_NO_NEXT = ("JUMP_FORWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD", "RETURN_", "RAISE_", "RERAISE")


def super_calls(code: CodeType, method: str) -> tuple[Site, ...]:
    """Each `super().method(...)` and `Base.method(self, ...)` in a function's own code."""
    return _sites(_Reader(code, method))


def calls_of_first(code: CodeType) -> tuple[Site, ...]:
    """Each call of the function's first argument, such as a wrap's `original(...)`."""
    return _sites(_Reader(code, method=None))


def _sites(reader: _Reader) -> tuple[Site, ...]:
    for instruction in dis.get_instructions(reader.code):
        reader.read(instruction)
    return tuple(dict.fromkeys(reader.sites))  # the compiler may copy a call into each branch


def may_call_later(code: CodeType, method: str) -> bool:
    """Whether the call to `super()` may run after the function returns, or in another thread."""
    if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR):
        return True
    if any(isinstance(inner, CodeType) and method in inner.co_names for inner in code.co_consts):
        return True
    return {"super", method} <= set(code.co_names) and not super_calls(code, method)


class _Reader:
    def __init__(self, code: CodeType, method: str | None) -> None:
        self.code = code
        self.method = method
        self.sites: list[Site] = []
        self.stack: list[_Value] = []
        self.is_reachable = True
        self.stacks_at_targets: dict[int, list[list[_Value]]] = {}
        self.num_keywords = 0

    def read(self, instruction: dis.Instruction) -> None:
        self._join_branches(instruction.offset)
        if instruction.opcode in (*dis.hasjrel, *dis.hasjabs):
            effect = _effect(instruction, jump=True)
            kept = self.stack[:effect] if effect < 0 else self.stack + [None] * effect
            self.stacks_at_targets.setdefault(instruction.argval, []).append(kept)
        if instruction.opname in _CALLS:
            self._call(instruction)
        else:
            self._compute(instruction)
        self.is_reachable = not instruction.opname.startswith(_NO_NEXT)

    def _join_branches(self, offset: int) -> None:
        """Keep what every way to this instruction agrees on."""
        stacks = self.stacks_at_targets.pop(offset, [])
        if self.is_reachable:
            stacks.append(self.stack)
        from_top = zip(*map(reversed, stacks), strict=False)
        self.stack = [each[0] if each.count(each[0]) == len(each) else None for each in from_top]
        self.stack.reverse()

    def _pop(self, count: int) -> list[_Value]:
        popped = [self.stack.pop() if self.stack else None for _ in range(count)]
        return popped[::-1]

    def _compute(self, instruction: dis.Instruction) -> None:
        name, operand, effect = instruction.opname, instruction.argval, _effect(instruction)
        if name.startswith("LOAD_FAST") or name == "LOAD_DEREF":
            self.stack += operand if isinstance(operand, tuple) else [operand]
        elif name == "STORE_FAST_LOAD_FAST":
            self._pop(1)
            self.stack.append(operand[1])
        elif name == "PUSH_NULL":
            self.stack.append(_Mark.NULL)
        elif name == "LOAD_CONST" and isinstance(operand, tuple):
            self.stack.append(operand)
        elif name == "LOAD_GLOBAL":
            self.stack += [_Mark.NULL] * (effect - 1)
            self.stack.append(_Mark.SUPER if operand == "super" else None)
        elif name in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR") and operand == self.method:
            owner = self._pop(3 if name == "LOAD_SUPER_ATTR" else 1)
            is_inherited = name == "LOAD_SUPER_ATTR" or owner == [_Mark.PROXY]
            mark = _Mark.INHERITED_METHOD if is_inherited else _Mark.OTHER_METHOD
            self.stack += [mark] * (len(owner) + effect)
        elif name in ("BUILD_LIST", "BUILD_TUPLE"):
            self.stack.append(Site(tuple(map(_variable, self._pop(operand)))))
        elif name == "SWAP":
            items = self._pop(operand)
            items[0], items[-1] = items[-1], items[0]
            self.stack += items
        elif name in ("LIST_EXTEND", "LIST_APPEND"):
            start, more = self._pop(2)
            if isinstance(start, Site) and not start.is_open:
                start = Site(start.variables, is_open=True, starred=_variable(more))
            self.stack.append(start)
        elif name == "KW_NAMES":
            self.num_keywords = len(self.code.co_consts[instruction.arg or 0])
        elif name in ("PRECALL", "LIST_TO_TUPLE") or "LIST_TO_TUPLE" in instruction.argrepr:
            pass
        elif name.startswith(_NO_RESULT):
            self._pop(-effect)
        elif effect > 0 and not name.endswith(("_ATTR", "_METHOD")):
            self.stack += [None] * effect
        else:
            replaced = self._pop(1 + max(0, -effect))
            self.stack += [None] * (len(replaced) + effect)

    def _call(self, instruction: dis.Instruction) -> None:
        count = instruction.arg or 0
        if instruction.opname == "CALL":  # Python 3.11 books part of its effect to PRECALL
            operands = self._pop(count + 2)
        else:
            operands = self._pop(1 - _effect(instruction))
        callee = operands[1] if operands[0] is _Mark.NULL else operands[0]
        wanted = self.code.co_varnames[0] if self.method is None else _Mark.INHERITED_METHOD
        if callee == wanted:
            self.sites.append(self._site(instruction, operands))
        elif callee is _Mark.OTHER_METHOD:
            site = self._site(instruction, operands)
            if site.variables[:1] == self.code.co_varnames[:1]:
                self.sites.append(Site(site.variables[1:], site.is_open, site.starred))
        self.num_keywords = 0
        self.stack.append(_Mark.PROXY if callee is _Mark.SUPER else None)

    def _site(self, instruction: dis.Instruction, operands: list[_Value]) -> Site:
        if instruction.opname == "CALL_FUNCTION_EX":
            has_keywords = instruction.arg != 0
            packed = operands[-2] if has_keywords else operands[-1]
            if isinstance(packed, Site):
                return packed
            if isinstance(packed, tuple):
                return Site((None,) * len(packed))
            return Site((), is_open=True, starred=_variable(packed))
        num_keywords = self.num_keywords
        if instruction.opname.endswith("_KW"):
            keywords = operands.pop()
            num_keywords = len(keywords) if isinstance(keywords, tuple) else 0
        arguments = operands[len(operands) - instruction.argval : len(operands) - num_keywords]
        return Site(tuple(map(_variable, arguments)))


def _effect(instruction: dis.Instruction, *, jump: bool = False) -> int:
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=jump)


def _variable(value: _Value) -> str | None:
    return value if isinstance(value, str) else None
