"""What became of each definition and module that left its address, from one release to the next."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

from .facts import Table


class Proof(enum.Enum):
    REEXPORT = "reexport"
    """The old address imports it from the new one."""
    IMPORTERS = "importers"
    """vLLM's own importers turned to the new address."""
    BODY = "body"
    """The name is unique, and the body is the same."""
    CONTENTS = "contents"
    """Of a module or a package: what it held has moved there, with proof."""
    NONE = "none"
    """The new one only resembles the old. It is shown as a successor, and never resolved."""


class Match(NamedTuple):
    """Addresses are text, since a lookup reads thousands of these and follows a few."""

    old: str
    new: str
    proof: Proof


def moves_among(matches: Iterable[Match]) -> dict[str, str]:
    return {each.old: each.new for each in matches if each.proof is not Proof.NONE}


def matches_in(proofs: Table) -> list[Match]:
    """From a release's file. A proof that a later version added isn't taken on trust."""
    known = {proof.value: proof for proof in Proof}
    return [Match(old, new, known.get(word, Proof.NONE)) for old, (new, word) in proofs.items()]
