"""Tell which definitions vLLM marks as deprecated."""

import ast
import re

from .expressions import last_name

# A docstring that tells of a deprecated argument or value doesn't count.
_LABEL = re.compile(r"^\W*(?:(?:warning|note)\W+)?deprecated\b", re.IGNORECASE)
_SAID_OF_ITSELF = re.compile(
    r"\bthis (?:\w+ )?(?:is|has been) (?:now )?deprecated\b", re.IGNORECASE
)
_PARAMETERS = re.compile(r"^\s*(?:Args|Arguments|Parameters|Attributes):", re.MULTILINE)


def is_marked(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    if "deprecated" in map(last_name, definition.decorator_list):
        return True
    return says_deprecated(definition.body[0], definition.name)


def is_deprecated_field(value: ast.expr | None) -> bool:
    """Whether it is pydantic's `Field(deprecated=...)`."""
    return isinstance(value, ast.Call) and any(
        keyword.arg == "deprecated" and getattr(keyword.value, "value", True)
        for keyword in value.keywords
    )


def says_deprecated(statement: ast.stmt, name: str) -> bool:
    """Whether the statement is a docstring which says that `name` is deprecated."""
    match statement:
        case ast.Expr(value=ast.Constant(value=str(text))) if "deprecated" in text.lower():
            text = " ".join(_PARAMETERS.split(text)[0].split())
            by_name = rf"(?<![\w.]){name}`?(?: \w+)? (?:is|has been) (?:now )?deprecated\b"
            return bool(
                _LABEL.match(text)
                or _SAID_OF_ITSELF.search(text)
                or re.search(by_name, text, re.IGNORECASE)
            )
    return False
