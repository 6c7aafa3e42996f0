# check: >=0.11
# breaks: >=0.11.1
from vllm.reasoning import ReasoningParser

from vllm_compat import adapt_override, get_field


class Parser(ReasoningParser):
    @adapt_override
    def extract_reasoning_content(self, model_output, request):
        return "thought", model_output

    def is_reasoning_end(self, input_ids): ...
    def extract_content_ids(self, input_ids): ...


Parser.__abstractmethods__ = frozenset()
called_by_vllm = get_field(object.__new__(Parser), "extract_" + "reasoning")
assert called_by_vllm("answer", None) == ("thought", "answer")
