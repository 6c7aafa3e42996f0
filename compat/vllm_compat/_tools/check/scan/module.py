"""From a file's bytes to a `ScannedModule`."""

import ast
import re
import tokenize
from collections.abc import Iterator

from ...project.files import UnreadableError
from ..model.terms import UNREAD
from ..model.uses import ScannedModule
from .addresses import Addresses
from .draft import Draft
from .expressions import Expressions
from .flow import Flow
from .inert import InertTerms
from .injections import injected_modules
from .marks import marked_definitions
from .source import DEEPEST_NESTING, Source, parsed
from .statements import Statements
from .superseded import without_superseded

_CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def scan(data: bytes, name: str, *, is_package: bool) -> ScannedModule:
    try:
        tree, source = parsed(data), Source(data)
        source.refuse_deep_nesting(tree)
        return _scan(tree, source, name, is_package)
    except SyntaxError as error:
        if marker := _CONFLICT_MARKER.search(data):
            line = data.count(b"\n", 0, marker.start()) + 1
            raise UnreadableError("it still has a conflict's marker", line) from None
        raise UnreadableError(_cause(error), max(error.lineno or 1, 1)) from None
    except (ValueError, tokenize.TokenError) as error:
        raise UnreadableError(str(error)) from None
    except RecursionError:
        raise UnreadableError(f"it is nested deeper than the limit of {DEEPEST_NESTING}") from None


def _cause(error: SyntaxError) -> str:
    advice = "If it is for a newer Python than the checker's, run the checker under that one"
    is_grammar = type(error) is SyntaxError and not re.search(
        "codec|encoding|null bytes", error.msg
    )
    return f"{error.msg.rstrip('.')}. {advice}" if is_grammar else error.msg


def _scan(tree: ast.Module, source: Source, name: str, is_package: bool) -> ScannedModule:
    package, flow = name if is_package else name.rpartition(".")[0], Flow(name)
    addresses = Addresses(tree, package, flow)
    draft = Draft(name, InertTerms(name, addresses))
    expressions = Expressions(source, flow, draft, addresses)
    statements = Statements(expressions, package)
    statements.block(without_superseded(tree.body))
    expressions.serving.finish(tree)
    names = flow.scope.own_names()
    names.update(dict.fromkeys(statements.rebound, UNREAD))
    if source.holds("sys.modules"):
        draft.injected.update(injected_modules(tree))
    if source.holds("globals()"):
        names.update(dict.fromkeys(_set_through_globals(tree), UNREAD))
    return draft.finish(names, source.silencers(), list(marked_definitions(source, tree, draft)))


def _set_through_globals(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name)), ast.Store()):
                yield name
