"""`sync`: what counts as a copy, its mark, its imports, and the guards on its edits."""

import codecs
import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

from made_up import files_of
from syncing import publish
from vllm_compat._tools.check.run import writing
from vllm_compat._tools.vendor.stamps import stamped

STEPS = "".join(f"    total += weigh_{word}(items, {n})\n" for n, word in enumerate("abcdefghij"))
WEIGHTS = "".join(f"def weigh_{word}(items, n): return n\n" for word in "abcdefghij")
PLAN = f"def plan(items):\n    total = 0\n{STEPS}    return total\n"
LAST = "    return total\n"
MINE = PLAN.replace("plan", "arrange").replace("total = 0", "total = 1  # mine")
IMPORTS = "from vllm.planning import weigh_a\n\n\n"
MARK = "# vllm-compat: copy of vllm.planning:plan at {}\n"
COPY = Path("mine/copy.py")
SYNC = ("sync", "mine", "--from", "1.0", "--to", "2.0")


def gaining(line, text=PLAN):
    return text.replace(LAST, f"    {line}\n{LAST}")


def method(text):
    return textwrap.indent(text.replace("(items):", "(self, items):"), "    ")


OLD = {"planning.py": WEIGHTS + PLAN}
NEW = {"planning.py": WEIGHTS + gaining("total *= 2")}


@pytest.fixture
def given(project, tmp_path_factory, monkeypatch):
    def prepare(copy, *releases, **more):
        project({"mine/__init__.py": "", str(COPY): copy, **more})
        return publish(
            monkeypatch, tmp_path_factory.mktemp("vllm") / "data", *releases or (OLD, NEW)
        )

    return prepare


def states(command, *arguments):
    copies = command(*arguments or SYNC, "--format", "json").json["copies"]
    return {each["name"]: each["state"] for each in copies}


def only_copy(command, *arguments):
    [copy] = command(*arguments or SYNC, "--format", "json").json["copies"]
    return copy


def resolved(text, side):
    return re.sub(r"<{7} .*\n((?:.*\n)*?)={7}\n((?:.*\n)*?)>{7} .*\n", rf"\{side}", text)


def test_a_copy_under_any_name_is_merged_and_marked(given, command):
    asked = given(IMPORTS + MINE)
    result = command(*SYNC)
    assert COPY.read_text() == IMPORTS + MARK.format("2.0") + gaining("total *= 2", MINE)
    assert (result.status, result.out.splitlines()[0]) == (0, f"{COPY}:4: arrange: merged")
    assert sorted(asked) == [("1.0", "unchecked"), ("2.0", "checked")]
    assert command(*SYNC, "--diff")[:2] == (0, "")


def test_a_mark_needs_no_from_and_wins_over_it(given, command):
    third = {"planning.py": WEIGHTS + gaining("total -= 3", gaining("total *= 2"))}
    marked = MARK.format("2.0  # noqa") + MINE  # whose author left out the doubling
    for sides in (("--to", "3.0"), ("--from", "1.0", "--to", "3.0")):
        given(marked, OLD, NEW, third)
        command("sync", "mine", *sides)
        new_side = resolved(COPY.read_text(), 2)
        assert new_side.startswith(MARK.format("3.0  # noqa"))
        assert ("total -= 3" in new_side, "*= 2" in resolved(COPY.read_text(), 1)) == (True, False)


def test_a_mark_in_the_heading_is_kept_current(given, command):
    given(MINE.replace("(items):\n", f"(items):  {MARK.format('1.0')}"))
    assert command("sync", "mine", "--to", "2.0").status == 0
    assert COPY.read_text().startswith(f"def arrange(items):  {MARK.format('2.0')}")


