"""What an import statement binds."""

import ast
from collections.abc import Iterator

from ..model.entries import ImportEntry
from ..model.symbols import Symbol


def absolute(module: str | None, level: int, package: str) -> str:
    """The full name of the module in `from ..module import x`, as written in `package`."""
    if not level:
        return module or ""
    parts = package.split(".")
    parts = parts[: max(len(parts) - level + 1, 0)]
    if module:
        parts.append(module)
    return ".".join(parts)


def import_entries(
    node: ast.Import | ast.ImportFrom, package: str
) -> Iterator[tuple[str, ImportEntry]]:
    """Each name bound, with the address it comes from. A star import binds `*`."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            source = Symbol(absolute(node.module, node.level, package), alias.name)
            yield alias.asname or alias.name, ImportEntry(source=source)
        else:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or module, ImportEntry(source=Symbol(module))
