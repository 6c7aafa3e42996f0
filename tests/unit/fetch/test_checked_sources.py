"""What `vendor` copies will be run, so it comes from a wheel whose hash was checked."""

import hashlib
import zipfile
from pathlib import Path

import pytest
from loopback import NAME, fails_with, wheel_of

from made_up import index_of
from vllm_compat._tools.index.storage import store

GOOD, SWAPPED = wheel_of("def f(x): 'good'"), wheel_of("def f(x): 'swapped'")
SHA256 = hashlib.sha256(GOOD).hexdigest()
LISTED = f"/{NAME}#sha256={SHA256}"
VENDOR = ("vendor", "vllm.b", "--from", "2.0", "--into", "copies")


@pytest.fixture(autouse=True)
def releases(server, small_package_data):
    """Only 2.0 has the module."""
    for stored in index_of({}, {"b.py": "def f(x): ..."}, {}).stored:
        store.write(stored, small_package_data / f"{stored.header.release}{store.SUFFIX}")
    server.publish(NAME, GOOD, href=LISTED)


def copies_the_good_one(command, *flags):
    return command(*VENDOR, *flags).status == 0 and "good" in Path("copies/b.py").read_text()


@pytest.mark.parametrize("has_ranges", [True, False])
def test_another_hash_than_the_listed_one_is_refused(command, server, has_ranges):
    server.has_ranges = has_ranges
    server.publish(NAME, SWAPPED, href=LISTED)
    fails_with(command(*VENDOR), "differs from the one that the package index lists")
    own = hashlib.sha256(SWAPPED).hexdigest()
    fails_with(command(*VENDOR, "--sha256", own), "that the package index lists")
    assert not Path("copies").exists()
    server.publish(NAME, GOOD, href=LISTED)
    assert copies_the_good_one(command)


def test_an_index_that_lists_no_hash_needs_one_from_the_user(command, server):
    server.publish(NAME, GOOD)
    fails_with(command(*VENDOR), "has no sha256 to check it by")
    assert copies_the_good_one(command, "--sha256", SHA256.upper())
    fails_with(command(*VENDOR, "--sha256", "0" * 64), "that --sha256 gives")


def test_what_diff_has_read_by_ranges_is_not_copied(command, server):
    server.publish(NAME, SWAPPED, href=LISTED)
    assert command("diff", "2.0", "2.0", "f", "--source").status == 0
    fails_with(command(*VENDOR), "its sha256 differs")
    server.publish(NAME, GOOD, href=LISTED)
    assert copies_the_good_one(command)


def test_checked_files_are_downloaded_once(command, server):
    assert copies_the_good_one(command)
    server.requests.clear()
    assert copies_the_good_one(command, "--sha256", SHA256)
    assert command("diff", "2.0", "2.0", "f", "--source").status == 0
    assert copies_the_good_one(command)
    assert server.requests == []


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_files_that_changed_in_the_cache_are_downloaded_again(command, cache):
    command(*VENDOR, "--dry-run")
    with zipfile.ZipFile(cache.with_name("sources") / "2.0.zip", "a") as archive:
        archive.writestr("vllm/b.py", "def f(x): 'swapped'")
    assert copies_the_good_one(command)
