"""What the merge of one definition makes of each pair of changes."""

import ast
import re
import textwrap

import pytest

from vllm_compat._tools.sync.merge import Labels, merge

LABELS = Labels("own", "new")
CONFLICT = re.compile(r"^<{7} own\n(.*?)^={7}\n(.*?)^>{7} new\n", re.M | re.S)


def function(body):
    """A body with `|` for each line break, unless it is a whole definition."""
    text = body.replace("|", "\n") + "\n"
    if body.startswith(("def ", "async ", "class ", "@")):
        return text
    return "def f(self, a):\n" + textwrap.indent(text, "    ")


# The base, the project's, vLLM's, and the result.
CLEAN = {
    "quoting and parentheses": (
        'x = g("a" "b", (a))|y()',
        "x = g(|  'ab', a,|)|y()",
        'x = g("a" "b", (a))|z()',
        "x = g(|  'ab', a,|)|z()",
    ),
    "a keyword from each": ("g(a)", "g(a, own=1)", "g(a, new=2)", "g(a, new=2, own=1)"),
    "a keyword and a positional": ("g(a)", "g(a, 1)", "g(a, new=2)", "g(a, 1, new=2)"),
    "an argument with its comments": (
        "g(|    a,|)",
        "g(|  a,  # mine|  own=1,|)",
        "g(|    a,|    # why|    b,  # so|)",
        "g(|  a,  # mine|  # why|  b,  # so|  own=1,|)",
    ),
    "a removed argument": ("g(a, b=1, c=2)", "g(a, b=1, c=3)", "g(a, c=2)", "g(a, c=3)"),
    "entries": (
        "x = {1: 2, **a}",
        "x = {1: 3, **a}",
        "x = {1: 2, **a, 4: 5}",
        "x = {1: 3, **a, 4: 5}",
    ),
    "an entry from both, and one more": (
        "x = {}",
        "x = {1: 2}",
        "x = {1: 2, 3: 4}",
        "x = {1: 2, 3: 4}",
    ),
    "an element from both": ("x = [a]", "x = [a,  c]", "x = [a, c]", "x = [a,  c]"),
    "beside stars that were there": (
        "g(**a)",
        "g(own=1, **a)",
        "g(k=2, **a)",
        "g(k=2, own=1, **a)",
    ),
    "an edit beside new stars": ("g(a)", "g(a, **own)", "g(b)", "g(b, **own)"),
    "one element left": ("x = a, b", "x = c, b", "x = (a,)", "x = c,"),
    "another callee": ("x = G(a)", "x = OwnG(a)", "x = G(a, b)", "x = OwnG(a, b)"),
    "a condition from each": (
        "if a:|    g()",
        "if a and own:|    g()",
        "if a and new:|    g()",
        "if a and own and new:|    g()",
    ),
    "an operator that binds less": (
        "x = g(1) * a",
        "x = g(1)*a",
        "x = g(1) * (a + 1)",
        "x = g(1)*(a + 1)",
    ),
    "a wrapped expression": (
        "x = g(a)",
        "x = g(a, own=1)",
        "x = g(a) or b",
        "x = g(a, own=1) or b",
    ),
    "a wrapped block": (
        "g(a)|h(a)",
        "g(a, 1)|own()|h(a)",
        "if a:|    g(a)|    h(a)",
        "if a:|    g(a, 1)|    own()|    h(a)",
    ),
    "an unwrapped block": (
        "if a:|    g(a)|    h(a)",
        "if a:|    g(a, 1)|    h(a)",
        "g(a)|h(a)",
        "g(a, 1)|h(a)",
    ),
    "inside the project's block": (
        "g(a)|h(a)",
        "with own:|    g(a)|    h(a)",
        "g(a)|# why|new('''|''')|h(a)".replace("|''')", "\\n''')"),
        "with own:|    g(a)|    # why|    new('''\\n''')|    h(a)",
    ),
    "after a block, and at its end": (
        "if a:|    g()",
        "if a:|    g()|own()",
        "if a:|    g()|    new()|else:|    h()",
        "if a:|    g()|    new()|else:|    h()|own()",
    ),
    "an if that becomes an elif": (
        "if a > 1:|    g(a)",
        "if a > 1:|    g(a, 1)",
        "if b:|    h()|elif a > 1:|    g(a)",
        "if b:|    h()|elif a > 1:|    g(a, 1)",
    ),
    "beside a replaced statement": ("g()|h()", "g()|own()|h()", "g()|new(a)", "g()|own()|new(a)"),
    "the same addition": ("g()", "g()|h( 1 )", "g()|h(1)", "g()|h( 1 )"),
    "a comment on a removed line": ("g()|h()", "# mine|g()  # too|h()", "h()", "# mine|# too|h()"),
    "a comment in a replaced call": ("x = g(a)", "x = g(  # mine|    a)", "x = b", "# mine|x = b"),
    "comments from both": ("# old|g()", "# old|# mine|g()", "# new|g()", "# mine|# new|g()"),
    "a comment that ends a block": (
        "if a:|    g()|h()",
        "if a:|    g()|    # mine|h()",
        "if a:|    g()|new()|h()",
        "if a:|    g()|    # mine|new()|h()",
    ),
    "no docstring": ('"""Old."""|g()', "g()", '"""New."""|h()|g()', "h()|g()"),
    "vLLM's docstring": ('"""Old."""|g()', '"""Old."""|g(1)', '"""New."""|g()', '"""New."""|g(1)'),
    "another name and annotations": (
        "def f(a: int, b: int = 1) -> int:|    g()",
        "@own|def mine(a, b: 'X' = 1):|    g()",
        "def f(a: str, b: str = 2, *, c: int = 3) -> str:|    g()",
        "@own|def mine(a, b: 'X' = 2, *, c: int = 3):|    g()",
    ),
    "a keyword-only parameter from each": (
        "async def f(a, /, *b, **k):|    g()",
        "async def f(a, /, *b, own=1, **k):|    g()",
        "async def f(a, /, *b, new=2, **k):|    g()",
        "async def f(a, /, *b, new=2, own=1, **k):|    g()",
    ),
    "every kind of header": (
        "try: g()|except E as e: pass|match a:|    case [b]:|        case = 1",
        "try: g()|except E as e: pass|match  a:|    case [b]:|        case = 2",
        "try: g()|except F as e: pass|match a:|    case [b] if b:|        case = 1",
        "try: g()|except F as e: pass|match  a:|    case [b] if b:|        case = 2",
    ),
    "members by name": (
        "class A:|    x = 1|    def f(s):|        g()|    def h(s):|        g()",
        "class B(A):|    x = 1|    def h(s):|        g(1)"
        "|    def own(s): pass|    def f(s):|        g()",
        "class A:|    x = 2|    def f(s):|        k()|    def n(s): pass|    def h(s):|        g()",
        "class B(A):|    x = 2|    def h(s):|        g(1)"
        "|    def own(s): pass|    def f(s):|        k()"
        "|    def n(s): pass",
    ),
    "an inherited member": (
        "class A:|    def f(s):|        g()|    def h(s):|        g()",
        "class B(A):|    def h(s):|        g()",
        "class A:|    def f(s):|        k()|    def h(s):|        g(1)",
        "class B(A):|    def h(s):|        g(1)",
    ),
}

