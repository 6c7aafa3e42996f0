# check: >=0.20,<=0.35.0 --prune
# breaks: none
from vllm_compat import vllm_version_is, vllm_version_matches

if vllm_version_is("0.11.0"):
    from vllm.utils import cdiv

    TEXT = "kept\n    as it is"
elif vllm_version_matches(">=0.11.1"):
    # The new home.
    from vllm.utils.math_utils import cdiv

    TEXT = """kept
    as it is"""
else:
    raise RuntimeError

try:
    from vllm.utils import round_up
except ImportError:
    from vllm.utils.math_utils import round_up


def size(is_wide):
    if is_wide and vllm_version_matches(">=0.15"):
        return 8 if vllm_version_matches("<0.19") else 16
    if vllm_version_matches(">=0.12"):
        return 4
    return 2


assert (cdiv(7, 2), round_up(5, 4), TEXT) == (4, 8, "kept\n    as it is")
assert (size(True), size(False)) == (16, 4)
