# run: check .
# file: a.py
from vllm.platforms.interface import Platform
class P(Platform):
    @super()
    def f(self): ...
