"""Rewrite the table at the end of docs/shims.md from the catalogue."""

from pathlib import Path

from vllm_compat._shims.catalogue import SHIMS

PAGE = Path(__file__).parents[1] / "docs/shims.md"
MARKER = "<!-- generated from the catalogue -->\n"


def page() -> str:
    rows = ["| Shim | Releases | What vLLM has | State |", "| --- | --- | --- | --- |"]
    for shim in SHIMS.values():
        title = ", ".join(f"`{name}`" for name in shim.exports)
        for shape in shim.shapes:
            rows.append(f"| {title} | `{shape.releases}` | {shape.description} | {shape.state} |")
            title = ""
    prose = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return f"{prose}{MARKER}\n" + "\n".join(rows) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
