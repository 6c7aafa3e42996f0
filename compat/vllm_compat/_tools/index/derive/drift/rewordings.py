"""Expressions that a release rewrote as it renamed their target, and that keep their value.

They are model-labelled from vLLM's source. Each is quoted in full, so that it speaks for no other.
"""

from typing import NamedTuple


class Rewording(NamedTuple):
    release: str
    before: str
    after: str


_METADATA = "common_attn_metadata"

REWORDINGS = (
    # The modes became an enum of the same integers.
    Rewording("0.11.1", "compilation_config", "CompilationMode(compilation_config)"),
    # The function looks the request's own field up, under each of its names.
    Rewording("0.11.1", "self.activation", "get_use_activation(self)"),
    # Two variables: the one was only respelt, and the other written out.
    Rewording("0.11.1", "delta_reasoning_content", "delta_reasoning"),
    Rewording("0.11.1", "input_ids", "self.input_ids[:num_tokens]"),
    # The old names became properties, which keep their value under the new ones.
    *(
        Rewording("0.13.0", f"{_METADATA}.{name}", f"{_METADATA}._{name}")
        for name in ("seq_lens_cpu", "num_computed_tokens_cpu")
    ),
    Rewording("0.13.0", "seq_lens.to('cpu', non_blocking=True)", f"{_METADATA}._seq_lens_cpu"),
    # The caller moved into the layer, and `num_mqa_tokens` is the number of decoded tokens.
    Rewording("0.16.0", "decode_q", "mqa_q"),
    Rewording("0.16.0", "layer", "self"),
    Rewording("0.16.0", "layer._k_scale", "self._k_scale"),
    Rewording("0.16.0", "output[num_decode_tokens:]", "output[num_mqa_tokens:]"),
    *(
        Rewording("0.16.0", f"prefill_{name}", f"{name}[num_mqa_tokens:]")
        for name in ("q", "k_c_normed", "k_pe")
    ),
    # The set of the groups' indices became a flag on each group.
    Rewording(
        "0.23.0",
        "idx in self.eagle_attn_group_indices and idx not in eagle_verified",
        "use_eagle and idx not in eagle_verified",
    ),
)


def is_reworded(release: str, before: str, after: str) -> bool:
    return (release, before, after) in REWORDINGS
