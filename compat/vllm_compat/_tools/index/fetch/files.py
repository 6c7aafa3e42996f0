"""From a release's files to its tables."""

import hashlib
import os
import zipfile

from ...base.feedback import Progress, silently
from ..extract.release import COMPILED
from ..model.facts import Tables
from .reading import TreeReader
from .snapshots import Files as Files
from .snapshots import Snapshot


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
    return TreeReader(progress).tables(Snapshot.of(files))
