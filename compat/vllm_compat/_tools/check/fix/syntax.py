"""Edit expressions and statements, so that the rest of the file keeps its bytes."""

import ast
import re
from collections.abc import Iterator, Sequence

from ..ask.document import Document, Function, Located, first_line
from ..model.memo import once
from ..model.spans import Edit

_PRAGMA = re.compile(r"\s*#.*(noqa|type: ignore|pylint:|pyright:|ty: ignore)")
_SCOPES = Function | ast.ClassDef | ast.Lambda


def replacing(document: Document, node: Located, text: str) -> Edit:
    return Edit(document.start(node), document.end(node), text)


def renaming(document: Document, node: ast.Attribute, name: str) -> Edit:
    end = document.end(node)
    return Edit(end - len(node.attr), end, name)


def renaming_function(document: Document, node: Function, name: str) -> Edit:
    start = document.text.index(node.name, document.text.index("def", document.start(node)) + 3)
    return Edit(start, start + len(node.name), name)


def can_be_extended(document: Document, node: ast.expr) -> bool:
    """Whether any code, with any quotes, may be put into it."""
    return _f_string_around(document, node) is None


def can_be_rewritten(document: Document, node: ast.expr) -> bool:
    """Within an f-string, old Pythons misplace nodes, and `{name=}` prints its own source."""
    outer = _f_string_around(document, node)
    if outer is None:
        return not document.comments(node)
    text = document.text_of(outer)
    is_plain = "\n" not in text and not ('"' in text and "'" in text) and "=}" not in text
    return is_plain and document.text_of(node) == ast.unparse(node)


def quoted(document: Document, near: ast.AST, text: str) -> str:
    """A string of names and dots, to be written beside a node."""
    outer = _f_string_around(document, near)
    return f"'{text}'" if outer and '"' in document.text_of(outer) else f'"{text}"'


def _f_string_around(document: Document, node: ast.AST) -> ast.JoinedStr | None:
    strings = [each for each in document.ancestors(node) if isinstance(each, ast.JoinedStr)]
    return strings[-1] if strings else None


def dotted_name(node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = dotted_name(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def in_short(node: ast.expr) -> str:
    """For a remedy's text, which never repeats a value that may be a secret."""
    if isinstance(node, ast.Attribute):
        return f"{in_short(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return f"{in_short(node.func)}({'...' if node.args or node.keywords else ''})"
    if isinstance(node, ast.Constant) and not isinstance(node.value, str | bytes):
        return ast.unparse(node)
    return node.id if isinstance(node, ast.Name) else "..."


def has_own_lines(document: Document, statement: ast.stmt) -> bool:
    is_followed = document.rest_of_line(document.end(statement)).lstrip().startswith(";")
    return document.indentation(document.start(statement)) is not None and not is_followed


def in_place_of(document: Document, statement: ast.stmt, lines: Sequence[str]) -> Edit:
    """The comments within the statement go before the new ones."""
    indentation = document.indentation(document.start(statement))
    if indentation is None:
        return replacing(document, statement, "; ".join(lines))
    pragma = _pragma_of(document, statement)
    lines = [*(line + pragma for line in lines[:-1]), lines[-1]]
    text = f"\n{indentation}".join([*document.comments(statement), *lines])
    return replacing(document, statement, text)


def following(document: Document, statement: ast.stmt, lines: Sequence[str]) -> Edit:
    """New simple statements after a simple one."""
    indentation, end = document.indentation(document.start(statement)), document.end(statement)
    rest = document.rest_of_line(end)
    if not has_own_lines(document, statement):
        return Edit(end, end, "".join(f"; {line}" for line in lines))
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    pragma, end = _pragma_of(document, statement) if is_import else "", end + len(rest)
    return Edit(end, end, "".join(f"\n{indentation}{line}{pragma}" for line in lines))


def preceding(document: Document, statement: ast.stmt, lines: Sequence[str]) -> Edit | None:
    """Above its decorators too. None if it shares its line."""
    indentation = document.indentation(document.start(statement))
    if indentation is None:
        return None
    start = document.line_start(document.start(statement))
    for _ in range(statement.lineno - first_line(statement)):
        start = document.line_start(start - 1)
    return Edit(start, start, "".join(f"{indentation}{line}\n" for line in lines))


def indentation_step(document: Document, function: Function) -> str:
    outer, inner = (document.indentation(document.start(n)) for n in (function, function.body[0]))
    return (inner or "").removeprefix(outer or "") or "    "


def removing(document: Document, statement: ast.stmt) -> Edit:
    start, end = document.start(statement), document.end(statement)
    rest = document.rest_of_line(end)
    is_alone = len(document.block_of(statement)) == 1 and statement not in document.tree.body
    if is_alone or not has_own_lines(document, statement):
        return replacing(document, statement, "pass")
    if rest.strip() and not _PRAGMA.match(rest):
        return Edit(start, end + len(rest) - len(rest.lstrip()), "")
    return Edit(document.line_start(start), document.next_line_start(end), "")


def _pragma_of(document: Document, statement: ast.stmt) -> str:
    """A comment for a linter, which the statement's siblings need too."""
    rest = document.rest_of_line(document.end(statement))
    return rest if _PRAGMA.match(rest) else ""


@once
def own_nodes(function: Function) -> list[ast.AST]:
    """Those of its body, without those of the functions and classes in it."""
    found: list[ast.AST] = []
    pending: list[ast.AST] = list(function.body)
    while pending:
        node = pending.pop()
        found.append(node)
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
    return found


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
        case ast.MatchAs() | ast.MatchStar():
            return node.name
    return None


@once
def names_in(tree: ast.AST) -> frozenset[str]:
    """Each variable that it binds or reads."""
    nodes = ast.walk(tree)
    return frozenset(
        each.id if isinstance(each, ast.Name) else bound_name(each) or "" for each in nodes
    )


def strings_in(tree: ast.AST) -> Iterator[str]:
    """The short ones, which may be annotations or the names in `__all__`."""
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and "\n" not in node.value
        ):
            yield node.value


def import_line(module: str, name: str, local: str) -> str:
    return f"from {module} import {aliased(name, local)}"


def aliased(name: str, local: str) -> str:
    return name if name == local else f"{name} as {local}"
