from vllm.hooks import Platform, Runner, count_devices, seed

class MyRunner(Runner):
    def get_cache_spec(self): ...

class MyPlatform(Platform):
    def device_count(self): ...

seed(), count_devices()

# No finding:
class BothHooks(Runner):
    def get_cache_layout(self): ...

class Whole(Platform):
    def device_count(self): ...
    def set_seed(self): ...

# file: vllm/hooks.py
class Runner:
    def get_cache_spec(self): ...  # vLLM <2
    def get_cache_layout(self):  # vLLM >=2
        raise NotImplementedError
    def unrelated_hook(self):  # vLLM >=2
        raise NotImplementedError
class Platform:
    def device_count(self):
        raise NotImplementedError
    def set_seed(self):  # vLLM >=3
        raise NotImplementedError
    def unused_hook(self):  # vLLM >=3
        raise NotImplementedError
def count_devices():
    return current_platform.device_count()
def seed():
    random.seed()
    current_platform.set_seed()  # vLLM >=3
def unused():  # vLLM >=3
    current_platform.unused_hook()
