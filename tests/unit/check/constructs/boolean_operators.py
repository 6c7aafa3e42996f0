from vllm_compat import vllm_version_is

ONE, TWO = vllm_version_is("1.0"), vllm_version_is("2.0")
if not ONE: import vllm.gone
if ONE or TWO: import vllm.gone
if not ONE and not TWO: import vllm.gone
if ONE | TWO: import vllm.gone
if ~ONE & ~TWO: import vllm.gone
if ONE and unknown: import vllm.gone
if ONE or unknown: import vllm.gone
if not (ONE or unknown): import vllm.gone
if TWO if not ONE else True: import vllm.gone
if ONE if unknown else ONE: import vllm.gone
if 1 if unknown else 0: import vllm.gone

import vllm.utils
ONE and vllm.utils.never
ONE or vllm.utils.never
not ONE and not TWO and vllm.utils.never
vllm.utils.first if TWO else vllm.utils.second

# No finding:
if ONE and TWO: import vllm.gone
if False: import vllm.gone
