"""The list of what a new release needs of a person, and its text."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

_WIDTH = 100


@dataclass(frozen=True)
class Item:
    text: str
    command: str
    """Shows the change, or does the job."""
    users: tuple[str, ...] = ()
    """The shims or the files that it concerns."""


Sections = Mapping[str, Sequence[Item]]
"""Each key is a heading that says what to do with its items."""


def some(names: Iterable[str], most: int = 3) -> str:
    listed = list(dict.fromkeys(names))
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def merged(sections: Sections) -> Sections:
    """Items with one command become one, where the first stands, so that each diff is read once."""
    alike = defaultdict(list)
    for items in sections.values():
        for item in items:
            alike[item.command].append(item)
    result: dict[str, list[Item]] = {heading: [] for heading in sections}
    for heading, items in sections.items():
        for item in items:
            if group := alike.pop(item.command, None):
                text = ". ".join(dict.fromkeys(each.text for each in group))
                users = tuple(user for each in group for user in each.users)
                result[heading].append(Item(text, item.command, users))
    return result


def render(release: str, sections: Sections) -> str:
    lines, number = [], 0
    for heading, items in sections.items():
        if items:
            lines += ["", heading]
        for item in items:
            number += 1
            lines += textwrap.wrap(
                f"{item.text} ({some(item.users)})" if item.users else item.text,
                _WIDTH,
                initial_indent=f"{number:3}. ",
                subsequent_indent="     ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            lines.append(f"       {item.command}")
    count = {0: "nothing", 1: "1 thing"}.get(number, f"{number} things")
    return "\n".join([f"vLLM {release} needs a person for {count}.", *lines, ""])
