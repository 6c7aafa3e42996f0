import vllm.utils
from vllm.config import CacheConfig
from vllm_compat import vllm_version_is

def choose(cache: CacheConfig, other: CacheConfig):
    match vllm.utils.subject:
        case vllm.utils.pattern:
            import vllm.first_case
        case 1 if vllm_version_is("2.0"):
            import vllm.guarded_case
        case _:
            return
    import vllm.after_match
    # No finding: a capture, and a subject of another class.
    match cache:
        case Special():
            cache.swap_space
        case [other]:
            other.swap_space

# A warning, since which case runs depends on the release.
match vllm.__version__:
    case "1.0":
        vllm.utils.old
