"""Mend a use that a shim covers, where putting the shim in its place is mechanical."""

import ast
from collections.abc import Callable

from ...._shims.registry import SHIMS
from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import class_of
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..ask.shims import is_usable, own_parameters
from ..calls.hints import literal_of
from ..model.knowledge.calls import LIBRARY
from ..model.spans import Edit
from ..model.terms import last_name_of
from ..model.uses import CallUse
from ..types.values import Ref
from . import syntax
from .arguments import read_call
from .bases import mend_with_a_base
from .listings import arguments_of

_MODEL_HOOKS = ("load_weights", "get_expert_mapping")
_LOADER_KEYWORDS = {
    *("module", "skip_prefixes", "skip_substrs"),
    *("ignore_unexpected_prefixes", "ignore_unexpected_suffixes"),
}


def mend_with_a_shim(occasion: Occasion) -> Remedy | None:
    symbol = occasion.problem.symbol
    shim = occasion.changes.shim_for(symbol, occasion.releases.last) if symbol else None
    for rewrite in (_expert_mapping, _model_runner_output):
        if remedy := rewrite(occasion):
            return remedy
    if shim is None or not occasion.always(lambda: is_usable(occasion.project, shim)):
        return None
    if shim.name in _REWRITES:
        return _REWRITES[shim.name](occasion)
    return mend_with_a_base(occasion, shim) if shim.bases else None


def _call_at(occasion: Occasion) -> tuple[CallUse | None, ast.Call | None]:
    """The call that the finding is about, or whose function it is about."""
    document, span = occasion.document, occasion.place.span
    found = document.enclosing(span, ast.Call, ast.Attribute)
    if isinstance(found, ast.Attribute):
        parent = document.parent(found)
        found = parent if isinstance(parent, ast.Call) and parent.func is found else None
    if not isinstance(found, ast.Call):
        return None, None
    calls = (call for _, calls in occasion.module.calls for call in calls)
    on_its_line = (call for call in calls if call.place.span.line == found.lineno)
    its_own = (
        call for call in on_its_line if document.enclosing(call.place.span, ast.Call) is found
    )
    return next(its_own, None), found


def _model_runner_output(occasion: Occasion) -> Remedy | None:
    project, shim = occasion.project, SHIMS["model_runner_output"]
    symbol, record = occasion.problem.symbol, Symbol.parse(shim.builds["model_runner_output"])
    if symbol is None or class_of(symbol).name != record.name:
        return None
    call, node = _call_at(occasion)
    if call is None or node is None or call.is_partial:
        return None
    if last_name_of(call.function) == "__init__":
        return None
    callees = occasion.answers(lambda: project.callees.of(call.function))
    known = [each for each in callees if each and not each.adaptation]
    new = read_call(occasion, call, known) if len(known) == len(callees) else None
    if new is None or not occasion.always(lambda: is_usable(project, shim)):
        return None
    new = new.as_keywords_from(0)
    names = {each.name: literal_of(each.literal) for each in new.passed}
    own = own_parameters("model_runner_output")
    for callee in known:
        others = names.keys() - own - {*callee.signature.names}
        if any(names[name] is not None for name in others):
            return None
        if callee.signature.required - own - names.keys():
            return None
    if not {"req_ids", "sampled_token_ids"} <= names.keys():
        return None
    if known[-1].symbol.module in project.backend.modules:
        new = new.adding("output_cls", occasion.document.text_of(node.func))
    edits, text = new.edits(occasion), f"{LIBRARY}.model_runner_output"
    if edits is None:
        return None
    edit = syntax.replacing(occasion.document, node.func, text)
    return Remedy(text + new.in_short(), (edit, *edits), caution=new.caution)


