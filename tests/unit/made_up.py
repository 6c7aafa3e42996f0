"""Made-up releases, for tests of the index's mechanisms."""

import textwrap

from vllm_compat._tools.index.derive.matching import move_tables
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.index.storage.store import Header, encode


def files_of(sources):
    sources = {"__init__.py": "", **sources}
    return {f"vllm/{name}": textwrap.dedent(text).encode() for name, text in sources.items()}


def index_of(*releases, names=None):
    """Releases 1.0, 2.0 and so on unless they have `names`, each given as its sources by path."""
    stored, previous, before = [], None, None
    for number, sources in enumerate(releases, 1):
        tables = extract(files_of(sources))
        name = names[number - 1] if names else f"{number}.0"
        header = Header(release=name, previous=previous, is_delta=bool(previous))
        moves = move_tables(before, tables) if before else {}
        stored.append(encode(header, {**tables, **moves}, before))
        previous, before = header.release, tables
    return Index(stored)


def api_of(*releases):
    return Api(index_of(*releases))
