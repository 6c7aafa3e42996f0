"""What a module says to vLLM as a server: flags on its command line, and fields in a request."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from ...index.extract.expressions import last_name
from ...index.model.symbols import Symbol
from ..model.uses import ListedFlag, TextUse
from .draft import Draft
from .flow import Flow
from .source import Source

_FLAG = re.compile(r"(?<!\S)--[a-z][a-z0-9_-]*")
_COMMAND = re.compile(r"\bvllm serve\b|vllm\.entrypoints\.(openai\.api_server|cli\.main)")
_EXTRA_FIELDS = "extra_body"  # how OpenAI's client sends those that only vLLM has
_BODY_NAMES = (_EXTRA_FIELDS, "payload")


class Serving:
    """A flag is the command's if the same function, or the module's own code, spells that."""

    def __init__(self, source: Source, flow: Flow, draft: Draft) -> None:
        self._source, self._flow, self._draft = source, flow, draft
        self.names_vllm = source.holds("vllm")
        self._flags: dict[Symbol, list[TextUse]] = defaultdict(list)
        self._own_flags: set[ast.expr] = set()
        self._previous = ""

    def note_text(self, node: ast.Constant, text: str) -> None:
        is_second_word = (self._previous, text) == ("vllm", "serve")
        command, self._previous = _COMMAND.search(text), text
        if is_second_word or command:
            self._draft.launchers.add(self._flow.site.unit.name)
        if node in self._own_flags or not (command or text.lstrip().startswith("--")):
            return
        for flag in _FLAG.findall(text, command.end() if command else 0):
            self._flags[self._flow.site.unit].append(self._use(flag.replace("_", "-"), node))

    def note_call(self, node: ast.Call) -> None:
        if self.names_vllm and last_name(node.func) in ("add_argument", "addoption", "option"):
            self._own_flags.update(node.args)
        for keyword in node.keywords:
            if keyword.arg == _EXTRA_FIELDS and isinstance(keyword.value, ast.Dict):
                self._note_keys(keyword.value)

    def note_dict(self, node: ast.Dict) -> None:
        keys = {key.value for key in node.keys if isinstance(key, ast.Constant)}
        if "model" in keys and not keys.isdisjoint(("messages", "prompt")):
            self._note_keys(node)

    def note_stored_key(self, target: ast.Subscript) -> None:
        if last_name(target.value) in _BODY_NAMES:
            self._note_key(target.slice)

    def finish(self, tree: ast.Module) -> None:
        for unit, flags in self._flags.items():
            if unit.name in self._draft.launchers:
                self._draft.flags += flags
            elif unit.name in self._draft.results:
                self._draft.listed_flags += (ListedFlag(each, unit.last_name) for each in flags)
            else:
                variables = dict(_variables_by_line(tree.body))
                for flag in flags:
                    if holder := variables.get(flag.place.statement_line):
                        self._draft.listed_flags.append(ListedFlag(flag, holder))

    def _note_keys(self, body: ast.Dict) -> None:
        for key in body.keys:
            self._note_key(key)

    def _note_key(self, key: ast.expr | None) -> None:
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            self._draft.request_fields.append(self._use(key.value, key))

    def _use(self, text: str, node: ast.expr) -> TextUse:
        return TextUse(text, self._flow.place(self._source.span(node)))


def _variables_by_line(body: list[ast.stmt]) -> Iterator[tuple[int, str]]:
    """Those of a module and of its classes."""
    for node in body:
        match node:
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                yield node.lineno, name
            case ast.ClassDef():
                yield from _variables_by_line(node.body)
