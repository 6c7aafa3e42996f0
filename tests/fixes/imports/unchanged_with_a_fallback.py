# check: >=0.11
# breaks: none
try:
    from vllm.utils import cdiv
except ImportError:
    from vllm.utils.math_utils import cdiv

assert cdiv(7, 2) == 4
