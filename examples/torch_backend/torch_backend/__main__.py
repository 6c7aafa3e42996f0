"""Answer a prompt with this backend: `python -m torch_backend [PROMPT]`."""

import argparse
import logging
import os

from vllm_compat import vllm_version

# Without these, vLLM reports usage and contacts an outside address to learn its own.
LOCAL_ONLY = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_LOOPBACK_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
}


class QuietLogger(logging.Logger):
    """vLLM logs an error for each of its Triton kernels that it can't import. None is used here."""

    def filter(self, record: logging.LogRecord) -> bool:
        is_about_triton = str(record.msg).startswith("Failed to import Triton kernels")
        return not is_about_triton and bool(super().filter(record))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m torch_backend", description=__doc__)
    parser.add_argument("prompt", nargs="?", default="What is the capital of France?")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--max-tokens", type=int, default=48)
    arguments = parser.parse_args()

    os.environ.update(LOCAL_ONLY)
    os.environ.setdefault("VLLM_LOGGING_LEVEL", "ERROR")
    logging.setLoggerClass(QuietLogger)
    from vllm import LLM, SamplingParams

    llm = LLM(arguments.model, dtype="float32", max_model_len=1024, async_scheduling=False)
    greedy = SamplingParams(temperature=0, max_tokens=arguments.max_tokens)
    [reply] = llm.chat([{"role": "user", "content": arguments.prompt}], greedy, use_tqdm=False)
    shims = llm.collective_rpc("describe_shims")[0]

    print(f"\n> {arguments.prompt}\n{reply.outputs[0].text}\n")
    print(f"Shims that acted in the engine, on vLLM {vllm_version()}:")
    print("\n".join(f"  {line}" for line in shims))


if __name__ == "__main__":
    main()
