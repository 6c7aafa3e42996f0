"""Port sendnn-inference with this library's commands, and verify it on five releases.

It passes if the port passes the scenarios that the unchanged backend passes on its own release.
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
# It refuses prompt logprobs, preemption and asynchronous scheduling, and has only its own models.
SCENARIOS = (
    *("basic", "long-prompt", "abort", "seeded-sampling", "top-p", "min-p", "penalties"),
    *("stop-tokens", "min-tokens", "logit-bias", "logprobs", "structured-output", "shutdown"),
    *("chunked-prefill", "mixed-batch", "prefix-cache", "sync-scheduling", "two-ranks", "spawn"),
    "http-server",
)
MOST_LINES_BY_HAND = 20


def port(tree: Path) -> None:
    original = lines_of(tree)
    copying = ["--from", ITS_RELEASE, "--into", f"{PACKAGE}/_vllm", "--unsafe-fixes"]
    if run_command(tree, RELEASES, "vendor", *DELETED, *copying):
        raise TrialError("vendor left an error in its copies.")
    finish_port(
        tree / PACKAGE, RELEASES, original=original, edits=EDITS, most_by_hand=MOST_LINES_BY_HAND
    )


def passes_them_all(column: Column) -> bool:
    passed = {name for name, cell in column.cells.items() if cell.status == PASSED}
    return column.is_passed and passed == {*SCENARIOS}


def prove(trial: Trial) -> None:
    unchanged, ported = trial.folder / "unchanged", trial.folder / "ported"
    unpack(unchanged, BACKEND)
    unpack(trial.dependencies, *ITS_MODEL_CODE)
    shutil.copytree(unchanged, ported)
    port(ported)

    flags = ["--scenario", ",".join(SCENARIOS)]
    if not passes_them_all(trial.verify(unchanged, ITS_RELEASE, *flags, variables=ON_A_CPU)):
        raise TrialError("The unchanged backend doesn't pass on its own release.")
    columns = [trial.verify(ported, each, *flags, variables=ON_A_CPU) for each in trial.releases]
    print(f"\nThe port, in the scenarios that the unchanged backend passes on {ITS_RELEASE}:\n")
    show_table(columns, "text")
    if not all(map(passes_them_all, columns)):
        raise TrialError("The port doesn't pass them all.")


PROJECT = Project(name="sendnn-inference", releases=RELEASES, prove=prove)