def test_a_mark_is_not_taken_back(given, command):
    given(MARK.format("2.0") + MINE)
    assert states(command, "sync", "mine", "--to", "1.0") == {"arrange": "passed-over"}
    assert COPY.read_text() == MARK.format("2.0") + MINE


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (MARK.format("soon"), "neither a release nor a commit"),
        (MARK.format("1.0") + MARK.format("2.0"), "more than one mark"),
        (MARK.format("1.0").replace(":plan", ":plot"), "defines no such function"),
        (MARK.format("abcdef1"), "give a git checkout"),
    ],
)
def test_a_mark_that_cannot_be_followed_is_refused(given, command, marks, cause):
    given(marks + MINE)
    result = command(*SYNC)
    assert (result.status, cause in result.out, COPY.read_text()) == (1, True, marks + MINE)


def test_a_stray_mark_is_told(given, command):
    given(MARK.format("1.0") + "\nLIMIT = 1\n")
    assert "stands above no function" in command(*SYNC).out


def test_no_way_out_of_a_conflict_loses_the_change_silently(given, command):
    given(MINE, OLD, {"planning.py": WEIGHTS + PLAN.replace("total = 0", "total = 5")})
    result, conflicted = command(*SYNC), COPY.read_text()
    assert (result.status, "Not checked: 1 file with conflicts" in result.out) == (1, True)
    again = command(*SYNC)
    assert (again.status, COPY.read_text()) == (1, conflicted)
    assert "still has a conflict's marker, on line 1" in again.out

    COPY.write_text(resolved(conflicted, 1))
    assert COPY.read_text() == MARK.format("1.0") + MINE
    assert states(command, "sync", "mine", "--to", "2.0") == {"arrange": "conflict"}
    COPY.write_text(resolved(conflicted, 2))
    assert states(command) == {"arrange": "current"}


def test_a_diff_writes_nothing_and_applies(given, command):
    given(MINE)
    result = command(*SYNC, "--diff")
    assert (result.status, COPY.read_text()) == (1, MINE)
    subprocess.run(["git", "apply"], input=result.out.encode(), check=True)
    assert COPY.read_text() == MARK.format("2.0") + gaining("total *= 2", MINE)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.rstrip("\n").encode(),
        lambda text: ("# coding: latin-1\n" + text.replace("mine", "caf\xe9")).encode("latin-1"),
    ],
    ids=["BOM", "CRLF", "tabs", "no last newline", "latin-1"],
)
def test_a_file_stays_as_it_was_saved(given, command, saved):
    given(saved(MINE))
    assert command(*SYNC).status == 0
    assert COPY.read_bytes() == saved(MARK.format("2.0") + gaining("total *= 2", MINE))


def test_a_file_that_cannot_be_written_is_left_alone(given, command, monkeypatch):
    given(MINE)
    os.link(COPY, "twin")
    assert f"Left {COPY} alone: it has another hard link." in command(*SYNC).out
    os.unlink("twin")

    write = writing.write_atomically

    def overtaken(path, *arguments, **keywords):
        path.write_text("edited = True\n")
        write(path, *arguments, **keywords)

    monkeypatch.setattr(writing, "write_atomically", overtaken)
    result = command(*SYNC)
    assert (result.status, COPY.read_text()) == (1, "edited = True\n")
    assert ("it changed meanwhile" in result.out, "merged" in result.out) == (True, False)


def test_a_character_that_the_encoding_lacks_is_not_written(given, command):
    saved = f"# coding: ascii\n{MINE}"
    given(saved, OLD, {"planning.py": WEIGHTS + gaining("print('→')")})
    result = command(*SYNC)
    assert (result.status, "its encoding" in result.out, COPY.read_text()) == (1, True, saved)


def test_vendored_silenced_and_unnamed_files_are_left_alone(given, command):
    silenced = MINE.replace("(items):", "(items):  # vllm-compat: ignore[sync]")
    given(silenced, **{"mine/vendored.py": stamped(MINE.encode()), "mine/other.py": MINE})
    assert states(command, "sync", COPY, "mine/vendored.py", *SYNC[2:]) == {}
    assert Path("mine/other.py").read_text() == MINE


