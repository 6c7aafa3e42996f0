import inspect
import other
import vllm
import vllm.envs
from vllm.config import CacheConfig
from vllm_compat import vllm_version_is, vllm_version_matches

# These say nothing about the release, so the code may run on any.
if other.is_ready(): import vllm.gone
if inspect.signature(other.function): import vllm.gone
if [other.flag]: import vllm.gone
if other.table[0] + 1: import vllm.gone

# These depend on the release. Where that can't be read, both branches get warnings.
if other.compare(vllm.__version__): import vllm.gone
else: import vllm.gone
if other.is_vllm_at_least("2.0"): import vllm.gone
if vllm_version_matches("not a range"): import vllm.gone
if vllm_version_is(other.release): import vllm.gone
if "swap_space" in inspect.signature(CacheConfig).parameters: import vllm.gone
if "swap_space" in CacheConfig.__dataclass_fields__: import vllm.gone
if "VLLM_OLD" in vllm.envs.environment_variables: import vllm.gone
if tuple(int(part) for part in vllm.__version__.split(".")) < (2,): import vllm.gone
if f"{vllm.__version__}" == "2.0": import vllm.gone
if other.table[vllm.__version__]: import vllm.gone
if (vllm.__version__, other.flag) == other.pair: import vllm.gone
if 1 if other.compare(vllm.__version__) else 0: import vllm.gone
if other.flag and other.compare(vllm.__version__): import vllm.gone
