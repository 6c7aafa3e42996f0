"""Sum the facts that a run's processes wrote."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..model.board import Board
from ..model.facts import Configured, Decorates, Fact, Fired, Loaded, Passed, Ran, Served, Tried
from ..model.forms import Form
from .record import FunctionRecord, GuardRecord, Record


@dataclass
class Seen:
    record: Record = field(default_factory=Record)
    loaded: list[Loaded] = field(default_factory=list)
    served: list[Served] = field(default_factory=list)


def gathered(boards: Iterable[Board]) -> Seen:
    gathering = _Gathering()
    for board in boards:
        gathering.seen.record.finished.update(board.finished())
        for occasion, fact in board.facts():
            gathering.add(occasion, fact)
    return gathering.completed()


class _Gathering:
    def __init__(self) -> None:
        self.seen = Seen()
        self._decorators: set[str] = set()
        self._configs: dict[str, list[Configured]] = defaultdict(list)
        self._forms: dict[tuple[str, str, object], dict[str, Form]] = defaultdict(dict)
        """By function, parameter and family, and then by occasion."""

    def add(self, occasion: str, fact: Fact) -> None:
        record = self.seen.record
        match fact:
            case Ran():
                function = record.functions.setdefault(fact.function, FunctionRecord())
                function.has_served |= fact.is_serving
                function.is_compiled |= fact.caller == "compiler"
                if fact.caller == "vllm":
                    function.called.add(occasion)
                    function.within.add(fact.within)
            case Decorates():
                self._decorators.add(fact.function)
            case Passed():
                form = Form.parse(fact.form)
                forms = self._forms[fact.function, fact.parameter, form.family]
                forms[occasion] = forms.get(occasion, form).widened(form)
            case Tried():
                record.guards.setdefault(fact.guard, GuardRecord()).tried.add(occasion)
            case Fired():
                guard = record.guards.setdefault(fact.guard, GuardRecord())
                guard.fired.setdefault(fact.name, set()).add(occasion)
            case Configured():
                self._configs[occasion].append(fact)
            case Loaded():
                self.seen.loaded.append(fact)
                if not fact.error and not fact.target.startswith("vllm."):
                    record.plugins.add(f"{fact.group}:{fact.name}")
            case Served():
                self.seen.served.append(fact)

    def completed(self) -> Seen:
        record = self.seen.record
        blocks = {
            occasion: {each.num_blocks for each in configs if each.num_blocks}
            for occasion, configs in self._configs.items()
        }
        for (key, parameter, _), forms in self._forms.items():
            sightings = record.functions[key].arguments.setdefault(parameter, {})
            for occasion, form in _generalised(forms, blocks).items():
                sightings.setdefault(str(form), set()).add(occasion)
        for key in self._decorators & record.functions.keys():
            record.functions[key] = FunctionRecord(has_served=record.functions[key].has_served)
        for occasion, configs in self._configs.items():
            # An engine's is the resolved one. A test that starts none may still make a config.
            for config in [each for each in configs if each.is_of_an_engine] or configs:
                for name, value in config.settings.items():
                    record.settings.setdefault(name, {}).setdefault(value, set()).add(occasion)
        return self.seen


def _generalised(forms: Mapping[str, Form], blocks: Mapping[str, set[int]]) -> dict[str, Form]:
    """Without the sizes of batches and caches. The forms are one family's, by occasion."""
    shapes = {occasion: form.axes for occasion, form in forms.items() if form.axes}
    if not shapes:
        return dict(forms)
    varying = set()
    by_axis = [
        dict(zip(shapes, sizes, strict=True)) for sizes in zip(*shapes.values(), strict=True)
    ]
    for axis, sizes in enumerate(by_axis):
        counts_blocks = [
            any(size % count == 0 for count in blocks[occasion])
            for occasion, size in sizes.items()
            if size and blocks.get(occasion)
        ]
        if None in sizes.values() or (counts_blocks and all(counts_blocks)):
            varying.add(axis)
    # The first axis is the batch, unless it stays as it is while another varies.
    if not varying or len(set(by_axis[0].values())) > 1:
        varying.add(0)
    return {
        occasion: Form(
            forms[occasion].kind, tuple(None if a in varying else n for a, n in enumerate(shape))
        )
        for occasion, shape in shapes.items()
    }
