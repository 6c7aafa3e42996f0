"""Load the classes that a platform names, which vLLM first does when an engine starts."""

import inspect
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..._core.probes import import_first
from .asking import CONFIG_HOOK, Configuring, answer_of, names_in
from .loading import FAILED, LOADED, LOADING, Report, described
from .spelled import HOOK, spelled_names

CLASSES, UNSURE = "classes", "unsure"


@dataclass
class Named:
    role: str
    """The setting or the hook."""
    name: str | None
    """None where the hook raised."""
    state: str = LOADING
    error: str | None = None


class ClassLoader:
    def __init__(self, platform: object, report: Report) -> None:
        self._platform, self._report = platform, report
        self._own = [
            each
            for each in type(platform).__mro__
            if _package(each.__module__) not in ("vllm", *sys.stdlib_module_names)
        ]
        self._rows: list[Named] = []

    def load_all(self) -> None:
        if not self._own:
            return
        configuring = Configuring(self._platform)
        self._ask(CONFIG_HOOK, configuring.run)
        config = configuring.config
        for role, name in names_in(config):
            self._load(role, name, is_chosen=True)
        for hook in sorted({e for cls in self._own for e in vars(cls) if HOOK.fullmatch(e)}):
            if hasattr(import_first("vllm.platforms.interface:Platform"), hook):
                self._load_answer(hook, config)
        for path in self._files():
            for role, name in spelled_names(path.read_bytes()):
                if _package(name) != "vllm":  # those are often for another release
                    self._load(role, name, is_chosen=False)

    def _files(self) -> list[Path]:
        paths = dict.fromkeys(Path(inspect.getfile(each)) for each in self._own)
        return [each for each in paths if each.suffix == ".py"]

    def _load_answer(self, hook: str, config: object) -> None:
        name = self._ask(hook, lambda: answer_of(self._platform, hook, config))
        # A compile backend may also be a word, such as "eager".
        if isinstance(name, str) and name and ("." in name or hook != "get_compile_backend"):
            self._load(hook, name, is_chosen=True)

    def _ask(self, role: str, question: Callable[[], object]) -> object:
        """It leaves a row only if the question raises."""
        row, answer = self._begin(role, None), None
        try:
            answer = question()
        except (Exception, SystemExit) as error:
            if not isinstance(error, NotImplementedError) or role == CONFIG_HOOK:
                self._end(row, error, is_certain=self._is_broken(error))
                return None
        self._rows.remove(row)
        self._publish()
        return answer

    def _is_broken(self, error: BaseException) -> bool:
        """Any other error may be the platform's refusal of a made-up model."""
        passed = {Path(each.filename) for each in traceback.extract_tb(error.__traceback__)}
        is_own = not passed.isdisjoint(self._files())
        return is_own and isinstance(error, ImportError | NameError | SyntaxError)

    def _load(self, role: str, name: str, *, is_chosen: bool) -> None:
        """A name that wasn't chosen here may be for other hardware, or another release."""
        if any(each.name == name for each in self._rows):
            return
        row = self._begin(role, name)
        try:
            _class_at(name)
        except (Exception, SystemExit) as error:
            is_own = any(_package(name) == _package(each.__module__) for each in self._own)
            self._end(row, error, is_certain=is_chosen or (is_own and _is_nowhere(name, error)))
        else:
            row.state = LOADED
            self._publish()

    def _begin(self, role: str, name: str | None) -> Named:
        """Told at once, since the step may end Python."""
        self._rows.append(Named(role, name))
        self._publish()
        return self._rows[-1]

    def _end(self, row: Named, error: BaseException, *, is_certain: bool) -> None:
        row.state = FAILED if is_certain else UNSURE
        place = _place(self._own[0])
        row.error = described(error, place)
        self._publish()

    def _publish(self) -> None:
        self._report(CLASSES, [asdict(each) for each in self._rows])


def _package(name: str) -> str:
    return name.partition(".")[0]


def _place(cls: type) -> Path:
    """The folder or the file of its package."""
    package: Any = sys.modules[_package(cls.__module__)]
    return Path(next(iter(getattr(package, "__path__", ())), None) or package.__file__)


def _class_at(name: str) -> None:
    by_name = import_first(
        "vllm.utils.import_utils:resolve_obj_by_qualname", "vllm.utils:resolve_obj_by_qualname"
    )
    if "." not in name:
        raise ValueError(f"{name!r} is not a name such as 'package.module.Class'")
    if not callable(by_name(name)):
        raise TypeError(f"{name} is not a class")


def _is_nowhere(name: str, error: BaseException) -> bool:
    """Whether there is no such module, or the module's source never mentions the class."""
    module_name, _, attribute = name.rpartition(".")
    if isinstance(error, ModuleNotFoundError):
        return f"{module_name}.".startswith(f"{error.name}.")
    path = getattr(sys.modules.get(module_name), "__file__", None)
    if not isinstance(error, AttributeError) or not path or not path.endswith(".py"):
        return False
    mention = rf"\b{attribute}\b|\b__getattr__\b|import \*".encode()
    return not re.search(mention, Path(path).read_bytes())
