# check: >=0.11 --unsafe-fixes
# breaks: >=0.11.1
import vllm.utils

from vllm_compat import resolve


def rounded(a, b):
    return 99


vllm.utils.cdiv = rounded  # for the tests
assert resolve("vllm.utils.math_utils:cdiv")(7, 2) == 99
