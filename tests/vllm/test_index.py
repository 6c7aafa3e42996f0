"""The index, against what Python's own introspection finds in the real release."""

import importlib
import inspect
import re
from pathlib import Path

from support.releases import RELEASE
from vllm_compat._tools.index.model.entries import ClassEntry, FunctionEntry, is_definition
from vllm_compat._tools.index.model.signatures import signature
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage.index import Index

IMPORTS = Path(__file__).parents[2] / "scripts/backend_imports.tsv"
USED_BY_BACKENDS = sorted({line.partition(":")[0] for line in IMPORTS.read_text().splitlines()})

# Each difference that is allowed, with its reason.
EXPLAINED = {
    r"bases .*llama_eagle3:\w+": "a class there takes the name of the base that it derives from",
    r"only at run time .*\.model_post_init": "pydantic adds it for private attributes",
    r"only at run time vllm\.config\.\w+:model_executor": "a LazyLoader writes it on first use",
    r"only at run time vllm\.engine\.arg_utils:argv0": "a temporary, bound by `:=`",
    r"only at run time .*Embeddings\.embed_input_ids": "a protocol with overloads only",
    r"signature .*:AutoWeightsLoader\.load_weights": "its decorator changes the parameters",
}
# It adds a base class and methods, and replaces the constructor.
REBUILDING_DECORATOR = "support_torch_compile"


def parameters(function):
    found = inspect.signature(function).parameters.values()
    named = [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return (
        tuple(p.name for p in named if p.kind is not p.KEYWORD_ONLY),
        tuple(p.name for p in named if p.kind is p.KEYWORD_ONLY),
        {p.name for p in named if p.default is p.empty},
    )


def compare_signature(symbol, texts, function, *, skip_first=False):
    read = signature(tuple(texts), skip_first=skip_first)
    if (read.positional, read.keyword_only, read.required) != parameters(function):
        yield f"signature {symbol}"


def compare_class(api, symbol, cls, table):
    if any(REBUILDING_DECORATOR in api.facts.decorators(b) for b in api.names.mro(symbol)):
        return
    for key, entry in table.items():
        owner, _, name = key.rpartition(".")
        if owner != symbol.name or not name.isidentifier() or not isinstance(entry, FunctionEntry):
            continue
        if name.startswith("__") and not name.endswith("__"):
            name = f"_{cls.__name__.lstrip('_')}{name}"
        member = vars(cls).get(name)
        function = getattr(member, "__func__", member)
        if member is None:
            yield f"only in the index {symbol}.{name}"
        elif inspect.isfunction(function) and not entry.varies:
            yield from compare_signature(f"{symbol}.{name}", entry.params, function)
    for name, member in vars(cls).items():
        is_method = inspect.isfunction(getattr(member, "__func__", member))
        if is_method and not name.startswith("_") and api.names.member(symbol, name) is None:
            yield f"only at run time {symbol}.{name}"
    if api.classes.record_kind(symbol) and api.classes.constructor(symbol):
        yield from compare_signature(symbol, api.classes.constructor(symbol), cls, skip_first=True)
    own_bases = [base.__name__ for base in cls.__mro__ if base.__module__.startswith("vllm")]
    read_bases = [base.last_name for base in api.names.mro(symbol) if api.facts.covers(base.module)]
    if own_bases != read_bases and not issubclass(cls, dict):  # a TypedDict forgets its bases
        yield f"bases {symbol}"


def compare_module(api, module, table):
    for name in vars(module):
        if not name.startswith("__") and api.names.lookup(module.__name__, name, False) is None:
            yield f"only at run time {module.__name__}:{name}"
    for name, entry in table.items():
        symbol = Symbol(module.__name__, name)
        is_uncertain = entry.is_conditional or entry.is_lazy or entry.varies
        if not name.isidentifier() or entry.is_typing_only or is_uncertain:
            continue
        if name not in vars(module):
            yield f"only in the index {symbol}"
        elif is_definition(entry):
            real = vars(module)[name]
            if isinstance(entry, ClassEntry):
                yield from compare_class(api, symbol, real, table)
            elif isinstance(entry, FunctionEntry) and inspect.isfunction(real):
                yield from compare_signature(symbol, entry.params, real)


def test_names_and_signatures_agree():
    index = Index.load()
    api, position = Api(index), index.position(RELEASE)
    api.reader.at(position, lambda: compare_release(api, position))


def compare_release(api, position):
    differences, compared, unimportable = [], 0, 0
    for name in USED_BY_BACKENDS:
        try:
            module = importlib.import_module(name)
        except Exception as error:
            is_absent = f"{name}.".startswith(f"{getattr(error, 'name', None)}.")
            assert not (is_absent and api.names.module(name)), name
            unimportable += not is_absent  # it needs what a lean environment leaves out
            continue
        assert api.names.module(name), name
        differences += compare_module(api, module, api.index.entries(position, name))
        compared += 1

    print(f"compared {compared} modules")
    assert compared >= max(100, 10 * unimportable)
    unexplained = [d for d in differences if not any(re.fullmatch(p, d) for p in EXPLAINED)]
    if unexplained:
        raise AssertionError("\n".join(unexplained))


def test_every_environment_variable_agrees():
    import vllm.envs

    index = Index.load()
    table = index.entries(index.position(RELEASE), "vllm.envs")
    assert {name for name in table if table[name].is_lazy} == set(vllm.envs.environment_variables)
