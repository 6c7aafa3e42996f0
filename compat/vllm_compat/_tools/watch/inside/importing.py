"""Instrument modules as they are imported, by any finder or from a file's path."""

import ast
import builtins
import contextlib
import warnings
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType

from . import probes
from .instrumenting import PROBES, bind_the_probes

Edit = Callable[[ast.Module], None]


def instrument_imports(edit_for: Callable[[str, str], Edit | None]) -> None:
    """`edit_for` takes a module's name and path. Python still writes its own `.pyc`, unedited."""
    plain_code = SourceFileLoader.get_code
    plain_compiler = SourceFileLoader.source_to_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        code = plain_code(loader, name)
        edit = edit_for(name, loader.path)
        # A loader with a compiler of its own, such as a type checker's, keeps its code.
        if edit is None or type(loader).source_to_code is not plain_compiler:
            return code
        # Code at the limit of Python's nesting has no room for a probe, and stays as it is.
        with warnings.catch_warnings(), contextlib.suppress(RecursionError, SyntaxError):
            warnings.simplefilter("ignore")  # Python has given them
            tree = ast.parse(loader.get_data(loader.path), loader.path)
            edit(tree)
            bind_the_probes(tree)
            return compile(tree, loader.path, "exec", dont_inherit=True)
        return code

    # For a function whose code is given another module's globals, as some patches do.
    vars(builtins)[PROBES] = probes
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
