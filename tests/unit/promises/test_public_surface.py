"""A program written against a released version keeps working. Today's code is free to add."""

import ast
import inspect
import json
import pkgutil
import shlex
import sys
from pathlib import Path

import pytest
from surface import FILES, describe_name, flags_in, json_shape

import vllm_compat
import vllm_compat.moves

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

RELEASED = {
    path.stem.removeprefix("surface-"): json.loads(path.read_text("utf-8"))
    for path in sorted(Path(__file__).parent.glob("surface-*.json"))
}
ROOT = Path(__file__).parents[3]


def each_released(part):
    """A test for each entry of this part of each version's surface."""
    entries = [
        pytest.param(name, was, id=f"{version}-{name}")
        for version, surface in RELEASED.items()
        for name, was in surface[part].items()
    ]
    return pytest.mark.parametrize(("name", "was"), entries)


def signature_of(text):
    """Each default becomes its own source text."""
    tree = ast.parse(f"lambda {text[1:-1]}: None", mode="eval")
    arguments = tree.body.args
    for defaults in (arguments.defaults, arguments.kw_defaults):
        defaults[:] = [each and ast.Constant(ast.unparse(each)) for each in defaults]
    return inspect.signature(eval(compile(ast.fix_missing_locations(tree), text, "eval")))


def breaks(old_text, new_text):
    """Why some call that fitted the old parameters fails, or means something else, with the new."""
    old, new = (list(signature_of(each).parameters.values()) for each in (old_text, new_text))
    by_name, kinds = {each.name: each for each in new}, inspect.Parameter
    positional = (kinds.POSITIONAL_ONLY, kinds.POSITIONAL_OR_KEYWORD)
    variadic = (kinds.VAR_POSITIONAL, kinds.VAR_KEYWORD)
    reasons, matched = [], set()
    for place, was in enumerate(old):
        now = by_name.get(was.name)
        if was.kind == kinds.POSITIONAL_ONLY:
            now = new[place] if place < len(new) else None
        elif was.kind in variadic:
            now = next((each for each in new if each.kind == was.kind), None)
        if now is None:
            reasons.append(f"{was.name} is gone")
            continue
        matched.add(now.name)
        if now.kind not in (was.kind, kinds.POSITIONAL_OR_KEYWORD):
            reasons.append(f"{was.name} is now {now.kind.description}")
        elif was.kind in (*positional, kinds.VAR_POSITIONAL) and new.index(now) != place:
            reasons.append(f"{was.name} has moved")
        elif was.default is not was.empty and now.default != was.default:
            reasons.append(f"{was.name} has lost its default, {was.default}")
    added = (each for each in new if each.name not in matched and each.kind not in variadic)
    return reasons + [f"{each.name} is required" for each in added if each.default is each.empty]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(a, b=1)", "(a=0, b=1, c=2, *, d=3, **e)", []),
        ("(a, /, *, b)", "(renamed, b)", []),
        ("(a, b)", "(a)", ["b is gone"]),
        ("(a, b)", "(b, a)", ["a has moved", "b has moved"]),
        ("(a)", "(*, a)", ["a is now keyword-only"]),
        ("(a)", "(a, /)", ["a is now positional-only"]),
        ("(a=1)", "(a=2)", ["a has lost its default, 1"]),
        ("(*, a=1)", "(*, a)", ["a has lost its default, 1"]),
        ("(a)", "(a, *, b)", ["b is required"]),
        ("(*a, **b)", "(first=0, *a)", ["a has moved", "b is gone"]),
    ],
)
def test_what_counts_as_a_break(old, new, expected):
    assert breaks(old, new) == expected


@each_released("names")
def test_a_name_keeps_its_members_and_parameters(name, was):
    assert name in vllm_compat.__all__
    today = describe_name(name)
    for member, form in was.items():
        assert member in today
        if form.startswith("("):
            assert breaks(form, today[member]) == [], member
        else:
            assert today[member] == form, member


@pytest.mark.parametrize("version", RELEASED)
def test_moves_keeps_its_names(version):
    assert set(RELEASED[version]["moves"]) <= set(dir(vllm_compat.moves))


@pytest.mark.parametrize("version", RELEASED)
def test_the_shims_keep_their_names(command, version):
    today = {each["name"] for each in command("shims", "--format", "json").json["shims"]}
    assert set(RELEASED[version]["shims"]) <= today


@each_released("flags")
def test_a_command_keeps_its_flags(command, capsys, name, was):
    with pytest.raises(SystemExit, match=r"^0$"):
        command(*name.split(), "--help")
    assert set(was) <= set(flags_in(capsys.readouterr().out))


@each_released("runs")
def test_a_command_line_keeps_its_status_and_json(command, write_modules, monkeypatch, name, was):
    monkeypatch.chdir(write_modules(FILES))
    result = command(*shlex.split(name))
    assert result.status == was["status"], result.err
    if was["json"]:
        assert set(was["json"]) <= set(json_shape(result.json))


def test_the_entry_points_stay():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert callable(pkgutil.resolve_name(project["scripts"]["vllm-compat"]))
    assert project["entry-points"]["pytest11"]["vllm_compat"] == "vllm_compat.pytest_plugin"
    assert "vllm" in project["optional-dependencies"]
    assert "id: vllm-compat\n" in (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8")


@pytest.mark.vllm(vllm_compat.Gate.probe(bool, True))
def test_the_pytest_plugin_keeps_its_marker_and_fixture(pytestconfig, restore_vllm):
    assert any(line.startswith("vllm(") for line in pytestconfig.getini("markers"))
