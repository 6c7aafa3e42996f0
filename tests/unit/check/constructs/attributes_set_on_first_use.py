import vllm.utils

class Lazy:
    preset = None

    def start(self):
        if hasattr(self, "manager"):
            return
        self.manager = vllm.utils.old

    # No finding, since the class always has it:
    def never(self):
        if not hasattr(self, "preset"):
            self.preset = vllm.utils.old
