"""Whether a plugin that was asked for took part in serving, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...installed.plugins import Plugin
from ..inside.roles import LAYER, MODEL, ROLES
from ..model.packages import packages_of, places_of
from ..model.roots import root_of
from .gathering import Seen


@dataclass(frozen=True)
class Verdict:
    name: str
    is_passed: bool
    message: str
    path: str = ""
    line: int = 0


def verdict(name: str, installed: Sequence[Plugin], seen: Seen) -> Verdict:
    """`name` is an entry point's, in any of vLLM's groups."""
    points = [each for each in installed if each.name == name]
    if not points:
        others = ", ".join(sorted({each.name for each in installed if each.package != "vllm"}))
        message = f"It isn't installed. The installed entry points are: {others or 'none'}."
        return Verdict(name, False, message)
    if all(each.is_filtered_out for each in points):
        return Verdict(name, False, "VLLM_PLUGINS filters it out.")
    attempts = [each for each in seen.loaded if each.name == name]
    for each in attempts:
        if each.error:
            return Verdict(
                name, False, f"It raised as it loaded: {each.error}", each.path, each.line
            )
    if not seen.record.finished:
        return Verdict(name, False, "It can't have served, since no scenario ran to its end.")
    if not attempts:
        groups = " or ".join(sorted({each.group for each in points}))
        return Verdict(name, False, f"vLLM never loaded it. No scenario made it load {groups}.")
    roots = {place.name for package in packages_of(points) for place in places_of(package)}
    for role in (*ROLES, LAYER):
        if own := [e.name for e in seen.served if e.role == role and roots.intersection(e.roots)]:
            return Verdict(name, True, f"Its {role} {min(own)} served.")
    for key, function in sorted(seen.record.functions.items()):
        if function.has_served and root_of(key) in roots:
            return Verdict(
                name, True, f"Its {key.partition(':')[2]} ran while requests were served."
            )
    message = "It loaded, but none of its code ran while requests were served."
    if models := sorted({each.name for each in seen.served if each.role == MODEL}):
        message += f" The model was {' and '.join(models)}."
    return Verdict(name, False, message)


def loaded_plugins(seen: Seen) -> list[Plugin]:
    """Without vLLM's own, and without one that raised in any process."""
    raised = {Plugin(each.group, each.name, each.target) for each in seen.loaded if each.error}
    tried = {Plugin(each.group, each.name, each.target) for each in seen.loaded}
    return sorted(each for each in tried - raised if each.package != "vllm")


def served_classes(seen: Seen) -> dict[str, list[str]]:
    """By role. A model's own layers would be too many to tell."""
    classes = {role: sorted({e.name for e in seen.served if e.role == role}) for role in ROLES}
    return {role: names for role, names in classes.items() if names}
