"""`vllm serve` with the parsers, asked as a client asks it. Only an engine's fork imports this."""

import contextlib
import dataclasses
import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import requests
from vllm.engine.arg_utils import EngineArgs
from vllm.reasoning import ReasoningParser

from ....moves import ToolParser
from ...watch.process import note_served
from ..parser_settings import ParserSettings, SampleText
from ..records import Launch
from ..server import Server
from .hearing import ReplyError
from .script import follow_scripts
from .splits import Cuts, pieces
from .tokenizer import PROMPT_END, make_tokenizer

_QUESTION = [{"role": "user", "content": "Hello."}]
_COUNTED = {"include_usage": True, "continuous_usage_stats": True}


def takes_a_reasoning_plugin() -> bool:
    return hasattr(EngineArgs, "reasoning_parser_plugin")


def _note_parsers() -> None:
    """For the report, and since a subclass may serve without any code of its own."""

    def noting(initialise: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(initialise)
        def initialise_and_note(parser: object, *args: object, **kwargs: object) -> None:
            note_served(parser)
            initialise(parser, *args, **kwargs)

        return initialise_and_note

    bases: list[Any] = [ToolParser, ReasoningParser]
    for base in bases:
        base.__init__ = noting(base.__init__)


class ScriptedChat:
    def __init__(self, launch: Launch, parsers: ParserSettings) -> None:
        folder = launch.folder / "parsers"
        folder.mkdir(exist_ok=True)
        if parsers.tokenizer is None:
            make_tokenizer(parsers, folder)
        arguments = {
            **launch.arguments,
            "tokenizer": parsers.tokenizer or folder,
            "skip_tokenizer_init": None,
            "enable_auto_tool_choice": True if parsers.tool_parser else None,
            "tool_call_parser": parsers.tool_parser,
            "tool_parser_plugin": parsers.tool_parser_plugin,
            "reasoning_parser": parsers.reasoning_parser,
            "reasoning_parser_plugin": parsers.reasoning_parser_plugin,
            "log_error_stack": True,
        }
        if parsers.chat_template is not None:
            arguments["chat_template"] = template = folder / "template.jinja"
            template.write_text(parsers.chat_template, "utf-8")
        self._script = folder / "script.json"
        self._log, self._logged = launch.log, 0
        follow_scripts(self._script)  # the server is a fork of this process
        _note_parsers()
        self._server = Server(dataclasses.replace(launch, arguments=arguments))

    def tokens(self, text: str) -> list[int]:
        [reply] = self._post("/tokenize", prompt=text, add_special_tokens=False)
        return list(reply["tokens"])

    def text(self, tokens: Sequence[int]) -> str:
        [reply] = self._post("/detokenize", tokens=tokens)
        return str(reply["prompt"])

    def answer(self, sample: SampleText, tokens: Sequence[int], cuts: Cuts | None) -> list[Any]:
        script: list[Any] = pieces(tokens, cuts or frozenset())
        script[-1][-1] = None
        self._script.write_text(json.dumps(script), "utf-8")
        body = {"messages": _QUESTION, "ignore_eos": False, "return_token_ids": False}
        body.update(sample.request)
        if sample.prompt_end:
            given = sample.request.get("chat_template_kwargs", {})
            body["chat_template_kwargs"] = {**given, PROMPT_END: sample.prompt_end}
        if cuts is not None:
            body.update(stream=True, stream_options=_COUNTED)
        events = self._post("/v1/chat/completions", **body)
        if self._script.exists():
            raise ReplyError("The server didn't take the sample. It must be one Python process.")
        return events

    def logged(self) -> str:
        with contextlib.suppress(ReplyError):
            self.tokens(".")  # the server logs an error only after it has answered
        start, text = self._logged, self._log.read_bytes()
        self._logged = len(text)
        return text[start:].decode(errors="replace")

    def _post(self, route: str, **body: object) -> list[Any]:
        try:
            events = self._server.post(route, **body)
        except (RuntimeError, requests.RequestException) as error:
            raise ReplyError(str(error)) from None
        if errors := [each["error"] for each in events if "error" in each]:
            raise ReplyError(f"The stream ended with an error: {json.dumps(errors[0])}")
        return events