# The base, the project's, vLLM's, and the two sides of each conflict.
CONFLICTS = {
    "one value": ("x = 1|g()", "x = 2|g()", "x = 3|g()", [("x = 2", "x = 3")]),
    "one argument of several": (
        "g(|    a,|    b,|    c,|)",
        "g(|    1,|    b,|    c,|)",
        "g(|    2,|    b,|    3,|)",
        [("1,", "2,")],
    ),
    "two operands": ("x = a + 1", "x = b + 1", "x = a + 2", [("x = b + 1", "x = a + 2")]),
    "a positional from each": ("g(a)", "g(a, 1)", "g(a, 2)", [("g(a, 1)", "g(a, 2)")]),
    "one keyword from both": (
        "g(a=1)",
        "g(k=1, a=1)",
        "g(a=1, k=2)",
        [("g(k=1, a=1)", "g(a=1, k=2)")],
    ),
    "a keyword beside new stars": ("g(a)", "g(a, **b)", "g(a, k=1)", [("g(a, **b)", "g(a, k=1)")]),
    "new stars apart from a keyword": (
        "g(a=1)",
        "g(k=1, a=1)",
        "g(a=1, **b)",
        [("g(k=1, a=1)", "g(a=1, **b)")],
    ),
    "a keyword beside one star": ("g(a)", "g(a, *b)", "g(a, k=1)", [("g(a, *b)", "g(a, k=1)")]),
    "a keyword beside edited stars": (
        "g(**a)",
        "g(**b)",
        "g(k=1, **a)",
        [("g(**b)", "g(k=1, **a)")],
    ),
    "an entry beside new stars": (
        "x = {1: 2}",
        "x = {**a, 1: 2}",
        "x = {1: 2, 3: 4}",
        [("x = {**a, 1: 2}", "x = {1: 2, 3: 4}")],
    ),
    "a parameter that new stars took": (
        "def f(*, a):|    g()",
        "def f(*, a, **k):|    g()",
        "def f(*, b, a):|    g()",
        [("def f(*, a, **k):", "def f(*, b, a):")],
    ),
    "an element where the project cut the list short": (
        "x = [a, b]",
        "x = [a]",
        "x = [a, b, c]",
        [("x = [a]", "x = [a, b, c]")],
    ),
    "the whole of a replaced run": (
        "g(a)|h(a)|self.out = k(a)",
        "g(a, 1)|h(a)|self.out = k(a)",
        "self.finish()",
        [("g(a, 1)\n    h(a)\n    self.out = k(a)", "self.finish()")],
    ),
    "a variable that only your side of a conflict reads": (
        "n = size()|g()|h(a, n)",
        "n = size()|g()|h(a, n + 1)",
        "g()|h(a, 8)",
        [("n = size()", ""), ("h(a, n + 1)", "h(a, 8)")],
    ),
    "a variable that only vLLM's side of a conflict binds": (
        "x = g(a, 1)|k()|h(a, x)",
        "x = g(a, 2)|k()|h(a, x)",
        "y = g(a, 3)|k()|h(a, y)",
        [("x = g(a, 2)", "y = g(a, 3)"), ("h(a, x)", "h(a, y)")],
    ),
    "a variable that an inner function has as well": (
        "g(a)|k()|def inner(n):|    h(n)|inner(a)",
        "g(a)|n = own()|k()|def inner(n):|    h(n)|inner(a, n)",
        "g(a)|new()|k()|def inner(n):|    h(n)|inner(a)",
        [("n = own()", "new()"), ("inner(a, n)", "inner(a)")],
    ),
    "an edited line that a new branch repeats": (
        "return [a, b, c, d]",
        "return [a, b, c]",
        "if k():|    return [a, b, c, d]|else:|    return [b, a, c, d]",
        [
            (
                "return [a, b, c]",
                "if k():\n        return [a, b, c, d]\n    else:\n        return [b, a, c, d]",
            )
        ],
    ),
    "a line that the project keeps for one version": (
        "g(a, 1)|h()",
        "if version_is('1.0'):|    g(a, 1)|h()",
        "g(a, 2)|h()",
        [("if version_is('1.0'):\n        g(a, 1)", "g(a, 2)")],
    ),
    "after a new try": (
        "g(a)|h(a)",
        "g(a)|own()|h(a)",
        "try:|    g(a)|except E:|    k()|h(a)",
        [("g(a)\n    own()", "try:\n        g(a)\n    except E:\n        k()")],
    ),
    "a removed keyword that moved": (
        "g(a=1, b=2, c=3)",
        "g(b=2, c=3)",
        "g(b=2, c=3, a=1)",
        [("g(b=2, c=3)", "g(b=2, c=3, a=1)")],
    ),
    "an argument for another function": ("g(a)", "g(a, k=1)", "h(a)", [("g(a, k=1)", "h(a)")]),
    "an argument for the project's function": ("g(a)", "h(a)", "g(a, 1)", [("h(a)", "g(a, 1)")]),
    "additions at one place": ("g()", "g()|own()", "g()|new()", [("own()", "new()")]),
    "an edited line removed": ("g(a)|h()", "g(a, 1)|h()", "h()", [("g(a, 1)", "")]),
    "an edited line moved": (
        "g(a, b)|h(a)|k(a)",
        "g(a, b, 1)|h(a)|k(a)",
        "h(a)|k(a)|g(a, b)",
        [("g(a, b, 1)", ""), ("", "g(a, b)")],
    ),
    "a removed line moved": ("g(a)|h(a)|k(a)", "h(a)|k(a)", "h(a)|k(a)|g(a)", [("", "g(a)")]),
    "one addition at two places": (
        "g()|h()",
        "k(a)|g()|h()",
        "g()|h()|k(a)",
        [("k(a)", ""), ("", "k(a)")],
    ),
    "at the edge of a new block": ("g(a)", "g(a)|own()", "if a:|    g(a)", [("own()", "")]),
    "a block left empty": (
        "if a:|    g()|    h()|k()",
        "if a:|    h()|k()",
        "if a:|    g()|k()",
        [("h()", "g()")],
    ),
    "a renamed variable": (
        "x = g(a)|h()",
        "x = g(a)|h()|own(x)",
        "y = g(a)|h()",
        [("x = g(a)", "y = g(a)"), ("own(x)", "")],
    ),
    "a variable that keeps an older value": (
        "a = g(a)|h()",
        "a = g(a)|h()|own(a)",
        "y = g(a)|h()",
        [("a = g(a)", "y = g(a)"), ("own(a)", "")],
    ),
    "a variable that is no longer read": (
        "g()|h(a, 1)",
        "a = own()|g()|h(a, 1)",
        "g()|h(self.a, 1)",
        [("a = own()", ""), ("h(a, 1)", "h(self.a, 1)")],
    ),
    "a variable that is now set only sometimes": (
        "x = g(a)|h()",
        "x = g(a)|h()|own(x)",
        "if a:|    x = g(a)|h()",
        [("own(x)", "")],
    ),
    "a variable that the project removed": (
        "x = g(a)|h()",
        "h()",
        "x = g(a)|h()|new(x)",
        [("", "x = g(a)"), ("", "new(x)")],
    ),
    "a name that both bind": (
        "g()|h()",
        "x = 1|g()|h()|own(x)",
        "g()|x = new()|h()",
        [("x = 1", ""), ("", "x = new()")],
    ),
    "a global that becomes a local": (
        "g()",
        "own(x)|g()",
        "g()|x = 1",
        [("own(x)", ""), ("", "x = 1")],
    ),
    "a line that would never run": (
        "g(a)",
        "g(a)|own()",
        "return g(a)",
        [("g(a)\n    own()", "return g(a)")],
    ),
    "a removed member with the project's docstring": (
        "class A:|    x = 1|    def h(self):|        g()",
        "class A:|    x = 1|    def h(self):|        'Mine.'|        g()",
        "class A:|    x = 1",
        [("def h(self):\n        'Mine.'\n        g()", "")],
    ),
    "a removed member that the project calls": (
        "class A:|    def f(self):|        g()|    def h(self): pass",
        "class A:|    def f(self):|        g(self.h())|    def h(self): pass",
        "class A:|    def f(self):|        g()",
        [("def h(self): pass", "")],
    ),
}


