# The flag is a version check made by the only caller, so the attribute is read on 0.28+ only.
# run: check . --vllm 0.23.0
"""A version check becomes a constructor argument, and then an attribute."""
import vllm
from packaging.version import Version
from vllm.outputs import CompletionOutput


class Reader:
    def __init__(self, with_mask):
        self.with_mask = with_mask

    def mask(self, completion: CompletionOutput):
        if self.with_mask:
            return completion.sampling_mask
        return None


READER = Reader(with_mask=Version(vllm.__version__) >= Version("0.28.0"))
