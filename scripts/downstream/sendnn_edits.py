"""What `vendor` and `check --fix` leave to a person, in sendnn-inference 2.6.3."""

from .porting import Edit

SCHEDULER = "v1/core/scheduler.py"
RUNNER = "v1/worker/spyre_model_runner.py"

EDITS = (
    # From 0.31, a request that waits for its grammar stays in the one queue.
    Edit(SCHEDULER, r"(?<=while )self\.(skipped_waiting)", r'getattr(self, "\1", None)'),
    # This private method gave one value before it gave a pair. The override gives what it got.
    Edit(
        SCHEDULER,
        r"^( +)(\w+, \w+) = (super\(\)\._free_request.*)",
        r"\1freed = \3\n\1\2 = freed if isinstance(freed, tuple) else (freed, None)",
    ),
    Edit(SCHEDULER, r"return ((\w+), ec_\w+)", r"return (\1) if isinstance(freed, tuple) else \2"),
    # 0.35 describes a layer's cache with another class.
    Edit(RUNNER, r"import FullAttentionSpec, (.*)", r"import \1\nimport vllm_compat"),
    Edit(RUNNER, r"FullAttentionSpec\(", "vllm_compat.describe_own_kv_cache(layers=1,"),
    Edit(RUNNER, r"return \{.*: (attn_spec)\}", r"return \1"),
    # As it shuts down, vLLM empties the caches of an accelerator that torch doesn't have here.
    Edit(
        "platform.py",
        r"^(?=logger = )",
        "import vllm_compat\nvllm_compat.tolerate_missing_accelerator()\n",
    ),
    # It sets up logging with vLLM's format, which from 0.35 has a key that vLLM adds only later.
    Edit(
        "__init__.py",
        r"(?<=dictConfig\()config",
        'json.loads(json.dumps(config).replace("vllm_process_name", "processName"))',
    ),
    # 0.34 requires it. A new request has only its prompt to prefill.
    Edit(
        "v1/worker/spyre_worker.py",
        r"(return NewRequestData\(\n)( +)",
        r"\1\2prefill_token_ids=prompt_token_ids,\n\2",
    ),
)
