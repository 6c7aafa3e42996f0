# check: >=0.11
# breaks: >=0.28
from vllm.v1.structured_output.backend_guidance import GuidanceBackend

from vllm_compat import has_parameter


class Own(GuidanceBackend):
    def compile_grammar(self, request_type, grammar_spec):
        return grammar_spec


is_new = has_parameter(GuidanceBackend.compile_grammar, "stop_token_ids")
compiled = getattr(object.__new__(Own), "compile_" + "grammar")
assert compiled("regex", "a+", **{"stop_token_ids": {2}} if is_new else {}) == "a+"
