from vllm.api import Output, Scheduler, fetch, generate, listing, profiling

async def serve(scheduler: Scheduler, given: Output | None, key):
    (await fetch()).text
    async for output in generate():
        output.text
    with profiling() as result:
        result.text
    scheduler.outputs.get(key).text
    scheduler.outputs.pop(key, None).text
    scheduler.queue.pop().text
    (given or Output()).text
    # No finding:
    fetch().text, (await key).text, (await Output()).text, (given or key).text
    scheduler.outputs.get(key, key).text, scheduler.queue.count(key).text
    for each in listing():
        each.text

class Runner(Scheduler):
    plain_prepare = Scheduler.prepare

    def run(self):
        first, second = self.plain_prepare()

# file: vllm/api.py
from contextlib import contextmanager
class Output:
    tokens: int
    text: str  # vLLM <2
class Scheduler:
    outputs: dict[str, Output]
    queue: list[Output]
    def prepare(self) -> tuple[int, int]: ...  # vLLM <3
    def prepare(self) -> tuple[int, int, int]: ...  # vLLM >=3
async def fetch() -> Output: ...
async def listing() -> Iterator[Output]: ...
async def generate() -> AsyncGenerator[Output, None]: ...
@contextmanager
def profiling() -> Generator[Output, None, None]: ...
