import contextlib, pytest
import vllm.utils
from vllm.utils import kept

with vllm.utils.manager, other as kept:
    import vllm.with_body
    kept(1, 2, 3)

async def waits():
    async with vllm.utils.async_manager:
        import vllm.async_with_body

with contextlib.suppress(KeyError):
    import vllm.other_error

def returns():
    with lock:
        return
    import vllm.unreachable

# No finding:
with contextlib.suppress(KeyError, ImportError):
    import vllm.gone
with pytest.raises(AttributeError):
    vllm.utils.never

import vllm.after
