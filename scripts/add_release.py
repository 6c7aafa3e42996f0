"""Support a new vLLM release: `python run_tox.py -e add-release -- VERSION`.

It ends with the list of all that needs a person. Run it again after a failure, or after a mend.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from packaging.version import Version

from release_day import chores, listing, testing
from release_day.items import Item, render
from release_day.step import Step
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.project.environments import environments

ROOT = Path(__file__).resolve().parents[1]
TABLE_SCRIPTS = ("proven_moves.py", "moves_module.py", "bridge_tables.py")


def run(*arguments: str) -> None:
    """In a process of its own, since a process reads each table only once."""
    print("Running python", *arguments, flush=True)
    if subprocess.run([sys.executable, *arguments], cwd=ROOT).returncode:
        sys.exit("That step failed. Mend the cause, and run the same command again.")


def write_tables() -> None:
    for script in TABLE_SCRIPTS:
        run(f"scripts/{script}")


def pin_newest() -> list[Item]:
    """With the places that it couldn't rewrite."""
    index = Index.load(store.BUNDLED)
    [newest] = environments(index, Releases.only(index.everywhere.last))
    missing = chores.name_as_newest(ROOT, newest)
    run("scripts/tox_matrix.py")
    return missing


def failing_tests(step: Step) -> list[Item]:
    tox = [sys.executable, "run_tox.py", "-e"]
    if step.new == step.index.everywhere.last:
        real = [*tox, f"vllm-{step.release}"]
    else:  # a patch of an older series isn't pinned
        real = ["env", f"RELEASE={step.release}", *tox, "release"]
    commands = real, [*tox, "unit"], [*tox, "package"]
    return [item for command in commands for item in testing.failures(command, ROOT)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", type=Version)
    parser.add_argument("--no-tests", action="store_true", help="leave the tests for later")
    parser.add_argument(
        "--list", action="store_true", help="only compare an indexed release with the one before"
    )
    options = parser.parse_args()
    release = str(options.version)
    is_indexed = options.version in Index.load(store.BUNDLED).versions()
    if options.list:
        if not is_indexed:
            parser.error(f"vLLM {release} isn't indexed yet. Run this without --list.")
        step = Step(Index.load(store.BUNDLED), release, release_sources)
        print(render(step.release, listing.sections(step, ROOT)), end="")
        return

    if not is_indexed:
        run("-m", "vllm_compat", "index", "add", release, "--into-source")
    write_tables()
    unpinned = pin_newest()
    step = Step(Index.load(store.BUNDLED), release, release_sources)
    sections = dict(listing.sections(step, ROOT))
    left = [
        *unpinned,
        *chores.oversized(chores.wheel_size(ROOT)),
        *chores.unrecorded(ROOT, step.previous, step.release),
    ]
    if options.no_tests:
        again = f"python run_tox.py -e add-release -- {step.release}"
        left.append(Item("The tests and the probes haven't run", again))
    else:
        sections["Tests and probes that fail:"] = failing_tests(step)
    print(f"\n{render(step.release, {**sections, 'Last:': left})}", end="")


if __name__ == "__main__":
    main()
