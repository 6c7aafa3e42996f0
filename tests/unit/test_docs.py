import re
import runpy
from pathlib import Path

import pytest

import vllm_compat
from vllm_compat._tools.check.report.findings import CODES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_what_is_generated_from_the_specs_is_current():
    files = runpy.run_path(str(ROOT / "scripts/from_specs.py"))["files"]()
    assert files == {path: path.read_text(encoding="utf-8") for path in files}


def test_every_code_is_documented():
    assert re.findall(
        r"^\| `([a-z-]+)` \|", (ROOT / "docs/check.md").read_text("utf-8"), re.M
    ) == list(CODES)


def test_every_public_name_is_documented():
    words = {word for page in PAGES for word in re.findall(r"\w+", page.read_text("utf-8"))}
    assert set(vllm_compat.__all__) <= words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
