# check: >=0.11 --unsafe-fixes
# breaks: >=0.12
from vllm.logger import logger

assert callable(logger.info_once)
