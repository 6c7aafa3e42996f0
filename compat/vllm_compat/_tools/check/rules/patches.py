"""Patches that hit nothing, or whose replacement can't take what vLLM passes."""

import functools
from collections.abc import Iterator

from ...index.names import Symbol, is_vllm
from ...index.signatures import signature
from ..findings import ERROR, WARNING, Problem
from ..model import Value
from ..project import Project
from ..terms import UNREAD, Term, attribute, probes_for, term, text_of
from ..uses import CallUse, Place, ScannedModule
from .attributes import lacks
from .common import Question, cannot_take, is_passed_by_position, label, reordered, signature_of
from .overrides import calls_on

# The same position, and another quantity.
_CHANGED_MEANINGS = ({"target_probs", "target_logits"},)


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for store in module.stores:
        if store.owner is not UNREAD and store.owner.op != "self":
            if not probes_for(
                store.place.site.guard, store.name
            ):  # else it is filled in on purpose
                yield Question(
                    [store.place], functools.partial(_assigned, project, store.owner, store.name)
                )
            if store.value.op in ("global", "import", "defined", "attr", "call"):
                target = attribute(store.owner, store.name)
                yield Question(
                    [store.place], functools.partial(_replaced, project, target, store.value), True
                )
    for call in module.calls:
        yield from _patching_call(project, call)


def _patching_call(project: Project, call: CallUse) -> Iterator[Question]:
    spelling, positional = f".{call.spelling}", [each.value for each in call.positional]
    text = (text_of(positional[0]) if positional else None) or ""
    if spelling.endswith((".wrap", ".replace")) and "reason" in call.keywords:
        if text.startswith(("vllm.", "vllm:")):
            yield from _declared(project, call, Symbol.parse(text))
    elif spelling.endswith((".patch", ".patch.object", "monkeypatch.setattr")):
        if "create" in call.keywords or "raising" in call.keywords:
            return
        name = text_of(positional[1]) if len(positional) > 1 else None
        if text.startswith("vllm."):
            yield Question([call.place], functools.partial(_mocked_address, project, text))
        elif name and not spelling.endswith(".patch"):
            yield Question([call.place], functools.partial(_mocked, project, positional[0], name))


def _declared(project: Project, call: CallUse, target: Symbol) -> Iterator[Question]:
    """A `PatchSet`'s patch, which follows moves."""
    site, when = call.place.site, call.keywords.get("when")
    guard = (*site.guard, term("when", when.value)) if when else site.guard
    place = Place(call.place.line, site._replace(guard=guard))

    def ask() -> Iterator[Problem | None]:
        found = project.moved(target)
        if found is None:
            yield Problem(
                "dead-patch", ERROR, "target", f"The patch's target {target} doesn't exist.", target
            )
        elif call.decorated is not None:
            patch = call.decorated.args[0]
            params = project.about(patch, "params")
            if params is not None:
                own = params[call.spelling.endswith("wrap") :]
                yield from _misfits(project, found, patch, tuple(own), is_certain=True)

    yield Question([place], ask)


def _is_absent(project: Project, owner: Value | None, name: str) -> Symbol | None:
    """The address, if the owner is vLLM's and lacks the name."""
    if owner is None or owner.kind not in ("ref", "instance") or not is_vllm(owner.symbol.module):
        return None
    address = owner.symbol.child(name)
    if not owner.symbol.name:
        return address if project.find(address) is None else None
    return address if project.kind(owner.symbol) == "def" or lacks(project, owner, name) else None


def _assigned(project: Project, owner: Term, name: str) -> Iterator[Problem]:
    found = project.value(owner)
    address = _is_absent(project, found, name)
    if found is None or address is None or (found.kind == "instance" and name in project.mentions):
        return
    once = (
        project.history(address)
        if found.symbol.name
        else project.where(lambda: project.find(address))
    )
    # Setting a name before vLLM has it is harmless, and one that it never had is an addition.
    if project.has_gone(once):
        fault = "is a function" if project.kind(found.symbol) == "def" else f"has no {name}"
        message = f"{label(found.symbol)} {fault}, so setting {name} has no effect on vLLM."
        yield Problem("dead-patch", WARNING, name, message, address)


def _mocked(project: Project, owner: Term, name: str) -> Iterator[Problem]:
    found = project.value(owner)
    address = _is_absent(project, found, name)
    if (
        found
        and address
        and name not in project.stores
        and (found.kind == "ref" or project.history(address))
    ):
        yield Problem(
            "dead-patch", ERROR, name, f"{label(found.symbol)} has no {name} to patch.", address
        )


def _mocked_address(project: Project, text: str) -> Iterator[Problem]:
    parts = text.split(".")
    depth = max(n for n in range(1, len(parts) + 1) if project.module(".".join(parts[:n])))
    owner = term("import", Symbol(".".join(parts[:depth])))
    for name in parts[depth:]:
        yield from _mocked(project, owner, name)
        owner = attribute(owner, name)


def _replaced(project: Project, target: Term, replacement: Term) -> Iterator[Problem | None]:
    if replacement.op == "call":  # staticmethod(f) and the like
        wrapper = replacement.args[0]
        is_descriptor = wrapper.op == "global" and wrapper.args[1] in (
            "staticmethod",
            "classmethod",
        )
        replacement = replacement.args[1] if is_descriptor and len(replacement.args) > 1 else UNREAD
    original, patch = project.value(target), project.value(replacement)
    is_on_class = original and all(each and each.kind == "ref" for each in original.items)
    if not (original and patch and is_on_class and is_vllm(original.symbol.module)):
        yield None
    elif patch.symbol.module in project.modules and signature_of(
        project, patch.symbol, is_bound=False
    ):
        yield from _misfits(
            project, original.symbol, patch.symbol, tuple(project.about(patch.symbol, "params"))
        )


def _misfits(
    project: Project,
    original: Symbol,
    patch: Symbol,
    params: tuple[str, ...],
    *,
    is_certain: bool = False,
) -> Iterator[Problem | None]:
    owner, _, name = original.name.rpartition(".")
    upstream = signature_of(project, original, is_bound=bool(owner))
    if upstream is None:
        yield None
        return
    is_bound = bool(owner) and "staticmethod" not in (project.about(original, "decorators") or ())
    own = signature(params, skip_first=is_bound)
    if owner:
        calls = calls_on(project, Symbol(original.module, owner), name)
    else:
        calls = [call for call in project.calls_to(name) if ":" not in call.receiver]
    reasons = cannot_take(own, upstream, calls)
    if is_certain and not own.takes_kwargs and not own.takes_args:  # a PatchSet refuses any gap
        reasons.update(
            {n: f"can't take {n}" for n in upstream.names if n not in {*own.names, *reasons}}
        )
    subject = f"{label(patch)}(), which replaces {original.name},"
    for parameter, reason in reasons.items():
        yield Problem("patch-mismatch", ERROR, parameter, f"{subject} {reason}.", original)
    pairs = zip(own.positional, upstream.positional, strict=False)
    swap = next((pair for pair in pairs if set(pair) in _CHANGED_MEANINGS), None)
    swap = swap or (None if reasons else reordered(own, upstream))
    if swap and is_passed_by_position(upstream, swap[1], calls):
        message = f"{subject} gets vLLM's {swap[1]} as its {swap[0]}."
        yield Problem("shifted-argument", WARNING, "shifted", message, original)
