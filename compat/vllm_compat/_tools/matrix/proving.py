"""Record on one release, and hold the others to that record."""

import enum
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.feedback import Tell
from ..base.writing import write_atomically
from ..project.environments import Environment
from ..verify.stored import Column, add_problem, read_report, write_problem
from .running import BuildError, LeanEnvironment


class Fallback(enum.Enum):
    """What becomes of the other releases if recording fails on the first."""

    NEXT_RECORDS = enum.auto()
    RUN_UNPROVED = enum.auto()
    LEAVE_OUT = enum.auto()


@dataclass(frozen=True, kw_only=True)
class Proof:
    environments: Sequence[Environment]
    """In the order in which they run."""
    project: Sequence[str]
    """What to install in each."""
    flags: Sequence[str]
    """For each `verify`."""
    reports: Path
    tell: Tell

    def against(self, record: Path) -> list[Column]:
        self._blank_the_reports()
        return [self._verified(each, "--against", record) for each in self.environments]

    def recorded_on_the_first(self, kept: Path | None, fallback: Fallback) -> list[Column]:
        self._blank_the_reports()
        columns: list[Column] = []
        with tempfile.TemporaryDirectory(prefix="vllm-compat-") as folder:
            record = Path(folder, "record.json")  # `verify` writes it only if all has passed
            for each in self.environments:
                if record.exists():
                    columns.append(self._verified(each, "--against", record))
                elif not columns or fallback is Fallback.NEXT_RECORDS:
                    columns.append(self._verified(each, "--record", record))
                    if kept is not None and record.exists():
                        write_atomically(kept.resolve(), record.read_bytes())
                elif fallback is Fallback.RUN_UNPROVED:
                    columns.append(self._unproved(each, Path(folder, "unused.json")))
                else:
                    columns.append(self._left_out(each))
        if kept is not None and not any(each.is_passed for each in columns):
            self.tell(f"Nothing was recorded, so {kept} is as it was.")
        return columns

    def _report(self, environment: Environment) -> Path:
        return self.reports / f"{environment.release}.json"

    def _blank_the_reports(self) -> None:
        """All at once, so that a run which is cut short leaves no earlier one's."""
        self.reports.mkdir(parents=True, exist_ok=True)
        for each in self.environments:
            self._report(each).write_bytes(b"")

    def _verified(self, environment: Environment, flag: str, record: Path) -> Column:
        release, report = environment.release, self._report(environment)
        number = self.environments.index(environment) + 1
        self.tell(f"Building vLLM {release} ({number} of {len(self.environments)})...")
        with tempfile.TemporaryDirectory(prefix="vllm-compat-") as folder:
            lean = LeanEnvironment(environment, Path(folder, "environment"))
            try:
                lean.build(self.project)
            except BuildError as error:
                problem = f"Its environment couldn't be built. {error}"
                write_problem(report, release, problem, is_installed=False)
                return read_report(report)
            logs = ["--logs", str(self.reports / release)]
            return lean.verify(report, [*logs, *self.flags, flag, str(record)])

    def _unproved(self, environment: Environment, unused: Path) -> Column:
        if self._verified(environment, "--record", unused).cells:
            add_problem(self._report(environment), f"It isn't proved, {self._no_record}")
        return read_report(self._report(environment))

    def _left_out(self, environment: Environment) -> Column:
        report = self._report(environment)
        write_problem(report, environment.release, f"It wasn't run, {self._no_record}")
        return read_report(report)

    @property
    def _no_record(self) -> str:
        first = self.environments[0].release
        return f"since recording on {first} failed. --pinned names another release to record on."
