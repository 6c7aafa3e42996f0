"""The parts that stand in for one of vLLM's methods, in each way that a plugin may get there."""

from .text import indented, probe

RUNNER = "from vllm.v1.runner import Runner\n"
PATCHER = """def onto_N(target):
    def apply(cls):
        for name, member in vars(cls).items():
            if not name.startswith('__'):
                setattr(target, name, member)
        return cls
    return apply
"""


def replacement(pick):
    """A name, and a definition of it that passes nothing on."""
    name, new, own = pick([("idle", "trace", ""), ("cut", "limit", ""), ("place", "trace", "last")])
    more, result = pick(
        [
            ("", "batch"),
            (", mine='mine'", "mine"),
            (", *rest", "rest"),
            (", *, mine='mine'", "mine"),
            (", **options", "options"),
            ("", "sorted(locals())"),
            ("", new),
            ("", f"(lambda: {new})()"),
            ("", f"[{new} for {new} in batch], {new}"),
        ]
    )
    first = pick(["", "", f"    {new} = 'local'\n"])
    # A silently wrong result is no working code.
    first += f"    assert {own} != 'theirs'\n" if own else ""
    parameters = f"self, batch{own and f', {own}=0'}{more}"
    header = pick([f"({parameters}):  # keep it", f"(  # keep it\n    {parameters},\n):"])
    return name, f"def {name}{header}\n{first}    return {result}, {own or 0}\n"


def replaced_method(pick):
    name, method = replacement(pick)
    members, run = indented(method), f"run_{name}()"
    subclass = f"class Mine_N(Runner):\n{members}"
    child = f"class Child_N(Mine_N):\n    def {name}(self, *given):\n"
    child += f"        return super().{name}(*given)\n"
    function = method.replace(f"def {name}", "def patch_N")
    return f"{RUNNER}trace = limit = 'global'\n" + pick(
        [
            subclass + probe(f"return Mine_N().{run}"),
            subclass + probe(f"return Mine_N().{name}('own', 5)"),
            subclass + child + probe(f"return Child_N().{name}('own'), Child_N().{run}"),
            f"class Mixin_N:\n{members}class Mine_N(Mixin_N, Runner): ...\n"
            + probe(f"return Mine_N().{run}"),
            f"{function}Runner.{name} = patch_N\n" + probe(f"return Runner().{run}"),
            f"{PATCHER}@onto_N(Runner)\nclass Patch_N:\n{members}"
            + probe(f"return Runner().{run}"),
            f"import types\n{function}"
            + probe(
                f"own = Runner()\nown.{name} = types.MethodType(patch_N, own)\nreturn own.{run}"
            ),
            f"class Alike_N:\n{members}" + probe(f"return Runner.run_{name}(Alike_N())"),
        ]
    )


def patch_class(pick):
    """Its `self` is vLLM's object, and it may keep what it replaces."""
    name, last = pick([("idle", ""), ("cut", ""), ("place", ", last")])
    body = pick(
        [
            f"saved_N = Runner.{name}\ndef {name}(self, batch{last}):\n"
            f"    return ['patched', self.saved_N(batch{last})]",
            f"saved_N = Runner.{name}\ndef {name}(self, batch{last}):\n"
            f"    return ['patched', Patch_N.saved_N(self, batch{last})]",
            f"@staticmethod\ndef {name}(batch{last}):\n    return batch",
            f"@classmethod\ndef {name}(cls, batch{last}):\n    return batch",
            f"def run_{name}(self):\n    return self.sizes(3)",
            f"def run_{name}(self):\n    trace = 'mine'\n    return self.place('own', last=1)",
            f"def sizes(self, count):\n    return count\n"
            f"def run_{name}(self):\n    return self.sizes(3)",
        ]
    )
    patch = f"@onto_N(Runner)\nclass Patch_N:\n{indented(body)}\n"
    return RUNNER + PATCHER + patch + probe(f"return Runner().run_{name}()")


def receiver(pick):
    """A call whose object is vLLM's only sometimes, or whose method was put aside."""
    own = "class Own_N:\n    def sizes(self, count):\n        return count\n"
    own += "    def place(self, batch, last):\n        return last\n"
    use = pick(["sizes(3)", "place('own', last=1)"])
    name, _, arguments = use.partition("(")
    choice = f"held = Runner() if {pick([0, 1])} > len(__name__) // 99 else Own_N()"
    trace = pick(["trace = 1", "if __name__ == '':\n    trace = 1", "trace = 1\ndel trace"])
    return RUNNER + pick(
        [
            probe(f"{trace}\nreturn Runner().{use}"),
            own + probe(f"{trace}\n{choice}\nreturn held.{use}"),
            own + probe(f"{trace}\nreturn [each.{use} for each in (Own_N(), Runner())]"),
            probe(f"{trace}\nsaved = Runner().{name}\nreturn saved({arguments}"),
            f"{own}def use_N(self: Runner):\n    return self.{use}\n"
            + probe(f"return use_N({pick(['Runner', 'Own_N'])}())"),
        ]
    )


def model_hook(pick):
    hook = "def get_input_embeddings(self, input_ids):  # keep it\n    return %s  # keep that\n"
    forward = (
        "def forward(self, input_ids, positions): ...\ndef compute_logits(self, states): ...\n"
    )
    body = pick(["input_ids", "getattr(self, 'embed_' + 'rows', input_ids)"])
    child = pick(["", indented(hook % "'child'"), "    def embed_input_ids(self, ids): return 1\n"])
    return (
        "from vllm.model_executor.models.interfaces_base import embed\n"
        f"class Model_N:\n{indented(forward + hook % body)}"
        f"class Child_N(Model_N):\n    size = 1\n{child}"
    ) + probe("return embed(Child_N())")
