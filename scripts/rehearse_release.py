"""Rehearse the newest release's day, in a copy of this checkout that knows nothing of the release.

It fails unless `add_release.py` then lists each change that the release is known to have needed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

ROOT = Path(__file__).resolve().parents[1]
# From the commits that supported each release. One item of the list must have all of a row's words.
NEEDED = {
    "0.36.0": (
        ("NewRequestData.prompt_embeds_offset", "requests", "scheduled_step", "step_builders"),
        ("CompilationConfig.mode", "RuntimeDefault"),
        ("CommonAttentionMetadata.mamba_prefill_checkpoints",),
        ("SchedulerOutput.mamba_prefill_checkpoints",),
        ("SchedulerOutput.kv_checksum_scheduled",),
        ("ActiveKVConnector.handle_preemptions", "kv_connector_driver"),
        ("KVConnectorBase_V1", "has_unordered_loads"),
        ("KVConnectorBase_V1", "get_loaded_kv_cache_group_ids_for_prefix"),
        ("compute_prompt_logprobs_with_chunking", "sampler"),
        ("ActiveKVConnector", "output_copy_stream", "tests/vllm"),
    )
}


def copy_checkout(folder: Path) -> None:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0")
    for name in (each for each in names if (ROOT / each).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


def rehearse(folder: Path, release: str, arguments: list[str]) -> str:
    """Gives the list."""
    paths = os.pathsep.join(str(folder / each) for each in ("compat", "scripts"))
    variables = {**os.environ, "PYTHONPATH": paths}
    copy_checkout(folder)
    rewind = "import add_release; add_release.write_tables(); add_release.pin_newest()"
    for step in (["-m", "release_day.forgetting"], ["-c", rewind]):
        subprocess.run([sys.executable, *step], cwd=folder, env=variables, check=True)
    command = [sys.executable, "scripts/add_release.py", release, *arguments]
    print(f"Adding vLLM {release} again...", flush=True)
    output = subprocess.check_output(command, cwd=folder, env=variables, encoding="utf-8")
    return output[output.rindex(f"vLLM {release} needs a person") :]


def missed(listed: str, needed: tuple[tuple[str, ...], ...]) -> list[tuple[str, ...]]:
    items = re.split(r"^ *\d+\. ", listed, flags=re.MULTILINE)
    return [words for words in needed if not any(all(w in item for w in words) for item in items)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", action="store_true", help="run the tests there too")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the copy in a new folder")
    options = parser.parse_args()
    release = Index.load(store.BUNDLED).releases[-1]
    if release not in NEEDED:
        parser.error(f"Write down in NEEDED what vLLM {release} needed.")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        listed = rehearse(folder, release, [] if options.tests else ["--no-tests"])
    needed = NEEDED[release]
    lacking = missed(listed, needed)
    print(listed, *(f"Missed: {', '.join(words)}" for words in lacking), sep="\n")
    print(f"The list holds {len(needed) - len(lacking)} of the {len(needed)} needed changes.")
    return int(bool(lacking))


if __name__ == "__main__":
    sys.exit(main())
