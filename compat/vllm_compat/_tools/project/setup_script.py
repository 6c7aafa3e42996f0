"""The arguments of a `setup.py`, which is never run."""

import ast
import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .requirements import Listing

_OF_VLLM = re.compile(r"\s*vllm([-_](cpu|tpu))?\s*(\[[^]]*\])?\s*([<>=!~@;(]|$)", re.IGNORECASE)
_FIELD = re.compile(r"\{\w*\}|%s")
_UNKNOWN = "{...}"


class SetupScript:
    def __init__(self, path: Path) -> None:
        """It raises what `ast.parse` does."""
        self._path, self._tree = path, ast.parse(path.read_bytes())
        self._feeds: dict[str, list[ast.AST]] = defaultdict(list)
        """By a name, all that may go into its value."""
        self._arguments: dict[object, list[ast.expr]] = defaultdict(list)
        for node in ast.walk(self._tree):
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.keyword(name, value) | ast.Assign(
                [ast.Subscript(_, ast.Constant(name))], value
            ):
                self._arguments[name].append(value)
            case ast.Dict(keys, values):
                for key, each in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant):
                        self._arguments[key.value].append(each)
        match node:
            case ast.Assign(targets, value):
                self._feed(targets, value)
            case ast.AugAssign(target, _, value) | ast.For(target, value):
                self._feed([target], value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._feed([target], value)
            case ast.withitem(value, ast.expr() as target):
                self._feed([target], value)
            case ast.Call(ast.Attribute(target, "append" | "extend" | "insert" | "update"), given):
                for each in given:
                    self._feed([target], each)
            case ast.FunctionDef(name):
                self._feeds[name].append(node)

    def _feed(self, targets: list[ast.expr], value: ast.expr) -> None:
        for node in (each for target in targets for each in ast.walk(target)):
            if isinstance(node, ast.Name):
                self._feeds[node.id].append(value)

    def required(self) -> list[Listing]:
        """One for each list or file that may go into `install_requires`."""
        values = self._arguments["install_requires"]
        return [each for value in values for each in self._listings(value, set())]

    def extras(self) -> Iterator[tuple[str, Listing]]:
        for value in map(self._only_value, self._arguments["extras_require"]):
            pairs = (
                zip(value.keys, value.values, strict=True) if isinstance(value, ast.Dict) else ()
            )
            for key, each in list(pairs) or [(None, value)]:
                name = str(key.value) if isinstance(key, ast.Constant) else ""
                yield from ((name, listing) for listing in self._listings(each, set()))

    def mentioned(self) -> list[Listing]:
        """Its other requirements, such as one that it hands to pip."""
        values = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Constant))
        texts = (each for each in values if isinstance(each, str) and _OF_VLLM.match(each))
        return [Listing(Listing.of([text], self._path).lines) for text in texts]

    def package_folders(self) -> dict[str, str]:
        for value in map(self._only_value, self._arguments["package_dir"]):
            with contextlib.suppress(ValueError, TypeError):
                return dict(ast.literal_eval(value))
        return {}

    def _only_value(self, node: ast.expr) -> ast.expr:
        feeds = self._feeds.get(node.id, []) if isinstance(node, ast.Name) else []
        return feeds[0] if len(feeds) == 1 and isinstance(feeds[0], ast.expr) else node

    def _listings(self, node: ast.AST, seen: set[str]) -> Iterator[Listing]:
        children = list(ast.iter_child_nodes(node))
        if (text := self._text(node)) is not None and not isinstance(node, ast.Name):
            if _OF_VLLM.match(text) or "\n" in text or not re.search(r"\.(txt|in)$", text):
                yield Listing.of(filter(_is_requirement, text.splitlines()), self._path)
            else:
                yield Listing.in_files(self._files_named(text))
            children = [] if _OF_VLLM.match(text) else children
        elif isinstance(node, ast.List | ast.Tuple):
            texts = {each: self._text(each) or "" for each in node.elts}
            own = {each: text for each, text in texts.items() if _OF_VLLM.match(text)}
            yield Listing.of(own.values(), self._path)
            children = [each for each in children if each not in own]
        elif isinstance(node, ast.Name) and node.id not in seen:
            seen.add(node.id)
            children = self._feeds.get(node.id, [])
        elif isinstance(node, ast.If | ast.IfExp):
            children.remove(node.test)
        elif isinstance(node, ast.comprehension):
            children = [node.iter]
        elif isinstance(node, ast.Raise | ast.Assert) or _is_docstring(node):
            children = []
        for child in children:
            yield from self._listings(child, seen)

    def _files_named(self, text: str) -> list[Path]:
        """The rest of the path is often joined to it in code."""
        name = text.replace(_UNKNOWN, "*").removeprefix("*/").lstrip("/")
        if "**" in name or name.startswith(("*.", ".t", ".i")):
            return []
        folders = (self._path.parent, self._path.parent / "requirements")
        return next(filter(None, (sorted(each.glob(name)) for each in folders)), [])

    def _text(self, node: ast.AST) -> str | None:
        """A string, with a mark for each part that only running it would give."""
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name():
                value = self._only_value(node)
                return self._text(value) if isinstance(value, ast.Constant) else None
            case ast.JoinedStr(parts):
                values = (p.value if isinstance(p, ast.FormattedValue) else p for p in parts)
                return "".join(self._text(each) or _UNKNOWN for each in values)
            case ast.BinOp(left, ast.Add(), right) if (start := self._text(left)) is not None:
                return start + (self._text(right) or _UNKNOWN)
            case ast.BinOp(ast.Constant(str(text)), ast.Mod(), value) | ast.Call(
                ast.Attribute(ast.Constant(str(text)), "format"), [value]
            ):
                return _FIELD.sub(lambda _: self._text(value) or _UNKNOWN, text)
        return None


def _is_requirement(text: str) -> bool:
    """Outside a list, the bare word may be a folder's name, and `vllm is needed` is a message."""
    if text.strip().lower().startswith("vllm") and not _OF_VLLM.match(text):
        return text.strip().lower().startswith(("vllm-compat", "vllm_compat", "vllm{"))
    return text.strip().lower() != "vllm"


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
