"""Breaks of ten kinds to plant in vLLM's real definitions, each with a plugin that it breaks."""

import ast
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vllm_compat._tools.index.fetch.snapshots import Files

Edit = Callable[[str], str]
_AREAS = tuple(f"vllm/{name}/" for name in ("v1", "config", "distributed", "lora", "utils"))


class Break(NamedTuple):
    kind: str
    edits: dict[str, Edit]
    plugin: str


class _File(NamedTuple):
    path: str
    text: str
    stable: list[ast.stmt]
    """The top-level statements that are the same in both releases."""
    own_words: set[str]
    """Those that no other file has."""

    @property
    def module(self) -> str:
        return self.path.removesuffix(".py").replace("/", ".")

    def functions(self) -> Iterator[ast.FunctionDef]:
        """Those that take one or more plain parameters, and nothing else."""
        for node in self.stable:
            if isinstance(node, ast.FunctionDef) and not node.decorator_list:
                taken = node.args
                others = taken.posonlyargs, taken.kwonlyargs, taken.vararg, taken.kwarg
                if taken.args and not any(others) and not node.name.startswith("_"):
                    yield node

    def classes(self) -> list[ast.ClassDef]:
        return [node for node in self.stable if isinstance(node, ast.ClassDef)]

    def methods(self) -> Iterator[tuple[ast.ClassDef, ast.FunctionDef]]:
        """Those that only this file knows of, in classes without a base."""
        for cls in self.classes():
            members = () if cls.bases else cls.body
            for node in (each for each in members if isinstance(each, ast.FunctionDef)):
                # Python itself calls a special method, so its override would live on.
                is_plain = not node.decorator_list and not node.name.startswith("__")
                if is_plain and node.name in self.own_words:
                    yield cls, node


def choose(old: Files, new: Files, count: int, seed: int) -> list[Break]:
    """Each is in a file of its own."""
    words = {path: set(re.findall(r"\w+", text.decode())) for path, text in new.items()}
    spread = Counter(word for each in words.values() for word in each)
    paths = [each for each in sorted(old.keys() & new.keys()) if each.startswith(_AREAS)]
    paths = [each for each in paths if each.endswith(".py") and "__" not in each]
    random.Random(seed).shuffle(paths)
    breaks: list[Break] = []
    for path in paths:
        before = set(map(ast.dump, ast.parse(old[path]).body))
        stable = [node for node in ast.parse(new[path]).body if ast.dump(node) in before]
        own_words = {word for word in words[path] if spread[word] == 1}
        file = _File(path, new[path].decode(), stable, own_words)
        if found := next(_KINDS[len(breaks) % len(_KINDS)](file), None):
            breaks.append(found)
        if len(breaks) == count:
            return breaks
    raise ValueError(f"These releases have room for only {len(breaks)} breaks.")


def _changing(name: str, change: Callable[[ast.stmt], str]) -> Edit:
    """An edit that puts other text in place of a top-level definition."""

    def edit(text: str) -> str:
        node = next(each for each in ast.parse(text).body if getattr(each, "name", "") == name)
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        lines = text.split("\n")
        return "\n".join([*lines[: first - 1], change(node), *lines[node.end_lineno :]])

    return edit


def _renaming(old: str, new: str) -> Edit:
    return lambda text: re.sub(rf"\b{old}\b", new, text)


def _call(file: _File, function: ast.FunctionDef) -> str:
    names = [each.arg for each in function.args.args]
    keywords = ", ".join(f"{name}=given" for name in names)
    imported = f"from {file.module} import {function.name}"
    return f"{imported}\n\ndef use(given):\n    return {function.name}({keywords})\n"


def _removed_function(file: _File) -> Iterator[Break]:
    for each in file.functions():
        edit = _changing(each.name, lambda _: "")
        yield Break("a removed function", {file.path: edit}, _call(file, each))


def _moved_function(file: _File) -> Iterator[Break]:
    for each in file.functions():
        edits: dict[str, Edit] = {
            file.path: _changing(each.name, lambda _: ""),
            file.path.replace(".py", "_parts.py"): ast.unparse(each).__add__,
        }
        yield Break("a moved function", edits, _call(file, each))


