"""What is told of the example backend between the pinned releases.

Each file in `example/` is the part `watched` of a whole `verify --record` on that release.
"""

import itertools
import json
from pathlib import Path

from vllm_compat._tools.watch.model.roots import Roots
from vllm_compat._tools.watch.results.comparing import differences
from vllm_compat._tools.watch.results.record import from_json

EXAMPLE = Roots([Path(__file__).parents[3] / "examples/torch_backend/torch_backend"])


def test_at_most_five_things_are_told_between_any_two():
    paths = sorted(Path(__file__).with_name("example").glob("*.json"))
    records = {each.stem: from_json(json.loads(each.read_bytes()), each.name) for each in paths}
    told = {
        (then, now): [each.message for each in differences(records[then], records[now], EXAMPLE)]
        for then, now in itertools.permutations(records, 2)
    }
    assert len(told) == 12
    assert {pair: messages for pair, messages in told.items() if len(messages) > 5} == {}
    assert "vLLM no longer calls TorchPlatform.import_kernels." in told["0.15.0", "0.11.0"]
