"""`vllm-compat verify`."""

import argparse

from .options import AddParser
from .output import add_format_option


def add_parser(add: AddParser) -> None:
    parser = add("verify", help="run the installed backend, and compare it with transformers")
    parser.add_argument(
        "--scenario",
        action="append",
        metavar="NAME",
        help="run only these, and `basic`; repeat it, or separate names with commas",
    )
    parser.add_argument("--skip", action="append", metavar="NAME", help="leave these out")
    parser.add_argument("--list", action="store_true", help="list the scenarios, and run nothing")
    parser.add_argument(
        "--model", help="a tiny llama (default), qwen2, qwen3 or qwen2_moe; or a model's folder"
    )
    parser.add_argument("--dtype", help="float32 (default), float16 or bfloat16")
    parser.add_argument("--tolerance", type=float, help="in logits; by default that of the dtype")
    parser.add_argument(
        "--engine-arg",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an argument of vLLM's LLM(); the value is JSON or plain text",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for each scenario")
    parser.add_argument("--report", metavar="FILE", help="also write the JSON report there")
    parser.add_argument("--logs", metavar="FOLDER", help="keep each engine's log there")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from .verifying import verified

    return verified(options)
