# check: >=0.11 --unsafe-fixes
# breaks: >=0.18
import pytest
from vllm.config import LoadConfig
from vllm.model_executor.model_loader.default_loader import DefaultModelLoader
from vllm_compat import adapt_override


class Own(DefaultModelLoader):
    @adapt_override(hints=["subfolder"])
    def _prepare_weights(self, model_name_or_path, revision, fall_back_to_pt, allow_patterns_overrides):
        raise LookupError(f"{model_name_or_path} at {revision}")


source = DefaultModelLoader.Source(model_or_path="model", revision="main")
with pytest.raises(LookupError, match="model at main"):
    list(Own(LoadConfig())._get_weights_iterator(source))
