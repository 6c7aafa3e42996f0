# check: >=0.19 --prune
# breaks: none
import os

import vllm

from vllm_compat import vllm_version_is, vllm_version_matches

if vllm_version_matches("<0.20"):
    era = "old"
elif vllm_version_matches("<0.90"):  # the range is open, so a later release may differ
    era = "new"
if vllm_version_is("0.77.0") or os.getenv("VLLM_VERSION") or "+" in vllm.__version__:
    era = "odd"
assert era in ("old", "new")
