# The other files are still checked.
from vllm.utils import old

# file: broken.py
from vllm.utils import old
return = 1
