"""The widgets of a proposal's form."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import groupby
from typing import Literal
from zlib import crc32

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.ui.base import buttons, readable, text, unseen, wording
from signoff.ui.fields import faults, read_values
from signoff.ui.fields.fields import Field, Group, Path
from signoff.ui.forms import call_arguments, drawn_from, several_calls, table
from signoff.ui.forms.drafts import DraftForm, key_of
from signoff.ui.views import changed_question, evidence, highlight, passage_view
from signoff.ui.views.passages import Passage

HALF_WIDTH_CHARACTERS = 32
HALF_WIDTH_DIGITS = 15
MAX_PILLS = 20
MAX_OPEN_ENTRIES, MAX_OPEN_FIELDS = 4, 24
"""Past either, a list's entries are folded."""
_NUMBERS = ("integer", "number", "decimal")
_TEXTS = ("text", "paragraph")


@dataclass(frozen=True)
class Box:
    """A field as it is drawn."""

    field: Field
    key: str
    cell_key: str
    doubt: str | None = None
    is_changed: bool = False

    @property
    def held(self) -> str:
        """What a box for text held when the form was last sent."""
        return str(st.session_state.get(self.key, self.field.initial))


def draw(
    form: DraftForm,
    errors: Mapping[str, str],
    doubted: Collection[int],
    only: Collection[int] | None = None,
    passages: Sequence[Passage] = (),
    save: Callable[[], None] | None = None,
) -> None:
    """`doubted` holds the positions of the fields that the source does not bear out.

    `save` stores the draft, for the button that draws a diff anew.
    """
    boxes = []
    for position, field in enumerate(form.fields):
        if (only is not None and position not in only) or field.name == call_arguments.LEAVE_OUT:
            continue
        doubt = evidence.doubt(form.item, field) if position in doubted else None
        doubt = (changed_question.note(form.item, field) if field.is_proposed else None) or doubt
        if field.is_lacking:
            doubt = "⚠ Required, and blank"
        key = key_of(form.item, position)
        boxes.append(Box(field, key, str(position), doubt, str(position) in form.boxes))
    lay_out(boxes, errors, passages=passages, save=save)


def lay_out(
    boxes: Sequence[Box],
    errors: Mapping[str, str],
    min_width: int = 165,
    passages: Sequence[Passage] = (),
    save: Callable[[], None] | None = None,
) -> None:
    placed = faults.place(errors, [box.field for box in boxes])
    texts = {box.field.path for box in boxes if box.field.kind in _TEXTS}
    by_path = {m.path: each for each in passages if each.main.path in texts for m in each.members}
    _Layout(placed, min_width, by_path, save).level(boxes, 0)
    for error in placed.alone:
        text.notice("bad", error)


