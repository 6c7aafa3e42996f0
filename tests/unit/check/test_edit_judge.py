"""Wherever a plugin worked, it gives the same after an edit. Running it is the only judge.

`JUDGE_PLUGINS=2000` tries more plugins, and `JUDGE_FIRST` gives the first one's seed.
"""

import difflib
import os
from collections import Counter
from random import Random

import pytest

from judge.builds import write_index
from judge.parts import Plugin, plugin_of
from judge.trials import Judge, changed_imports, changed_results, lost_comments
from vllm_compat._tools.index.storage import store

FIRST = int(os.environ.get("JUDGE_FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("JUDGE_PLUGINS", "60")))
COMMANDS = ("--fix", "--fix --unsafe-fixes", "--prune")


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    judge = Judge(tmp_path_factory.mktemp("judge"))
    yield judge
    judge.close()


def harms(plugin, files, before, after, *, is_safe=True):
    found = list(changed_results(before, after, is_safe=is_safe))
    if is_safe:
        found += [*changed_imports(before, after), *lost_comments(plugin.files, files)]
    return found


def described(plugin, files):
    for name, text in plugin.files.items():
        yield from difflib.unified_diff(
            text.splitlines(), files[name].splitlines(), name, name, n=99, lineterm=""
        )


def test_no_edit_harms_a_plugin(judge, command, tmp_path, monkeypatch):
    write_index(tmp_path)
    monkeypatch.setattr(store, "BUNDLED", tmp_path)
    reports, counts = [], Counter()
    for seed in SEEDS:
        plugin = plugin_of(Random(seed))
        before, seen = None, [plugin.files]
        for flags in COMMANDS:
            root = judge.written(plugin.files)
            result = command("check", root, "--no-cache", *flags.split())
            assert result.status in (0, 1), (seed, result.err)
            files = {name: (root / name).read_text("utf-8") for name in plugin.files}
            is_safe = "unsafe" not in flags
            if files in seen:
                continue
            seen += [files] if is_safe else []
            before = before or judge.before(plugin)
            after = judge.after(files, before)
            counts[flags] += bool(before)
            if found := harms(plugin, files, before, after, is_safe=is_safe):
                title = f"Seed {seed}, vllm{plugin.range}, {flags}: {found[0]}"
                reports.append("\n".join([title, *described(plugin, files)]))
    print(dict(counts))
    if reports:
        pytest.fail("\n\n".join([f"{len(reports)} edits did harm.", *reports]), pytrace=False)
    # Doing nothing harms nothing either.
    assert min(counts["--fix"], counts["--prune"]) >= len(SEEDS) // 10


SOUND = """import vllm
import kernels
def probe():
    if vllm.__version_tuple__ < (0, 11):
        raise SystemError('refused')
    import vllm.utils as utils  # keep it here
    return vllm.__version__ == '0.20.0' or vllm.__version_tuple__ > (0, 59)
"""
PLANTED = {
    "On 0.20.0+cpu, plugin.a:probe gave": (
        "__version__ == '0.20.0'",
        "__version__[:6] == '0.20.0'",
    ),
    "On 0.60.0, plugin.a:probe gave": ("vllm.__version_tuple__ > (0, 59)", "False"),
    "On 0.9.2, plugin.a:probe gave": ("raise SystemError('refused')", "pass"),
    "On 0.11.0, the order was": ("import vllm\n", "import vllm.utils\n"),
    "On 0.35.0, the order was": ("import kernels\n", ""),
    "plugin/a.py has lost": ("  # keep it here", ""),
}


@pytest.mark.parametrize("harm", PLANTED)
def test_the_judge_sees_a_planted_harm(judge, harm):
    plugin = Plugin(">=0.11", {"plugin/a.py": SOUND, "kernels.py": ""}, ["plugin.a:probe"])
    files = {**plugin.files, "plugin/a.py": SOUND.replace(*PLANTED[harm])}
    before = judge.before(plugin)
    after = judge.after(files, before)
    assert harms(plugin, plugin.files, before, before) == []
    assert any(each.startswith(harm) for each in harms(plugin, files, before, after))
