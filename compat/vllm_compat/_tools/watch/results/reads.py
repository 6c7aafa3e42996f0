"""Where a file reads a setting of vLLM's config."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..model.sites import last_name

_GETTERS = ("getattr", "get_field")
_ANY_CONFIG = re.compile(r"_*(config|cfg|conf)")
_WHOLE = "vllm_config"


@dataclass(frozen=True)
class Read:
    owners: frozenset[str]
    """What the object may be called in the config, such as `cache_config`."""
    name: str
    line: int

    def is_of(self, setting: str) -> bool:
        owner, name = [_WHOLE, *setting.split(".")][-2:]
        if name != self.name:
            return False
        # A plain word, such as `config.dtype`, could as well be of the model's own config.
        is_vague = "_" in name and any(map(_ANY_CONFIG.fullmatch, self.owners))
        return owner in self.owners or (is_vague and self._has_no_other_owner)

    @property
    def _has_no_other_owner(self) -> bool:
        return not any(each.endswith("_config") for each in self.owners - {_WHOLE, "_config"})


def reads_in(tree: ast.Module) -> Iterator[Read]:
    aliases: dict[str, set[str]] = {}
    for alias, meaning in _aliases(tree):
        if alias:
            aliases.setdefault(alias, set()).add(meaning)
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name, ast.Load()):
                line = node.end_lineno or node.lineno
            case ast.Call(getter, [owner, ast.Constant(str(name)), *_]) if (
                last_name(getter) in _GETTERS
            ):
                line = node.lineno
            case _:
                continue
        called = _called(owner)
        yield Read(frozenset({called, called.lstrip("_"), *aliases.get(called, ())}), name, line)


def _called(node: ast.expr) -> str:
    if isinstance(node, ast.Call) and last_name(node.func).startswith("get_current_vllm_config"):
        return _WHOLE
    return last_name(node)


def _aliases(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """From `cache = config.cache_config`, and from `cache: CacheConfig`."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from zip(map(last_name, targets), map(_called, values), strict=False)
            case ast.Assign(targets, value):
                yield from ((last_name(each), _called(value)) for each in targets)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                yield last_name(target), _called(value)
            case ast.arg(name, ast.expr() as annotation):
                for kind in re.findall(r"(\w+)Config\b", ast.unparse(annotation)):
                    words = re.sub(
                        r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", "_", kind
                    )
                    yield name, f"{words.lower()}_config"
