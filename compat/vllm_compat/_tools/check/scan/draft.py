"""A `ScannedModule` while it is being written."""

from collections import defaultdict

from ...index.model.entries import Entry
from ..model.knowledge.calls import Known
from ..model.terms import Attr, Term
from ..model.uses import (
    Attempt,
    AttributeUses,
    CallUse,
    CallUses,
    ClassDefinition,
    Header,
    ImportUse,
    Indexing,
    Indexings,
    ListedFlag,
    Marked,
    MethodDefinition,
    Operand,
    Place,
    ScannedModule,
    Silencer,
    Site,
    Store,
    TableRow,
    TextUse,
    Unpacking,
)
from .inert import InertTerms


class Draft:
    def __init__(self, name: str, inert: InertTerms) -> None:
        self.name, self.inert = name, inert
        self.table: dict[str, Entry] = {}
        self.stars: list[str] = []
        self.results: dict[str, Term] = {}
        self.failures: dict[str, Term] = {}
        self.assigned: dict[str, list[Term]] = defaultdict(list)
        self.units: dict[str, Site] = {}
        self.mentions: dict[str, dict[Site, None]] = defaultdict(dict)
        self.called: set[str] = set()
        self.aliases: list[tuple[str, str]] = []
        """Each name that `from ... import ... as` binds, with the imported one."""
        self.functions: dict[str, Place] = {}
        self.classes: dict[str, ClassDefinition] = {}
        self.methods: dict[str, list[MethodDefinition]] = defaultdict(list)
        self.headers: dict[str, Header] = {}
        self.class_variables: dict[str, tuple[TextUse, ...]] = {}
        self.imports: list[ImportUse] = []
        self.variables: list[TextUse] = []
        self.addresses: list[TextUse] = []
        self.starred: list[TextUse] = []
        self.attributes: dict[Attr, list[Place]] = defaultdict(list)
        self.calls: dict[Term, list[CallUse]] = defaultdict(list)
        self.known_calls: dict[str, list[CallUse]] = defaultdict(list)
        self.stores: dict[str, list[Store]] = defaultdict(list)
        self.unpackings: list[Unpacking] = []
        self.indexings: dict[Term, list[Indexing]] = defaultdict(list)
        self.rows: list[TableRow] = []
        self.settings: list[TableRow] = []
        self.operands: list[Operand] = []
        self.injected: set[str] = set()
        self.flags: list[TextUse] = []
        self.listed_flags: list[ListedFlag] = []
        self.launchers: set[str] = set()
        self.attempts: list[Attempt] = []
        self.request_fields: list[TextUse] = []

    def add_call(self, call: CallUse, known: Known | None) -> None:
        if not self.inert[call.function]:
            self.calls[call.function].append(call)
        if known is not None:
            self.known_calls[known.name].append(call)

    def finish(
        self, names: dict[str, Term], silencers: list[Silencer], marks: list[Marked]
    ) -> ScannedModule:
        alike: dict[tuple[Site, ...], tuple[Site, ...]] = {}  # many names are used just together
        sites = (alike.setdefault(each, each) for each in map(tuple, self.mentions.values()))
        return ScannedModule(
            name=self.name,
            table=self.table,
            names=names,
            stars=tuple(self.stars),
            results=self.results,
            failures=self.failures,
            assigned=dict(self.assigned),
            units=self.units,
            mentions=dict(zip(self.mentions, sites, strict=True)),
            called=frozenset(
                self.called | {name for alias, name in self.aliases if alias in self.called}
            ),
            functions=self.functions,
            classes=self.classes,
            methods=dict(self.methods),
            headers=self.headers,
            class_variables=self.class_variables,
            imports=self.imports,
            variables=self.variables,
            addresses=self.addresses,
            starred=self.starred,
            attributes=[AttributeUses(attr, tuple(uses)) for attr, uses in self.attributes.items()],
            calls=[CallUses(function, tuple(uses)) for function, uses in self.calls.items()],
            known_calls=dict(self.known_calls),
            stores=dict(self.stores),
            unpackings=self.unpackings,
            indexings=[Indexings(*pair) for pair in self.indexings.items()],
            rows=self.rows,
            settings=self.settings,
            silencers=silencers,
            marks=marks,
            operands=self.operands,
            injected=frozenset(self.injected),
            flags=self.flags,
            listed_flags=self.listed_flags,
            launchers=frozenset(self.launchers),
            attempts=self.attempts,
            request_fields=self.request_fields,
        )
