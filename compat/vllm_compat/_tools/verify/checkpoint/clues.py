"""What a model's own code says of the names in its checkpoints. Each clue is tried, not trusted."""

import ast
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

_FRAGMENT = re.compile(r"[\w.]*")
_EXPERT_KEYWORDS = ("ckpt_gate_proj_name", "ckpt_up_proj_name", "ckpt_down_proj_name")
_USUAL_PARTS = {
    "qkv_proj": ["q_proj", "k_proj", "v_proj"],
    "gate_up_proj": ["gate_proj", "up_proj"],
    "fused_qkv_a_proj": ["q_a_proj", "kv_a_proj_with_mqa"],
}


@dataclass(frozen=True)
class Rename:
    """From a parameter's name back to the checkpoint's."""

    in_model: str
    in_checkpoint: str
    place: Literal["prefix", "substr", "suffix"] = "substr"
    under: str = ""
    """The path of the module whose own names it changes, with a final dot."""

    def __call__(self, name: str) -> str:
        if not name.startswith(self.under):
            return name
        rest = name.removeprefix(self.under)
        if self.place == "prefix" and rest.startswith(self.in_model):
            rest = self.in_checkpoint + rest.removeprefix(self.in_model)
        elif self.place == "suffix" and rest.endswith(self.in_model):
            rest = rest.removesuffix(self.in_model) + self.in_checkpoint
        elif self.place == "substr" and self.in_model:
            rest = rest.replace(self.in_model, self.in_checkpoint, 1)
        return self.under + rest


@dataclass(frozen=True)
class Stack:
    """A layer whose rows a checkpoint keeps in several tensors."""

    whole: str
    parts: tuple[str, ...]


@dataclass(frozen=True)
class ExpertNames:
    gate: str
    up: str
    down: str


@dataclass
class Clues:
    """Each list has the likeliest first."""

    own_renames: list[Rename] = field(default_factory=list)
    """The plugin's own mappers, which its real checkpoints pass through."""
    other_renames: list[Rename] = field(default_factory=list)
    """These may be for a rare format, or be known to only some releases."""
    stacks: list[Stack] = field(default_factory=list)
    experts: list[ExpertNames] = field(default_factory=list)
    """Empty once the experts have turned out to share their tensors."""


def clues_of(model: Any) -> Clues:
    clues = Clues()
    for path, module in model.named_modules():
        for whole, parts in (getattr(module, "packed_modules_mapping", None) or {}).items():
            clues.stacks.append(Stack(whole, tuple(parts)))
        _read_mapper(module, f"{path}." if path else "", clues)
        names = [getattr(module, keyword, None) for keyword in _EXPERT_KEYWORDS]
        if all(isinstance(name, str) for name in names):
            clues.experts.append(ExpertNames(*map(str, names)))
    for source in _sources(model):
        read_source(source, clues)
    clues.stacks += [Stack(whole, tuple(parts)) for whole, parts in _USUAL_PARTS.items()]
    clues.experts += [
        ExpertNames("gate_proj", "up_proj", "down_proj"),
        ExpertNames("w1", "w3", "w2"),
    ]
    return clues


def read_source(source: str, clues: Clues) -> None:
    """A `load_weights` keeps its tables and its replacements in local variables."""
    for node in ast.walk(ast.parse(source)):
        pairs: list[Sequence[ast.expr | None]] = []
        if isinstance(node, ast.Call):
            keywords = {each.arg: each.value for each in node.keywords}
            if names := _texts([keywords.get(keyword) for keyword in _EXPERT_KEYWORDS]):
                clues.experts.append(ExpertNames(*names))
            if isinstance(node.func, ast.Attribute) and node.func.attr == "replace":
                pairs = [node.args[:2]]
            elif isinstance(node.func, ast.Attribute) and node.func.attr == "removeprefix":
                pairs = [[*node.args, ast.Constant("")]]
        elif isinstance(node, ast.Dict):
            pairs = list(zip(node.keys, node.values, strict=True))
        elif isinstance(node, ast.List | ast.Tuple):
            rows = [each.elts for each in node.elts if isinstance(each, ast.Tuple)]
            clues.stacks += _stacks(_texts(row[:2]) for row in rows if len(row) > 2)
            pairs = [pair for row in rows if len(row) == 2 for pair in (row, row[::-1])]
        for pair in map(_texts, pairs):
            if len(pair) == 2:
                clues.other_renames.append(
                    Rename(pair[1], pair[0], "substr" if pair[1] else "prefix")
                )


def _read_mapper(module: Any, under: str, clues: Clues) -> None:
    mapper = getattr(module, "hf_to_vllm_mapper", None)
    owner = next((each for each in type(module).__mro__ if "hf_to_vllm_mapper" in vars(each)), None)
    is_own = owner is not None and not owner.__module__.startswith("vllm.")
    renames = clues.own_renames if is_own else clues.other_renames
    for place in ("suffix", "prefix", "substr"):  # backwards, as they are undone
        mapping: Mapping[str, str | None] = getattr(mapper, f"orig_to_new_{place}", {})
        renames += [
            Rename(new, old, place, under) for old, new in mapping.items() if new is not None
        ]
    stacked = getattr(mapper, "orig_to_new_stacked", {})
    clues.stacks += _stacks([whole, part] for part, (whole, _) in stacked.items())


def _stacks(rows: Iterable[Sequence[str]]) -> list[Stack]:
    parts = defaultdict(list)
    for whole, part in filter(None, rows):
        parts[whole].append(part)
    return [Stack(whole, tuple(names)) for whole, names in parts.items()]


def _texts(nodes: Sequence[ast.expr | None]) -> list[str]:
    """Nothing, unless each is a literal piece of a name."""
    values = [node.value if isinstance(node, ast.Constant) else None for node in nodes]
    texts = [value for value in values if isinstance(value, str) and _FRAGMENT.fullmatch(value)]
    return texts if len(texts) == len(nodes) else []


def _sources(model: Any) -> Iterator[str]:
    classes = (each for module in model.modules() for each in type(module).__mro__)
    names = dict.fromkeys(each.__module__ for each in classes if "load_weights" in vars(each))
    for name in names:
        if not name.startswith("vllm.model_executor.layers."):
            try:
                yield inspect.getsource(sys.modules[name])
            except (OSError, KeyError, TypeError):  # a compiled module
                continue
