"""Record aleph-alpha-inference, a model and its parser, as it comes. Hold its port to that.

It passes if the port does on each release, and the unchanged plugin fails on the oldest.
"""

import shutil
from pathlib import Path

from vllm_compat._tools.cli.reports.table import show_table

from .aleph_alpha_edits import EDITS
from .porting import finish_port, lines_of, unpack
from .project import Project, Trial, TrialError

PLUGIN, PACKAGE = "aleph-alpha-inference==1.0.0", "aleph_alpha_inference"
ITS_RELEASE = "0.29.0"
RELEASES = ("0.20.0", "0.27.1", "0.29.0", "0.36.0")
SETTINGS = Path(__file__).with_name("aleph_alpha_settings")
ITS_MODEL = f"{PACKAGE}.kolibri1.Kolibri1ForCausalLM"
LINE_AT_FAULT = f"{PACKAGE}/kolibri1.py:14"
MOST_LINES_BY_HAND = 30


def prove(trial: Trial) -> None:
    unchanged, ported = trial.folder / "unchanged", trial.folder / "ported"
    unpack(unchanged, PLUGIN)
    shutil.copy(SETTINGS / "config.json", unchanged)
    shutil.copy(SETTINGS / "settings.toml", unchanged / "pyproject.toml")
    shutil.copytree(unchanged, ported)
    finish_port(
        ported / PACKAGE,
        RELEASES,
        original=lines_of(unchanged),
        edits=EDITS,
        most_by_hand=MOST_LINES_BY_HAND,
    )

    record = str(trial.folder / "record.json")
    if not trial.verify(unchanged, ITS_RELEASE, "--record", record).is_passed:
        raise TrialError("The unchanged plugin doesn't pass on its own release.")
    columns = [trial.verify(ported, each, "--against", record) for each in trial.releases]
    print(f"\nThe port, against the record of the unchanged plugin on {ITS_RELEASE}:\n")
    if show_table(columns, "text"):
        raise TrialError("The port doesn't pass on every release.")
    for column in columns:  # the newest releases have a model of the same name
        if column.served.get("model") != [ITS_MODEL]:
            raise TrialError(f"On {column.release}, {column.served.get('model')} served.")

    if RELEASES[0] in trial.releases:
        broken = trial.verify(unchanged, RELEASES[0], "--against", record, "--scenario", "basic")
        if broken.is_passed or not broken.cells["basic"].place.endswith(LINE_AT_FAULT):
            raise TrialError(f"On {RELEASES[0]}, the unchanged plugin must fail at its import.")


PROJECT = Project(name="aleph-alpha-inference", releases=RELEASES, prove=prove)
