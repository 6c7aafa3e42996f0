"""What connected pipeline stages wait for, and what they say of a worker's mistakes."""

import pytest
from vllm.distributed import get_pp_group

from support.engine import GREEDY, make_config
from support.kinds import model_folder
from support.layers import on_two_ranks, parallel_context
from vllm_compat import (
    RequestTracker,
    UsageError,
    build_cached_request_data,
    build_new_request_data,
    build_scheduler_output,
)


def test_a_stage_waits_only_for_the_samples_that_its_step_needs(tmp_path):
    config = make_config(model_folder())

    def run(tracker, **fields):
        return tracker.update(scheduler_output=build_scheduler_output(vllm_config=config, **fields))

    def prefill(tracker, req_id):
        fields = {"prompt_token_ids": [1, 2], "block_ids": ([1],), "sampling_params": GREEDY}
        data = build_new_request_data(vllm_config=config, req_id=req_id, **fields)
        return run(tracker, scheduled_new_reqs=[data])[0]

    def first_stage(tracker):
        prefill(tracker, "a")
        prefill(tracker, "b")
        get_pp_group().barrier()  # so the last stage had sampled nothing until now
        cached = build_cached_request_data(
            req_ids=["b", "a"], num_computed_tokens=[2, 2], num_output_tokens=[1, 1]
        )
        requests = run(tracker, scheduled_cached_reqs=cached)
        assert [request.scheduled_token_ids for request in requests] == [[8], [7]]

    def last_stage(tracker):
        get_pp_group().barrier()
        for req_id, token in (("a", 7), ("b", 8)):
            request = prefill(tracker, req_id)
            with pytest.raises(UsageError, match="must call share_samples"):
                run(tracker)
            with pytest.raises(UsageError, match="got 0 tokens"):
                tracker.share_samples()
            request.token_ids.append(token)
            tracker.share_samples()

    def stage(rank):
        with parallel_context(config, rank, tmp_path, pp=2):
            config.parallel_config.pipeline_parallel_size = 2
            config.scheduler_config.async_scheduling = True
            tracker = RequestTracker()
            tracker.connect_stages(vllm_config=config)
            (first_stage, last_stage)[rank](tracker)
            get_pp_group().barrier()

    on_two_ranks(stage)
