# check: >=0.11
# breaks: >=0.29
import torch
from vllm.model_executor.models.utils import AutoWeightsLoader


class Model(torch.nn.Linear):
    def load_weights(self, weights, tied):
        loader = AutoWeightsLoader(self, skip_prefixes=["lm_head."] if tied else None)
        return loader.load_weights(weights)


model = Model(1, 1)
weights = [("weight", torch.full((1, 1), 3.0)), ("lm_head.weight", torch.ones(1, 1))]
assert model.load_weights(weights, tied=True) == {"weight"}
assert model.weight.item() == 3