def _new_parameter(file: _File) -> Iterator[Break]:
    def change(node: ast.stmt) -> str:
        assert isinstance(node, ast.FunctionDef)
        node.args.args.insert(0, ast.arg("planted_context"))
        return ast.unparse(node)

    for each in file.functions():
        edits = {file.path: _changing(each.name, change)}
        yield Break("a new required parameter", edits, _call(file, each))


def _renamed_keyword(file: _File) -> Iterator[Break]:
    def change(node: ast.stmt) -> str:
        assert isinstance(node, ast.FunctionDef)
        return _renaming(node.args.args[-1].arg, "planted_name")(ast.unparse(node))

    for each in file.functions():
        edits = {file.path: _changing(each.name, change)}
        yield Break("a renamed keyword", edits, _call(file, each))


def _removed_field(file: _File) -> Iterator[Break]:
    def change(node: ast.stmt) -> str:
        assert isinstance(node, ast.ClassDef)
        node.body.pop()
        return ast.unparse(node)

    for cls in file.classes():
        is_record = "dataclass" in "".join(map(ast.unparse, cls.decorator_list))
        field = cls.body[-1]
        if is_record and not cls.bases and len(cls.body) > 1 and isinstance(field, ast.AnnAssign):
            name = ast.unparse(field.target)
            # A field that vLLM goes on setting hasn't really gone.
            if name in file.own_words and not re.search(rf"\.{name} \S?= ", file.text):
                plugin = f"from {file.module} import {cls.name}\n\ndef use(given: {cls.name}):\n"
                plugin += f"    return given.{name}\n"
                yield Break("a removed field", {file.path: _changing(cls.name, change)}, plugin)


def _new_abstract_method(file: _File) -> Iterator[Break]:
    def change(node: ast.stmt) -> str:
        return f"{ast.unparse(node)}\n\n    @abstractmethod\n    def planted_duty(self): ..."

    for cls in file.classes():
        methods = [each for each in cls.body if isinstance(each, ast.FunctionDef)]
        duties = [each for each in methods if "@abstractmethod" in ast.unparse(each)]
        if duties and list(map(ast.unparse, cls.bases)) == ["ABC"]:
            plugin = f"from {file.module} import {cls.name}\n\nclass Mine({cls.name}):\n"
            plugin += "".join(f"    def {each.name}(self, *a, **k): return 1\n" for each in duties)
            plugin += "\ndef use(given):\n    return Mine(*given)\n"
            yield Break("a new abstract method", {file.path: _changing(cls.name, change)}, plugin)


def _dead_override(file: _File) -> Iterator[Break]:
    for cls, method in file.methods():
        plugin = f"from {file.module} import {cls.name}\n\nclass Mine({cls.name}):\n"
        plugin += f"    def {method.name}(self, *args, **kwargs):\n        return 1\n"
        yield Break("a dead override", {file.path: _renaming(method.name, "planted_hook")}, plugin)


def _renamed_method(file: _File) -> Iterator[Break]:
    for cls, method in file.methods():
        plugin = f"from {file.module} import {cls.name}\n\ndef use(given: {cls.name}, more):\n"
        plugin += f"    return given.{method.name}(*more)\n"
        yield Break("a renamed method", {file.path: _renaming(method.name, "planted_job")}, plugin)


def _dead_patch(file: _File) -> Iterator[Break]:
    for each in file.functions():
        plugin = f"import {file.module}\n\ndef mine(*args, **kwargs): ...\n\n"
        plugin += f"{file.module}.{each.name} = mine\n"
        yield Break("a dead patch", {file.path: _renaming(each.name, "planted_function")}, plugin)


def _renamed_class(file: _File) -> Iterator[Break]:
    for cls in file.classes():
        edit = _renaming(cls.name, f"Planted{cls.name}")
        yield Break("a renamed class", {file.path: edit}, f"from {file.module} import {cls.name}\n")


_KINDS = (
    _new_abstract_method,
    _removed_function,
    _moved_function,
    _new_parameter,
    _renamed_keyword,
    _removed_field,
    _dead_override,
    _renamed_method,
    _dead_patch,
    _renamed_class,
)
