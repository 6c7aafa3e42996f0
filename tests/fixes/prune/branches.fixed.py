# check: >=0.20 --prune
# breaks: none

# The new home.
from vllm.utils.math_utils import cdiv

TEXT = """kept
    as it is"""

from vllm.utils.math_utils import round_up


def size(is_wide):
    if is_wide:
        return 16
    return 4


assert (cdiv(7, 2), round_up(5, 4), TEXT) == (4, 8, "kept\n    as it is")
assert (size(True), size(False)) == (16, 4)
