"""Seeded plugins with an edited copy of a made-up vLLM's function, and two states of that vLLM.

What a synced plugin must give comes from a third vLLM: the new one, with the plugin's edit made in
vLLM's own module. So no merge has a part in the expected result.
"""

import textwrap
from typing import NamedTuple

NUM_STEPS = 14
PROBE = "plugin.copy:probe"
OTHER_MODULES = {
    "tools.py": "def double(x): return 2 * x\ndef triple(x): return 3 * x\n",
    "settings.py": "LIMIT = 7\n",
    "core/__init__.py": "",
    "core/near.py": "def halve(x): return x // 2\n",
    "core/cycle.py": "raise ImportError('only for type checkers')\nclass Runner: ...\n",
}


class Change(NamedTuple):
    """What vLLM does to one step."""

    lines: str
    above: str = ""
    """What its module gains."""
    clash: str = ""
    """A line by which a plugin means something else by that name."""
    parameter: str = ""
    needs_its_class: bool = False


CHANGES = (
    Change(""),
    Change("{step}\nlog.append(('added', value))"),
    Change("if value % 2:\n    {step}"),
    Change("{step}\nvalue = double(value)", "from vllm.tools import double", "double = str"),
    Change("{step}\nvalue = thrice(value)", "from ..tools import triple as thrice"),
    Change(
        "{step}\nvalue = halve(value)", "from .near import halve", "from math import exp as halve"
    ),
    Change("{step}\nvalue += settings.LIMIT", "import vllm.settings as settings", "settings = 1"),
    Change("{step}\nvalue = math.isqrt(value)", "import math"),
    Change("{step}\nlog.append(xml.dom.__name__)", "import xml.dom"),
    Change("{step}\nvalue += _STEP", "_STEP = 11", "_STEP = 12"),
    Change("{step}\nvalue = _pad(value)", "def _pad(x): return x + 100", "def _pad(x): return x"),
    Change("{step}\nvalue = max(value, 40)", "", "max = min"),
    Change(
        "{step}\nlog.append(runner)",
        "if TYPE_CHECKING:\n    from .cycle import Runner",
        parameter=", runner: Runner | None = None",
    ),
    Change("{step}\nvalue += self.bonus()", needs_its_class=True),
    Change("{step}\nlog.append(super().origin())", needs_its_class=True),
)
EDITS = ("{step}\nlog.append('mine')  # keep this", "# keep that\nvalue += 1000\n{step}", "")
FORMS = {
    "override": """
        from vllm.core.engine import Engine
        {above}
        class Mine(Engine):
        {method}
        def probe(): return Mine().advance(3)
    """,
    "patch": """
        import vllm.core.engine
        {above}
        {function}
        vllm.core.engine.Engine.advance = advance
        def probe(): return vllm.core.engine.Engine().advance(3)
    """,
    "late patch": """
        {above}
        def register():
            from vllm.core.engine import Engine
        {method}
            Engine.advance = advance
            return Engine
        def probe(): return register()().advance(3)
    """,
    "unrelated class": """
        {above}
        class Apart:
        {renamed}
        def probe(): return Apart().forge(3)
    """,
}


class Case(NamedTuple):
    old: dict
    new: dict
    plugin: dict
    expected: dict
    """A vLLM and a plugin that needs no sync."""
    may_conflict: bool


def case_of(random):
    steps = [
        f'value = value * {n + 2} % 997 + len(log)\nlog.append("step {n}")'
        for n in range(NUM_STEPS)
    ]
    # The two sides keep apart, so that only a name can be in dispute.
    *changed, edited = random.sample(range(0, NUM_STEPS, 3), 3)
    changes = dict(zip(changed, random.sample(CHANGES, 2), strict=True))
    edit = {edited: Change(random.choice(EDITS))}
    form = random.choice(list(FORMS))
    clash = random.choice(list(changes.values())).clash if random.random() < 0.3 else ""

    copy = _function(steps, edit)
    if random.random() < 0.5:
        copy = copy.replace('"', "'").replace("log.append(", "log.append( ")
    indented = textwrap.indent(copy, "    ")
    text = textwrap.dedent(FORMS[form]).format(
        above=clash, function=copy, method=indented, renamed=indented.replace("advance", "forge")
    )
    plain = "from vllm.core.engine import Engine\ndef probe(): return Engine().advance(3)\n"
    is_uprooted = any(
        "super" in each.lines or form == "unrelated class"
        for each in changes.values()
        if each.needs_its_class
    )
    return Case(
        old=_vllm(steps, {}),
        new=_vllm(steps, changes),
        plugin=_plugin(text),
        expected={**in_place(_vllm(steps, {**changes, **edit})), **_plugin(plain)},
        may_conflict=bool(clash) or is_uprooted,
    )


def in_place(vllm):
    return {f"vllm/{name}": text for name, text in {"__init__.py": "", **vllm}.items()}


def _plugin(text):
    return {"plugin/__init__.py": "", "plugin/copy.py": text}


def _function(steps, changes):
    parameters = "".join(each.parameter for each in changes.values())
    body = ["log = []"]
    for number, step in enumerate(steps):
        lines = changes[number].lines if number in changes else "{step}"
        deeper = step.replace("\n", "\n    ") if "    {step}" in lines else step
        body += [lines.format(step=deeper)] if lines else []
    body = textwrap.indent("\n".join([*body, "return value, log"]), "    ")
    return f"def advance(self, value{parameters}):\n{body}\n"


def _vllm(steps, changes):
    engine = [
        "from __future__ import annotations",
        "from typing import TYPE_CHECKING",
        *(each.above for each in changes.values()),
        "class Base:\n    def origin(self): return 'base'",
        "class Engine(Base):\n    def origin(self): return 'engine'\n    def bonus(self): return 5",
        textwrap.indent(_function(steps, changes), "    "),
    ]
    return {**OTHER_MODULES, "core/engine.py": "\n".join(engine)}
