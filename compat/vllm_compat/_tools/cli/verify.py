"""`vllm-compat verify`."""

import argparse

from .options import AddParser, as_record
from .output import add_format_option, print_json, show_progress


def add_parser(add: AddParser) -> None:
    parser = add("verify", help="run the installed plugin, and hold it to transformers or a record")
    parser.add_argument(
        "--scenario",
        action="append",
        metavar="NAME",
        help="run only these, and `basic`; repeat it, or separate names with commas",
    )
    parser.add_argument("--skip", action="append", metavar="NAME", help="leave these out")
    parser.add_argument("--list", action="store_true", help="list the scenarios, and run nothing")
    parser.add_argument(
        "--model",
        help="a tiny llama (default), qwen2, qwen3, qwen2_moe or exaone4; a model's folder; "
        "or a config.json, to make a tiny checkpoint from",
    )
    parser.add_argument(
        "--host",
        action="store_const",
        const=True,
        help="run on a platform in plain PyTorch, for a plugin that is no backend",
    )
    parser.add_argument(
        "--plugin",
        action="append",
        metavar="NAME",
        help="an entry point whose code must run; by default those that this project declares",
    )
    parser.add_argument("--record", metavar="FILE", help="keep what the plugin gives, if it passes")
    parser.add_argument("--against", metavar="FILE", help="hold this release to that record")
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
    from ..verify.command import VerifyOptions, chosen_scenarios, chosen_settings, verified
    from .reports import scenarios, verification

    wanted, is_json = as_record(VerifyOptions, options), options.format == "json"
    if options.list:
        scenarios.show_list(chosen_scenarios(chosen_settings(wanted)), is_json=is_json)
        return 0
    report = verified(wanted, show_progress, scenarios.announcing)
    if is_json:
        print_json(report)
    else:
        verification.show(report, has_logs=bool(options.logs), is_recording=bool(options.record))
    return int(not report["passed"])
