# check: >=0.11
# breaks: >=0.16
import torch
from vllm.multimodal.inputs import MultiModalBatchedField, MultiModalFieldElem

element = MultiModalFieldElem(
    modality="image",
    key="pixels",
    data=torch.ones(2),
    field=MultiModalBatchedField(),
)
assert element.data.tolist() == [1, 1]
