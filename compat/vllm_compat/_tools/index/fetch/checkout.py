"""A git checkout of vLLM, read through git's plumbing. Nothing here writes to it, or fetches."""

from __future__ import annotations

import io
import os
import re
import subprocess
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...._core.errors import CompatError
from ..extract.release import COMPILED
from .files import is_module_file
from .snapshots import Files, Snapshot, blob_id

_PULL_REQUESTS = "https://github.com/vllm-project/vllm/pull"
_SHORT_HASH = 10
_REGULAR_FILE = b"100"  # how its mode starts; a link's and a submodule's don't
# These say where git and its settings are, and `safe.directory` is among those.
_KEPT_VARIABLES = ("GIT_EXEC_PATH", "GIT_CONFIG_")
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # which stops a git that is too old for the line above
}
_DEEPEN = "Get the rest with `git fetch --unshallow --tags`, or in a workflow, `fetch-depth: 0`."


class CheckoutError(CompatError):
    """git can't give what was asked of the checkout."""


class Commit(NamedTuple):
    hash: str
    subject: str
    """Anyone's text. Bytes that aren't UTF-8 are written as escapes."""

    @property
    def short(self) -> str:
        return self.hash[:_SHORT_HASH]

    @property
    def pull_request(self) -> str | None:
        """Its address. A revert quotes another subject, so the last number is the commit's own."""
        numbers = re.findall(r"\(#([0-9]{1,9})\)(?!.*\")", self.subject)
        return f"{_PULL_REQUESTS}/{numbers[-1]}" if numbers else None


class Difference(NamedTuple):
    """The module files that a commit changes, as they were and as they are."""

    before: Snapshot
    after: Snapshot

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot) -> Difference:
        before, after = old.hashes.items(), new.hashes.items()
        return cls(
            Snapshot(dict(before - after), old.read), Snapshot(dict(after - before), new.read)
        )


