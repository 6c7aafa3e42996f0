"""A tool parser for `<call>{"name": …, "arguments": …}</call>`, in a file for vLLM to import."""

import json
import re

from vllm_compat import moves

CALL = re.compile(r"<call>(.*?)</call>", re.DOTALL)


def split(text):
    """The content, and the calls that are complete. Each marker is one token, so none is cut."""
    content = CALL.sub("", text).partition("<call>")[0]
    calls = [json.loads(each) for each in CALL.findall(text)]
    return content, [{**each, "arguments": json.dumps(each["arguments"])} for each in calls]


@moves.ToolParserManager.register_module("tags")
class TagTools(moves.ToolParser):
    def adjust_request(self, request):
        request.skip_special_tokens = False
        return request

    def extract_tool_calls(self, model_output, request):
        content, calls = split(model_output)
        return moves.ExtractedToolCallInformation(
            tools_called=bool(calls),
            tool_calls=[moves.ToolCall(function=moves.FunctionCall(**each)) for each in calls],
            content=content or None,
        )

    def extract_tool_calls_streaming(self, previous_text, current_text, *_, **__):
        sent_content, sent_calls = split(previous_text)
        content, calls = split(current_text)
        new_calls = list(enumerate(calls))[len(sent_calls) :]
        deltas = [
            moves.DeltaToolCall(
                index=index,
                id=f"call-{index}",
                type="function",
                function=moves.DeltaFunctionCall(**call),
            )
            for index, call in new_calls
        ]
        return moves.DeltaMessage(content=content[len(sent_content) :] or None, tool_calls=deltas)
