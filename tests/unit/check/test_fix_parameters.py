"""A replacement that a fix gives more parameters then gets the right arguments on each release."""

import re
from pathlib import Path
from random import Random

import pytest

from judge.trials import Judge
from scenarios import RELEASES, vllm_sources

EDITS = Path(__file__).parent.parent / "edits"
NUM_METHODS = 60


def history(random):
    """A method's parameters in each release, as it gains one anywhere from time to time."""
    required, optional, keyword_only = ["a"], random.choice([[], ["b"]]), []
    for new in ("", "x", "y"):
        if new and random.random() < 0.8:
            kind = random.choice([required, optional, keyword_only])
            kind.insert(random.randint(0, len(kind)), new)
        yield [*required], [*optional], [*keyword_only]


def parameters(required, optional, keyword_only):
    starred = ["*", *(f"{name}=None" for name in keyword_only)] if keyword_only else []
    return ", ".join(["self", *required, *(f"{name}=0" for name in optional), *starred])


def arguments(random, required, optional, keyword_only):
    """Each value is its parameter's name."""
    names, count = [*required, *optional], random.randint(0, len(required + optional))
    keywords = [f"{name}={name!r}" for name in [*names[count:], *keyword_only]]
    return ", ".join([*map(repr, names[:count]), *keywords])


def scenario(random):
    """With the value that each probe is to give."""
    own, theirs, wanted = "from vllm.work import Worker\n", "class Worker:\n", {}
    for number in range(NUM_METHODS):
        method, forms = f"step{number}", list(history(random))
        names = [*forms[0][0], *forms[0][1]]
        own += f"class Own{number}(Worker):\n    def {method}({parameters(*forms[0])}):\n"
        own += f"        return [{', '.join(names)}]\n"
        own += f"def probe{number}(): return Own{number}().run{number}()\n"
        wanted[f"plugin:probe{number}"] = {"value": repr(names)}
        for release, form in zip(RELEASES, forms, strict=True):
            read = random.choice(["a", "locals()"])
            theirs += f"    def {method}({parameters(*form)}): return {read}  # vLLM =={release}\n"
            keywords = ", ".join(f"{name}=1" for kind in form for name in kind)
            other = random.choice(["pass", f"self.{method}({keywords})"])
            theirs += f"    def other{number}(self): {other}  # vLLM =={release}\n"
            theirs += f"    def run{number}(self):  # vLLM =={release}\n"
            theirs += f"        return self.{method}({arguments(random, *form)})\n"
    return f"{own}# file: vllm/work.py\n{theirs}", wanted


def test_each_argument_reaches_its_parameter(command, enter_scenario, tmp_path_factory):
    folder = tmp_path_factory.mktemp("judge")
    text, wanted = scenario(Random(0))
    (folder / "scenario.py").write_text(text, "utf-8")
    enter_scenario(folder / "scenario.py")
    assert command("check", ".").status == 1
    fixed = command("check", ".", "--fix", "--unsafe-fixes")
    assert fixed.status == 0, fixed.out
    judge = Judge(folder)
    try:
        for release in RELEASES:
            files = {f"vllm/{name}": code for name, code in vllm_sources(release, text).items()}
            files["vllm/__init__.py"] = f"__version__ = {release!r}"
            files["plugin.py"] = Path("plugin.py").read_text("utf-8")
            assert judge.alone(files, [*wanted])["results"] == wanted, release
    finally:
        judge.close()


def test_only_what_vllm_ignores_is_added_unasked(command, enter_scenario):
    enter_scenario(EDITS / "parameters_of_a_replacement.py")
    added = command("check", ".", "--diff").out
    assert re.findall(r"(?m)^\+ *def (\w+)", added) == [
        *("idle", "required", "named_default", "static", "before_an_option", "with_its_own"),
        *("quiet_hook", "replacing"),
    ]


HOOK = "def get_input_embeddings(self, ids):"
MODEL = "class Model:\n\tdef forward(self): ...\n\tdef compute_logits(self): ...\n\t"


def test_a_hook_that_is_defined_twice_gets_its_new_name_once(command, project):
    twice = f"{MODEL}{HOOK} ...\n\t{HOOK}\n\t\treturn ids  # as they are"
    project({"a.py": twice})
    assert command("check", ".", "--vllm", "0.11.0,0.35.0", "--diff").out == ""
    command("check", ".", "--vllm", "0.11.0,0.35.0", "--fix", "--unsafe-fixes")
    assert Path("a.py").read_text() == (
        f"{twice}\n\n\tdef embed_input_ids(self, *args, **kwargs):\n"
        "\t\treturn self.get_input_embeddings(*args, **kwargs)"
    )


@pytest.mark.parametrize(
    "hook",
    [
        f"{HOOK} return self.embed_input_ids(ids)",
        f"{HOOK} return super().get_input_embeddings(ids)",
        f"@staticmethod\n\t{HOOK} ...",
        f"async {HOOK} 1",
    ],
)
def test_a_hook_that_could_not_be_called_so_is_left(command, project, hook):
    project({"a.py": MODEL + hook})
    [finding] = command("check", ".", "--vllm", "0.35.0", "--format", "json").json["findings"]
    assert (finding["code"], finding["fixable"]) == ("renamed-hook", None)


PLACE = "from vllm.work import place\ndef use(job, lock):\n%s\n    place(job)\n"
WORK = (
    "# file: vllm/work.py\ndef place(job): ...  # vLLM <2\ndef place(job, rank): ...  # vLLM >=2\n"
)
AT_HAND = {
    "if job: rank = 1\n    else: rank = 2": True,
    "if job: rank = 1\n    else: return": True,
    "with lock as rank: pass": True,
    "with lock: size, rank = job": True,
    "if job: rank = 1": False,
    "for each in job: rank = 1": False,
    "with suppress(KeyError): rank = job[0]": False,
    "rank: int": False,
    "rank = 1; del rank": False,
}


def test_a_variable_is_passed_only_if_it_is_surely_set(command, enter_scenario, tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "scenario.py"
    files = (f"# file: m{n}.py\n{PLACE % f'    {code}'}" for n, code in enumerate(AT_HAND))
    path.write_text("".join([*files, WORK]), "utf-8")
    enter_scenario(path)
    findings = command("check", ".", "--format", "json").json["findings"]
    assert [bool(each["fixable"]) for each in findings] == [*AT_HAND.values()]
