import vllm.batch
from vllm.batch import Batch

class Table:
    def add_row(self): ...

class Forwarding:
    def __getattr__(self, name): ...

class Mine(Batch):
    def __init__(self):
        super().__init__()
        self.table = Table()

vllm.batch.BlockTable = Table

# No finding:
class Other(Batch):
    def __init__(self):
        super().__init__()
        self.table = Forwarding()

# file: vllm/batch.py
class BlockTable:
    def add_row(self): ...
    def clear_row(self): ...  # vLLM >=2
    def never_called(self): ...  # vLLM >=2

class Batch:
    def __init__(self):
        self.table = BlockTable()
    def remove(self):
        self.table.add_row()
        self.table.clear_row()  # vLLM >=2
