"""The work between pauses: reading a text, checking a draft, carrying out an answer.

Rules go first, and a model, if there is one, is asked for what they leave. Its errors are not
caught, so the thread fails and can be retried.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, TypedDict

from pydantic import BaseModel

from signoff.domain.documents import NO_TEXT
from signoff.kit.card import NOT_UNDERSTOOD, Answer, answer_of, approval_notice, edit_notice
from signoff.kit.edits.editor import Editor
from signoff.kit.edits.labels import read_labels
from signoff.kit.form import ModelForm, form_of
from signoff.kit.hooks import Case, Data, Reading
from signoff.kit.model.reader import current_model
from signoff.kit.parsing.replies import Intent, read_reply
from signoff.kit.scans import scanned_pages
from signoff.kit.spans import are_records, still_true
from signoff.kit.values import is_blank, to_json


class Draft(TypedDict):
    """A proposal and what its card says about it, in JSON values."""

    data: Data
    errors: dict[str, str]
    notice: str | None
    spans: dict[str, list[list[int]]]
    producer: str
    unsupported: list[str]
    """The fields that a model gave and the source does not bear out."""


def draft_of(data: Data, reading: Reading) -> Draft:
    """`data` with a reading's values, not yet checked."""
    return Draft(
        data=data | to_json(reading.values),
        errors={},
        notice=edit_notice(reading, data) if reading.unread else None,
        spans={name: at for name, at in reading.spans.items() if at},
        producer=reading.producer,
        unsupported=_guessed(reading),
    )


