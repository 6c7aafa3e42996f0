import subprocess

def start(parser):
    subprocess.run(["vllm", "serve", "--model", "m", "--swap_space", "4", "--log"])
    subprocess.run("vllm serve m --no-caching --late")
    # No finding:
    parser.add_argument("--swap-space")
    subprocess.run(["other", "--never-vllms"])

def ask(client, payload):
    client.post(json={"model": "m", "messages": [], "guided_json": {}})
    client.create(extra_body={"guided_json": {}, "top_k": 1, "never_vllms": 1})
    payload["guided_json"] = {}

# No finding: nothing here starts vLLM.
def other():
    subprocess.run(["other", "--swap-space"])

# file: tables.py
"""The options of vllm."""
SWITCHES = {"--no-caching", "--log-level"}
class Options:
    SIZES: tuple = ("--swap-space",)
# No finding: no command uses these.
REFUSED = ["--swap-space"]
def benchmark():
    run(["other", "--swap-space"])

def words(wanted):
    return [each for each in (*SWITCHES, *Options.SIZES) if each in wanted] + ["--late"]

# file: launcher.py
from tables import benchmark, words

def launch(wanted):
    run(["vllm", "serve", *words(wanted)])
    benchmark()

# file: vllm/entrypoints/__init__.py
# file: vllm/entrypoints/cli_args.py
import argparse
def make_arg_parser(parser):
    parser.add_argument("--model")
    parser.add_argument("--swap-space")  # vLLM <2
    parser.add_argument("--log")  # vLLM <2
    parser.add_argument("--log-level")
    parser.add_argument("--late")  # vLLM >=3
    parser.add_argument("--caching", action=argparse.BooleanOptionalAction)  # vLLM <3

# file: vllm/entrypoints/protocol.py
class ChatCompletionRequest:
    model: str
    messages: list
    top_k: int = 0
    guided_json: dict = None  # vLLM <2
