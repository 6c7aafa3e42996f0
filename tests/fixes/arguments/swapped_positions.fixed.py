# check: >=0.11
# breaks: >=0.11.1
import torch
from vllm.model_executor.models.utils import _merge_multimodal_embeddings

is_multimodal, multimodal_embeddings = torch.tensor([False, True]), [torch.ones(1, 2)]
merged = _merge_multimodal_embeddings(torch.zeros(2, 2), is_multimodal=is_multimodal, multimodal_embeddings=multimodal_embeddings)
assert merged.tolist() == [[0, 0], [1, 1]]
