# vLLM no longer calls the method, so its body never runs. A dead-override warning would do.
# run: check . --vllm 0.26.0
"""On this release vLLM has no such method and never calls it, so its body can't fail."""
from vllm.model_executor.layers.attention.mla_attention import MLACommonImpl


class Impl(MLACommonImpl):
    def _v_up_proj(self, x):  # dead-override >=0.26.0
        return x @ self.W_UV  # missing-attribute >=0.26.0

    def forward_mqa(self, *args, **kwargs): ...
