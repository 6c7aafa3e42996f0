"""The values of the tiny models, which stored records depend on."""

import numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from vllm_compat._tools.verify.seeding import seeded_bytes, seeded_values


def test_they_never_change():
    assert seeded_bytes("a", (3,)).tolist() == [133, 200, 222]
    assert seeded_values("a", (2, 2), 0.1).tolist() == [
        [0.12255859375, 0.08740234375],
        [-0.255859375, -0.197265625],
    ]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.text(), st.sampled_from([0.02, 0.1, 1.0]), st.sampled_from([0.0, 1.0]))
def test_they_have_their_mean_and_spread_and_fit_bfloat16(name, spread, mean):
    values = seeded_values(name, (64, 128), spread, mean)
    assert abs(values.mean() - mean) < spread / 10
    assert abs(values.std() - spread) < spread / 10
    assert not (values.view(numpy.uint32) & 0xFFFF).any()
    assert not numpy.array_equal(values, seeded_values(name + "x", (64, 128), spread, mean))
