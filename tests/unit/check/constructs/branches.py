from typing import TYPE_CHECKING
from vllm_compat import vllm_version_is

if vllm_version_is("1.0"):
    import vllm.first
elif vllm_version_is("2.0"):
    import vllm.second
else:
    import vllm.third
import vllm.after

if vllm_version_is("1.0"):
    from vllm.utils import old as function
else:
    from vllm.utils import new as function
function(1)

if vllm_version_is("1.0"):
    only_in_the_body = True
else:
    only_in_the_else = True
if only_in_the_body: import vllm.gone
if only_in_the_else: import vllm.gone

if TYPE_CHECKING:
    import vllm.for_typing
else:
    import vllm.at_run_time
