"""Port real plugins with this library's commands, and prove them on several releases of vLLM."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from . import aleph_alpha, parser_iquest, sendnn
from .project import Environments, Project, Trial, TrialError

PROJECTS = {
    each.name: each
    for each in (
        sendnn.PROJECT,
        parser_iquest.PROJECT,
        aleph_alpha.PROJECT,
    )
}


def parsed_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m scripts.downstream", description=__doc__)
    parser.add_argument("--project", action="append", choices=PROJECTS, help="only this one")
    parser.add_argument(
        "--release", action="append", help="only this one, after the project's own release"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder")
    parser.add_argument(
        "--environments",
        type=Path,
        metavar="FOLDER",
        help="use the virtual environments there, each named after its release",
    )
    return parser.parse_args()


def is_proved(project: Project, trial: Trial) -> bool:
    print(f"\n== {project.name}\n", flush=True)
    started = time.monotonic()
    trial.folder.mkdir()
    try:
        project.prove(trial)
    except TrialError as error:
        print(f"{project.name} failed: {error}", flush=True)
        return False
    print(f"{project.name} passed, in {time.monotonic() - started:.0f} s.", flush=True)
    return True


def main(options: argparse.Namespace, folder: Path) -> int:
    ready = options.environments.absolute() if options.environments else None
    environments = Environments(ready or folder / "environments", are_built=ready is not None)
    failed = []
    for name in dict.fromkeys(options.project or PROJECTS):
        project = PROJECTS[name]
        trial = Trial(folder / name, options.release or project.releases, environments)
        if not is_proved(project, trial):
            failed.append(name)
    if failed:
        print(f"\nFailed: {', '.join(failed)}.")
    return int(bool(failed))


if __name__ == "__main__":
    chosen = parsed_options()
    os.environ.pop("VLLM_PLUGINS", None)
    if chosen.keep is not None:
        chosen.keep.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(chosen, Path(chosen.keep or temporary).absolute()))
