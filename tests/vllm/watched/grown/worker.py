from vllm.model_executor.layers.logits_processor import LogitsProcessor

from torch_backend.worker import TorchWorker

from .conditional_hook import HostLogits
from .swallowed_import import attention_layers


class GrownWorker(TorchWorker):
    def load_model(self, **options):
        super().load_model(**options)
        self.attention_layers = attention_layers(self.get_model())
        for layer in self.get_model().modules():
            if isinstance(layer, LogitsProcessor):
                layer.__class__ = HostLogits
