"""The library's exceptions."""


class CompatError(Exception):
    """The base of this library's errors.

    Catch it where any of them gets the same treatment, as in a self-check of your plugin.

        def start_up_problem():
            try:
                require_vllm(">=0.20", needed_by="my_backend")
                patches.apply()
            except CompatError as error:
                return str(error)
    """


class UnknownVersionError(CompatError):
    """The installed vLLM's release can't be told.

    The version checks and `Gate.vllm` raise it if vLLM is missing, or was built without a tag.
    Setting `VLLM_VERSION` mends the latter. Shims and probes need no version. Catch it where the
    version is only for show.

        try:
            banner = f"vLLM {vllm_version()}"
        except UnknownVersionError:
            banner = "vLLM, of no known release"
    """


class UsageError(CompatError, ValueError):
    """An argument given to this library is malformed, whatever vLLM is installed.

    Mend the call. Catch it only where the argument is your user's input.

        try:
            is_enabled = vllm_version_matches(os.environ["MY_FAST_PATH_RELEASES"])
        except UsageError as error:
            raise SystemExit(f"MY_FAST_PATH_RELEASES: {error}") from None
    """


class UnsupportedError(CompatError):
    """The installed vLLM can't do what was asked, and it can't be emulated.

    Shims and bridges raise it where going on would silently change a result. Let it stop start-up,
    or catch it to say which of your plugin's options to turn off.

        try:
            set_field(parallel_config, "prefill_context_parallel_size", 2)
        except UnsupportedError as error:
            raise SystemExit(f"Turn my_backend's split prefill off. {error}") from None
    """


class MissingNameError(CompatError, ImportError):
    """A module or name is at none of the addresses that were tried.

    `resolve`, `locate`, `import_first` and `moves` raise it. Catch it in place of `ImportError` for
    a name that you can do without, so that a missing dependency of vLLM's isn't taken for a missing
    name.

        try:
            V1Sampler = resolve("vllm.v1.sample.sampler:Sampler")
        except MissingNameError:  # from 0.34
            V1Sampler = None
    """


class MissingAttributeError(CompatError, AttributeError):
    """An object has none of the attributes that were tried.

    `get_field`, `set_field` and `getattr_first` raise it. To read a field that may be missing, pass
    `default=`. Catch it for a write that you can do without.

        try:
            set_field(parallel_config, "numa_bind", True)
        except MissingAttributeError:
            warnings.warn("This vLLM can't bind its workers to NUMA nodes.")
    """


class CircularImportError(CompatError):
    """A module is still being imported, so it is too early to tell what it defines.

    A probe or `resolve` raises it from the top level of a module that vLLM loads while it is itself
    half imported, such as that of an entry point. Don't catch it: ask later, from inside a
    function. It is no `ImportError`, or `except ImportError` would take it for a missing name.

        def has_kernel_config():  # not a constant of the module
            return has_attribute("vllm.config:KernelConfig")
    """


class PatchError(CompatError):
    """A patch has no target, doesn't fit it, or can't reach all that runs the original.

    `PatchSet.apply` raises it, or the import of the target's module if the patch was waiting for
    that. It is no `ImportError`, so that no `except ImportError` hides it. Let it stop start-up,
    unless your plugin is right without those patches.

        try:
            speed_ups.apply()  # which adds none of its patches if one fails
        except PatchError as error:
            warnings.warn(f"Running without the speed-ups. {error}")
    """
