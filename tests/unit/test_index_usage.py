"""What the extractor keeps of how vLLM uses its own names."""

import pytest

from made_up import api_of, index_of
from vllm_compat._tools.index.model.facts import FLAGS
from vllm_compat._tools.index.model.mentions import encode_mentions
from vllm_compat._tools.index.model.symbols import Symbol


def mentions_in(body):
    api = api_of(
        {"m.py": f"import torch\nfrom .k import kernel\nclass A:\n def f(self, x): {body}"}
    )
    return encode_mentions(api.reader.at(0, lambda: api.bodies.mentions(Symbol("vllm.m", "A.f"))))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("self.a.b()", ".a.b("),
        ("self.a = x.b", ".a= ?.b"),
        ("super().f(x)", "super.f("),
        ("kernel(x)", "kernel("),
        ("kernel; kernel(x)", "kernel("),
        ("getattr(self, 'a', None)", ".a~"),
        ("return self.a if hasattr(self, 'a') else 0", ".a~"),
    ],
)
def test_a_bodys_mentions(body, expected):
    assert mentions_in(body) == expected


@pytest.mark.parametrize(
    ("module", "is_known"),
    [("m", True), ("third_party.m", False), ("benchmarks.m", False), ("models.m", False)],
)
def test_mentions_are_unknown_in_the_parts_that_the_index_leaves_out(module, is_known):
    api = api_of({f"{module.replace('.', '/')}.py": "def f(x): x.run()"})
    assert api.reader.at(0, lambda: api.bodies.is_known(f"vllm.{module}")) is is_known
    assert bool(api.bodies.functions(f"vllm.{module}")) is is_known


ARGUMENTS = """
    from dataclasses import dataclass
    from typing import ClassVar
    from .config import CacheConfig

    class Engine:
        @staticmethod
        def add_cli_args(parser):
            cache = get_kwargs(CacheConfig)
            parser.add_argument("--enable-caching", **cache["caching"])
            parser.add_argument("--size", "-s", **{**cache["size"], "default": 1})
            either = cache["either"]
            parser.add_argument("--either", **either)
            for flag, text in [("--first", "One."), ("--second", "Two.")]:
                parser.add_argument(flag, help=text)

    @dataclass
    class Base:
        quiet: bool = False
        table: ClassVar[int] = 0
        @classmethod
        def add_cli_args(cls, parser):
            for name in fields(cls):
                parser.add_argument(f"--{name}")

    class Frontend(Base):
        api_key: str = ""

    def make_arg_parser(parser):
        parser.add_argument("model")
        Engine.add_cli_args(parser)
        Engine.add_cli_args(parser)
        Frontend.add_cli_args(parser)
        Unknown.add_cli_args(parser)
"""
CONFIG = "class CacheConfig:\n caching: bool | None\n size: int\n either: bool | str\n"
ALWAYS = {
    *("--help", "-h", "--enable-caching", "--no-enable-caching", "--size", "-s", "--either"),
    *("--first", "--second", "--quiet", "--no-quiet", "--api-key"),
}


@pytest.mark.parametrize(
    ("more", "paired"), [("", set()), ("class EnableDisableAction: ...", {"--disable-caching"})]
)
def test_the_servers_flags(more, paired):
    index = index_of({"cli_args.py": ARGUMENTS, "config.py": CONFIG + more})
    assert index.keys(FLAGS) == ALWAYS | paired


@pytest.mark.parametrize(
    ("source", "is_deprecated"),
    [
        ("@deprecated('Use y.')\ndef x(): ...", True),
        ("def x():\n 'DEPRECATED: use y.'", True),
        ("def x():\n 'This function has been deprecated.'", True),
        ("def x():\n '`x` is now deprecated.'", True),
        ("def x(a):\n '''Adds.\n\n Args:\n  a: This option is deprecated.'''", False),
        ("def x():\n 'Replaces the deprecated y.'", False),
    ],
)
def test_a_deprecation_is_of_the_definition_itself(source, is_deprecated):
    assert index_of({"m.py": source}).entries(0, "vllm.m")["x"].is_deprecated is is_deprecated


def test_what_vllm_builds_derives_and_never_reads():
    api = api_of(
        {
            "a.py": "class Base:\n def __init__(self): self.read = self.unread = 1",
            "b.py": "from .a import Base\nclass Heir(Base): ...\n"
            "def build(worker_cls): return worker_cls(1, rank=2).read",
        }
    )
    usage = api.usage
    [call] = api.reader.at(0, lambda: usage.builds("worker_cls"))
    assert (call.receiver, call.num_positional, call.keywords) == ("vllm.b", 1, ("rank",))
    assert api.reader.at(0, lambda: usage.heirs("Base")) == [Symbol("vllm.b", "Heir")]
    assert api.reader.at(0, lambda: (usage.is_unread("read"), usage.is_unread("unread"))) == (
        False,
        True,
    )
