"""The scenarios of `verify`, as a list and as they run."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

from ...verify.scenarios.scenario import Scenario
from ..output import print_json, print_line


def show_list(scenarios: Sequence[Scenario], *, is_json: bool) -> None:
    if is_json:
        print_json({"scenarios": [{"name": each.name, "proof": each.proof} for each in scenarios]})
        return
    for each in scenarios:
        print_line((f"{each.name:<19}", "bold"), f"{each.proof}.")


@contextlib.contextmanager
def announcing(scenarios: Sequence[Scenario]) -> Iterator[Callable[[Scenario], None]]:
    """A bar on a terminal, and otherwise a line for each scenario. Both go to stderr."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = [*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()]
    is_bar = sys.stderr.isatty()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not is_bar)
    task, announced = bar.add_task("", total=len(scenarios)), set()

    def announce(scenario: Scenario) -> None:
        done = scenarios.index(scenario)
        bar.update(task, description=f"{scenario.name:<18}", completed=done)
        if not is_bar and done not in announced:
            print(f"Running {scenario.name} ({done + 1} of {len(scenarios)})...", file=sys.stderr)
        announced.add(done)

    with bar if is_bar else contextlib.nullcontext():
        yield announce
