"""`[tool.vllm-compat.verify.parsers]`, with the files that it names."""

import codecs
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._core.errors import UsageError
from ..project.keys import STRING, STRINGS, TABLE, Kind, check_keys

_LIST = Kind(
    "a list of strings or tables",
    lambda value: isinstance(value, list) and all(isinstance(e, str | dict) for e in value),
)
_KINDS = {
    "tool-parser": STRING,
    "tool-parser-plugin": STRING,
    "reasoning-parser": STRING,
    "reasoning-parser-plugin": STRING,
    "samples": _LIST,
    "tools": _LIST,
    "request": TABLE,
    "tokens": STRINGS,
    "special-tokens": STRINGS,
    "tokenizer": STRING,
    "chat-template": STRING,
    "longest-piece": Kind("a whole number from 1 up", lambda n: type(n) is int and n >= 1),
}
_SAMPLE_KINDS = {"text": STRING, "file": STRING, "request": TABLE, "prompt-end": STRING}
_OWN_OPTIONS = (
    *("model", "n", "stream", "stream_options", "tools", "echo", "use_beam_search", "ignore_eos"),
    *("max_tokens", "max_completion_tokens", "min_tokens"),
    *("logprobs", "top_logprobs", "prompt_logprobs"),
)


@dataclass(frozen=True, kw_only=True)
class SampleText:
    """What the model says in answer to one request."""

    label: str
    text: str
    request: Mapping[str, Any] = field(default_factory=dict)
    prompt_end: str = ""


@dataclass(frozen=True, kw_only=True)
class ParserSettings:
    samples: Sequence[SampleText]
    tool_parser: str | None = None
    tool_parser_plugin: Path | None = None
    reasoning_parser: str | None = None
    reasoning_parser_plugin: Path | None = None
    tokens: Sequence[str] = ()
    special_tokens: Sequence[str] = ()
    """vLLM leaves these out of the text, unless the request or the parser asks for them."""
    tokenizer: Path | None = None
    chat_template: str | None = None
    longest_piece: int | None = None

    @property
    def identity(self) -> Mapping[str, object]:
        """What a record must share with a run. No path is among it, since projects move."""
        return {
            "tool-parser": self.tool_parser,
            "reasoning-parser": self.reasoning_parser,
            "samples": [[each.text, each.request, each.prompt_end] for each in self.samples],
            "tokens": sorted(self.tokens),
            "special-tokens": sorted(self.special_tokens),
            "tokenizer": self.tokenizer is not None,
            "chat-template": self.chat_template,
        }

    @property
    def plugin_files(self) -> list[Path]:
        return [each for each in (self.tool_parser_plugin, self.reasoning_parser_plugin) if each]


def parsers_from(table: Mapping[str, Any], root: Path, where: str) -> ParserSettings:
    """Paths are from `root`, the project's folder."""
    check_keys(table, _KINDS, where)
    if problem := _problem(table):
        raise UsageError(f"In {where}, {problem}.")
    request = dict(_options(table, where))
    if "tools" in table:
        request["tools"] = [each for tool in table["tools"] for each in _tools(tool, root, where)]
    samples = [
        _sample(number, each, request, root, where)
        for number, each in enumerate(table["samples"], 1)
    ]
    if any(each.prompt_end for each in samples) and table.keys() & {"tokenizer", "chat-template"}:
        raise UsageError(f"In {where}, prompt-end can't go with a tokenizer or a chat-template.")
    paths = {
        key: _existing(root / table[key], is_folder=key == "tokenizer")
        for key in ("tool-parser-plugin", "reasoning-parser-plugin", "tokenizer", "chat-template")
        if key in table
    }
    return ParserSettings(
        samples=samples,
        tool_parser=table.get("tool-parser"),
        tool_parser_plugin=paths.get("tool-parser-plugin"),
        reasoning_parser=table.get("reasoning-parser"),
        reasoning_parser_plugin=paths.get("reasoning-parser-plugin"),
        tokens=table.get("tokens", ()),
        special_tokens=table.get("special-tokens", ()),
        tokenizer=paths.get("tokenizer"),
        chat_template=_read(paths["chat-template"]) if "chat-template" in paths else None,
        longest_piece=table.get("longest-piece"),
    )


