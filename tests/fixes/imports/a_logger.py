# check: >=0.11 --unsafe-fixes
# breaks: >=0.12
from vllm.utils import logger

assert callable(logger.info_once)
