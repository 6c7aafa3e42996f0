"""Write what follows from the shims' specs and the checker's rules: exports, and docs' tables."""

import re
from pathlib import Path

from refusals import refusals
from vllm_compat._shims.registry import SHIMS, SUBJECTS
from vllm_compat._tools.check.model.knowledge.meanings import MEANINGS
from vllm_compat._tools.check.report.findings import CODES
from vllm_compat._tools.verify.scenarios import SCENARIOS

ROOT = Path(__file__).parents[1]
MARKER = "<!-- generated from the specs -->\n"

# The public names that belong to no shim.
OTHER_EXPORTS = {
    "._bridges.calls": ["adapt_call"],
    "._bridges.copies": ["prefer_vllm"],
    "._bridges.fields": ["get_field", "set_field"],
    "._core.errors": [
        *("CircularImportError", "CompatError", "MissingAttributeError", "MissingNameError"),
        *("PatchError", "UnknownVersionError", "UnsupportedError", "UsageError"),
    ],
    "._core.gates": ["Devices", "Gate"],
    "._bridges.overrides": ["adapt_override"],
    "._core.probes": [
        *("getattr_first", "has_attribute", "has_field", "has_module", "has_parameter"),
        "import_first",
    ],
    "._core.version": ["require_vllm", "vllm_version", "vllm_version_is", "vllm_version_matches"],
    "._bridges.locating": ["Location", "locate"],
    "._bridges.resolving": ["resolve"],
    "._patches.patch": ["PatchStatus"],
    "._patches.patch_set": ["PatchSet"],
    "._shims.platform.accelerator": ["tolerate_missing_accelerator"],
    "._shims.accepting": ["accept_unknown"],
    "._shims.platform.bad_request": ["bad_request"],
    "._shims.common.declaration": ["ShimStatus", "active_shims"],
}


def exports() -> str:
    modules = {name: module for module, names in OTHER_EXPORTS.items() for name in names}
    for subject, shims in SUBJECTS.items():
        for shim in shims:
            for name, module in shim.exports.items():
                modules[name] = f"._shims.{subject}.{module}"
    names = sorted(modules)
    lines = [
        '"""Each public name with its module. Written by scripts/from_specs.py."""',
        "",
        "MODULES = {",
        *(f'    "{name}": "{modules[name]}",' for name in names),
        "}",
        "",
        "TYPE_CHECKING = False",
        "if TYPE_CHECKING:",
        *(f"    from {modules[name]} import {name} as {name}" for name in names),
        "",
        "    __all__ = [",
        *(f'        "{name}",' for name in names),
        "    ]",
    ]
    return "\n".join(lines) + "\n"


def shape_table() -> list[str]:
    rows = ["| Subject | Shim | Releases | What vLLM has | State |", "| --- " * 5 + "|"]
    for subject, shims in SUBJECTS.items():
        heading = subject
        for shim in shims:
            title = ", ".join(f"`{name}`" for name in shim.exports)
            for shape in shim.shapes:
                cells = (heading, title, f"`{shape.releases}`", shape.description, shape.state)
                rows.append(f"| {' | '.join(cells)} |")
                heading = title = ""
    return rows


def refusal_table() -> list[str]:
    rows = ["| Shim | Feature | Refused on |", "| --- | --- | --- |"]
    for each in refusals():
        rows.append(f"| `{SHIMS[each.shim].title}` | {each.feature} | `{each.releases}` |")
    return rows


def code_table() -> list[str]:
    rows = ["| Code | Meaning |", "| --- | --- |"]
    return rows + [f"| `{code.name}` | {code.meaning} |" for code in CODES.values()]


def scenario_table() -> list[str]:
    rows = [f"| `{each.name}` | {each.proof} |" for each in SCENARIOS.values()]
    return ["| Scenario | What proves that its event happened |", "| --- | --- |", *rows]


def meaning_table() -> list[str]:
    rows = ["| From | What changed | What to do |", "| --- | --- | --- |"]
    return rows + [f"| {each.since} | {each.change} | {each.remedy} |" for each in MEANINGS]


def _with_tables(page: Path, *tables: list[str]) -> str:
    """The page, with these tables in place of those that follow its markers."""
    text, *rests = re.split(rf"{MARKER}\n(?:\|.*\n)+", page.read_text(encoding="utf-8"))
    for table, rest in zip(tables, rests, strict=True):
        text += "\n".join([MARKER, *table, rest])
    return text


def files() -> dict[Path, str]:
    tables = {
        ROOT / "docs/check.md": (code_table(), meaning_table()),
        ROOT / "docs/prove.md": (scenario_table(),),
        ROOT / "docs/shims/README.md": (refusal_table(), shape_table()),
    }
    pages = {page: _with_tables(page, *each) for page, each in tables.items()}
    return {ROOT / "compat/vllm_compat/_exports.py": exports(), **pages}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
