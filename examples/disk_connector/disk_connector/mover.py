"""A worker's side: moves blocks between its caches and the disk."""

import torch
from vllm.logger import init_logger

from vllm_compat import KVCacheView

from .names import block_file, digest
from .plan import Transfer
from .store import Store

logger = init_logger("vllm.disk_connector")


class Mover:
    def __init__(self, store: Store, views: dict[str, KVCacheView], rank: int, ranks: int) -> None:
        self.store = store
        self.views = dict(sorted(views.items()))
        self.layout = digest(rank, ranks, {name: view.layout for name, view in self.views.items()})

    def load(self, transfer: Transfer) -> None:
        name = block_file(self.layout, transfer.key)
        contents = self.store.read(name)
        if contents is None:
            # vLLM counts the block as computed, and may have scheduled further steps on it.
            raise RuntimeError(
                f"{self.store.folder / name} was removed or damaged after the scheduler found it."
            )
        blocks = self._blocks(transfer)
        data = torch.frombuffer(bytearray(contents), dtype=torch.uint8)
        for block, part in zip(blocks, data.split([each.nbytes for each in blocks]), strict=True):
            block.copy_(part.view(block.dtype).view(block.shape))

    def save(self, transfer: Transfer) -> None:
        parts = [block.contiguous().flatten().view(torch.uint8) for block in self._blocks(transfer)]
        contents = torch.cat(parts).cpu().numpy().tobytes()
        try:
            self.store.write(block_file(self.layout, transfer.key), contents)
        except OSError as error:  # a full disk costs only a later miss
            logger.warning("Couldn't save a block: %s", error)

    def _blocks(self, transfer: Transfer) -> list[torch.Tensor]:
        return [view.blocks[transfer.block_id] for view in self.views.values()]