@pytest.mark.parametrize("name", CLEAN)
def test_both_changes_arrive(name):
    base, own, new, expected = map(function, CLEAN[name])
    assert merge(own, base, new, LABELS) == (expected, 0)
    assert merge(expected, base, new, LABELS) == (expected, 0)


@pytest.mark.parametrize("name", CONFLICTS)
def test_what_is_uncertain_is_a_narrow_conflict(name):
    *sides, expected = CONFLICTS[name]
    base, own, new = map(function, sides)
    text, conflicts = merge(own, base, new, LABELS)
    assert [(a.strip(), b.strip()) for a, b in CONFLICT.findall(text)] == expected
    assert conflicts == len(expected)
    ast.parse(CONFLICT.sub(r"\1", text))
    ast.parse(CONFLICT.sub(r"\2", text))


@pytest.mark.parametrize("prefix", ["", "f"])
def test_the_inside_of_a_string_keeps_its_indentation(prefix):
    base = "    def f():\n        g()\n"
    new = base + f"        h(\n            {prefix}'''é\n        b''',\n        )\n"
    merged = merge("def f():\n\tg()\n", base, new, LABELS)
    assert merged == (f"def f():\n\tg()\n\th(\n\t    {prefix}'''é\n        b''',\n\t)\n", 0)


def test_the_copys_line_ends_stay():
    base, new = function("g('é', 1)"), function("g('é', 2)|h()")
    merged = merge('def f(self, a):\r\n    g("é", 1)', base, new, LABELS)
    assert merged == ('def f(self, a):\r\n    g("é", 2)\r\n    h()', 0)


def test_code_that_does_not_parse_is_refused():
    with pytest.raises(SyntaxError):
        merge("def f(:\n", function("g()"), function("h()"), LABELS)


@pytest.mark.parametrize("jump", ["continue", "if own: break"])
def test_a_jump_never_comes_to_leave_another_loop(jump):
    base = function("for b in a:|    g(b)|    h(b)")
    own = function(f"for b in a:|    g(b)|    if b:|        {jump}|    h(b)")
    new = function("for b in a:|    while k():|        g(b)|        h(b)")
    text, _ = merge(own, base, new, LABELS)
    assert (CONFLICT.sub(r"\1", text), CONFLICT.sub(r"\2", text)) == (own, new)
