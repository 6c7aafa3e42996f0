"""One file's edits: the merge of each copy, its imports, and its mark."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..check.ask.document import Document, with_edits
from ..check.model.marks import CopyMark, rewritten
from ..check.model.spans import Edit
from .backend import Backend
from .calls import doubts_of_arguments, doubts_of_calls, public_methods
from .drafts import Doubt, Draft, conflict, count_conflicts, in_order, line_edits
from .finding import Copy
from .importing import Importer, waiting_for_the_call
from .members import doubts_of_members
from .needs import Namer, Needs
from .results import Entry, State


class Editor:
    def __init__(
        self, document: Document, module: str, package: str, backend: Backend, new: str
    ) -> None:
        self._document, self._module, self._package = document, module, package
        self._backend, self._new, self._label = backend, new, f"vLLM {new}"
        self._importer = Importer(document)

    def synced(self, copies: Sequence[Copy]) -> tuple[list[Entry], list[Edit]]:
        entries, edits = [], list[Edit]()
        for copy in copies:
            own = copy.own
            text, entry = self._merged(copy, copies)
            if copy.mark and copy.mark.span.line >= own.document.text.count("\n", 0, own.start) + 1:
                # One in the heading can't be a conflict of its own, so it waits for a person.
                text = text if entry.num_conflicts else rewritten(text, self._new_mark(copy))
            elif not copy.may_be_older:
                edits.append(self._marking(copy, entry))
            edits += line_edits(own.start, own.document.text[own.start : own.end], text)
            entries.append(entry)
        return entries, in_order([*self._importer.edits(), *edits])

    def _merged(self, copy: Copy, copies: Sequence[Copy]) -> tuple[str, Entry]:
        own, entry = copy.own, copy.entry
        if not copy.has_moved_on:
            return own.text, entry
        merged = copy.merged(self._label)
        if merged.text == own.text:
            return own.text, entry
        draft = Draft(own.text, merged.text)
        needs = self._needs(copy, copies, draft)
        if doubts := [*needs.doubts, *self._doubts(copy, copies, draft)]:
            # The merge knows what else must then be in the conflict.
            merged = copy.merged(self._label, draft.doubted_lines(doubts))
            draft = Draft(own.text, merged.text)
            needs = self._needs(copy, copies, draft)
        return self._completed(copy, copies, draft, needs)

    def _needs(self, copy: Copy, copies: Sequence[Copy], draft: Draft) -> Needs:
        backend = self._backend
        of_self = backend.classes_of_self(self._module, copy.own)
        return Namer(
            copy,
            draft,
            package=self._package,
            backend=backend,
            copies=copies,
            added=self._importer.added,
            is_within_its_class=any(copy.new.cls in backend.mro(each) for each in of_self),
        ).needs()

    def _completed(
        self, copy: Copy, copies: Sequence[Copy], draft: Draft, needs: Needs
    ) -> tuple[str, Entry]:
        backend, importer = self._backend, self._importer
        # Then the original's module has been loaded by the time that the copy is defined.
        is_heir = copy.new.cls in backend.mro(backend.class_of(self._module, copy.own))
        edits, notes = list[Edit](), list(copy.entry.notes)
        for wanted, uses in needs.imports.items():
            if importer.add_if_harmless(copy, wanted, is_heir=is_heir):
                continue
            if waiting := waiting_for_the_call(draft, wanted, uses):
                edits += waiting
            else:
                importer.add(copy, wanted)
                notes.append(f"{wanted.module} is now loaded when this is defined.")
        doubts = [*needs.doubts, *self._doubts(copy, copies, draft)]
        conflicts = draft.conflicts_for(doubts, self._label)
        edits += [*conflicts, *_quoting(draft, needs.to_quote)]
        notes += [each.reason for each in doubts]
        text = with_edits(draft.text, in_order(edits))
        num_conflicts = count_conflicts(text)
        return text, replace(
            copy.entry,
            state=State.CONFLICT if num_conflicts else State.MERGED,
            num_conflicts=num_conflicts,
            imported=tuple(each.line for each in needs.imports),
            notes=tuple(notes),
        )

    def _doubts(self, copy: Copy, copies: Sequence[Copy], draft: Draft) -> Iterator[Doubt]:
        own, backend = copy.own, self._backend
        yield from doubts_of_members(copy, draft, backend, self._module)
        if backend.is_used(own):
            merged = draft.definition
            for before, after in public_methods(own, merged) if own.is_class else [(own, merged)]:
                if not backend.ties(self._module, before):
                    yield from doubts_of_calls(before, after)
        synced = {each.own for each in copies}
        for method in own.owner.inner if own.owner else ():
            if method not in synced:
                yield from doubts_of_arguments(own, draft, f"self.{method.node.name}")

    def _new_mark(self, copy: Copy) -> CopyMark:
        return CopyMark(copy.new.address, self._new)

    def _marking(self, copy: Copy, entry: Entry) -> Edit:
        """Beside a conflict the mark is one too, so whoever keeps their side keeps its base."""
        document, own = self._document, copy.own
        if copy.mark:
            start = document.start_of_line(copy.mark.span.line)
            end = document.next_line_start(start)
            old = f"{document.rest_of_line(start)}\n"
        else:
            start = end = own.start
            old = f"{own.indentation}{CopyMark(copy.base.address, str(entry.base)).comment()}\n"
        new = rewritten(old, self._new_mark(copy))
        return Edit(start, end, conflict(old, new, self._label) if entry.num_conflicts else new)


def _quoting(draft: Draft, annotations: Sequence[ast.expr]) -> Iterator[Edit]:
    for each in annotations:
        text = ast.unparse(each)
        start, end = draft.document.start(each), draft.document.end(each)
        quoted = repr(text) if '"' in text or "\\" in text else f'"{text}"'
        yield Edit(draft.offset(start), draft.offset(end), quoted)