def _expert_mapping(occasion: Occasion) -> Remedy | None:
    """`FusedMoE.make_expert_params_mapping(...)`, in a method of the model."""
    document, name = occasion.document, "make_expert_params_mapping"
    if name not in document.text:
        return None
    _, node = _call_at(occasion)
    if node is None or not isinstance(node.func, ast.Attribute) or node.func.attr != name:
        return None
    shim, listing = SHIMS["expert_mapping"], arguments_of(document, node)
    keywords = {each.arg for each in node.keywords}
    if listing is None or len(node.args) > 1 or not keywords <= own_parameters(name):
        return None
    text = f"{LIBRARY}.{name}"
    edits, caution = [syntax.replacing(document, node.func, text)], ""
    if not node.args and "model" not in keywords:
        if "self" not in syntax.names_in(getattr(document.scope_of(node), "args", ast.Pass())):
            return None
        edits.append(listing.inserting(0, ["self"]))
        if getattr(document.scope_of(node), "name", "") not in _MODEL_HOOKS:
            caution = "It is taken that self is the model that has the experts."
    is_served = occasion.always(lambda: is_usable(occasion.project, shim))
    return Remedy(f"{text}(self, ...)", tuple(edits), caution=caution) if is_served else None


def _lora_classes(occasion: Occasion) -> Remedy | None:
    """`_all_lora_classes.add(cls)`."""
    _, node = _call_at(occasion)
    match node:
        case ast.Call(ast.Attribute(_, "add") as function, [_], []):
            text = f"{LIBRARY}.register_lora_classes"
            return Remedy(f"{text}(...)", (syntax.replacing(occasion.document, function, text),))
    return None


def _model_runner(occasion: Occasion) -> Remedy | None:
    """`vllm_config.use_v2_model_runner`."""
    document = occasion.document
    node = document.enclosing(occasion.place.span, ast.Attribute)
    if node is None or node.attr != "use_v2_model_runner" or not isinstance(node.ctx, ast.Load):
        return None
    function = f"{LIBRARY}.uses_v2_model_runner"
    edits: tuple[Edit, ...] = ()
    if syntax.can_be_rewritten(document, node):
        edits = (syntax.replacing(document, node, f"{function}({document.text_of(node.value)})"),)
    return Remedy(f"{function}({syntax.in_short(node.value)})", edits)


def _prefix_lookup(occasion: Occasion) -> Remedy | None:
    """`blocks, count = manager.get_computed_blocks(request)`, or the same with three targets."""
    document = occasion.document
    match document.enclosing(occasion.place.span, ast.Assign):
        case ast.Assign([ast.Tuple(targets)], ast.Call(ast.Attribute() as method, [_], []) as call):
            manager = syntax.dotted_name(method.value)
        case _:
            return None
    if method.attr != "get_computed_blocks" or manager is None or len(targets) not in (2, 3):
        return None
    listing = arguments_of(document, call)
    if listing is None or isinstance(call.args[0], ast.Starred) or document.comments(method):
        return None
    function, ending = f"{LIBRARY}.get_computed_blocks", "[:2]" if len(targets) == 2 else ""
    edits = [syntax.replacing(document, method, function), listing.inserting(0, [manager])]
    if ending:
        edits.append(Edit(document.end(call), document.end(call), ending))
    caution = "The lookup no longer counts in the hit rate. record_prefix_cache_stats() counts it."
    return Remedy(f"{function}({manager}, ...){ending}", tuple(edits), caution=caution)


def _weights_loader(occasion: Occasion) -> Remedy | None:
    """`AutoWeightsLoader(self, skip_prefixes=...)`, where that is vLLM's class and no subclass."""
    call, node = _call_at(occasion)
    if call is None or node is None or call.is_partial:
        return None
    keywords = {each.arg for each in node.keywords}
    if not keywords <= _LOADER_KEYWORDS or len(node.args) + ("module" in keywords) != 1:
        return None
    types, [base] = occasion.project.types, SHIMS["weights_loader"].bases

    def is_vllms() -> bool:
        upstream = types.moved(Symbol.parse(base.upstream))
        return upstream is not None and types.value(call.function) == Ref(upstream)

    if syntax.dotted_name(node.func) is None or not occasion.always(is_vllms):
        return None
    text = f"{LIBRARY}.{base.name}"
    return Remedy(f"{text}(...)", (syntax.replacing(occasion.document, node.func, text),))


_REWRITES: dict[str, Callable[[Occasion], Remedy | None]] = {
    "lora_classes": _lora_classes,
    "model_runner": _model_runner,
    "prefix_lookup": _prefix_lookup,
    "weights_loader": _weights_loader,
}
