"""Which of vLLM's two model runners is in use, and a backend's policy for choosing."""

import functools
import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ..._bridges.hints import name_set
from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.gates import Gate, as_gate
from ..._core.journal import on_undo
from ..._core.probes import has_attribute, import_first
from ..._core.version import installed_label
from ..._patches.patch_set import PatchSet
from ..common.declaration import no_known_shape
from .served_model import served_model
from .specs import MODEL_RUNNER

_CONFIG = "vllm.config:VllmConfig"
_VARIABLE = "VLLM_USE_V2_MODEL_RUNNER"
# Tells our setting from the user's, in child processes too. vLLM warns of unknown VLLM_* names.
_OUR_MARK = "COMPAT_CHOSE_V2_MODEL_RUNNER"
_LOGGER = logging.getLogger("vllm.compat")  # below vLLM's, to share its handlers


def uses_v2_model_runner(vllm_config: Any) -> bool:
    """Whether vLLM runs this configuration with its V2 model runner.

    Use it in place of `getattr(vllm_config, "use_v2_model_runner", False)`. That is wrong on 0.12
    to 0.21, where an environment variable chooses, and from 0.34, which has only V2.

        runner_cls = "MyRunnerV2" if uses_v2_model_runner(vllm_config) else "MyRunnerV1"
    """
    era = MODEL_RUNNER.found()
    if era == "variable":
        return bool(getattr(import_first("vllm.envs"), _VARIABLE))
    return bool(vllm_config.use_v2_model_runner) if era == "property" else era == "only_v2"


def set_model_runner_policy(
    *,
    architectures: Iterable[str],
    speculative_methods: Iterable[str] = (),
    refuse_unlisted: bool = False,
    when: Gate | str | None = None,
) -> None:
    """Default to V2 only for these architectures and methods, with Triton; otherwise to V1.

    Use it if your backend serves only some models on the V2 model runner, in place of setting
    `VLLM_USE_V2_MODEL_RUNNER` or patching the config. Call it from a general plugin, since vLLM
    acts on the choice before it calls the platform. The user's variable wins, and so does a feature
    that only one runner has.

    Before 0.12 there is only V1, and until 0.22 a process has one choice for all its configs. From
    0.34 there is only V2, and `refuse_unlisted` makes an unlisted model or method raise.

        def set_up():  # the vllm.general_plugins entry point
            set_model_runner_policy(architectures=["Qwen3ForCausalLM"], speculative_methods=["mtp"])
    """
    if not as_gate(when):
        return
    MODEL_RUNNER.check_switches()
    policy = _Policy(name_set(architectures), name_set(speculative_methods), refuse_unlisted)
    if _State.policy not in (None, policy):
        raise UsageError("This process already has another model runner policy.")
    if _State.policy is None:
        _patches_for(policy).apply()
        _State.policy = policy
        on_undo(_forget)


def _forget() -> None:
    _State.policy = _State.choice = None
    _log_once.cache_clear()
    if not _is_set_by_user():
        _set_variable(False)


@dataclass(frozen=True)
class _Policy:
    architectures: frozenset[str]
    speculative_methods: frozenset[str]
    refuse_unlisted: bool

    def unlisted(self, config: Any) -> str | None:
        speculative, model = config.speculative_config, served_model(config)
        if self.architectures.isdisjoint(model.architectures):
            return f"the backend doesn't list {', '.join(model.architectures)} for V2"
        if speculative is not None and speculative.method not in self.speculative_methods:
            return f"the backend doesn't list the speculative method {speculative.method} for V2"
        return None

    def objection(self, config: Any) -> str | None:
        if served_model(config).runner_type != "generate":
            return "V2 is only for generation"  # for long it ignored the pooler's settings
        has_triton = resolve("vllm.triton_utils:HAS_TRITON")
        return self.unlisted(config) or (None if has_triton else "V2 needs Triton")


