"""Has the server's engine say given tokens, in given pieces. Only a server's process imports this.

The tokens enter where those of the engine's core would, so vLLM's own code turns them into text,
as the parser has adjusted the request, and calls the parser.
"""

import asyncio
import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from vllm.config import ModelConfig
from vllm.v1.engine import EngineCoreOutput, FinishReason
from vllm.v1.engine.async_llm import AsyncLLM

_ANY_VOCABULARY = 1 << 20


def follow_scripts(script: Path) -> None:
    """The next request takes away that file, a list of pieces whose last token is None."""
    add_request, models_vocabulary_size = AsyncLLM._add_request, ModelConfig.get_vocab_size
    players: set[asyncio.Task[None]] = set()  # the loop holds its tasks only weakly

    async def add_scripted_request(
        engine: Any, request: Any, prompt: Any, parent: Any, index: int, queue: Any
    ) -> None:
        if not script.exists():
            await add_request(engine, request, prompt, parent, index, queue)
            return
        pieces = json.loads(script.read_bytes())
        script.unlink()
        pieces[-1][-1] = engine.tokenizer.eos_token_id
        engine.output_processor.add_request(request, prompt, parent, index, queue)
        players.add(asyncio.create_task(_play(engine.output_processor, request, queue, pieces)))

    def vocabulary_size(config: Any) -> int:
        """No model sees a scripted request, so its prompt may have tokens that the model lacks."""
        return _ANY_VOCABULARY if script.exists() else int(models_vocabulary_size(config))

    AsyncLLM._add_request = add_scripted_request
    ModelConfig.get_vocab_size = vocabulary_size


async def _play(processor: Any, request: Any, queue: Any, pieces: list[list[int]]) -> None:
    stops = {pieces[-1][-1], *(request.sampling_params.stop_token_ids or ())}
    try:
        for output in _outputs(request.request_id, pieces, stops):
            processor.process_outputs([output])
            while queue.output is not None:  # or vLLM would join it to the next piece
                if request.request_id not in processor.request_states:
                    return
                await asyncio.sleep(0)
    except Exception as error:
        queue.put(error)


def _outputs(request: str, pieces: Sequence[list[int]], stops: Collection[int]) -> Iterator[Any]:
    """As a scheduler would, it ends at the first stop token, which the parser may have set."""
    for number, piece in enumerate(pieces, 1):
        is_last = number == len(pieces)
        for position, token in enumerate(piece[:-1] if is_last else piece):
            if token in stops:
                said = piece[: position + 1]
                yield EngineCoreOutput(
                    request, said, finish_reason=FinishReason.STOP, stop_reason=token
                )
                return
        yield EngineCoreOutput(request, piece, finish_reason=FinishReason.STOP if is_last else None)
