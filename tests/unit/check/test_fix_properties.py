"""However a file is laid out and saved, a fix leaves it valid and its other bytes as they were."""

import ast
import functools
import textwrap
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from vllm_compat._tools.check.ask.document import Document
from vllm_compat._tools.check.fix.listings import arguments_of
from vllm_compat._tools.check.report.selection import Selection
from vllm_compat._tools.check.run.checking import Checker
from vllm_compat._tools.check.run.passes import Mender
from vllm_compat._tools.index.fetch.trees import versions_of
from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.project.files import SourceFile

BROKEN = [
    "from vllm.utils import get_ip",
    "from vllm.utils import random_uuid, get_ip as ip  # noqa",
    "from vllm.utils import (  # first\n\tget_ip,  # second\n\trandom_uuid,\n\tcdiv)",
    "from vllm.utils import random_uuid, \\\n  get_ip",
    "é = 'é'; from vllm.utils import get_ip, random_uuid; y = 2",
    "if é: from vllm.utils import get_ip, random_uuid",
    "print('é', C(mode=2), C(\n  # why\n  mode=1,\n))",
    "print(f'é{P().prefill_context_parallel_size}')",
    "print(K(block_size=1, calculate_kv_scales=False), K(calculate_kv_scales=False,))",
    "class S(Base):\n\t@final\n\tdef _free_request(self, request):  # é\n\t\t"
    "return super()._free_request(request)",
]
PRELUDE = """from typing import final
from vllm.config import CacheConfig as K, CompilationConfig as C, ParallelConfig as P
from vllm.v1.core.sched.scheduler import Scheduler as Base"""
OTHERS = [
    "# é, and trailing blanks  ",
    "",
    "text = '''\n  from vllm.utils import get_ip\n'''",
    "x  =  [ 1,2 ]\t# odd",
    "\x0c",
]
HEADERS = {"utf-8": "", "utf-8-sig": "", "latin-1": "# coding: latin-1\n"}


@functools.cache
def selection():
    index = Index.load(store.BUNDLED)
    releases = Releases.of(map(index.position, ["0.11.0", "0.35.0"]))
    return Selection(index, versions_of(index, None), {Path("a.py"): releases})


def fixed(data):
    checker = Checker([SourceFile(Path("a.py"), "a", True)], selection(), lists_breaks=True)
    checker.saved[Path("a.py")] = data
    mending = Mender(checker=checker, is_unsafe_allowed=False).mend()
    assert (mending.skipped, mending.after.findings) == ([], [])
    return mending.contents.get(Path("a.py"), data)


@settings(max_examples=40)
@given(
    parts=st.lists(
        st.tuples(st.sampled_from(BROKEN), st.sampled_from(OTHERS), st.booleans()), max_size=3
    ),
    encoding=st.sampled_from(sorted(HEADERS)),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    ending=st.sampled_from(["", "\n"]),
)
def test_a_fixed_file_parses_and_keeps_its_other_bytes(parts, encoding, line_end, ending):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding.removesuffix("-sig"))

    text, kept = HEADERS[encoding] + PRELUDE, []
    for number, (broken, other, is_nested) in enumerate(parts):
        if is_nested:
            broken = f"def f{number}():\n" + textwrap.indent(broken, "\t")
        kept.append(f"\n# before {number}\n{other}\n# after {number}\n")
        text += kept[-1] + broken.replace("class S(", f"class S{number}(")
    data = (text + ending).replace("\n", line_end).encode(encoding)

    result = fixed(data)
    ast.parse(result)
    assert (result != data, fixed(result)) == (bool(parts), result)
    assert result.startswith(data[: data.index(b"Base") + 4])
    assert all(saved(each) in result for each in kept)
    assert result.endswith(saved("\n")) == bool(ending)
    assert not {*b"\r\n"} & {*result.replace(line_end.encode(), b"")}
    for word in ("é", "# first", "# second", "# why", "# noqa"):
        assert result.count(saved(word)) >= data.count(saved(word))


GAPS = st.sampled_from(["", " ", "\n    ", "  # note, (\n    "])


@given(
    items=st.lists(st.tuples(GAPS, st.sampled_from(["1", "(2)", "[3, 4]", "','"]), st.booleans())),
    last=GAPS,
    has_comma=st.booleans(),
    place=st.integers(0, 5),
)
def test_arguments_are_removed_and_added_in_any_layout(items, last, has_comma, place):
    written = [f"{gap}k{at}={value}" for at, (gap, value, _) in enumerate(items)]
    source = f"f({','.join(written)}{',' * (has_comma and bool(items))}{last})\n"
    document = Document(source.encode())
    listing = arguments_of(document, document.tree.body[0].value)
    names = [f"k{at}" for at in range(len(items))]

    def keywords_after(edits):
        result = document.edited(edits)
        assert result.count(b"# note") == source.count("# note")
        return [each.arg for each in ast.parse(result).body[0].value.keywords]

    dropped = [at for at, (_, _, is_dropped) in enumerate(items) if is_dropped]
    left = [name for at, name in enumerate(names) if at not in dropped]
    assert keywords_after(listing.without(dropped)) == left
    names.insert(place, "new")
    assert keywords_after([listing.inserting(place, ["new=0"])]) == names
