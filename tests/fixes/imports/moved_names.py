# check: >=0.11
# breaks: >=0.11.1
from vllm.utils import (  # helpers
    cdiv,  # noqa: F401
    random_uuid,
    round_up as up,
)


def late():
    from vllm.utils import get_dtype_size  # stays in here

    return get_dtype_size


import torch

assert (cdiv(7, 2), up(5, 4), late()(torch.float16), len(random_uuid()) > 8) == (4, 8, 2, True)
