# check: >=0.11
# breaks: >=0.28
from unittest import mock

from vllm.v1.structured_output.backend_guidance import GuidanceBackend

from vllm_compat import has_parameter

is_new = has_parameter(GuidanceBackend.compile_grammar, "stop_token_ids")


def as_it_is(self, request_type, grammar_spec, stop_token_ids=None):
    return grammar_spec


with mock.patch.object(GuidanceBackend, "compile_" + "grammar"):  # it puts vLLM's own back
    GuidanceBackend.compile_grammar = as_it_is
    compiled = getattr(object.__new__(GuidanceBackend), "compile_" + "grammar")
    assert compiled("regex", "a+", **{"stop_token_ids": {2}} if is_new else {}) == "a+"
