import vllm.utils
from vllm_compat import vllm_version_is

OLD = vllm_version_is("1.0")

for each in vllm.utils.iterated:
    import vllm.for_body
    if OLD: continue
    import vllm.after_continue
else:
    import vllm.for_else
import vllm.after_for

while not OLD:
    import vllm.while_body
    if vllm_version_is("2.0"): break
    import vllm.after_break
else:
    import vllm.while_else
import vllm.after_while

async def waits():
    async for each in vllm.utils.streamed:
        import vllm.async_for_body
