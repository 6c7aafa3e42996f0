from vllm.manager import Manager

def quieten(manager: Manager):
    manager.log_stats = False
    # No finding:
    manager.size = 1
    manager.read_here = 1
    print(manager.read_here)

class Mine(Manager):
    def quieten(self):
        self.gone = False

# file: vllm/manager.py
class Manager:
    def __init__(self):
        self.log_stats = self.size = self.read_here = 1
        self.gone = 1  # vLLM <2
    def step(self):
        print(self.size)
        print(self.gone)  # vLLM <2
        print(self.log_stats, self.read_here)  # vLLM <3