@pytest.mark.parametrize("name", ["plan", "schedule"])
def test_a_moved_original_is_followed(given, command, name):
    moved = WEIGHTS + gaining("total *= 2").replace("plan", name)
    given(MINE, OLD, {"planning.py": WEIGHTS, "later.py": moved})
    assert only_copy(command)["moved_to"] == f"vllm.later:{name}"
    mark = f"# vllm-compat: copy of vllm.later:{name} at 2.0\n"
    assert COPY.read_text() == mark + gaining("total *= 2", MINE)


def test_a_method_that_only_a_base_still_has_is_gone(given, command):
    base = (
        "class Base:\n    def plan(self, items): raise NotImplementedError\nclass Planner(Base):\n"
    )
    copy = "from vllm.planning import Planner\nclass Mine(Planner):\n" + method(
        gaining("total += 1")
    )
    given(copy, {"planning.py": base + method(PLAN)}, {"planning.py": base + "    pass\n"})
    result = command(*SYNC)
    assert (result.status, "its original is gone" in result.out, COPY.read_text()) == (
        1,
        True,
        copy,
    )


def test_one_of_many_alike_needs_a_sign(given, command):
    old, new = ({**each, "other.py": each["planning.py"]} for each in (OLD, NEW))
    given(MINE, old, new)
    assert "Several originals are as close" in only_copy(command)["notes"][0]
    assert COPY.read_text() == MINE
    COPY.write_text(IMPORTS + MINE)
    assert only_copy(command)["original"] == "vllm.planning:plan"


def test_a_copy_from_a_later_base_is_not_merged(given, command):
    lines = "total *= 2", "total -= 3", "total **= 4"
    new = {"planning.py": WEIGHTS + gaining("\n    ".join(lines))}
    midway, there = (gaining("\n    ".join(lines[:count]), MINE) for count in (2, 3))
    given(midway, OLD, new)
    assert (states(command), COPY.read_text()) == ({"arrange": "passed-over"}, midway)
    COPY.write_text(there)
    assert (states(command), COPY.read_text()) == (
        {"arrange": "current"},
        MARK.format("2.0") + there,
    )


def test_a_copy_from_an_earlier_base_is_passed_over(given, command):
    oldest = {"planning.py": gaining("total += ancient(bygone())")}
    own = gaining("total += ancient(bygone())", MINE)
    given(own, oldest, OLD, NEW)
    copy = only_copy(command, "sync", "mine", "--from", "2.0", "--to", "3.0")
    assert copy["notes"] == ["It follows 1.0, not 2.0. Mark it with its true base."]
    assert (copy["state"], COPY.read_text()) == ("passed-over", own)


def test_a_copy_that_may_be_older_is_merged_without_a_mark(given, command):
    def starting(line, text=PLAN):
        return text.replace("(items):\n", f"(items):\n    {line}\n")

    oldest = {"planning.py": starting("ancient(bygone(), past(), former(), olden())")}
    own = starting("ancient(bygone())", MINE)
    given(own, oldest, OLD, NEW)
    [note] = only_copy(command, "sync", "mine", "--from", "2.0", "--to", "3.0")["notes"]
    assert note.startswith("It is more like 1.0")
    assert COPY.read_text() == gaining("total *= 2", own)


def test_an_heir_is_no_copy_of_its_bases_twin(given, command):
    body = method(PLAN)
    old = {"planning.py": f"class Planner:\n{body}", "other.py": f"class Twin:\n{body}"}
    given(f"from vllm.planning import Planner\n\n\nclass Mine(Planner):\n{body}", old, old)
    assert only_copy(command)["original"] == "vllm.planning:Planner.plan"


