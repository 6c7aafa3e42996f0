"""Port the tool and reasoning parsers of vllm-iquest-q1, and prove them on four releases.

It passes if, on each, the port gives the messages that the unchanged parsers give on 0.29.0.
The package's model needs FlashAttention, so that is neither ported nor run.
"""

import shutil
from pathlib import Path

from vllm_compat._tools.cli.reports.table import show_table

from .porting import lines_of, num_changed, run_command, unpack
from .project import Project, Trial, TrialError

PLUGIN, PACKAGE = "vllm-iquest-q1==0.1.1", "vllm_iquest_q1"
ITS_RELEASE = "0.30.0"
RECORDED_ON = "0.29.0"  # the nearest one whose environment other projects need too
RELEASES = ("0.20.0", "0.27.1", "0.29.0", "0.36.0")
SERVED = ("__init__.py", "configs.py", "reasoning_parser.py", "tool_parser.py")
TOO_NEW = "vllm.tool_parsers.utils:iter_response_function_tool_info"
SETTINGS = Path(__file__).with_suffix(".toml")


def port(tree: Path) -> None:
    """With the two commands that `check` advises, and no line by hand."""
    original = lines_of(tree)
    copying = ["--from", ITS_RELEASE, "--into", f"{PACKAGE}/_vllm"]
    if run_command(tree, RELEASES, "vendor", TOO_NEW, *copying):
        raise TrialError("vendor left an error in its copy.")
    if run_command(tree, RELEASES, "check", "--fix", *(f"{PACKAGE}/{each}" for each in SERVED)):
        raise TrialError("The port still has an error.")
    ported = lines_of(tree)
    copied = sum(len(lines) for path, lines in ported.items() if path not in original)
    print(f"Lines: {copied} vendored, and {num_changed(original, ported)} fixed.", flush=True)


def prove(trial: Trial) -> None:
    unchanged, ported = trial.folder / "unchanged", trial.folder / "ported"
    unpack(unchanged, PLUGIN)
    shutil.copy(SETTINGS, unchanged / "pyproject.toml")
    shutil.copytree(unchanged, ported)
    port(ported)

    record = str(trial.folder / "record.json")
    recorded = trial.verify(unchanged, RECORDED_ON, "--record", record)
    if not recorded.is_passed:
        show_table([recorded], "text")
        raise TrialError(f"The unchanged parsers don't pass on {RECORDED_ON}.")
    columns = [trial.verify(ported, release, "--against", record) for release in trial.releases]
    show_table(columns, "text")
    if not all(each.is_passed for each in columns):
        raise TrialError("The port doesn't pass on each release.")


PROJECT = Project(name="vllm-iquest-q1", releases=RELEASES, prove=prove)
