"""`vllm serve` on the loopback address, in a fork of the process that asks it."""

import json
import multiprocessing
import os
import socket
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import requests

from .asking import random_prompt
from .records import Launch
from .tracebacks import formatted

HOST = "127.0.0.1"
# Otherwise the server adds a model's own penalties and limits to each request, as `LLM` doesn't.
_NO_SAMPLING_DEFAULTS = {"generation_config": "vllm", "override_generation_config": None}


def free_port() -> int:
    with socket.socket() as free:
        free.bind((HOST, 0))
        return int(free.getsockname()[1])


def as_flags(arguments: Mapping[str, object], can_negate: Callable[[str], bool]) -> list[str]:
    flags = []
    for name, value in arguments.items():
        flag = name.replace("_", "-")
        if value is True:
            flags.append(f"--{flag}")
        elif value is False:  # a switch without a negative is off unless it is given
            flags += [f"--no-{flag}"] if can_negate(flag) else []
        elif isinstance(value, list):
            flags += [f"--{flag}", *map(str, value)]
        elif value is not None:
            flags.append(f"--{flag}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags


class Server:
    def __init__(self, launch: Launch) -> None:
        self._launch, self.port = launch, free_port()
        arguments = {**launch.arguments, **_NO_SAMPLING_DEFAULTS, "host": HOST, "port": self.port}
        fork = multiprocessing.get_context("fork")
        process = fork.Process(target=_serve, args=(launch.model, arguments))
        process.start()
        self._session = requests.Session()
        self._session.trust_env = False  # never through a proxy
        while not self._is_healthy():
            if not process.is_alive():
                raise RuntimeError(f"The server ended with status {process.exitcode}.")
            time.sleep(0.1)

    def prompt(self, label: str, length: int) -> list[int]:
        return random_prompt(label + self._launch.salt, length, self._launch.vocabulary_size)

    def post(self, route: str, **body: object) -> list[Any]:
        """The reply's JSON, or that of each event in a stream."""
        body = {"temperature": 0, "ignore_eos": True, "return_token_ids": True, **body}
        reply = self._session.post(f"http://{HOST}:{self.port}{route}", json=body)
        if not reply.ok:
            raise RuntimeError(f"{route} answered {reply.status_code}: {reply.text}")
        if not body.get("stream"):
            return [reply.json()]
        events = (line.removeprefix(b"data: ") for line in reply.content.splitlines() if line)
        return [json.loads(each) for each in events if each != b"[DONE]"]

    def _is_healthy(self) -> bool:
        try:
            return self._session.get(f"http://{HOST}:{self.port}/health").ok
        except requests.ConnectionError:
            return False


def _can_negate(flag: str) -> bool:
    from vllm.engine.arg_utils import EngineArgs

    from ...moves import FlexibleArgumentParser

    parser = EngineArgs.add_cli_args(FlexibleArgumentParser())
    return f"--no-{flag}" in parser._option_string_actions


def _serve(model: str, arguments: Mapping[str, object]) -> None:
    # As the other scenarios do. The command's own default, spawn, has a scenario of its own.
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "fork")
    os.environ.pop("VLLM_API_KEY", None)
    try:
        sys.argv = ["vllm", "serve", model, *as_flags(arguments, _can_negate)]
        from vllm.entrypoints.cli.main import main

        main()
    except Exception as error:
        sys.exit(formatted(error))