class _State:
    policy: _Policy | None = None
    choice: bool | None = None
    """Where the variable alone decides, what this process has settled on."""


def _patches_for(policy: _Policy) -> PatchSet:
    patches, era = PatchSet("vllm_compat"), MODEL_RUNNER.found()
    reason = "the backend's model runner policy"
    if era == "property":
        if not has_attribute(resolve(_CONFIG), "_get_v2_model_runner_unsupported_features"):
            raise no_known_shape("the choice of a model runner")

        @patches.wrap(f"{_CONFIG}.use_v2_model_runner", reason=reason)
        def choose(original: Callable[[Any], bool], config: Any) -> bool:
            return _choose_for_config(policy, original, config)

    elif era != "only_v1":

        @patches.wrap(f"{_CONFIG}.__post_init__", reason=reason)
        def settle(original: Callable[[Any], None], config: Any) -> None:
            # vLLM also builds configs with no model, and copies of a finished one.
            if config.model_config is None or config.instance_id:
                original(config)
            elif era == "variable":
                _choose_for_process(policy, original, config)
            else:
                _report_only_v2(policy, config)
                original(config)

    return patches


class _Observed:
    """Stands for a config in vLLM's own decision, to learn whether that was only the default."""

    def __init__(self, config: Any) -> None:
        self._config, self.was_default = config, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._config, name)

    def _is_default_v2_model_runner_model(self) -> bool:
        return True  # the policy's list takes the place of vLLM's

    def _get_v2_model_runner_unsupported_features(self) -> Any:
        self.was_default = True  # the user's variable and the forcing features return earlier
        return self._config._get_v2_model_runner_unsupported_features()


def _choose_for_config(policy: _Policy, original: Callable[[Any], bool], config: Any) -> bool:
    if config.model_config is None:
        return original(config)
    observed = _Observed(config)
    is_v2 = original(observed)
    if not is_v2 or not observed.was_default:
        return is_v2
    objection = policy.objection(config)
    if objection is None or getattr(config, "_get_v1_model_runner_unsupported_features", list)():
        return True
    _log_once(f"Using the V1 model runner: {objection}.")
    return False


def _choose_for_process(policy: _Policy, finish: Callable[[Any], None], config: Any) -> None:
    if _is_set_by_user():
        finish(config)
        return
    objection = policy.objection(config) or _vllms_objection(config)
    is_v2 = objection is None
    if _State.choice in (None, is_v2):
        _set_variable(is_v2)
    try:
        if uses_v2_model_runner(config) != is_v2:
            raise UnsupportedError(
                f"This config needs the V{1 + is_v2} model runner, but the process already uses "
                f"V{2 - is_v2}, and {installed_label()} has one choice per process. "
                f"Use another process, or set {_VARIABLE} before it starts."
            )
        finish(config)
        _State.choice = is_v2
    finally:
        _set_variable(bool(_State.choice))
    if objection:
        _log_once(f"Using the V1 model runner: {objection}.")


def _vllms_objection(config: Any) -> str | None:
    try:
        getattr(config, "_validate_v2_model_runner", list)()
    except ValueError as error:
        return str(error)
    return None


def _is_set_by_user() -> bool:
    return os.environ.get(_VARIABLE) not in (None, os.environ.get(_OUR_MARK))


def _set_variable(is_v2: bool) -> None:
    for name in (_VARIABLE, _OUR_MARK):
        if is_v2:
            os.environ[name] = "1"
        else:
            os.environ.pop(name, None)


def _report_only_v2(policy: _Policy, config: Any) -> None:
    unlisted = policy.unlisted(config)
    if unlisted and policy.refuse_unlisted:
        raise UnsupportedError(f"{installed_label()} has only the V2 model runner, and {unlisted}.")
    _log_once(f"Using the V2 model runner, the only one in {installed_label()}.")


@functools.cache
def _log_once(message: str) -> None:
    _LOGGER.info(message)