class Clerk:
    """Reads, checks and amends one kind of record. `review_graph` describes the arguments.

    Call it outside the node that pauses, which runs again on each resume. With a JSON Schema in
    place of a Pydantic model, only the rules read a text.
    """

    def __init__(
        self,
        schema: type[BaseModel] | Mapping[str, Any],
        *,
        aliases: Mapping[str, str] | None = None,
        extract: Callable[[str, Case], Reading] | None = None,
        edit: Callable[[str, str | None, Case], Reading] | None = None,
        normalise: Callable[[Case], Data] | None = None,
    ) -> None:
        self.form = form_of(schema, aliases)
        self._extract, self._edit, self._normalise = extract, edit, normalise

    def read(self, text: str, case: Case, *, as_changes: bool = False) -> Reading:
        """What `text` says of a record, or with `as_changes`, what it changes in `case.data`."""
        if text == NO_TEXT:
            return self._read_scan(case)
        sure = self.read_by_rules(text, case)
        model = current_model()
        is_settled = sure.answer or not text.strip() or sure.values.keys() >= {*self.form.editable}
        if not model or is_settled or not isinstance(self.form, ModelForm):
            return sure
        if as_changes:
            rest = model.edit(self.form, case.data, text, today=case.today)
        else:
            rest = model.extract(self.form.model, text, today=case.today)
        return _joined(sure, rest, case.data)

    def read_by_rules(self, text: str, case: Case) -> Reading:
        own = self._extract(text, case) if self._extract else Reading()
        if own.has_labels:
            return own
        # Only where a field begins: a list's later entries must not cut its label short.
        starts = {min(spans)[0] for spans in own.spans.values() if spans}
        labelled = read_labels(text, self.form, starts)
        if labelled.values and not own.values:
            return replace(labelled, answer=own.answer)
        return replace(own, values=own.values | labelled.values, spans=own.spans | labelled.spans)

    def read_edit(self, words: str, case: Case, asked: Collection[str] = ()) -> Reading:
        """The fields of `case.data` that `words` change. `asked` has the card's questions."""
        sure = self._editor(case, asked).read(words)
        model = current_model()
        if not model or not sure.unread:
            return sure
        left = "; ".join(sure.unread) if sure.values else words
        rest = model.edit(self.form, case.data | to_json(sure.values), left, today=case.today)
        if not rest.values:
            return sure
        # The model saw the rules' changes, so its lists include them.
        spans = {**{name: [] for name in sure.values if name not in rest.values}, **rest.spans}
        return replace(rest, values=sure.values | rest.values, spans=spans)

    def draft(self, case: Case, reading: Reading | None = None) -> Draft:
        """`case.data` with a reading's values, normalised and checked. Blanks may be left out."""
        blank = self.form.defaults() if isinstance(self.form, ModelForm) else {}
        return self._checked(draft_of(blank | case.data, reading or Reading()), case)

    def revise(
        self, answer: Answer, draft: Draft, case: Case, edit: Reading | None = None
    ) -> tuple[Intent, Draft]:
        """What an answer comes to, and the draft after it. `case.data` is not used.

        After "approve" the draft is valid and is what the reviewer saw or sent. After "edit" or
        "unclear" it must be shown again. Give `edit` if you have read the answer's words yourself.
        """
        answer = answer_of("edit") if edit else self.hear(answer, draft, case)
        intent = answer["intent"]
        if intent != "edit" and not answer["changes"]:
            return intent, draft | {"notice": answer["notice"]}
        sent = self.amend(answer, draft, case, edit)
        draft = self._checked(sent, case)
        if intent == "edit":
            return intent, draft
        notice = approval_notice(sent["data"], draft["data"], draft["errors"])
        return "edit" if notice else "approve", draft | {"notice": notice}

    def hear(self, answer: Answer, draft: Draft, case: Case) -> Answer:
        """The answer, read anew by the model if it is in words that the rules cannot read."""
        words, model = answer["words"], current_model()
        if not model or not words or not self._is_hard(words, draft, case):
            return answer
        reply = model.read_reply(words, draft["data"])
        if reply.intent != "edit":
            return answer_of("unclear", notice=reply.notice or NOT_UNDERSTOOD)
        return answer | {
            "intent": "edit",
            "edit_instructions": reply.edit_instructions or words,
            "notice": None,
        }

    def amend(self, answer: Answer, draft: Draft, case: Case, edit: Reading | None = None) -> Draft:
        """The draft with an answer's changes, not yet checked."""
        old, edit = draft["data"], edit or Reading(answer["changes"])
        if words := answer["edit_instructions"]:
            edit = self.read_edit(words, replace(case, data=old), draft["errors"])
        new = old | to_json(edit.values)
        kept = {name for name in old if new[name] == old[name]}
        still = [name for name in draft["unsupported"] if name in kept]
        return {
            **draft,
            "data": new,
            # Neither the source nor the model answers for a value that the reviewer replaced.
            "spans": still_true(draft["spans"], old, new),
            "unsupported": still + [name for name in _guessed(edit) if name not in kept],
            "notice": answer["notice"] or edit_notice(edit, old),
            "producer": draft["producer"] if edit.producer == "rules" else edit.producer,
        }

    def respelt(self, case: Case) -> Data:
        fields: Data = to_json(self._normalise(case)) if self._normalise else {}
        return fields

    def _read_scan(self, case: Case) -> Reading:
        model = current_model()
        if model and isinstance(self.form, ModelForm) and (pages := scanned_pages.get()()):
            return model.extract_from_pictures(self.form.model, pages, today=case.today)
        return Reading()

    def _checked(self, draft: Draft, case: Case) -> Draft:
        respelt = self.respelt(replace(case, data=draft["data"]))
        data, errors = self.form.check(draft["data"] | respelt)
        return {**draft, "data": data, "errors": errors}

    def _is_hard(self, words: str, draft: Draft, case: Case) -> bool:
        """Whether the rules neither know what kind of reply it is, nor find a change in it."""
        reply = read_reply(words, self.form.names)
        if reply.sure or not reply.edit_instructions:
            return not reply.sure
        editor = self._editor(replace(case, data=draft["data"]), draft["errors"])
        return not editor.read(reply.edit_instructions).values

    def _editor(self, case: Case, asked: Collection[str]) -> Editor:
        if not (read := self._edit):
            return Editor(self.form, case.data, asked)
        return Editor(self.form, case.data, asked, lambda words, name: read(words, name, case))


def _joined(sure: Reading, rest: Reading, data: Data) -> Reading:
    """The rules' values, and the model's for the other fields."""
    values = rest.values | sure.values
    # A field with no spans is unsupported, which a value of the rules never is.
    spans = rest.spans | {name: sure.spans.get(name, []) for name in sure.values}
    for name, ours in sure.values.items():
        # Rules are sure of the entries they find, not that a new list has no others.
        if not isinstance(ours, list) or data.get(name) or name not in rest.values:
            continue
        if ours and are_records(ours):
            # Two readings of one row seldom agree to the letter, and joining would count it twice.
            values[name] = rest.values[name]
            del spans[name]
            spans |= {name: rest.spans[name]} if name in rest.spans else {}
        elif name in rest.spans:
            values[name] = ours + [entry for entry in rest.values[name] if entry not in ours]
            spans[name] = spans[name] + [at for at in rest.spans[name] if at not in spans[name]]
    cells = {path: at for path, at in sure.spans.items() if path not in sure.values}
    spans |= still_true(cells, to_json(sure.values), to_json(values))
    unread = rest.unread if sure.unread or not sure.values else []
    return Reading(values, spans=spans, unread=unread, producer="model")


def _guessed(reading: Reading) -> list[str]:
    if reading.producer != "model":
        return []
    given = reading.values.items()
    return [name for name, value in given if name not in reading.spans and not is_blank(value)]
