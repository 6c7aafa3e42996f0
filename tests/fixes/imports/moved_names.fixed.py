# check: >=0.11
# breaks: >=0.11.1
from vllm.utils import (  # helpers
    random_uuid,
)
from vllm_compat.moves import round_up as up
from vllm_compat.moves import cdiv  # noqa: F401


def late():
    from vllm_compat.moves import get_dtype_size  # stays in here

    return get_dtype_size


import torch

assert (cdiv(7, 2), up(5, 4), late()(torch.float16), len(random_uuid()) > 8) == (4, 8, 2, True)
