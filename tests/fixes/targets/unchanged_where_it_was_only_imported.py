# check: >=0.11,<0.34
# breaks: >=0.20
from unittest import mock

with mock.patch("vllm.v1.spec_decode.eagle.CpuGpuBuffer"):
    pass