@dataclass(frozen=True)
class _Layout:
    """Fields in a grid of two columns, with a grid of its own for each nested record."""

    placed: faults.Placed
    min_width: int
    passages: Mapping[Path, Passage]
    """By the path of each of their fields."""
    save: Callable[[], None] | None

    @property
    def errors(self) -> Mapping[Path, str]:
        return self.placed.at

    def level(self, boxes: Sequence[Box], depth: int) -> None:
        grid = st.grid(2, min_column_width=self.min_width)
        own = {box.field.path: box for box in boxes if len(box.field.within) == depth}
        for group, inside in _by_group(boxes, depth):
            if group:
                with grid.cell(column_span="all"):
                    (self._list if group.is_list else self._record)(group, inside, depth)
                continue
            for box in inside:
                if box.field.kind == "remove":  # It comes last, so below the grid.
                    _widget(box.field, box.key)
                elif passage := self.passages.get(box.field.path):
                    if box.field.path == passage.main.path:
                        self._passage(grid.cell(column_span="all"), passage, own)
                else:  # The browser pays for every container, so a narrow field gets none.
                    cell = grid.cell(column_span="all") if _is_wide(box.field) else grid
                    _draw_box(cell, box, self.errors.get(box.field.path))

    def _passage(self, cell: DeltaGenerator, passage: Passage, own: Mapping[Path, Box]) -> None:
        main = own[passage.main.path]
        others = [own[member.path] for member in passage.others if member.path in own]
        error = self.errors.get(main.field.path)
        if passage.kind == "change":
            with cell.container(key=f"change-{main.cell_key}", gap="xsmall"):
                self._change(passage, main, next(iter(others), None))
        elif passage.kind == "mail":
            mail = cell.container(key=f"mail-{main.cell_key}")
            head = mail.container(key=f"mail_head-{main.cell_key}", gap="xxsmall")
            for box in others:
                as_text = _wrapping if _is_wide(box.field) else None
                _draw_box(head, box, self.errors.get(box.field.path), as_text)
            body = mail.container(key=f"mail_body-{main.cell_key}")
            _draw_box(body, main, error, partial(_code, passage) if passage.language else _wrapping)
        else:
            _draw_box(cell, main, error, partial(_code, passage))

    def _change(self, passage: Passage, new: Box, old: Box | None) -> None:
        """The diff is of what the boxes held when it was drawn, and says so once they differ."""
        texts = {box.key: box.held for box in (old, new) if box and box.field.kind in _TEXTS}
        proposed = passage.others[0].value, passage.main.value
        held = texts.get(old.key, proposed[0]) if old else proposed[0], new.held
        before, after = map(read_values.with_line_ends_of, proposed, held)
        is_edited = (before, after) != proposed
        note = "with your changes" if is_edited else "as proposed"
        shows = "an earlier version of your changes" if is_edited else drawn_from.PROPOSAL
        diff = passage_view.change(passage, before, after, note)
        text.show(drawn_from.view(texts, drawn_from.outdated(shows), diff, css="so-change"))
        code = partial(_code, replace(passage, kind="code"))
        _draw_box(st.container(), new, self.errors.get(new.field.path), code)
        if self.save:
            key, icon = f"redraw-{crc32(new.key.encode()):x}", ":material/difference:"
            buttons.submit("Show my changes in the diff", self.save, key=key, icon=icon)
        if old:
            error = self.errors.get(old.field.path)
            # As a record's, its key keeps the shortcut for editing from opening it.
            with st.expander(
                "Change the text that is replaced",
                expanded=bool(error or old.doubt or old.is_changed),
                key=f"old_record-{crc32(old.key.encode()):x}",
                type="compact",
            ):
                _draw_box(st.container(), old, error, code)

    def _list(self, group: Group, boxes: Sequence[Box], depth: int) -> None:
        if (first := boxes[0]).field.kind == "table":
            cells = [table.Cell(box.field, box.cell_key, box.doubt) for box in boxes[1:]]
            table.draw(first.field, first.key, cells, self.placed)
            return
        entries = _by_group(boxes, depth + 1)
        count = sum(entry is not None and entry.start is None for entry, _ in entries)
        size = sum(box.field.is_proposed for box in boxes)
        is_folded = count > MAX_OPEN_ENTRIES or (count > 1 and size > MAX_OPEN_FIELDS)
        with st.container(gap="xsmall"):
            title = text.tag("div", group.label, css="so-list-title")
            text.show(title, _fault(self.errors.get(group.path)))
            for entry, inside in entries:
                assert entry is not None
                self._record(entry, inside, depth + 1, fold=is_folded)

    def _record(self, group: Group, boxes: Sequence[Box], depth: int, fold: bool = False) -> None:
        """Whatever needs a look is never folded away."""
        is_new = group.start is not None
        has_fault = any(path[: len(group.path)] == group.path for path in self.errors)
        needs_look = has_fault or any(box.doubt or box.is_changed for box in boxes)
        name = group.label.rpartition(" › ")[2]
        gist = group.gist if group.is_entry else ()
        gist = (group.title,) if group.title and is_new else gist
        words = [f"Add {name}" if is_new else name, *(text.clip(each, 40) for each in gist)]
        key = crc32(boxes[0].key.encode())  # No selector must take the group's key for a field's.
        with st.expander(
            " · ".join(map(text.label, words)),
            expanded=needs_look or not (fold or is_new),
            key=f"{'new_record' if is_new else 'record'}-{depth}-{key:x}",
            icon=":material/add:" if is_new else None,
        ):
            if group.path in self.errors:
                text.show(_fault(self.errors[group.path]))
            self.level(boxes, depth + 1)


def _by_group(boxes: Sequence[Box], depth: int) -> list[tuple[Group | None, list[Box]]]:
    runs = groupby(boxes, lambda box: next(iter(box.field.within[depth:]), None))
    return [(group, list(inside)) for group, inside in runs]


def _fault(error: str | None) -> text.Html | None:
    return text.tag("div", error, css="so-fault", role="alert") if error else None


def leaving_out(form: DraftForm, call: int = 0) -> None:
    """Folded away until it is used. `call` is as in `Field.call`."""
    for position, field in enumerate(form.fields):
        if (field.name, field.call) == (call_arguments.LEAVE_OUT, call):
            is_used = str(position) in form.boxes
            with st.expander("Leave an argument out", expanded=is_used, type="compact"):
                choose = _widget if len(field.options) > MAX_PILLS else _pills
                choose(field, key_of(form.item, position))
                text.muted("For those that you choose, the tool uses its own default.")