def test_keeping_your_side_of_a_doubt_leaves_nothing_of_it(given, command):
    new = gaining("total *= scale").replace("plan(items)", "plan(items, scale)")
    own = MINE + "\n\narrange([])\n"
    given(own, OLD, {"planning.py": WEIGHTS + new})
    assert only_copy(command)["conflicts"] == 2
    assert resolved(COPY.read_text(), 1) == MARK.format("1.0") + own


def test_a_doubt_of_a_call_holds_its_new_arguments(given, command):
    call = "total = finish(\n        total,\n    )"
    old, new = (gaining(each) for each in (call, call.replace(",", ",\n        2,")))
    own = gaining(call, MINE) + "\n\ndef finish(total): ...\n"
    given(own, *({"planning.py": f"{WEIGHTS}def finish(*a): ...\n{e}"} for e in (old, new)))
    command(*SYNC)
    assert "=======\n        2,\n>>>>>>> vLLM 2.0: Your `finish`" in COPY.read_text()
    assert resolved(COPY.read_text(), 1) == MARK.format("1.0") + own


@pytest.mark.parametrize("first", ["", "    prepare(1)\n"], ids=["clean", "conflict"])
def test_an_import_follows_the_docstring_and_serves_both_sides(given, command, first):
    heading = '(items):\n    """Plans."""\n'
    new = gaining("total *= torch.e").replace("(items):\n", "(items):\n" + first.replace("1", "2"))
    own = MINE.replace("(items):\n", f"{heading}{first}    # Why.\n")
    given(own, OLD, {"planning.py": f"import torch\n{WEIGHTS}def prepare(n): ...\n{new}"})
    command(*SYNC)
    for side in (1, 2):
        assert f"{heading}    import torch\n" in resolved(COPY.read_text(), side)


def test_a_copy_that_is_kept_beside_a_later_one_stays(given, command):
    given(MINE + gaining("total *= 2", MINE).replace("arrange", "arrange_later"))
    assert states(command) == {"arrange": "passed-over", "arrange_later": "current"}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("vllm.__version__ == '1.0'", ["passed-over", "merged"]),
        ("is_legacy()", ["passed-over", "passed-over"]),
    ],
)
def test_of_two_branches_only_the_one_known_to_run_is_merged(given, command, condition, expected):
    body = textwrap.indent(MINE, "    ")
    versioned = ({**each, "__init__.py": "__version__ = ''"} for each in (OLD, NEW))
    given(f"import vllm\nif {condition}:\n{body}else:\n{body}", *versioned)
    copies = command(*SYNC, "--format", "json").json["copies"]
    assert [each["state"] for each in copies] == expected


def test_short_code_is_a_copy_only_where_it_takes_the_originals_place(given, command):
    short = "def size(self):\n    a = self.x\n    b = a + 1\n    c = b * 2\n    return c\n"
    old, new = (
        {"planning.py": "class Planner:\n" + method(each)}
        for each in (short, short.replace("* 2", "* 3"))
    )
    edited = method(short.replace("self.x", "self.y"))
    copy = (
        f"from vllm.planning import Planner\nclass Mine(Planner):\n{edited}class Apart:\n{edited}"
    )
    given(copy, old, new)
    assert states(command) == {"Mine.size": "merged"}


def test_an_override_that_calls_its_original_or_is_unlike_it_stays(given, command):
    old, new = (
        {"planning.py": "class Planner:\n" + method(e)} for e in (PLAN, gaining("total *= 2"))
    )
    wrapping = method(gaining("super().plan(items)"))
    unlike = method(PLAN.replace("(items, ", "(self, ", 8))
    classes = f"class A(Planner):\n{wrapping}class B(Planner):\n{unlike}"
    copy = f"from vllm.planning import Planner\n{classes}"
    given(copy, old, new)
    assert (states(command), COPY.read_text()) == ({"B.plan": "unlike"}, copy)
    assert "Only 4 of its 12 lines" in command(*SYNC, "--verbose").out


