# check: >=0.11 --unsafe-fixes
# breaks: >=0.18
from vllm.model_executor.model_loader.default_loader import DefaultModelLoader

from vllm_compat import has_parameter


class Own(DefaultModelLoader):
    def _prepare_weights(self, model_name_or_path, revision, fall_back_to_pt, allow_patterns_overrides):
        return revision


own = object.__new__(Own)
assert own._prepare_weights("model", "main", True, None) == "main"
subfolder = [None][: has_parameter(DefaultModelLoader._prepare_weights, "subfolder")]
assert getattr(own, "_prepare_" + "weights")("model", *subfolder, "main", True, None) == "main"
