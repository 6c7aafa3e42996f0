from packaging.version import Version
from vllm_compat import vllm_version

NOW, TWO = vllm_version(), Version("2.0")
if NOW < TWO: import vllm.gone
if NOW <= TWO: import vllm.gone
if NOW > TWO: import vllm.gone
if NOW >= TWO: import vllm.gone
if NOW == TWO: import vllm.gone
if NOW != TWO: import vllm.gone
if TWO < NOW: import vllm.gone
if 1 < NOW.major < 3: import vllm.gone
if NOW.major in (1, 3): import vllm.gone
if NOW.major not in (1, 3): import vllm.gone
if NOW.major in [2, 3]: import vllm.gone
if NOW.major in {1, 2}: import vllm.gone
if (NOW == TWO) is True: import vllm.gone
if (NOW == TWO) is not True: import vllm.gone
if NOW.major > -2: import vllm.gone
