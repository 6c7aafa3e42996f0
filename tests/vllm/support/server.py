"""`vllm serve` on the loopback address, in a fork of the test's process, which it ends with."""

import multiprocessing
import os
import sys
import time

import openai

from vllm_compat._tools.verify.server import HOST, free_port

from . import engine  # noqa: F401  it keeps vLLM from starting an interpreter for each model


def serve(model, *options):
    """A client of the server, once that answers."""
    port = free_port()
    command = ["vllm", "serve", model, "--host", HOST, "--port", str(port), *options]
    server = multiprocessing.get_context("fork").Process(target=_run, args=(command,))
    server.start()
    client = openai.OpenAI(
        base_url=f"http://{HOST}:{port}/v1",
        api_key="unused",
        max_retries=0,
        # After a refusal, some releases close the connection as the next request is reusing it.
        default_headers={"Connection": "close"},
        http_client=openai.DefaultHttpxClient(trust_env=False),  # never through a proxy
    )
    while server.is_alive():
        try:
            client.models.list()
        except openai.APIConnectionError:
            time.sleep(0.1)
        else:
            return client
    raise RuntimeError(f"The server ended with code {server.exitcode}.")


def _run(command):
    from vllm.entrypoints.cli.main import main

    os.environ["VLLM_WORKER_MULTIPROC_METHOD"] = "fork"
    sys.argv = command
    main()
