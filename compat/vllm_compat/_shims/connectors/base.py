"""A KV connector base class with one constructor and one set of hooks."""

from collections.abc import Iterable
from typing import Any, ClassVar

from ..._bridges.overrides import adapt_drifted_overrides
from ..._bridges.relay.dispatch import Relay, override_of
from ..._core.signatures import signature_of
from .late_hooks import supply_late_hooks
from .refusals import refuse_old_preemption_hook, refuse_uncalled_hooks, refuse_unmarked_hybrid
from .specs import KV_CONNECTOR
from .upstream import Completed

_CONSTRUCTOR = Relay(Completed, "__init__", is_shared=True, subject="KVConnectorBase.__init__")
_SIGNATURE = signature_of(Completed.__init__)
KV_CONNECTOR.found()


class KVConnectorBase(Completed):
    """vLLM's `KVConnectorBase_V1`, whose newest hooks are called on every release.

    Derive a KV connector from it in place of vLLM's class. Your constructor may take
    `kv_cache_config` or not, and `self._kv_cache_config` has it either way. On 0.11.0 it is None.

    Write each hook as vLLM 0.36 has it. Where a release doesn't call `handle_preemptions` with the
    step's metadata, `on_new_request`, `finish_forward` or `on_kv_cache_ready`, this class does.
    Defining a hook that can't be emulated raises `UnsupportedError` at construction, unless it is
    among the `optional_hooks`.

        class MyConnector(KVConnectorBase):  # with vLLM's abstract methods too
            def __init__(self, vllm_config, role, kv_cache_config):
                super().__init__(vllm_config, role, kv_cache_config)
                self.to_prefetch = []

            def on_new_request(self, request):  # which vLLM calls only from 0.22
                self.to_prefetch.append(request.prompt_token_ids)
    """

    optional_hooks: ClassVar[Iterable[str]] = ()
    """Overrides without whose calls the connector is still right, where vLLM makes none."""
    _is_hybrid = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        refuse_old_preemption_hook(cls)
        adapt_drifted_overrides(cls)
        constructor = cls.__init__  # may come from a mixin
        if constructor is KVConnectorBase.__init__ or override_of(constructor):
            return
        parent = super(cls, cls).__init__
        override = _CONSTRUCTOR.wrap(constructor, below=KVConnectorBase, parent=parent)
        if "kv_cache_config" not in override.own.names:
            # vLLM's factory reads the signature. From 0.21 it rejects one without this argument.
            vars(override.adapted)["__signature__"] = _SIGNATURE
        cls.__init__ = override.adapted  # type: ignore[method-assign]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(**_CONSTRUCTOR.collect(self, args, kwargs))
        refuse_uncalled_hooks(self)
        refuse_unmarked_hybrid(self)
        supply_late_hooks(self)

    vars(__init__)["__signature__"] = _SIGNATURE
