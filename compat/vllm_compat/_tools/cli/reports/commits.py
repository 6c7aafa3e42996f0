"""A commit of vLLM's as each format shows it. Its subject is anyone's text."""

from ...check.run.commits.records import UNCOMMITTED
from ...index.fetch.checkout import Commit
from ..output import printable

NO_ONE_COMMIT = "No one commit"
MOST_COMMITS = 5  # beside one finding or entry
_LONGEST_SUBJECT = 200


def subject_of(commit: Commit) -> str:
    """On one line. GitHub's runner takes `##[` for a command anywhere in a line of its log."""
    subject = printable(commit.subject).replace("##[", "## [")
    return subject if len(subject) <= _LONGEST_SUBJECT else f"{subject[:_LONGEST_SUBJECT]}..."


def in_words(commit: Commit) -> str:
    return " ".join(filter(None, [commit.short, subject_of(commit), commit.pull_request]))


def as_sentences(commits: list[Commit]) -> list[str]:
    """For the message of an annotation."""
    named = [f"From: {in_words(each)}" for each in commits[:MOST_COMMITS]]
    return named + [f"And from {len(commits) - len(named)} more."] * (len(commits) > len(named))


def as_json(commit: Commit) -> dict[str, str | None]:
    return {
        "hash": None if commit == UNCOMMITTED else commit.hash,
        "subject": commit.subject,
        "pull_request": commit.pull_request,
    }
