"""A reasoning parser for `<think>…</think>`, which an entry point registers."""

from vllm.reasoning import ReasoningParser, ReasoningParserManager

from vllm_compat import moves


def split(text):
    reasoning, _, content = text.removeprefix("<think>").partition("</think>")
    return reasoning, content


class TagThoughts(ReasoningParser):
    def is_reasoning_end(self, input_ids):
        return self.vocab["</think>"] in input_ids

    def extract_content_ids(self, input_ids):
        return input_ids[input_ids.index(self.vocab["</think>"]) + 1 :]

    def extract_reasoning(self, model_output, request):
        return split(model_output)

    def extract_reasoning_streaming(self, previous_text, current_text, *_, **__):
        sent, now = split(previous_text), split(current_text)
        reasoning, content = (new[len(old) :] or None for old, new in zip(sent, now, strict=True))
        return moves.DeltaMessage(reasoning=reasoning, reasoning_content=reasoning, content=content)

    # Their names on 0.11.0.
    extract_reasoning_content = extract_reasoning
    extract_reasoning_content_streaming = extract_reasoning_streaming


def register():
    ReasoningParserManager.register_module("tags", module=TagThoughts)
