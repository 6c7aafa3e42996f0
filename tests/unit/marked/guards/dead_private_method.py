# Nothing calls the private method. It would fail if called.
# run: check . --vllm 0.26.0
"""A private method that overrides nothing, and that nobody calls."""
from vllm.model_executor.models.qwen2_5_vl import Qwen2_5_VLForConditionalGeneration


class Model(Qwen2_5_VLForConditionalGeneration):
    def _left_over(self, pixels):
        return self._validate_and_reshape_mm_tensor(pixels, "pixels")  # missing-attribute >=0.26.0
