"""`vllm-compat history`."""

from __future__ import annotations

import argparse
import dataclasses
from typing import TYPE_CHECKING

from .options import AddParser, add_fetch_option, add_source_option
from .output import FEEDBACK, add_format_option, print_json, print_line, show_progress

if TYPE_CHECKING:
    from ..index.compare.history import Event

_STYLES = {"removed": "red", "moved": "cyan", "renamed": "cyan", "changed": "yellow"}


def add_parser(add: AddParser) -> None:
    parser = add("history", help="a symbol's life over the releases")
    parser.add_argument("name", help="such as cdiv, Scheduler.schedule or vllm.utils:cdiv")
    add_source_option(parser, "also read")
    add_fetch_option(parser)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..index.compare.history import histories
    from ..index.fetch.at_hand import EVERY_RELEASE, index_for
    from ..index.fetch.builds import with_all_builds

    is_wanted = options.vllm_source != "installed"  # or it would be there twice
    index = with_all_builds(
        index_for(EVERY_RELEASE, fetch=options.fetch, feedback=FEEDBACK, installed=is_wanted)
    )
    if options.vllm_source:
        from ..index.fetch.trees import with_tree

        index, _ = with_tree(index, options.vllm_source, show_progress)
    found = histories(index, options.name)
    if options.format == "json":
        symbols = [
            {
                "address": history.address,
                "releases": index.names(history.releases),
                "events": [_as_json(event) for event in history.events],
            }
            for history in found
        ]
        print_json({"symbols": symbols})
        return 0
    for number, history in enumerate(found):
        if number:
            print_line()
        print_line((history.address, "bold"), f"  in {index.describe(history.releases)}")
        width = max([9, *(len(event.release) for event in history.events)])
        for event in history.events:
            label = (f"{event.event:<9}", _STYLES.get(event.event, "green"))
            print_line(f"  {event.release:<{width}} ", label, _as_text(event))
    return 0


def _as_json(event: Event) -> dict[str, object]:
    return {
        "release": event.release,
        "event": event.event,
        "address": event.address,
        "changes": event.changes,
        "kind": event.form and event.form.kind,
        "parameters": event.form and event.form.parameters,
        "fields": event.form and event.form.fields,
        "successor": event.successor and dataclasses.asdict(event.successor),
    }


def _as_text(event: Event) -> str:
    form = event.form
    if form is None:
        return f"from {event.address}" + (f"; {event.successor}" if event.successor else "")
    if event.event in ("present", "added"):
        listed = form.fields if form.parameters is None else form.parameters
        return f"{form.kind} {event.address}" + ("" if listed is None else f"({', '.join(listed)})")
    place = [] if event.event == "changed" else [f"to {event.address}"]
    return "; ".join([*place, *event.changes])
