# An unresolved base comes before GPUModelRunner in the MRO and overrides the method.
# run: check . --vllm 0.30.0
"""In a diamond, another package's override comes before vLLM's method."""
from some_vendor.runner import VendorRunner  # derives from GPUModelRunner; its _bookkeeping_sync takes six
from vllm.v1.worker.gpu_model_runner import GPUModelRunner


class Extras(GPUModelRunner):
    pass


class Combined(Extras, VendorRunner):
    def finish(self, a, b, c, d, e, f):
        return self._bookkeeping_sync(a, b, c, d, e, f)