@dataclass(frozen=True)
class Checkout:
    root: Path
    """The folder that holds the package `vllm`. It may be below the top of the repository."""

    @classmethod
    def at(cls, path: str | Path) -> Checkout | None:
        """`path` is a source tree or its package. None unless git tracks that package."""
        folder = Path(os.path.realpath(os.path.expanduser(path)))
        if not os.path.isfile(folder / "vllm/__init__.py"):
            if folder.name != "vllm" or not os.path.isfile(folder / "__init__.py"):
                return None
            folder = folder.parent
        if not any(os.path.exists(each / ".git") for each in (folder, *folder.parents)):
            return None
        checkout = cls(folder)
        # An environment may lie inside some other project's repository.
        if checkout._named("HEAD") and checkout._git("ls-tree", "HEAD", "vllm/__init__.py"):
            return checkout
        return None

    def find(self, revision: str) -> Commit | None:
        if revision.startswith("-"):
            raise CheckoutError(f"{revision} is no revision, since it starts with a dash.")
        named = self._named(revision)
        # In two steps, since a revision such as `:/words` would take the suffix for its own.
        found = named and self._named(f"{named}^{{commit}}")
        return self._listed("--max-count=1", found)[0] if found else None

    def commit(self, revision: str) -> Commit:
        if "://" in revision:  # it isn't repeated, since it may hold a credential
            raise CheckoutError("A revision is a commit, a branch or a tag, not a URL.")
        if found := self.find(revision):
            return found
        if self.is_shallow():
            raise CheckoutError(f"{self.root} is a shallow clone, and lacks {revision}. {_DEEPEN}")
        raise CheckoutError(
            f"{self.root} has no commit, branch or tag {revision!r}. If it is new, run `git fetch`."
        )

    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def is_ancestor(self, older: Commit, newer: Commit) -> bool:
        """A commit is its own ancestor."""
        return self.merge_base(older, newer) == older

    def merge_base(self, one: Commit, other: Commit) -> Commit | None:
        """The newest commit that both descend from, or None if they have nothing in common."""
        found = self._git("merge-base", one.hash, other.hash, may_say_no=True).decode().strip()
        if not found and self.is_shallow():
            raise CheckoutError(
                f"{self.root} is a shallow clone, and lacks the commits between {one.short} and "
                f"{other.short}. {_DEEPEN}"
            )
        return self.commit(found) if found else None

    def first_parents(self, old: Commit, new: Commit) -> list[Commit]:
        """Those after `old` up to `new`, oldest first. A merge stands for all that it brings."""
        return self._listed("--first-parent", "--reverse", new.hash, f"^{old.hash}")

    def snapshot(self, commit: Commit) -> Snapshot:
        blobs = {}
        for row in self._git("ls-tree", "-r", "-z", commit.hash, "vllm/").split(b"\0")[:-1]:
            fields, _, path = row.partition(b"\t")
            mode, _, blob = fields.split()
            if mode.startswith(_REGULAR_FILE):
                blobs[os.fsdecode(path)] = blob.decode()
        return self._snapshot(blobs)

    def as_committed(self, working_tree: Snapshot, head: Snapshot) -> Snapshot:
        """As `git add` would take it: less what a build left there, and a checkout's line ends."""
        hashes = {p: blob for p, blob in working_tree.hashes.items() if not p.endswith(COMPILED)}
        hashes |= {path: blob for path, blob in head.hashes.items() if path.endswith(COMPILED)}
        if hashes.keys() - head.hashes.keys():
            listing = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "vllm/"
            for path in map(os.fsdecode, self._git(*listing).split(b"\0")):
                if path not in head.hashes:
                    hashes.pop(path, None)
        edited = [path for path, blob in hashes.items() if head.hashes.get(path, blob) != blob]
        for path, content in working_tree.read(edited).items():
            if blob_id(content.replace(b"\r\n", b"\n")) == head.hashes[path]:
                hashes[path] = head.hashes[path]

        own = working_tree.read([path for path, _ in hashes.items() - head.hashes.items()])

        def read(paths: Collection[str]) -> Files:
            files = head.read([path for path in paths if path not in own])
            return files | {path: own[path] for path in paths if path in own}

        return Snapshot(hashes, read)

    def differences(self, commits: Sequence[Commit]) -> dict[Commit, Difference]:
        """Of each commit that changes a module file, beside its first parent."""
        by_hash, found = {each.hash.encode(): each for each in commits}, {}
        asked = b"".join(each + b"\n" for each in by_hash)
        parents = self._git("rev-list", "--no-walk=unsorted", "--parents", "--stdin", given=asked)
        pairs = b"".join(b" ".join(row.split()[:2]) + b"\n" for row in parents.splitlines())
        options = "--stdin", "-r", "-z", "--no-renames", "--no-abbrev", "--relative"
        listing = self._git("diff-tree", *options, "--", "vllm/", given=pairs)
        blobs: dict[Commit, tuple[dict[str, str], dict[str, str]]] = {}
        fields = iter(listing.split(b"\0")[:-1])
        for field in fields:
            if field in by_hash:
                before, after = blobs[by_hash[field]] = {}, {}
                continue
            old_mode, new_mode, old_blob, new_blob, _ = field.removeprefix(b":").split()
            path = os.fsdecode(next(fields))
            if old_mode.startswith(_REGULAR_FILE):
                before[path] = old_blob.decode()
            if new_mode.startswith(_REGULAR_FILE):
                after[path] = new_blob.decode()
        for commit, sides in blobs.items():
            difference = Difference(*map(self._snapshot, sides))
            if difference.before.hashes != difference.after.hashes:
                found[commit] = difference
        return found

    def _snapshot(self, blobs: dict[str, str]) -> Snapshot:
        hashes = {path: blob for path, blob in blobs.items() if is_module_file(path)}

        def read(paths: Iterable[str]) -> Files:
            files = dict.fromkeys(paths, b"")
            sources = [path for path in files if not path.endswith(COMPILED)]
            contents = self._blobs([hashes[path] for path in sources])
            return files | dict(zip(sources, contents, strict=True))

        return Snapshot(hashes, read)

    def _blobs(self, blobs: list[str]) -> list[bytes]:
        asked = "".join(f"{each}\n" for each in blobs).encode()
        stream, contents = io.BytesIO(self._git("cat-file", "--batch", given=asked)), []
        for blob in blobs:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise self._failure(f"the object {blob} is missing")
            contents.append(stream.read(int(size)))
            stream.readline()
        return contents

    def _named(self, revision: str) -> str | None:
        """The object's hash."""
        found = self._git("rev-parse", "--verify", "--quiet", revision, may_say_no=True).strip()
        return found.decode() if re.fullmatch(rb"[0-9a-f]{40,64}", found) else None

    def _listed(self, *arguments: str) -> list[Commit]:
        listing = self._git("rev-list", "--encoding=UTF-8", "--format=%H %s", *arguments, "--")
        rows = listing.decode(errors="backslashreplace").split("\n")[1::2]  # each has a header
        return [Commit(*row.split(" ", 1)) for row in rows]

    def _git(self, *arguments: str, given: bytes = b"", may_say_no: bool = False) -> bytes:
        done = self._run(arguments, given)
        if done.returncode and not (may_say_no and done.returncode == 1):
            complaint = done.stderr.decode(errors="backslashreplace").strip().partition("\n")[0]
            raise self._failure(re.sub(r"\S+(://|@)\S+", "...", complaint))  # no remote's address
        return done.stdout

    def _failure(self, complaint: str) -> CheckoutError:
        promises = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        if self._run(["config", "--get-regexp", promises], b"").stdout:
            return CheckoutError(
                f"{self.root} is a partial clone that lacks files of earlier commits, and "
                "vllm-compat fetches nothing into it. Clone it without `--filter`."
            )
        return CheckoutError(f"git can't read {self.root}: {complaint.removeprefix('fatal: ')}")

    def _run(self, arguments: Sequence[str], given: bytes) -> subprocess.CompletedProcess[bytes]:
        # A hook's variables describe the repository that runs it, which is another.
        variables = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        git = ["git", "-c", "core.fsmonitor=", "-C", str(self.root)]  # a monitor is a program
        try:
            return subprocess.run(
                [*git, *arguments],
                input=given,
                env=variables | _VARIABLES,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise CheckoutError(
                f"Reading the commits of {self.root} needs git, which can't be run: "
                f"{error.strerror}."
            ) from None
