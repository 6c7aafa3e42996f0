class Model:
    def load_weights(self, weights): ...
    def get_multimodal_embeddings(self, images): ...
    def get_extra(self, layer): ...

def run(model, ids):
    model.get_multimodal_embeddings(ids)
    # No finding: it lacks the hook's argument.
    model.get_multimodal_embeddings()

# No finding:
class Both:
    def load_weights(self, weights): ...
    def get_multimodal_embeddings(self, images): ...
    def embed_multimodal(self, images): ...

class NoModel:
    def get_multimodal_embeddings(self, images): ...

# file: vllm/model_executor/__init__.py
# file: vllm/model_executor/models/__init__.py
# file: vllm/model_executor/models/interfaces.py
class SupportsMultiModal:
    name: str
    def get_multimodal_embeddings(self, images): ...  # vLLM <3
    def embed_multimodal(self, images): ...  # vLLM >=2
    def get_extra(self, layer): ...  # vLLM <2
