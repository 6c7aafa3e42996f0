"""A GitHub Actions workflow that checks a project against vLLM's main each day."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from string import Template

from ..._core.errors import UsageError
from ..index.fetch.choosing import chosen_releases
from ..index.storage import store
from ..index.storage.index import Index
from ..project.ignores import repository_of

_COMMIT = re.compile(r"[0-9a-f]{40}")
_SHORT_COMMIT = re.compile(r"[0-9a-f]{7,39}")


class _Workflow(Template):
    delimiter = "%"  # since `$` is the shell's and GitHub's


_WORKFLOW = _Workflow(
    """\
# .github/workflows/vllm-main.yml, from `vllm-compat matrix --daily`.
name: vLLM main
on:
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:
permissions: {contents: read}
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # A release, or the whole hash of a commit of main. Each break after it is reported until
      # you mend it, so move it on only to a point at which the project is clean.
      SINCE: %since
      LIBRARY: %library
      UPSTREAM: https://github.com/vllm-project/vllm.git
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - name: Install vllm-compat
        run: pip install "$LIBRARY"
      # Outside the workspace, where the check would take it for the project's own code.
      - name: Fetch vLLM's main, back to where the base left it
        run: |
          git init --quiet "$RUNNER_TEMP/vllm"
          cd "$RUNNER_TEMP/vllm"
          case "$SINCE" in
            *.*) base="refs/tags/v$SINCE"; wanted="$base:$base" ;;
            *) base="$SINCE"; wanted="$base" ;;
          esac
          # A release is cut on a branch, so its tag need not be in main's history.
          for depth in 200 400 800 1600 3200 6400; do
            git fetch --quiet --no-tags --depth="$depth" "$UPSTREAM" \\
              main:refs/remotes/vllm/main "$wanted"
            if git merge-base "$base" vllm/main > /dev/null; then break; fi
          done
          git checkout --quiet --detach vllm/main
      # An entry can't be changed, so each run restores the latest and saves one of its own.
      - uses: actions/cache/restore@v6
        with:
          path: ~/.cache/vllm-compat
          key: vllm-main-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: vllm-main-
      - name: Check, and post the report
        run: |
          status=0
          vllm-compat check --vllm-source "$RUNNER_TEMP/vllm" --since "$SINCE" \\
            --by-commit --format markdown -- %paths >> "$GITHUB_STEP_SUMMARY" || status=$?
          if [ "$status" -gt 1 ]; then
            echo "The check couldn't finish. The job's log says why." >> "$GITHUB_STEP_SUMMARY"
          fi
          exit "$status"
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() }}
        with:
          path: ~/.cache/vllm-compat
          key: vllm-main-${{ github.run_id }}-${{ github.run_attempt }}
"""
)


def daily_workflow(*, paths: Sequence[str], since: str, library: str) -> str:
    """`library` is the requirement that installs vllm-compat."""
    in_repository = [_from_the_root(Path(each)) for each in paths]
    for text in (*in_repository, library):
        if "${{" in text or not text.isprintable():  # GitHub or YAML would read it as its own
            raise UsageError(f"A workflow can't hold {text!r}.")
    return _WORKFLOW.substitute(
        since=json.dumps(since), library=json.dumps(library), paths=shlex.join(in_repository)
    )


def base_of(given: str | None, project_range: str | None) -> str:
    """By default, the range's newest release. A runner has only those that the package holds."""
    if given is not None and _COMMIT.fullmatch(given.lower()):
        return given.lower()
    if given is not None and _SHORT_COMMIT.fullmatch(given.lower()):
        raise UsageError("git fetches a commit only by its whole hash. Give all 40 digits.")
    index = Index.load(store.BUNDLED)
    if given is None:
        return index.releases[chosen_releases(index, project_range).last]
    if given.removeprefix("v") not in index.releases:
        raise UsageError(
            f"--since takes a commit's whole hash, or a release from {index.releases[0]} to "
            f"{index.releases[-1]}. For a later one, give the commit of main at which it was cut."
        )
    return given.removeprefix("v")


def _from_the_root(path: Path) -> str:
    """The workflow runs at the top of the repository."""
    if not path.exists():
        raise UsageError(f"{path} doesn't exist.")
    root = (repository_of(Path()) or Path()).resolve()
    if not path.resolve().is_relative_to(root):
        raise UsageError(f"{path} is outside {root}, so the workflow wouldn't have it.")
    return path.resolve().relative_to(root).as_posix()