def _problem(table: Mapping[str, Any]) -> str | None:
    for kind in ("tool-parser", "reasoning-parser"):
        if f"{kind}-plugin" in table and not table.get(kind):
            return f"{kind}-plugin needs {kind}, the name that the file registers"
    tokens = [*table.get("tokens", ()), *table.get("special-tokens", ())]
    problems = {
        "name a tool-parser, a reasoning-parser or both": (
            not table.get("tool-parser") and not table.get("reasoning-parser")
        ),
        "samples must list at least one text that the model might say": not table.get("samples"),
        'a tool-parser needs tools, such as tools = ["get_weather"], and tools need one': (
            bool(table.get("tool-parser")) != bool(table.get("tools"))
        ),
        "tokens can't be added to a real tokenizer": bool(tokens) and "tokenizer" in table,
        "a token is empty, or is listed twice": "" in tokens or len({*tokens}) < len(tokens),
    }
    return next((problem for problem, is_there in problems.items() if is_there), None)


def _sample(
    number: int, given: str | Mapping[str, Any], request: Mapping[str, Any], root: Path, where: str
) -> SampleText:
    table = {"text": given} if isinstance(given, str) else given
    where = f"sample {number} of {where}"
    check_keys(table, _SAMPLE_KINDS, where)
    if ("text" in table) == ("file" in table):
        raise UsageError(f"In {where}, give either a text or a file.")
    return SampleText(
        label=f"Sample {number} ({table['file']})" if "file" in table else f"Sample {number}",
        text=_read(root / table["file"]) if "file" in table else table["text"],
        request=_as_json({**request, **_options(table, where)}, where),
        prompt_end=table.get("prompt-end", ""),
    )


def _options(table: Mapping[str, Any], where: str) -> Mapping[str, Any]:
    options: Mapping[str, Any] = table.get("request", {})
    for name in _OWN_OPTIONS:
        if name in options:
            raise UsageError(f"In {where}, the request can't have {name}, since verify decides it.")
    return options


def _as_json(request: Mapping[str, Any], where: str) -> Mapping[str, Any]:
    try:
        json.dumps(request, allow_nan=False)
    except (TypeError, ValueError) as error:  # TOML has dates, and nan
        raise UsageError(f"In {where}, the request isn't JSON: {error}.") from None
    return request


def _tools(given: str | Mapping[str, Any], root: Path, where: str) -> list[Any]:
    """From a function's name, its table, a tool as the API takes it, or a JSON file of those."""
    listed: Any = given
    if isinstance(given, str) and given.endswith(".json"):
        try:
            listed = json.loads(_read(root / given))
        except ValueError as error:
            raise UsageError(f"{root / given} isn't JSON: {error}.") from None
    return [_tool(each, where) for each in (listed if isinstance(listed, list) else [listed])]


def _tool(given: object, where: str) -> Mapping[str, Any]:
    if isinstance(given, str):
        given = {"name": given, "parameters": {"type": "object", "properties": {}}}
    function = given.get("function", given) if isinstance(given, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise UsageError(f"In {where}, a tool has no name.")
    return {"type": "function", "function": function}


def _existing(path: Path, *, is_folder: bool = False) -> Path:
    if not (path.is_dir() if is_folder else path.is_file()):
        kind = "folder" if is_folder else "file"
        raise UsageError(f"The parsers' settings name {path}, which is no {kind}.")
    return path.absolute()


def _read(path: Path) -> str:
    """Without what an editor adds: a byte order mark, carriage returns and a last line break."""
    data = _existing(path).read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is neither UTF-8 nor UTF-16. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").removesuffix("\n")
