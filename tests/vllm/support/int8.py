"""A quantisation method in plain PyTorch, as a plugin would bring it: int8 with a scale per row."""

import torch
from vllm.model_executor.layers.linear import LinearBase, LinearMethodBase
from vllm.model_executor.layers.quantization.base_config import QuantizationConfig
from vllm.model_executor.parameter import ChannelQuantScaleParameter, ModelWeightParameter

LEVELS = 7  # so few that the tokens aren't those of the exact weights


def quantised(weight):
    scale = weight.abs().amax(dim=1, keepdim=True) / LEVELS
    return (weight / scale).round().to(torch.int8), scale


class Int8Config(QuantizationConfig):
    def __init__(self, is_stored=False):
        super().__init__()
        self.is_stored = is_stored

    def get_name(self):
        return "plain_int8"

    def get_supported_act_dtypes(self):
        return [torch.float32]

    @classmethod
    def get_min_capability(cls):
        return 80

    @staticmethod
    def get_config_filenames():
        return []

    @classmethod
    def from_config(cls, config):
        return cls(is_stored=True)

    def get_quant_method(self, layer, prefix):
        return Int8Method(self.is_stored) if isinstance(layer, LinearBase) else None


class Int8Method(LinearMethodBase):
    def __init__(self, is_stored):
        self.is_stored = is_stored

    def create_weights(self, layer, input_size_per_partition, output_partition_sizes, **options):
        rows, loader = sum(output_partition_sizes), options["weight_loader"]
        dtype = torch.int8 if self.is_stored else options["params_dtype"]
        weight = torch.empty(rows, input_size_per_partition, dtype=dtype)
        layer.weight = ModelWeightParameter(
            data=weight, input_dim=1, output_dim=0, weight_loader=loader
        )
        layer.weight_scale = ChannelQuantScaleParameter(
            data=torch.empty(rows, 1), output_dim=0, weight_loader=loader
        )

    def process_weights_after_loading(self, layer):
        if not self.is_stored:
            layer.weight.data, layer.weight_scale.data = quantised(layer.weight.data)

    def apply(self, layer, x, bias=None):
        return torch.nn.functional.linear(x, layer.weight.data * layer.weight_scale.data, bias)