def test_a_whole_class_gains_a_method(given, command):
    old = "class Planner:\n" + method(PLAN)
    new = (
        "class Planner:\n"
        + method(gaining("total += self.tip()"))
        + "    def tip(self): return 1\n"
    )
    given(old.replace("Planner", "Mine"), {"planning.py": old}, {"planning.py": new})
    assert states(command) == {"Mine": "merged"}
    assert COPY.read_text().endswith(new.replace("Planner", "Mine"))


def test_it_says_where_the_merged_code_no_longer_runs(given, command):
    new = {"planning.py": WEIGHTS + "def tip(): return 1\n" + gaining("total += tip()")}
    given(IMPORTS + "from vllm.planning import gone\n" + MINE, OLD, new, new)
    out = command(*SYNC).out
    assert "from vllm.planning import gone, tip\n" in COPY.read_text()
    assert "The merged code no longer runs on vLLM 1.0." in out
    assert "The checker finds no new error on vLLM 2.0 to 3.0." in out
    assert "had 1 error on 2.0 already" in out


LOGGER = "from vllm.logger import init_logger\nlogger = init_logger(__name__)\n"


@pytest.mark.parametrize(
    ("theirs", "line", "own", "state"),
    [
        (LOGGER, "logger.info_once('x')", LOGGER, "merged"),
        (LOGGER, "logger.info('x')", "import logging\nlogger = logging.getLogger()\n", "merged"),
        (LOGGER, "logger.info_once('x')", "from mine.log import logger\n", "conflict"),
        ("from typing import Sized\n", "Sized", "from collections.abc import Sized\n", "merged"),
        ("from os import path\n", "print(path)", "import os.path as path\n", "merged"),
        ("LIMIT = 3\n", "print(LIMIT)", "LIMIT = 3\n", "merged"),
        ("LIMIT = 3\n", "print(LIMIT)", "from mine.limits import *\n", "conflict"),
        ("HITS = 0\ndef hit():\n    global HITS\n", "print(HITS)", "", "conflict"),
        ("HITS = 0\n", "global HITS; HITS += 1", "", "conflict"),
        ("if weigh_a:\n    import cuda\n", "print(cuda)", "", "conflict"),
        ("", "print(__file__)", "", "conflict"),
        ("", "total += plan(items[1:])", "", "conflict"),
    ],
)  # fmt: skip
def test_a_name_must_mean_what_it_means_in_vllm(given, command, theirs, line, own, state):
    logging = {"logger.py": "def init_logger(name): ..."}
    given(own + MINE, OLD | logging, {"planning.py": WEIGHTS + theirs + gaining(line), **logging})
    copy = only_copy(command)
    assert (copy["state"], copy["imports"]) == (state, [])
    assert resolved(COPY.read_text(), 2) == own + MARK.format("2.0") + gaining(line, MINE)


@pytest.mark.parametrize(
    ("parameters", "use", "state"),
    [
        ("items, limit=1", "arrange([])", "merged"),
        ("items, limit", "", "merged"),
        ("items, limit", "arrange([])", "conflict"),
        ("limit=1, items=()", "arrange([])", "conflict"),
    ],
)
def test_new_parameters_must_fit_the_projects_calls(given, command, parameters, use, state):
    given(MINE + use, OLD, {"planning.py": WEIGHTS + PLAN.replace("(items):", f"({parameters}):")})
    assert only_copy(command)["state"] == state
    assert f"def arrange({parameters}):" in COPY.read_text()


@pytest.mark.parametrize(
    ("own", "state"),
    [("from vllm.planning import weigh_c\n", "merged"), ("def weigh_c(a, b): ...\n", "conflict")],
)
def test_new_arguments_must_fit_the_projects_function(given, command, own, state):
    new = OLD["planning.py"].replace("c(items, n)", "c(items, n, m)").replace("2)", "2, 0)")
    given(own + MINE, OLD, {"planning.py": new})
    assert only_copy(command)["state"] == state


