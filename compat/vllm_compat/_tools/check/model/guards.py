"""Terms that stand only in guards, and say where a condition comes from."""

from ...index.model.symbols import Symbol
from .terms import And, Call, Term


class Required(And):
    """Unless it holds, a statement has raised. That statement is in no branch of its unit."""

    parts: tuple[Term, ...]
    unit: Symbol


class Decorator(Call):
    """As a gate: a decorator whose arguments may say which releases the definition is for."""

    function: Term
    arguments: tuple[Term, ...]
    keywords: Term
