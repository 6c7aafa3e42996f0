import os
import re
import stat

import pytest

from vllm_compat._tools.base.writing import PARTIAL_NAME, ChangedError, write_atomically


def test_a_new_file_gets_the_mode_and_an_old_one_keeps_its_own(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old", mode=0o600)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o750)
    write_atomically(path, b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o750)


def test_a_link_is_replaced_and_its_target_is_left_alone(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"theirs")
    link.symlink_to(target)
    write_atomically(link, b"ours")
    assert (target.read_bytes(), link.read_bytes()) == (b"theirs", b"ours")


@pytest.mark.parametrize("held", [{}, {"file": b"edited"}])
def test_a_file_that_was_edited_or_removed_meanwhile_stays_so(tmp_path, held):
    for name, data in held.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ChangedError):
        write_atomically(tmp_path / "file", b"new", expected=b"old")
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == held


def test_the_bytes_are_synced_before_they_get_the_name_unless_a_cache_opts_out(
    tmp_path, monkeypatch
):
    seen = []
    monkeypatch.setattr(
        os, "fsync", lambda _: seen.extend((e.name, e.read_bytes()) for e in tmp_path.iterdir())
    )
    write_atomically(tmp_path / "file", b"new")
    write_atomically(tmp_path / "cached", b"new", sync=False)
    [(name, data)] = seen
    assert re.fullmatch(PARTIAL_NAME, name) and data == b"new"