def test_a_new_result_must_fit_the_projects_calls(given, command):
    old = "class Planner:\n" + method(PLAN)
    new = old.replace("return total", "return total, items")
    copy = old.replace("Planner", "Mine") + "print(Mine().plan([]) + 1)\n"
    given(copy, {"planning.py": old}, {"planning.py": new})
    assert "another number of values" in only_copy(command)["notes"][0]


def test_an_heirs_import_stands_by_that_of_its_base(given, command):
    def vllm(text, above=""):
        heir = "from vllm.planning import Planner\nclass Heir(Planner): ..."
        return {"planning.py": f"{above}class Planner:\n{method(text)}", "heir.py": heir}

    copy = "from vllm.heir import Heir\nimport mine\nclass Mine(Heir):\n" + method(PLAN)
    given(copy, vllm(PLAN), vllm(gaining("total += TIP"), "TIP = 1\n"))
    command(*SYNC)
    assert COPY.read_text().splitlines()[1] == "from vllm.planning import TIP"


def test_a_name_that_the_copy_replaced_does_not_come_back(given, command):
    new = {"planning.py": WEIGHTS + gaining("total += weigh_c(items, 99)")}
    given(MINE.replace("weigh_c", "my_weigh"), OLD, new)
    assert "may have its own `weigh_c`" in only_copy(command)["notes"][0]


def test_an_import_stays_within_the_copys_branch(given, command):
    new = {"planning.py": f"import math\n{WEIGHTS}" + gaining("total += math.e")}
    given("import os\nif os.name:\n" + textwrap.indent(MINE, "    "), OLD, new)
    command(*SYNC)
    assert COPY.read_text().startswith(
        "import os\nif os.name:\n    import math\n\n    # vllm-compat"
    )


def test_revisions_of_a_checkout(given, command, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")

    def git(*arguments):
        who = "-c", "user.name=A", "-c", "user.email=a@example.com"
        return subprocess.check_output(["git", *who, *arguments], cwd=checkout, text=True).strip()

    git("init", "-q")
    (checkout / "vllm").mkdir()
    for sources in (OLD, NEW, {"planning.py": WEIGHTS + gaining("total *= 4")}):
        for name, data in files_of(sources).items():
            (checkout / name).write_bytes(data)
        git("add", ".")
        git("commit", "-qm", "A change")
    asked, sync = given(MINE, OLD), ("sync", "mine", "--vllm-source", checkout)

    assert command(*sync, "--from", "HEAD~2", "--to", "HEAD~").status == 0
    assert COPY.read_text() == MARK.format(git("rev-parse", "HEAD~")[:12]) + gaining(
        "total *= 2", MINE
    )
    assert command(*sync, "--to", "HEAD").status == 0
    assert COPY.read_text() == MARK.format(git("rev-parse", "HEAD")[:12]) + gaining(
        "total *= 4", MINE
    )
    assert states(command, *sync, "--to", "HEAD~") == {"arrange": "passed-over"}
    assert (asked, git("status", "--short")) == ([], "")
    assert "no commit, branch or tag" in command(*sync, "--to", "nowhere").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--to", "2.0"), "say with --from"),
        (("--from", "1.0", "--to", "main"), "give a git checkout"),
        (("--from", "1.0", "--to", "9.0"), "not in the index"),
        (("--to", "main", "--vllm-source", "mine"), "no git checkout"),
        (("--to", "main", "--vllm-source", "https://me:secret@example.com/x"), "not a URL"),
        (("--to", "https://me:secret@example.com/x"), "is no release"),
        (("--to", "2.0", "--sha256", "abc"), "64 hexadecimal digits"),
    ],
)
def test_misuse_is_named(given, command, arguments, cause):
    given(MINE)
    result = command("sync", "mine", *arguments)
    assert (result.status, cause in result.err, "secret" in result.err) == (2, True, False)
    assert COPY.read_text() == MINE
