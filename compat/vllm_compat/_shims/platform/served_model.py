"""The model that an engine serves, from its config or from one of vLLM's copies of that.

vLLM copies the config for a draft model, and for the language model inside a multimodal one. Their
layers ask the copy which runner is in use, and must get the worker's answer.
"""

import weakref
from typing import Any

# By the id of a config's `device_config`, an object that its copies share. A worker asks about
# the config itself before it builds any model.
_first_seen: dict[int, Any] = {}


def served_model(config: Any) -> Any:
    model, key = config.model_config, id(config.device_config)
    if key not in _first_seen:
        _first_seen[key] = model
        weakref.finalize(config.device_config, _first_seen.pop, key)
    if target := getattr(config.speculative_config, "target_model_config", None):
        return target
    first = _first_seen[key]
    is_part_of_first = (model.model, model.runner_type) == (first.model, first.runner_type)
    return first if is_part_of_first or model.runner_type == "draft" else model
