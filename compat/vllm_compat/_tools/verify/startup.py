"""What runs first in each of the engines' processes, also in one that is spawned."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from ..watch import process
from .probe import install_probe

_HOOK = "sitecustomize"


def write_startup(folder: Path) -> None:
    """Python then calls `begin` as it starts, if the folder is first on PYTHONPATH."""
    source = f"from {__name__} import begin\n\nbegin(__file__)\n"
    (folder / f"{_HOOK}.py").write_text(source, encoding="utf-8")


def begin(own_hook: str) -> None:
    process.start()
    install_probe()
    _run_the_hidden_hook(Path(own_hook).parent)


def _run_the_hidden_hook(own_folder: Path) -> None:
    """Python runs only the first `sitecustomize` that it finds, and a machine may have its own."""
    spec = PathFinder.find_spec(_HOOK, [each for each in sys.path if Path(each) != own_folder])
    if spec is not None and spec.loader is not None:
        module = sys.modules[_HOOK] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
