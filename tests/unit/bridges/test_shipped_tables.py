"""The shipped tables against the index."""

import functools
import random
from fnmatch import fnmatchcase

import pytest

import bridge_tables
from bridges import evidence, rulings
from vllm_compat._bridges import drift
from vllm_compat._tools.index.derive import successors
from vllm_compat._tools.index.derive.drift import reviewed
from vllm_compat._tools.index.derive.later_moves import all_moves
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import store

SUCCESSORS = store.BUNDLED / successors.FILE_NAME
CENTRAL = ("vllm.config.", "vllm.v1.core.")


def lines_of(text):
    return text.splitlines()[1:]


def test_every_release_has_its_evidence(index):
    assert list(evidence.load(evidence.FILE.read_text("utf-8"))) == index.releases[1:]


def test_the_tables_are_current(index):
    """On a sample of modules, since writing them again takes over a minute."""
    modules = random.Random(0).sample(index.modules(), 60)
    modules += [module for module in index.modules() if module.startswith(CENTRAL)]
    texts = bridge_tables.texts(bridge_tables.table_for(index), modules)
    for path, text in texts.items():
        shipped = lines_of(path.read_text("utf-8"))
        assert set(lines_of(text)) <= set(shipped)
    shipped = lines_of(drift.TABLE.read_text("utf-8"))
    sampled = [line for line in shipped if line.split()[0].partition(":")[0] in modules]
    assert len(sampled) > 300
    assert set(sampled) <= set(lines_of(texts[drift.TABLE]))


def test_no_address_has_two_lines():
    lines = lines_of(drift.TABLE.read_text("utf-8"))
    addresses = [address for line in lines for address in line.partition("\t")[0].split()]
    assert len(addresses) == len(set(addresses))


def test_each_successor_exists_in_its_release_and_what_it_follows_does_not(index):
    api, wrong = Api(index), []

    def exists(address, position):
        ask = functools.partial(api.classes.is_member, Symbol.parse(address))
        return api.reader.at(position, ask)

    for line in lines_of(SUCCESSORS.read_text("utf-8")):
        old, release, _, new, _ = line.split("\t")
        position = index.position(release)
        if not exists(new, position) or not any(exists(old, at) for at in range(position)):
            wrong.append(line)
    assert wrong == []


def test_each_move_that_no_file_holds_leads_to_something(index):
    api = Api(index)
    for position in list(index.everywhere)[1:]:
        for old, new in all_moves(index, position).items() - index.moves(position).items():
            for at, address in ((position - 1, old), (position, new)):
                assert api.reader.at(at, functools.partial(api.names.find, Symbol.parse(address)))


@pytest.mark.parametrize("row", [*reviewed.RENAMES, *rulings.RULINGS], ids=str)
def test_each_reviewed_row_is_in_the_table(row):
    text = drift.TABLE.read_text("utf-8")
    if isinstance(row, reviewed.Rename):
        merged = f'"{row.release}","","renamed","{row.new}"]'
        assert (merged if row.is_merged else f'"{row.release}","renamed","{row.old}"]') in text
    else:
        verdict = "".join(f',"{each}"' for each in (row.verdict.value, row.value) if each)
        rows = [line.partition(f'"{row.name}":')[2].partition("]]")[0] for line in lines_of(text)]
        assert any(f'"{row.release}"' in each and f"{verdict}]" in f"{each}]" for each in rows)


@pytest.mark.parametrize("row", reviewed.LOOK_ALIKES, ids=str)
def test_no_look_alike_is_bridged(row):
    is_shown = False
    for line in lines_of(drift.TABLE.read_text("utf-8")):
        rows = line.partition(f'"{row.old}":')[2].partition("]]")[0]
        name = line.split()[0].partition(":")[2].removesuffix("()")
        if any(fnmatchcase(name, pattern) for pattern in row.of):
            assert f'"renamed","{row.new}"' not in rows
            assert f'"twin","{row.new}"' not in rows
            is_shown |= row.difference in line
    assert is_shown


def test_each_reviewed_successor_is_in_the_table():
    pairs = {
        (line.split("\t")[0], line.split("\t")[3]) for line in lines_of(SUCCESSORS.read_text())
    }
    assert set(reviewed.SUCCESSORS.items()) - pairs == set()
