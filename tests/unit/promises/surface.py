"""Describe the public surface of the installed vllm-compat.

When a version is released, store its description: `python surface.py > surface-VERSION.json`.
"""

import ast
import dataclasses
import functools
import inspect
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import vllm_compat
import vllm_compat.moves

FILES = {
    "plugin.py": "from vllm.utils import get_ip\n",
    "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1",
    "mine-1.dist-info/entry_points.txt": "[vllm.general_plugins]\nmine = plugin:register",
}
COMMANDS = (
    *("check", "history", "diff", "matrix", "doctor", "shims", "index add", "index list"),
    *("vendor", "verify"),
)
# None of these fetches anything.
COMMAND_LINES = (
    "check plugin.py --vllm 0.11.0 --format text",
    "check plugin.py --vllm 0.11.0,0.20.0 --format json",
    "check . plugin.py --vllm '>=0.20,<0.21' --since 0.11.0 --format json",
    "check plugin.py --vllm 0.20.0 --format github",
    "check plugin.py --vllm-source nowhere",
    "check nowhere",
    "check plugin.py --vllm 0.11.0,0.20.0 --diff",
    "verify --list --format json",
    "history vllm.v1.outputs:ModelRunnerOutput --format json",
    "history vllm.envs:VLLM_USE_V1 --format json",
    "history vllm.utils:cdiv --format text",
    "history vllm.utils:cdiv --vllm-source nowhere",
    "diff 0.11.0 0.12.0 vllm.utils --format json",
    "diff 0.11.0 0.12.0 vllm.v1.outputs --format text",
    "diff 0.11.0 nowhere",
    "matrix --vllm 0.20.0 --python 3.12 --extra a --extra b --format json",
    "matrix --vllm 0.20.0 --format tox",
    "matrix --vllm 0.20.0 --format github",
    "matrix --python soon",
    "doctor --format json",
    "doctor --format text",
    "shims --vllm '>=0.30,<0.36' --format json",
    "shims --format text",
    "index list --format json",
    "index list --format text",
    "index add 0.35.0 --index-url file:///nowhere --format json",
    "index add soon --index-url file:///nowhere --into-source --format text",
)
_LITERALS = (type(None), bool, int, float, str, tuple)


def describe_name(name):
    """Each member's parameters as text, or its kind. The key "" is the object itself."""
    try:
        found = getattr(vllm_compat, name)
    except vllm_compat.MissingNameError:
        return _from_source(name)
    if not inspect.isclass(found):
        return {"": _parameters(found)}
    members = {}
    for base in reversed(found.__mro__):
        if base is not found:
            members[f"is a {base.__name__}"] = "base"
        if base.__module__.startswith("vllm_compat"):
            members.update(dict.fromkeys(inspect.get_annotations(base), "attribute"))
            members.update({key: _member(getattr(found, key, None)) for key in vars(base)})
    members = {key: value for key, value in members.items() if _is_public(key)}
    if dataclasses.is_dataclass(found) or hasattr(found, "_fields") or "__init__" in vars(found):
        members[""] = _parameters(found)
    return members


def _is_public(name):
    operators = ("__and__", "__or__", "__invert__", "__bool__", "__call__", "__getitem__")
    protocols = ("__iter__", "__len__", "__contains__", "__enter__", "__exit__")
    return name in operators + protocols or not re.match(r"_|is a (_|object)", name)


def _member(value):
    return _parameters(value) if inspect.isroutine(value) else "attribute"


def _parameters(function):
    parameters = []
    for each in inspect.signature(function).parameters.values():
        default = each.default
        if default is not each.empty and type(default) not in _LITERALS:
            default = ...
        parameters.append(each.replace(annotation=each.empty, default=default))
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


@functools.cache
def _classes_in_source():
    files = Path(vllm_compat.__file__).parent.glob("_shims/**/*.py")
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_bytes())))
    return [node for node in nodes if isinstance(node, ast.ClassDef)]


def _from_source(name):
    """For a class that can't be made without vLLM: what it and our own bases of it define."""
    members = {}
    for cls in _classes_in_source():
        if cls.name != name:
            continue
        for base in cls.bases:
            if isinstance(base, ast.Name) and base.id != name:
                members.update(_from_source(base.id))
        if "NamedTuple" in map(ast.unparse, cls.bases) or cls.decorator_list:
            members[""] = _fields_in_source(cls)
        for node in (each for statement in cls.body for each in _definitions(statement)):
            if isinstance(node, ast.AnnAssign):
                members[ast.unparse(node.target)] = "attribute"
            elif isinstance(node, ast.Assign):
                members.update(dict.fromkeys(map(ast.unparse, node.targets), "attribute"))
            elif re.search("property|setter", " ".join(map(ast.unparse, node.decorator_list))):
                members[node.name] = "attribute"
            else:
                members[node.name] = _parameters_in_source(node.args)
    return {key: value for key, value in members.items() if _is_public(key) or key == "__init__"}


def _definitions(statement):
    if isinstance(statement, ast.If):
        for each in statement.body + statement.orelse:
            yield from _definitions(each)
    elif isinstance(statement, ast.FunctionDef | ast.AnnAssign | ast.Assign):
        yield statement


def _fields_in_source(record):
    texts = ["*"] if "kw_only=True" in " ".join(map(ast.unparse, record.decorator_list)) else []
    for node in record.body:
        if isinstance(node, ast.AnnAssign):
            default = f"={ast.unparse(node.value)}" if node.value else ""
            texts.append(ast.unparse(node.target) + default)
    return f"({', '.join(texts)})"


def _parameters_in_source(arguments):
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg):
            each.annotation = None
    return f"({ast.unparse(arguments)})"


def json_shape(value, path=""):
    """Each path into a document, with the type of what is there."""
    yield f"{path} {type(value).__name__}".strip()
    if isinstance(value, dict):
        for key, item in value.items():
            yield from json_shape(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from json_shape(item, f"{path}[]")


def flags_in(usage):
    return sorted(set(re.findall(r"--[a-z-]*[a-z]", usage.partition("\n\n")[0])))


def _run(line):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mine-1.dist-info").mkdir()
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        command = [sys.executable, "-m", "vllm_compat", *shlex.split(line)]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def _describe_run(line):
    done = _run(line)
    shape = json_shape(json.loads(done.stdout)) if line.endswith("json") else ()
    return {"status": done.returncode, "json": sorted(set(shape))}


if __name__ == "__main__":
    shims = json.loads(_run("shims --format json").stdout)["shims"]
    surface = {
        "names": {name: describe_name(name) for name in vllm_compat.__all__},
        "moves": dir(vllm_compat.moves),
        "shims": [each["name"] for each in shims],
        "flags": {command: flags_in(_run(f"{command} --help").stdout) for command in COMMANDS},
        "runs": {line: _describe_run(line) for line in COMMAND_LINES},
    }
    print(json.dumps(surface, indent=1, sort_keys=True))
