"""What each probe does: it writes down whatever is new on this occasion."""

import ast
import functools
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from types import FrameType

from ..model.board import Board
from ..model.facts import Configured, Decorates, Fact, Fired, Passed, Ran, Tried
from ..model.forms import Form
from ..model.roots import root_of
from ..model.sites import Definition, Function, Guard, imported_name, sites_in
from . import instrumenting, probes, roles
from .arguments import forms_in
from .callers import Callers, is_loading
from .config import settings_of
from .frames import module_of, variables
from .importing import Edit

Listener = Callable[[FrameType], None]
_COMPILERS = ("torch._dynamo.", "numba.")
_MOST_LOOKS = 500
"""At one function's calls from one caller, on one occasion."""
_CORE, _CONFIGS = "vllm.v1.engine.core", ("vllm.config", "vllm.config.vllm")


class Observer:
    def __init__(self, board: Board) -> None:
        self.board = board
        self._roots: dict[str, str] = {}
        self._functions: dict[str, str] = {}
        self._callers = Callers(self._roots, self._functions)
        self._thread = threading.local()
        self._begin(b"")

    def _begin(self, state: bytes) -> None:
        self._state = state
        self._written: set[Fact] = set()
        self._looks: Counter[tuple[str, int]] = Counter()
        self._forms: dict[object, Form] = {}
        self._cores: set[int] = set()

    def edit_for(self, module: str, path: str) -> Edit | None:
        if module == _CORE or module in _CONFIGS:
            return self._edit_vllm
        file = self.board.roots.file_name(path)
        if file is None:
            return None
        self._roots[path] = root_of(file)
        return functools.partial(self._edit_plugin, file)

    def note_classes(self, classes: Iterable[tuple[str, type]]) -> None:
        """What they take to find, such as a worker's `get_model`, is no call of vLLM's."""
        self._thread.is_listening = True
        try:
            self._write_classes(classes)
        finally:
            self._thread.is_listening = False

    def _write_classes(self, classes: Iterable[tuple[str, type]]) -> None:
        for role, kind in set(classes):
            self._write(roles.served(role, kind, self.board.roots))

    def _edit_plugin(self, file: str, tree: ast.Module) -> None:
        for site in sites_in(tree, file):
            if isinstance(site, Function):
                probe = self._probe(site.key, functools.partial(self._on_call, site.key))
                self._functions[probe] = site.key
                instrumenting.at_start(site.node, probe)
            else:
                self._edit_guard(site)

    def _edit_guard(self, guard: Guard) -> None:
        names = {each.lineno: imported_name(each) for each in guard.imports}
        on_trying = functools.partial(self._on_trying, guard.key)
        on_catching = functools.partial(self._on_catching, guard.key, names)
        instrumenting.around(
            guard,
            on_trying=self._probe(f"try {guard.key}", on_trying),
            on_catching=self._probe(f"except {guard.key}", on_catching),
        )

    def _edit_vllm(self, tree: ast.Module) -> None:
        classes = (each for each in tree.body if isinstance(each, ast.ClassDef))
        methods = {
            f"{c.name}.{m.name}": m for c in classes for m in c.body if isinstance(m, Definition)
        }
        if node := methods.get("VllmConfig.__post_init__"):
            instrumenting.at_end(node, self._probe("config", self._on_config))
        if node := methods.get("EngineCore.__init__"):
            instrumenting.at_end(node, self._probe("core", self._on_core))
        if node := methods.get("EngineCore.add_request"):
            instrumenting.at_start(node, self._probe("add", self._on_request))

    def _probe(self, key: str, listener: Listener) -> str:
        name = instrumenting.probe_name(key)
        probes.listeners[name] = functools.partial(self._listen, name, listener)
        return name

    def _listen(self, probe: str, listener: Listener, frame: FrameType) -> None:
        if getattr(self._thread, "is_listening", False):
            return
        self._thread.is_listening = True
        try:
            if (state := self.board.state) != self._state:
                self._begin(state)
            if probe in frame.f_code.co_names:
                listener(frame)
            elif probe in self._functions and module_of(frame).startswith(_COMPILERS):
                # What is compiled as the engine starts will serve, with no Python to tell of it.
                self._write(Ran(self._functions[probe], "compiler", "", not is_loading(frame)))
        except Exception:  # an object that can't be read mustn't break the code that is watched
            pass
        finally:
            self._thread.is_listening = False

    def _write(self, fact: Fact) -> None:
        if fact not in self._written:
            self._written.add(fact)
            self.board.write(fact)

    def _on_call(self, function: str, frame: FrameType) -> None:
        look = (function, id(frame.f_back and frame.f_back.f_code))
        self._looks[look] += 1
        if self._looks[look] > _MOST_LOOKS:
            return
        call = self._callers.call_of(frame)
        ran = Ran(function, "vllm" if call.is_by_vllm else "other", call.within, is_serving=True)
        if ran not in self._written:
            is_serving = self.board.is_serving and not is_loading(frame)
            self._write(Ran(function, ran.caller, ran.within, is_serving))
            if is_serving:
                self._note_owner(frame)
        for decorator in call.decorators:
            self._write(Decorates(decorator))
        if call.is_by_vllm:
            self._note_arguments(function, frame)

    def _note_owner(self, frame: FrameType) -> None:
        """No one object leads to all the parsers and logits processors."""
        for owner in variables(frame, ["self"]).values():
            if role := roles.role_of(type(owner)):
                self._write_classes([(role, type(owner))])

    def _note_arguments(self, function: str, frame: FrameType) -> None:
        for parameter, form in forms_in(frame):
            key = (function, parameter, form.family)
            known = self._forms.get(key)
            self._forms[key] = known.widened(form) if known else form
            if self._forms[key] != known:
                self.board.write(Passed(function, parameter, str(self._forms[key])))

    def _on_trying(self, guard: str, frame: FrameType) -> None:
        self._write(Tried(guard))

    def _on_catching(self, guard: str, names: Mapping[int, str], frame: FrameType) -> None:
        _, error, trace = sys.exc_info()
        if isinstance(error, ImportError) and trace is not None:
            self._write(Fired(guard, names.get(trace.tb_lineno, "")))

    def _on_config(self, frame: FrameType) -> None:
        config = variables(frame, ["self"])["self"]
        if config.model_config is not None:  # vLLM makes one without, where it has none at hand
            self.board.write(Configured(dict(settings_of(config)), False, None))

    def _on_core(self, frame: FrameType) -> None:
        config = variables(frame, ["self"])["self"].vllm_config
        blocks = config.cache_config.num_gpu_blocks
        self.board.write(Configured(dict(settings_of(config)), True, blocks))

    def _on_request(self, frame: FrameType) -> None:
        self.board.begin_serving()
        core = variables(frame, ["self"])["self"]
        if id(core) not in self._cores:
            self._cores.add(id(core))
            self._on_core(frame)
            self._write_classes(roles.classes_of_core(core))
