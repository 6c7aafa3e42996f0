"""From a release's files to its tables."""

import contextlib
import hashlib
import os
import zipfile

from ...base.feedback import Progress, silently
from ..extract.release import COMPILED, assemble, read_module
from ..model.facts import IndexDataError, Tables

Files = dict[str, bytes]
"""Contents by path, such as `vllm/envs.py`. A compiled module's are empty."""

_FILES_PER_WORKER = 64  # fewer don't pay for a process


def is_module_file(path: str) -> bool:
    return path.startswith("vllm/") and path.endswith((".py", *COMPILED))


def module_files(archive: zipfile.ZipFile, progress: Progress, label: str) -> Files:
    members = [each for each in archive.infolist() if is_module_file(each.filename)]
    members.sort(key=lambda each: each.header_offset)
    return {
        each.filename: b"" if each.filename.endswith(COMPILED) else archive.read(each)
        for each in progress(members, len(members), label)
    }


def digest_of(files: Files, prefix: bytes = b"") -> str:
    digest = hashlib.sha256(prefix)
    for path in sorted(files):
        digest.update(os.fsencode(path) + hashlib.sha256(files[path]).digest())
    return digest.hexdigest()


def extract(files: Files, progress: Progress = silently) -> Tables:
    if "vllm/__init__.py" not in files:
        raise IndexDataError("There is no vllm/__init__.py among the files.")
    paths = sorted(files)
    tasks = [(path, files[path]) for path in paths]
    if len(tasks) <= _FILES_PER_WORKER:
        return assemble(read_module(*task) for task in tasks)

    from ...base.workers import in_workers  # slow to import, and most commands extract nothing

    count = min(os.cpu_count() or 1, len(tasks) // _FILES_PER_WORKER)
    with contextlib.closing(in_workers(read_module, tasks, count)) as results:
        modules = dict(progress(results, len(tasks), "Reading"))
    return assemble(modules[position] for position in range(len(tasks)))
