import re
import runpy
from pathlib import Path

import pytest

import vllm_compat
from vllm_compat._check.findings import CODES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_shim_table_is_current():
    script = runpy.run_path(str(ROOT / "scripts/shim_table.py"))
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8")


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
