"""The scenario `parsers`, through this release's own server."""

import random
from pathlib import Path

import tomllib
from transformers import AutoTokenizer

from support.releases import IS_THOROUGH
from vllm_compat._tools.verify.models import make_model
from vllm_compat._tools.verify.parsers.messages import Message
from vllm_compat._tools.verify.parsers.tokenizer import make_tokenizer
from vllm_compat._tools.verify.records import Launch
from vllm_compat._tools.verify.scenarios.parsing import PARSERS
from vllm_compat._tools.verify.settings import from_table
from vllm_compat._tools.verify.shortcut import inspect_models_in_a_fork

PLUGIN = Path(__file__).parents[1] / "planted/parser_plugin"


def messages(table, root, folder):
    make_model("llama", folder / "model")
    (folder / "log").touch()
    inspect_models_in_a_fork()
    launch = Launch(
        model=str(folder / "model"),
        vocabulary_size=256,
        arguments={"max_model_len": 512, "block_size": 16, "dtype": "float32"},
        environment={},
        is_server=False,
        has_engine=False,
        log=folder / "log",
        settings=from_table({"parsers": table}, "the test", root),
        folder=folder,
        recorded={},
        salt="",
    )
    evidence = PARSERS.run(launch)
    assert evidence.status == "passed", evidence.account
    return [str(Message.from_json(each)) for each in evidence.kept]


def test_a_sound_plugin_gives_the_same_messages_on_each_release(tmp_path):
    from parser_plugin import tag_thoughts

    tag_thoughts.register()
    project = tomllib.loads((PLUGIN / "pyproject.toml").read_text("utf-8"))
    assert messages(project["tool"]["vllm-compat"]["verify"]["parsers"], PLUGIN, tmp_path) == [
        'reasoning "Nothing to look up.", content "Grüße, 世界 🦜", finish reason stop',
        'reasoning "I need both.", content "Wait.", call weather({"city": "Köln"}), '
        "call time({}), finish reason tool_calls",
        'reasoning "The prompt opened it.", content "Yes.", finish reason stop',
    ]


def test_the_made_up_tokenizer_encodes_any_text_and_keeps_each_marker_whole(tmp_path):
    markers = ["<a>", "<a>b", "[ok then]", "<\uff5ccall\u2581begin\uff5c>"]
    table = {"reasoning-parser": "r", "samples": ["Some words"], "tokens": markers[:2]}
    table["special-tokens"] = markers[2:]
    make_tokenizer(from_table({"parsers": table}, "the test", tmp_path).parsers, tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert [len(tokenizer.encode(each)) for each in [*markers, "Some words"]] == [1, 1, 1, 1, 2]
    parts = [*markers, *" \t\r\n\0.,'é\u0120世🦜<a", "Some", " words"]
    for seed in range(100):
        text = "".join(random.Random(seed).choices(parts, k=20))
        assert tokenizer.decode(tokenizer.encode(text)) == text


if IS_THOROUGH:

    def test_a_parser_of_vllms_passes_with_a_tokenizers_folder_and_a_template(tmp_path):
        table = {"reasoning-parser": "deepseek_r1", "samples": ["Hm, so.\n</think>\n\nYes! No."]}
        tokens = {"tokens": ["<think>", "</think>", "!"]}
        made_up = from_table({"parsers": {**table, **tokens}}, "the test", tmp_path).parsers
        make_tokenizer(made_up, tmp_path / "real")
        stop = AutoTokenizer.from_pretrained(tmp_path / "real").get_vocab()["!"]
        (tmp_path / "chat.jinja").write_text("{{ messages[0].content }}<think>\n")
        table |= {"tokenizer": "real", "chat-template": "chat.jinja"}
        table["request"] = {"stop_token_ids": [stop]}
        assert messages(table, tmp_path, tmp_path) == [
            'reasoning "Hm, so.", content "Yes", finish reason stop'
        ]