def _pills(field: Field, key: str) -> None:
    names = [text.label(wording.field_name(name)) for name in field.options]
    st.pills(
        field.label,
        range(len(names)),
        selection_mode="multi",
        format_func=names.__getitem__,
        key=key,
        label_visibility="collapsed",
    )


def _draw_box(
    cell: DeltaGenerator, box: Box, error: str | None, as_text: Callable[[Box], None] | None = None
) -> None:
    """`as_text` draws the box, if its field is a text."""
    field, doubt = box.field, box.doubt
    note = _unseen_in(field)
    # A box that moves into a new one loses what is being typed, and numbers are often refused.
    if error or doubt or note or field.kind in _NUMBERS:
        look = "faulty" if error else "doubted" if doubt else "sound"
        cell = cell.container(key=f"{look}-{box.cell_key}", gap="xxsmall")
    with cell:
        if as_text and field.kind in _TEXTS:
            as_text(box)
        else:
            _widget(field, box.key)
        if error:
            text.show(_fault(error))
        elif doubt:
            text.show(doubt, css="so-doubt")
        if note:
            text.show(note)


def _unseen_in(field: Field) -> text.Html | None:
    """A box cannot show them, so the lines that hold one stand below it."""
    held = field.initial
    if field.kind == "fixed" or not (isinstance(held, str) and text.has_unseen(held)):
        return None
    lines = "\n".join(filter(text.has_unseen, re.split(r"\r?\n", held)))
    lead = text.tag("div", "⚠ As proposed, it holds invisible characters:", css="so-doubt")
    return text.tag("div", lead, highlight.draw(lines, None), css="so-holds-unseen")


def _wrapping(box: Box) -> None:
    """On a phone, one line would cut a command, or a mail's last recipient."""
    hint = _hint(box.field)
    st.text_area(text.label(box.field.label), key=box.key, placeholder=hint, height="content")


def _code(passage: Passage, box: Box) -> None:
    """A monospaced box, over which its text lies in colour until it is being changed."""
    with st.container(key=f"code-{box.cell_key}"):
        _wrapping(box)
        if passage.kind != "patch" and len(box.held) > highlight.MAX_CHARACTERS:
            return
        language = text.tag("div", passage_view.language_of(passage))
        drawn = passage_view.body(passage, box.held)
        st.html(drawn_from.view({box.key: box.held}, language, drawn, css="so-cover").markup)


def _hint(field: Field) -> str | None:
    """A placeholder is not Markdown."""
    return field.hint and unseen.spelt(text.clip(str(field.hint), 100))


def _is_wide(field: Field) -> bool:
    long = isinstance(field.value, str) and len(field.value) > HALF_WIDTH_CHARACTERS
    if field.kind in _NUMBERS:  # No digit may be out of sight.
        long = len(str(field.value)) > HALF_WIDTH_DIGITS
    is_words = field.name == several_calls.WORDS
    return long or is_words or field.kind in ("paragraph", "json", "choice")


def _widget(field: Field, key: str) -> None:
    label = text.label(field.label)
    hint = _hint(field)
    absent = hint if field.value is None else None
    indexes = range(len(field.options))

    def option(index: int) -> str:
        return unseen.spelt(readable.words(field.options[index]))

    match field.kind:
        case "fixed":
            name, why = (text.tag("div", each) for each in (field.label, "It cannot be changed."))
            text.show(name, readable.draw(field.value), why, css="so-fixed")
        case "text" | "link" | "decimal" | "integer" | "number":
            hint = hint or ("https://" if field.kind == "link" else None)
            st.text_input(label, key=key, placeholder=hint, autocomplete="off")
        case "paragraph":
            height: Literal["content", 96] = "content" if field.value else 96  # measuring is slow
            st.text_area(label, key=key, placeholder=hint, height=height)
        case "lines":
            st.text_area(label, key=key, height="content", placeholder=absent or "One on each line")
        case "json":
            st.text_area(label, key=key, height="content", placeholder=absent or "JSON")
        case "date":
            st.date_input(label, None, date.min, date.max, key=key, format="YYYY-MM-DD")
        case "switch" | "remove":
            st.checkbox(label, key=key)
        case "one":
            st.selectbox(label, indexes, None, option, key=key, placeholder=absent)
        case "choice":
            st.radio(label, indexes, index=None, format_func=option, key=key, horizontal=True)
        case "many":
            st.multiselect(label, indexes, format_func=option, key=key, placeholder=absent)
