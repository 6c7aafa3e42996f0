from dataclasses import dataclass

from vllm_compat._shims.kv_cache.window_blocks import with_whole_window_blocks


@dataclass(frozen=True)
class Spec:
    block_size: int
    sliding_window: int | None = None
    page_size_padded: int | None = None


def test_only_a_windows_block_of_one_token_is_widened():
    kept = {"kernel's": Spec(16, 8), "padded": Spec(1, 8, 4096), "full": Spec(1), "other": object()}
    widened = with_whole_window_blocks({"window": Spec(1, 8), **kept}, 32)
    assert widened == {"window": Spec(32, 8), **kept}
