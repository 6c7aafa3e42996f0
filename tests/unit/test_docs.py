import re
import runpy
from pathlib import Path

import pytest

from vllm_compat._tools.check.report.findings import CODES

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, *sorted(ROOT.glob("examples/*/README.md"))]


def test_what_is_generated_from_the_specs_is_current():
    files = runpy.run_path(str(ROOT / "scripts/from_specs.py"))["files"]()
    assert files == {path: path.read_text(encoding="utf-8") for path in files}


def test_the_results_on_each_release_are_current():
    script = runpy.run_path(str(ROOT / "scripts/every_minor.py"))
    assert script["page"]() == script["PAGE"].read_text("utf-8")


def test_every_code_is_documented():
    codes = (ROOT / "docs/check.md").read_text("utf-8").partition("## Codes")[2]
    assert re.findall(r"^\| `([a-z-]+)` \|", codes, re.M) == list(CODES)


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub names a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    names = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
    repeats = [f"{name}-{n}" for name in names for n in range(1, names.count(name))]
    return {*names, *repeats}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_a_broken_link_is_noticed(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/other.md").write_text("## What `--fix` won't do\n```sh\n# Comment\n```\n")
    sound = ["#own", "folder", "folder/other.md#what---fix-wont-do"]
    broken = ["#gone", "other.md", "folder/other.md#own", "folder/other.md#comment"]
    page = tmp_path / "page.md"
    page.write_text("# Own\n" + " ".join(f"[text]({link})" for link in sound + broken))
    assert [link for link in links(page) if not leads_somewhere(page, link)] == broken


def test_the_readme_leads_to_every_page():
    fronts = [ROOT / "README.md", ROOT / "docs/developers/README.md"]
    linked = {page.parent / link.partition("#")[0] for page in fronts for link in links(page)}
    assert set(MANUAL) <= linked


def test_the_pages_that_the_source_names_exist():
    sources = [path for top in ("compat", "scripts") for path in ROOT.glob(f"{top}/**/*.py")]
    text = " ".join(path.read_text("utf-8") for path in sources)
    named = set(re.findall(r"\bdocs/[\w/-]+\.md", text))
    assert named and [name for name in named if not (ROOT / name).exists()] == []
