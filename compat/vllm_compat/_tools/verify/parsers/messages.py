"""What a client makes of a chat completion, whole or streamed, in a form that can be compared."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    """In one spelling, if they are JSON."""
    has_id: bool

    def __str__(self) -> str:
        return f"{self.name}({self.arguments}){'' if self.has_id else ' without an id'}"


@dataclass(frozen=True, kw_only=True)
class Message:
    """White space at the edges is dropped: a stream can't take back what it has sent."""

    reasoning: str = ""
    content: str = ""
    tool_calls: tuple[Call, ...] = ()
    finish_reason: str | None = None

    def __str__(self) -> str:
        parts = [f"reasoning {quoted(self.reasoning)}"] if self.reasoning else []
        parts += [f"content {quoted(self.content)}"] if self.content else []
        parts += [f"call {each}" for each in self.tool_calls]
        return ", ".join([*parts, f"finish reason {self.finish_reason}"])

    def differences(self, other: "Message") -> str:
        names = [name for name, value in vars(self).items() if value != getattr(other, name)]
        return " and ".join(names).replace("_", " ")

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "tool_calls": list(map(dataclasses.asdict, self.tool_calls))}

    @classmethod
    def from_json(cls, kept: Mapping[str, Any]) -> "Message":
        fields: Any = {**kept, "tool_calls": tuple(Call(**each) for each in kept["tool_calls"])}
        return cls(**fields)


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def whole_message(reply: Mapping[str, Any]) -> Message:
    choice = reply["choices"][0]
    message = choice["message"]
    return Message(
        reasoning=reasoning_of(message).strip(),
        content=(message.get("content") or "").strip(),
        tool_calls=tuple(_call([each]) for each in message.get("tool_calls") or ()),
        finish_reason=choice.get("finish_reason"),
    )


def streamed_message(events: Sequence[Mapping[str, Any]]) -> Message:
    """As OpenAI's client gathers it: texts are joined, and so are the calls that share an index."""
    choices = [choice for event in events for choice in event["choices"]]
    deltas = [each["delta"] for each in choices]
    calls: dict[int, list[Mapping[str, Any]]] = {}
    for delta in deltas:
        for part in delta.get("tool_calls") or ():
            calls.setdefault(part["index"], []).append(part)
    reasons = [each["finish_reason"] for each in choices if each.get("finish_reason")]
    return Message(
        reasoning="".join(map(reasoning_of, deltas)).strip(),
        content="".join(each.get("content") or "" for each in deltas).strip(),
        tool_calls=tuple(_call(calls[index]) for index in sorted(calls)),
        finish_reason=reasons[-1] if reasons else None,
    )


def reasoning_of(message: Mapping[str, Any]) -> str:
    """Releases use one name, the other, or both for the same text."""
    return str(message.get("reasoning") or message.get("reasoning_content") or "")


def _call(parts: Sequence[Mapping[str, Any]]) -> Call:
    functions = [each.get("function") or {} for each in parts]
    arguments = "".join(each.get("arguments") or "" for each in functions)
    try:
        arguments = json.dumps(json.loads(arguments), ensure_ascii=False, sort_keys=True)
    except ValueError:
        arguments = f"no JSON: {quoted(arguments.strip())}"
    name = "".join(each.get("name") or "" for each in functions)
    return Call(name, arguments, has_id=any(each.get("id") for each in parts))
