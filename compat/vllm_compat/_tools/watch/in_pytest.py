"""`--vllm-record` and `--vllm-against`: watch a project's own tests, and the engines they start."""

import hashlib
import json
import os
import tempfile
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..._core.errors import UsageError
from ..base.writing import write_atomically
from . import process
from .declared import declared_plugins
from .model.board import VARIABLE, Board
from .model.packages import packages_of, places_of
from .results.comparing import differences
from .results.gathering import gathered
from .results.record import Record, as_text, from_json

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_SITECUSTOMIZE = f"""\
import os, sys

sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
if sys.version_info >= (3, 10):
    try:
        from {process.__name__} import start
    except ImportError:  # another environment's Python
        pass
    else:
        start()
ours = sys.modules.pop("sitecustomize")
import sitecustomize  # the one that this hides. Python doesn't mind if there is none
"""


@dataclass(frozen=True, kw_only=True)
class Options:
    record: str | None
    against: str | None
    packages: Sequence[str]


def watch_tests(config: pytest.Config, options: Options) -> None:
    """Before any conftest.py is imported."""
    try:
        watch = _Watch(config, options)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(watch, "vllm_compat_watch")


class _Watch:
    def __init__(self, config: pytest.Config, options: Options) -> None:
        here = config.invocation_params.dir
        self._record = (here / options.record).resolve() if options.record else None
        self._then = _read(here / options.against) if options.against else None
        if self._record and (self._record.is_dir() or not self._record.parent.is_dir()):
            raise UsageError(f"--vllm-record needs a file in a folder that exists: {self._record}")
        if self._record and not _may_be_replaced(self._record):
            raise UsageError(f"{self._record} is there already, and is no record of tests.")
        self._project = next((e for e in (here, *here.parents) if _is_a_project(e)), here)
        roots = _roots(options.packages, self._project, here)
        self._lines: list[str] = []

        environment = pytest.MonkeyPatch()
        config.add_cleanup(environment.undo)
        if "PYTEST_XDIST_WORKER" in os.environ and VARIABLE in os.environ:
            self._boards = Path(os.environ[VARIABLE]).parent
        else:
            temporary = tempfile.TemporaryDirectory(prefix="watch-", ignore_cleanup_errors=True)
            config.add_cleanup(temporary.cleanup)
            self._boards = Path(temporary.name, "boards")
            Path(temporary.name, "sitecustomize.py").write_text(_SITECUSTOMIZE, encoding="utf-8")
            path = filter(None, [temporary.name, os.getenv("PYTHONPATH")])
            environment.setenv("PYTHONPATH", os.pathsep.join(path))
        self._board = Board.create(self._boards / os.urandom(8).hex(), roots)
        environment.setenv(VARIABLE, str(self._board.folder))
        process.start()

    def _occasion(self, item: pytest.Item) -> str:
        """A digest, since a test's parameters may be prompts. pytest's own root may vary."""
        path = Path(os.path.relpath(item.path, self._project)).as_posix()
        name = f"{path}::{item.nodeid.partition('::')[2]}"
        return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:10]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._board.begin(self._occasion(item))
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call" and (report.passed or self._has_judged(call)):
            self._board.finish(self._occasion(item))
        return report

    def _has_judged(self, call: pytest.CallInfo[None]) -> bool:
        """A test that finds a wrong result has run, as one in which something crashes has not."""
        if call.excinfo is None or not call.excinfo.errisinstance(AssertionError):
            return False
        frame = call.excinfo.traceback[-1].frame
        is_vllms = str(frame.f_globals.get("__name__")).partition(".")[0] in ("vllm", "torch")
        return not is_vllms and not self._board.roots.file_name(frame.code.raw.co_filename)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if hasattr(session.config, "workerinput"):  # pytest-xdist's controller sums the boards
            return
        now = gathered(map(Board, sorted(self._boards.iterdir()))).record
        if self._then is not None:
            self._lines += self._comparison(self._then, now, bool(session.testsfailed))
        if self._record is None:
            return
        if exitstatus == pytest.ExitCode.INTERRUPTED or not now.finished:
            self._lines.append("Nothing was recorded, since the tests didn't run to their end.")
        elif not now.functions and not now.guards:
            self._lines.append("Nothing was recorded, since none of the watched code ran.")
        else:
            write_atomically(self._record, as_text(now).encode())
            self._lines.append(f"Recorded {_tests(len(now.finished))} in {self._record}.")

    def _comparison(self, then: Record, now: Record, has_failures: bool) -> Iterator[str]:
        found = differences(then, now, self._board.roots)
        yield from map(str, found)
        count = f"{len(found) or 'No'} difference{'' if len(found) == 1 else 's'}"
        both = len(then.finished & now.finished)
        yield f"{count} from the record. Of its {_tests(len(then.finished))}, {both} ran again."
        if has_failures and any(each.kind == "call" for each in found):
            yield "A test that failed an assertion may have stopped before a call."

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.section("vllm-compat")
        for line in self._lines:
            terminalreporter.line(line)


def _tests(count: int) -> str:
    return f"{count} test{'' if count == 1 else 's'}"


def _read(path: Path) -> Record:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        document = None
    return from_json(document, str(path))


def _may_be_replaced(path: Path) -> bool:
    """Without its FILE, the flag takes the first test file for one."""
    if not path.exists() or not path.stat().st_size:
        return True
    try:
        _read(path)
    except UsageError:
        return False
    return True


def _is_a_project(folder: Path) -> bool:
    return any((folder / each).is_file() for each in _MANIFESTS)


def _roots(given: Sequence[str], project: Path, here: Path) -> list[Path]:
    declared = [] if given else declared_plugins(project)
    names = given or [each.package for each in declared]
    if not names:
        raise UsageError(
            f"The project in {project} declares no entry point of vLLM's. "
            "Name the code to watch with --vllm-package."
        )
    roots = []
    for name in dict.fromkeys(names):
        places = list(_copies_of(name, project)) if name.isidentifier() else [here / name]
        places = [e for e in places if e.is_dir() or (e.is_file() and e.suffix == ".py")]
        if not places:
            raise UsageError(f"{name} is no top-level package, folder or Python file.")
        roots += places
    return [*roots, *(place for name in sorted(packages_of(declared)) for place in places_of(name))]


def _copies_of(package: str, project: Path) -> Iterator[Path]:
    """The tests may import the installed one, or the project's own once it is on their path."""
    yield from places_of(package)
    for folder in (project, project / "src"):
        yield from (folder / package, folder / f"{package}.py")
