from vllm import kernels


def fill(count, slots, BLOCK=1): ...


def fill_anyhow(count, slots, **constants): ...


class Fixed:
    def __getitem__(self, grid):
        return fill


class Wrapping:
    def __init__(self, function):
        self.function = function

    def __getitem__(self, grid):
        return self.function


class Itself:
    def __getitem__(self, grid):
        return self

    def __call__(self, count, slots, BLOCK=1): ...


class Bound:
    def __getitem__(self, grid):
        return self.run

    def run(self, count, slots, BLOCK=1): ...


class Unread:
    def __getitem__(self, grid):
        return lambda *arguments, **constants: None


by_keyword = Wrapping(function=fill)
kernels.fill_kernel = Fixed()
kernels.fill_kernel = Wrapping(fill)
kernels.fill_kernel = by_keyword
kernels.fill_kernel = Itself()
kernels.fill_kernel = Bound()
kernels.fill_kernel = Wrapping(fill_anyhow)
kernels.fill_kernel = Unread()


# file: vllm/kernels.py
import triton
@triton.jit  # vLLM <2
def fill_kernel(num_tokens, slots_ptr, BLOCK): ...  # vLLM <2
@triton.jit  # vLLM >=2
def fill_kernel(num_tokens, slots_ptr, PAGE, BLOCK): ...  # vLLM >=2
def fill(slots):
    fill_kernel[(1,)](1, slots, BLOCK=8)  # vLLM <2
    fill_kernel[(1,)](1, slots, PAGE=4, BLOCK=8)  # vLLM >=2
