"""Port sendnn-inference with this library's commands, and verify it on five releases.

It passes if the port passes every scenario that the unchanged backend passes on its own release.
"""

import shutil
from pathlib import Path

from vllm_compat._tools.cli.reports.table import show_table
from vllm_compat._tools.verify.records import PASSED
from vllm_compat._tools.verify.stored import Column

from .porting import finish_port, lines_of, run_command, unpack
from .project import Project, Trial, TrialError
from .sendnn_edits import EDITS

BACKEND, PACKAGE = "sendnn-inference==2.6.3", "sendnn_inference"
ITS_MODEL_CODE = ("ibm-fms==1.13.1", "fms-model-optimizer==0.8.7")
ITS_RELEASE = "0.27.1"
RELEASES = ("0.20.0", "0.23.0", "0.27.1", "0.34.0", "0.36.0")
DELETED = (
    "vllm.v1.sample.sampler",
    "vllm.v1.sample.logits_processor",
    "vllm.v1.sample.logits_processor.state",
    "vllm.v1.sample.metadata",
    "vllm.v1.sample.ops.topk_topp_sampler:TopKTopPSampler",
    "vllm.v1.structured_output.utils:apply_grammar_bitmask",
)
ON_A_CPU = {
    "SENDNN_INFERENCE_DYNAMO_BACKEND": "eager",
    "SENDNN_INFERENCE_SIMPLE_COMPILE_BACKEND": "eager",
    "SENDNN_INFERENCE_NUM_CPUS": "1",
}
MOST_LINES_BY_HAND = 20


def port(tree: Path) -> None:
    original = lines_of(tree)
    copying = ["--from", ITS_RELEASE, "--into", f"{PACKAGE}/_vllm", "--unsafe-fixes"]
    if run_command(tree, RELEASES, "vendor", *DELETED, *copying):
        raise TrialError("vendor left an error in its copies.")
    finish_port(
        tree / PACKAGE, RELEASES, original=original, edits=EDITS, most_by_hand=MOST_LINES_BY_HAND
    )


def passed_in(column: Column) -> list[str]:
    return [name for name, cell in column.cells.items() if cell.status == PASSED]


def prove(trial: Trial) -> None:
    unchanged, ported = trial.folder / "unchanged", trial.folder / "ported"
    unpack(unchanged, BACKEND)
    unpack(trial.dependencies, *ITS_MODEL_CODE)
    shutil.copytree(unchanged, ported)
    port(ported)

    wanted = passed_in(trial.verify(unchanged, ITS_RELEASE, variables=ON_A_CPU))
    if "basic" not in wanted:
        raise TrialError("The unchanged backend doesn't run on its own release.")
    columns = [
        trial.verify(ported, release, "--scenario", ",".join(wanted), variables=ON_A_CPU)
        for release in trial.releases
    ]
    print(f"\nThe port, in the scenarios that the unchanged backend passes on {ITS_RELEASE}:\n")
    show_table(columns, "text")
    if any(passed_in(each) != wanted for each in columns):
        raise TrialError("The port doesn't pass them all.")


PROJECT = Project(name="sendnn-inference", releases=RELEASES, prove=prove)
