# check: >=0.11 --unsafe-fixes
# breaks: >=0.11.1
from vllm.model_executor.models.interfaces_base import VllmModel, is_vllm_model


class Model:
    def __init__(self, vllm_config, prefix=""): ...

    def get_input_embeddings(self, input_ids):
        return [input_ids]

    def forward(self, input_ids, positions): ...

    def compute_logits(self, hidden_states): ...


name = "embed_input_ids" if "embed_input_ids" in vars(VllmModel) else "get_input_embeddings"
assert getattr(Model(None), name)(input_ids=7) == [7]
assert is_vllm_model(Model)
