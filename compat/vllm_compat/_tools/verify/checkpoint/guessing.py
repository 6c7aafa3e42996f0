"""The tensors that a checkpoint may hold for one parameter, from the likeliest on."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .clues import Clues, Rename

Shape = tuple[int, ...]
_MOST_GUESSES = 2000
_OF_EXPERTS = re.compile(r"(?P<layer>.+?)(\.routed_experts)?\.(?P<matrix>w13|w2)_(?P<kind>\w+)")


@dataclass(frozen=True)
class Slot:
    """A parameter to fill."""

    names: Sequence[str]
    """It has several if modules share it."""
    shape: Shape
    """Without a vocabulary's padding."""
    output_sizes: Sequence[int] = ()
    """Those of the projections that its layer stacks."""
    output_axis: int = 0


@dataclass(frozen=True)
class Piece:
    name: str
    shape: Shape


Guess = tuple[Piece, ...]


def guesses(slot: Slot, clues: Clues) -> Iterator[Guess]:
    seen: set[Guess] = set()
    for guess in itertools.islice(_with_repeats(slot, clues), _MOST_GUESSES):
        if guess not in seen:
            seen.add(guess)
            yield guess


def _with_repeats(slot: Slot, clues: Clues) -> Iterator[Guess]:
    """The Hub's layouts come first under every name, since only those outlast a release."""
    # Of tied weights a checkpoint keeps the embedding. Only some releases nest the experts.
    names = sorted(slot.names, key=lambda name: "lm_head" in name)
    names = [each for name in names for each in (name.replace(".routed_experts.", "."), name)]
    parted = [guess for name in names for guess in _in_parts(name, slot, clues)]
    whole = [guess for name in names for guess in _in_one(name, slot.shape)]
    for renames in _renamings([*parted, *whole], clues):
        for guess in (*parted, *whole):
            yield tuple(Piece(_renamed(each.name, renames), each.shape) for each in guess)


def _renamings(layouts: Sequence[Guess], clues: Clues) -> Iterator[Sequence[Rename]]:
    def that_apply(renames: Sequence[Rename]) -> list[Rename]:
        names = {piece.name for guess in layouts for piece in guess}
        return [each for each in dict.fromkeys(renames) if any(each(n) != n for n in names)]

    own, other = that_apply(clues.own_renames), that_apply(clues.other_renames)
    for count in range(len(own), -1, -1):
        yield from itertools.combinations(own, count)
    for count in (1, 2, 3):
        yield from itertools.combinations([*other, *own], count)


def _renamed(name: str, renames: Sequence[Rename]) -> str:
    for rename in renames:
        name = rename(name)
    return name


def _in_one(name: str, shape: Shape) -> Iterator[Guess]:
    shapes = [shape]
    if len(shape) > 1:
        shapes.append((*shape[:-2], shape[-1], shape[-2]))
    elif shape == (1,):
        shapes.append(())
    names = [name]
    if experts := _OF_EXPERTS.fullmatch(name):
        matrix = "gate_up_proj" if experts["matrix"] == "w13" else "down_proj"
        ending = "" if experts["kind"] == "weight" else f"_{experts['kind']}"
        layer = experts["layer"]
        names = [f"{layer}.{matrix}{ending}", f"{layer}.{name.rpartition('.')[2]}"]
    return ((Piece(each, form),) for each in names for form in shapes)


def _in_parts(name: str, slot: Slot, clues: Clues) -> Iterator[Guess]:
    if experts := _OF_EXPERTS.fullmatch(name):
        yield from _by_expert(experts, slot, clues)
    elif len(slot.output_sizes) > 1:
        shapes = _split(slot.shape, slot.output_axis, slot.output_sizes)
        for stack in clues.stacks:
            start, found, end = name.rpartition(stack.whole) if stack.whole else ("", "", "")
            if found and len(stack.parts) == len(shapes):
                names = (start + part + end for part in stack.parts)
                yield tuple(map(Piece, names, shapes))
            elif found and stack.parts == (stack.whole,):  # the checkpoint has it stacked too
                yield (Piece(name, slot.shape),)


def _by_expert(name: re.Match[str], slot: Slot, clues: Clues) -> Iterator[Guess]:
    count, shape = slot.shape[0], slot.shape[1:]
    halves = _split(shape, slot.output_axis, (1, 1)) if shape else [(), ()]
    for names in dict.fromkeys(clues.experts):
        layouts = [{names.down: shape}]
        if name["matrix"] == "w13":  # the last two are for experts without a gate
            gated = dict(zip((names.gate, names.up), halves, strict=False))
            layouts = [gated, {names.gate: shape}, {names.up: shape}]
        for layout in filter(None, layouts):
            yield tuple(
                Piece(f"{name['layer']}.{expert}.{matrix}.{name['kind']}", form)
                for expert in range(count)
                for matrix, form in layout.items()
            )


def _split(shape: Shape, axis: int, sizes: Sequence[int]) -> list[Shape]:
    """In proportion, which also suits packed weights and the scales of their groups."""
    if shape == (len(sizes),):  # a scale for each projection
        return [()] * len(sizes)
    if axis >= len(shape) or any(shape[axis] * size % sum(sizes) for size in sizes):
        return [shape] * len(sizes)  # one that they share, as an order of the inputs
    return [(*shape[:axis], shape[axis] * size // sum(sizes), *shape[axis + 1 :]) for size in sizes]
