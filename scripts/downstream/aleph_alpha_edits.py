"""What `check --fix` leaves to a person, in aleph-alpha-inference 1.0.0."""

from .porting import Edit

MODEL = "kolibri1.py"
PARSER = "reasoning.py"

EDITS = (
    # Before 0.25 the base class has no mapper. It stacks the weights itself, and renames none.
    Edit(MODEL, r"(?<=hf_to_vllm_mapper = )Qwen3MoeModel\.hf_to_vllm_mapper \| ", ""),
    Edit(
        MODEL,
        r"^(        orig_to_new_stacked=.*\n)(.*\n)(.*\n)(.*\n)(    \)\n)",
        r"""    )
    if hasattr(Qwen3MoeModel, "hf_to_vllm_mapper"):
        hf_to_vllm_mapper |= Qwen3MoeModel.hf_to_vllm_mapper | WeightsMapper(
    \1    \2    \3    \4    \5    else:
        def load_weights(self, weights):
            return super().load_weights(self.hf_to_vllm_mapper.apply(weights))
""",
    ),
    # Before 0.24 the Qwen3 parser is another class. The registry has either under one name.
    Edit(
        PARSER,
        r"^from vllm\.parser\..*\nfrom vllm\.parser\..*",
        "from vllm.reasoning import ReasoningParserManager\n"
        "from vllm_compat.moves import DeltaMessage",
    ),
    Edit(
        PARSER,
        r"^class Kolibri1Parser\(\w+\)",
        "class Kolibri1ParserReasoningAdapter"
        '(ReasoningParserManager.get_reasoning_parser("qwen3"))',
    ),
    Edit(PARSER, r"tools=None", "*args"),
    Edit(PARSER, r"(?<=\(tokenizer, )tools", "*args"),
    # Without a tool parser, 0.20 streams an answer as reasoning though thinking is off.
    Edit(
        PARSER,
        r"\n.*\n    _parser_engine_cls = .*\n",
        """\
    def extract_reasoning_streaming(self, previous_text, current_text, delta_text, *ids, **named):
        if not getattr(self, "thinking_enabled", True):
            return DeltaMessage(content=delta_text)
        texts = previous_text, current_text, delta_text
        return super().extract_reasoning_streaming(*texts, *ids, **named)
""",
    ),
)
