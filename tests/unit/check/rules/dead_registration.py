import other
from vllm.ops import CustomOp, Norm, Silu

class MyNorm(Norm): ...
class Bare(CustomOp): ...

CustomOp.register_oot(MyNorm, name="Nrom")
CustomOp.register_oot(Bare, "Never")
CustomOp.register_oot(op=MyNorm, name="Gelu")
CustomOp.register_oot(other.Op, name="Gelu")

@CustomOp.register_oot(name="Nrom")
class Decorated(Norm): ...

class Early(Norm): ...
CustomOp.register_oot(Early, "Late")

# No finding:
CustomOp.register_oot(MyNorm, name="Norm")
CustomOp.register_oot(MyNorm, name="Silu")
CustomOp.register_oot(other.Op, name="Never")

@Silu.register_oot
class ByOwner(Silu): ...

class Hidden(other.make()): ...
CustomOp.register_oot(Hidden, name="Never")

# file: in_a_loop.py
from plugin import CustomOp, MyNorm
OPS = {
    "Norm": MyNorm,
    "Gelu": MyNorm,
}
OPS["Never"] = MyNorm
for name, op in OPS.items():
    CustomOp.register_oot(op, name=name)

# file: by_the_library.py
from plugin import MyNorm
from vllm_compat import register_ops
register_ops({
    "Norm": MyNorm,
    "Silu": MyNorm,
    "Never": MyNorm,
})

# file: vllm/ops.py
class CustomOp:
    @classmethod
    def register_oot(cls, op=None, name=None): ...
class Norm(CustomOp): ...
class Silu(CustomOp): ...
class Gelu(CustomOp): ...  # vLLM <3
class Late(CustomOp): ...  # vLLM >=3
