# run: check . --vllm 1.0,2.0,3.0 --fix --unsafe-fixes
import vllm.work
from vllm.work import Base, Store, Worker

scope = "mine"

class Own(Worker):
    def idle(self, job):
        return job

    def valued(self, job):  # keep this
        return job

    def required(self, job):
        return job

    def named_default(self, job):
        return job

    @staticmethod
    def static(job):
        return job

    async def keyword_only(
        self,
        job,  # why
    ):
        return job

    def one_by_one(self, job):
        return job

    def in_the_middle(self, job, last):
        return last

    def before_an_option(self, job, last=0):
        return last

    def local(self, job):
        size = len(job)
        return size

    def outer(self, job):
        return scope

    def starred(self, job, *more):
        return more

    def open(self, job, **options):
        return options

    def looking(self, job):
        return locals()

    def renamed(self, job, old=None):
        return old

    def misnamed(self, task):
        return task

    def with_its_own(self, job, mine=None):
        return mine

class Child(Own):
    def required(self, job):
        return [super().required(job)]

class Filling(Base):
    def hook(self, job): ...
    def quiet_hook(self, job): ...
    def abstract(self, job): ...

def replacing(job):
    return None
vllm.work.cancel = replacing

def calls(store: Store, count):
    store.sizes(count)
    store.read(count)

# file: vllm/work.py
DEFAULT = 8
class Worker:
    def idle(self, job): return job  # vLLM <2
    def idle(self, job, trace=False): return job  # vLLM >=2
    def valued(self, job): return job  # vLLM <2
    def valued(self, job, limit=3): return job[:limit]  # vLLM >=2
    def required(self, job): return job  # vLLM <2
    def required(self, job, rank): return job  # vLLM >=2
    def named_default(self, job): return job  # vLLM <2
    def named_default(self, job, size=DEFAULT): return job  # vLLM >=2
    @staticmethod
    def static(job): return job  # vLLM <2
    def static(job, trace=0): return job  # vLLM >=2
    async def keyword_only(self, job): return job  # vLLM <2
    async def keyword_only(self, job, *, trace=""): return job  # vLLM >=2
    def one_by_one(self, job): return job  # vLLM <2
    def one_by_one(self, job, trace=None): return job  # vLLM ==2.0
    def one_by_one(self, job, trace=None, limit=1): return job[:limit]  # vLLM >=3
    def in_the_middle(self, job, last): return job  # vLLM <2
    def in_the_middle(self, job, trace, last): return job  # vLLM >=2
    def before_an_option(self, job, last=0): return job  # vLLM <2
    def before_an_option(self, job, trace=None, last=0): return job  # vLLM >=2
    def local(self, job): return job  # vLLM <2
    def local(self, job, size=None): return size  # vLLM >=2
    def outer(self, job): return job  # vLLM <2
    def outer(self, job, scope=None): return job  # vLLM >=2
    def starred(self, job): return job  # vLLM <2
    def starred(self, job, trace=None): return job  # vLLM >=2
    def open(self, job): return job  # vLLM <2
    def open(self, job, trace=None): return job  # vLLM >=2
    def looking(self, job): return job  # vLLM <2
    def looking(self, job, trace=None): return job  # vLLM >=2
    def renamed(self, job, old=None): return job  # vLLM <2
    def renamed(self, job, new=None): return job  # vLLM >=2
    def misnamed(self, job): return job
    def with_its_own(self, job): return job  # vLLM <2
    def with_its_own(self, job, trace=None): return job  # vLLM >=2
    def loop(self, job):
        if job:  # vLLM >=2
            self.idle(job, trace=True)
            self.valued(job, 5)
            self.named_default(job, size=2)
            self.static(job, 1)
            self.keyword_only(job, trace="a")
            self.one_by_one(job, None)
            self.in_the_middle(job, None, 1)
            self.before_an_option(job, trace=1, last=1)
            self.local(job, size=1)
            self.outer(job, scope=1)
            self.starred(job, trace=1)
            self.open(job, 1)
            self.looking(job, 1)
            self.renamed(job, new=1)
            self.misnamed(job=job)
            self.with_its_own(job, trace=1)
            cancel(job, why="late")
        self.one_by_one(job, None, 2)  # vLLM >=3
        self.in_the_middle(job, 1)  # vLLM <2
        self.misnamed(job)  # vLLM <2
class Base:
    def hook(self, job): pass  # vLLM <2
    def hook(self, job, why): pass  # vLLM >=2
    def quiet_hook(self, job): pass  # vLLM <2
    def quiet_hook(self, job, why): pass  # vLLM >=2
    def abstract(self, job): raise NotImplementedError  # vLLM <2
    def abstract(self, job, why): raise NotImplementedError  # vLLM >=2
class Middle(Base): ...
class Filled(Middle):  # vLLM >=2
    def hook(self, job, why): print(why)  # vLLM >=2
    def quiet_hook(self, job, why): print(job)  # vLLM >=2
def cancel(job): return job  # vLLM <2
def cancel(job, why=""): return job  # vLLM >=2
class Store:
    def sizes(self, count): return self.all  # vLLM <2
    def sizes(self): return self.all  # vLLM >=2
    def read(self, count): return self.all[:count]  # vLLM <2
    def read(self): return self.all  # vLLM >=2
