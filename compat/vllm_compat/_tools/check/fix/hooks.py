"""Give a model a hook under its new name as well."""

import ast

from ..ask.document import Function
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..model.spans import Edit
from . import syntax


def mend_hook(successor: str, occasion: Occasion) -> Remedy | None:
    """The old one stays, for the releases that call it and for the subclasses that override it."""
    document = occasion.document
    node = document.enclosing(occasion.place.span, ast.FunctionDef)
    cls = document.parent(node) if node else None
    if node is None or not isinstance(cls, ast.ClassDef) or not node.args.args:
        return None
    decorators = {syntax.dotted_name(each) for each in node.decorator_list}
    if decorators & {"staticmethod", "classmethod", "property"} or _may_have(cls, node, successor):
        return None
    # A method that is defined twice gets one, after the definition that counts.
    last = [each for each in cls.body if isinstance(each, Function) and each.name == node.name][-1]
    outer = document.indentation(document.start(last)) or ""
    inner = outer + syntax.indentation_step(document, last)
    header = f"def {successor}(self, *args, **kwargs):"
    body = f"return self.{node.name}(*args, **kwargs)"
    end = document.line_end(document.end(last))
    return Remedy(
        f"{header} {body}",
        (Edit(end, end, f"\n\n{outer}{header}\n{inner}{body}"),),
        caution=f"{successor}() is taken to get the arguments and do the work of {node.name}().",
    )


def _may_have(cls: ast.ClassDef, hook: ast.FunctionDef, successor: str) -> bool:
    """If the old hook calls the new one, perhaps through a base, the two would call each other."""
    is_called = any(isinstance(e, ast.Attribute) and e.attr == successor for e in ast.walk(hook))
    return is_called or "super" in syntax.names_in(hook) or successor in syntax.names_in(cls)
