"""Patch the `torch.ops` entries that hold a function, which PyTorch keeps outside Python."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .callers import Callers
from .reach import namespace_of
from .references import Change, Reference, change, namespaces, revert
from .sources import source_of

_REGISTER = "direct_register_custom_op"
_PARAMETERS = ("op_name", "op_func", "mutates_args", "fake_impl", "target_lib")


@dataclass(frozen=True)
class _Registration:
    module: str
    namespace: str
    op: str | None
    is_fake: bool
    is_decorated: bool


class TorchOps:
    """PyTorch doesn't tell which function an op runs, so that is read from the module's source."""

    def __init__(self) -> None:
        self._libraries: list[Any] = []
        self._kernels: list[Change] = []
        self.problem: str | None = None

    def point_at(
        self, function: Any, original: object, variables: list[Reference], callers: Callers
    ) -> None:
        """`variables` are the names of the original."""
        self.release()
        if "torch" not in sys.modules:
            return
        self._point_declared_op(function, namespace_of(original), callers)
        found = {
            r for each in variables for r in _registrations(each.module, each.holder, each.key)
        }
        names = {id(sys.modules[e.module]): e.key for e in variables if e.module in sys.modules}
        for module, space in namespaces():
            if _REGISTER in space:  # it may pass the function as `other_module.name`
                for key, value in list(space.items()):
                    if id(value) in names:
                        found.update(_registrations(module, space, f"{key}.{names[id(value)]}"))
        for registration in found:
            try:
                self._register(registration, function)
            except (RuntimeError, TypeError) as error:
                self.problem = (
                    f"torch.ops would keep the original from {registration.module}: {error}"
                )

    def release(self) -> None:
        """PyTorch then goes back to the earlier kernel."""
        self.problem = None
        revert(self._kernels)
        while self._libraries:
            self._libraries.pop()._destroy()

    def _point_declared_op(self, function: Any, declared: dict[str, Any], callers: Callers) -> None:
        """`declared` is the namespace of what `custom_op` or vLLM's IR has made of a function."""
        op, kernels = declared.get("_opoverload"), declared.get("_backend_fns")
        if op and kernels:
            for device, kernel in list(kernels.items()):
                shared = callers.shared(kernel, function, beneath=kernel)
                self._kernels.append(change(Reference("torch", kernels, device), shared))
        elif op := op or declared.get("torch_op"):
            self.problem = (
                f"torch.ops.{op} would keep the original. Register an implementation of the op"
            )

    def _register(self, registration: _Registration, function: Any) -> None:
        if not registration.op or not registration.namespace:
            raise RuntimeError("the op's name is computed")
        torch_library = sys.modules["torch"].library
        prefix = f"{registration.namespace}/{registration.op}/"
        keys = [key.removeprefix(prefix) for key in torch_library._impls if key.startswith(prefix)]
        if not keys:  # a later registration will take the patched function
            return
        if registration.is_decorated:
            raise RuntimeError(f"{registration.op} was registered inside a decorator")
        library = torch_library.Library(registration.namespace, "FRAGMENT")
        self._libraries.append(library)
        if registration.is_fake:
            library._register_fake(registration.op, function, allow_override=True)
        else:
            for key in set(keys) - {"Meta"}:
                library.impl(registration.op, function, key, allow_override=True)
        # Or destroying this library would make PyTorch forget vLLM's own registration.
        library._op_impls.clear()


def _registrations(module: str, namespace: dict[str, Any], name: str) -> Iterator[_Registration]:
    """Those in which the module passes `name`, which may be dotted."""
    source = source_of(module)
    if _REGISTER not in source or not re.search(rf"\b{re.escape(name)}\s*[,)]", source):
        return
    for call in ast.walk(ast.parse(source)):
        arguments = _arguments(call)
        for role in arguments.keys() & {"op_func", "fake_impl"}:
            passed = arguments[role]
            is_decorated = isinstance(passed, ast.Call) and name in map(ast.unparse, passed.args)
            if not is_decorated and ast.unparse(passed) != name:
                continue
            library = "vllm"
            if "target_lib" in arguments:
                library = getattr(_value(arguments["target_lib"], namespace), "ns", "")
            op = _value(arguments["op_name"], namespace)
            yield _Registration(module, library, op, role == "fake_impl", is_decorated)


def _arguments(call: ast.AST) -> dict[str | None, ast.expr]:
    """Empty unless this is a registration, perhaps through a partial of vLLM's function."""
    if not isinstance(call, ast.Call):
        return {}
    arguments = {keyword.arg: keyword.value for keyword in call.keywords}
    if ast.unparse(call.func).endswith(_REGISTER):
        arguments.update(zip(_PARAMETERS, call.args, strict=False))
    return arguments if "op_name" in arguments else {}


def _value(node: ast.expr, namespace: dict[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return namespace.get(node.id)
    return node.value if isinstance(node, ast.Constant) else None
