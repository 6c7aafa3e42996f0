"""The account of what `vendor` copied."""

from ...check.report.as_json import finding_as_json
from ...check.run.report import details, plural
from ...vendor.command import Vendored
from ...vendor.layout import Planned
from ..output import print_line


def as_json(done: Vendored) -> dict[str, object]:
    return {
        "from": done.release,
        "releases": done.index.names(done.releases),
        "files": [_file_as_json(each) for each in done.files],
        "findings": [finding_as_json(done.index, each) for each in done.left],
        "notes": done.notes,
    }


def _file_as_json(file: Planned) -> dict[str, object]:
    module = file.original.module if file.original else None
    return {"path": str(file.path), "module": module, "state": file.state}


def show(done: Vendored, *, is_dry: bool) -> None:
    for each in done.files:
        action = "Would write" if is_dry else "Wrote"
        if each.state == "edited":
            print_line(f"Left {each.path} alone, since it has been edited.")
        elif each.original:
            size = plural(each.original.data.count(b"\n"), "line")
            print_line(f"{action} {each.path}: {each.original.module}, {size}")
        else:
            print_line(f"{action} {each.path}")
    if done.left:
        print_line()
        print_line(("Left to mend by hand:", "bold"))
    for finding in done.left:
        problem, releases = finding.problem, done.index.describe(finding.releases)
        kind = f"{problem.severity}[{problem.code.name}]"
        print_line((f"{finding.path}:{finding.span.line}: ", "bold"), f"{kind} {problem.message()}")
        for title, text in {"on": releases, **details(finding)}.items():
            print_line((f"  {title + ':':<6}", "dim"), text)
    if done.files and done.notes:
        print_line()
    for note in done.notes:
        print_line(note)
