"""What a module says to vLLM as a server: flags on its command line, and fields in a request."""

import ast
import re
from collections import defaultdict

from ...index.extract.expressions import last_name
from ...index.model.symbols import Symbol
from ..model.uses import TextUse
from .draft import Draft
from .flow import Flow
from .source import Source

_FLAG = re.compile(r"(?<!\S)--[a-z][a-z0-9_-]*")
_COMMAND = re.compile(r"\bvllm serve\b|vllm\.entrypoints\.(openai\.api_server|cli\.main)")
_EXTRA_FIELDS = "extra_body"  # how OpenAI's client sends those that only vLLM has
_BODY_NAMES = (_EXTRA_FIELDS, "payload")


class Serving:
    """A flag counts if the same function, or the module's own code, spells the command."""

    def __init__(self, source: Source, flow: Flow, draft: Draft) -> None:
        self._source, self._flow, self._draft = source, flow, draft
        self.names_vllm = source.holds("vllm")
        self._flags: dict[Symbol, list[TextUse]] = defaultdict(list)
        self._launchers: set[Symbol] = set()
        self._own_flags: set[ast.expr] = set()
        self._previous = ""

    def note_text(self, node: ast.Constant, text: str) -> None:
        is_second_word = (self._previous, text) == ("vllm", "serve")
        command, self._previous = _COMMAND.search(text), text
        if is_second_word or command:
            self._launchers.add(self._flow.site.unit)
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

    def finish(self) -> None:
        for unit, flags in self._flags.items():
            if unit in self._launchers:
                self._draft.flags += flags

    def _note_keys(self, body: ast.Dict) -> None:
        for key in body.keys:
            self._note_key(key)

    def _note_key(self, key: ast.expr | None) -> None:
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            self._draft.request_fields.append(self._use(key.value, key))

    def _use(self, text: str, node: ast.expr) -> TextUse:
        return TextUse(text, self._flow.place(self._source.span(node)))
