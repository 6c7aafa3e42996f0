"""The values that a module gives to the settings that name a class to vLLM."""

import ast
from collections.abc import Sequence

from ..model.knowledge.roles import CLASS_SETTINGS
from ..model.terms import Const, Term, text_of
from ..model.uses import TableRow
from .draft import Draft
from .flow import Flow
from .source import Source


class Settings:
    """They often reach vLLM through a dictionary or a wrapper, so only their names tell them."""

    def __init__(self, source: Source, flow: Flow, draft: Draft) -> None:
        self._source, self._flow, self._draft = source, flow, draft

    def note(self, name: str | None, value: Term, node: ast.expr) -> None:
        """A keyword argument, or a dictionary's key."""
        if name and name in CLASS_SETTINGS:
            place = self._flow.place(self._source.span(node))
            self._draft.settings.append(TableRow(name, value, place))

    def note_words(self, words: Sequence[Term], nodes: Sequence[ast.expr]) -> None:
        """A name and then its value, as on a command line or in `setdefault(name, value)`."""
        for position, word in enumerate(words):
            if text := text_of(word):
                flag, equals, value = text.partition("=")
                name = flag.removeprefix("--").replace("-", "_")
                if equals:
                    self.note(name, Const(value), nodes[position])
                elif position + 1 < len(words):
                    self.note(name, words[position + 1], nodes[position + 1])
