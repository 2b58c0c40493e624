"""The work between pauses: reading a text, checking a draft, carrying out an answer.

Rules go first, and a model, if there is one, is asked for what they leave. Its errors are not
caught, so the thread fails and can be retried.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, TypedDict

from pydantic import BaseModel

from signoff.kit.card import (
    HAS_ERRORS,
    NOT_UNDERSTOOD,
    Answer,
    answer_of,
    approval_notice,
    edit_notice,
)
from signoff.kit.edits import Editor
from signoff.kit.form import ModelForm, form_of
from signoff.kit.hooks import Case, Data, Reading
from signoff.kit.labels import read_labels
from signoff.kit.model import current_model
from signoff.kit.replies import Intent, split_lead_in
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
    values = to_json(reading.values)
    guessed = [name for name in values if name not in reading.spans and not is_blank(values[name])]
    return Draft(
        data=data | values,
        errors={},
        notice=edit_notice(reading, data) if reading.unread else None,
        spans=reading.spans,
        producer=reading.producer,
        unsupported=guessed if reading.producer == "model" else [],
    )


class Clerk:
    """Reads, checks and amends one kind of record. `review_graph` describes the arguments.

    Call it outside the node that pauses, which runs again on each resume. With a JSON Schema in
    place of a Pydantic model, only the rules extract and edit.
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
        sure = self.read_by_rules(text, case)
        model = current_model()
        is_settled = sure.answer or not text.strip() or sure.values.keys() >= {*self.form.editable}
        if not model or is_settled or not isinstance(self.form, ModelForm):
            return sure
        if as_changes:
            rest = model.edit(self.form.model, case.data, text, today=case.today)
        else:
            rest = model.extract(self.form.model, text, today=case.today)
        return _joined(sure, rest, case.data)

    def read_by_rules(self, text: str, case: Case) -> Reading:
        own = self._extract(text, case) if self._extract else Reading()
        starts = {start for spans in own.spans.values() for start, _ in spans}
        labelled = read_labels(text, self.form, starts)
        return replace(own, values=own.values | labelled.values, spans=own.spans | labelled.spans)

    def read_edit(self, words: str, case: Case, asked: Collection[str] = ()) -> Reading:
        """The fields of `case.data` that `words` change. `asked` has the card's questions."""
        sure = self._editor(case, asked).read(words)
        model = current_model()
        if not model or not sure.unread or not isinstance(self.form, ModelForm):
            return sure
        left = "; ".join(sure.unread) if sure.values else words
        rest = model.edit(self.form.model, case.data | to_json(sure.values), left, today=case.today)
        return Reading(sure.values | rest.values, producer="model") if rest.values else sure

    def draft(self, case: Case, reading: Reading | None = None) -> Draft:
        """`case.data` with a reading's values, normalised and checked. Blanks may be left out."""
        blank = self.form.defaults() if isinstance(self.form, ModelForm) else {}
        return self._checked(draft_of(blank | case.data, reading or Reading()), case)

    def revise(self, answer: Answer, draft: Draft, case: Case) -> tuple[Intent, Draft]:
        """What an answer comes to, and the draft after it. `case.data` is not used.

        After "approve" the draft is valid and is what the reviewer saw or sent. After "edit" or
        "unclear" it must be shown again.
        """
        answer = self.hear(answer, draft, case)
        intent = answer["intent"]
        if intent != "edit" and not answer["changes"]:
            return intent, draft | {"notice": answer["notice"]}
        sent = self.amend(answer, draft, case)
        draft = self._checked(sent, case)
        if intent == "edit":
            return intent, draft
        notice = approval_notice(sent["data"], draft["data"], draft["errors"])
        return "edit" if notice else "approve", draft | {"notice": notice}

    def hear(self, answer: Answer, draft: Draft, case: Case) -> Answer:
        """The answer, read anew by the model if it is in words that the rules cannot read."""
        words, model = answer["words"], current_model()
        if not model or not words or not self._is_hard(answer, draft, case):
            return answer
        intent = model.read_reply(words, draft["data"]).intent
        if intent == "edit":
            # The reviewer's own words are applied, never the model's account of them.
            instructions = answer["edit_instructions"] or words
            return answer | {"intent": intent, "edit_instructions": instructions, "notice": None}
        if intent == "approve" and draft["errors"]:
            return answer_of("unclear", notice=HAS_ERRORS)
        return answer_of(intent, answer["note"], NOT_UNDERSTOOD if intent == "unclear" else None)

    def amend(self, answer: Answer, draft: Draft, case: Case) -> Draft:
        """The draft with an answer's changes, not yet checked."""
        old, edit = draft["data"], Reading(answer["changes"])
        if words := answer["edit_instructions"]:
            edit = self.read_edit(words, replace(case, data=old), draft["errors"])
        new = old | to_json(edit.values)
        kept = {name for name in old if new[name] == old[name]}
        return draft | {
            "data": new,
            # Neither the source nor the model answers for a value that the reviewer replaced.
            "spans": {name: at for name, at in draft["spans"].items() if name in kept},
            "unsupported": [name for name in draft["unsupported"] if name in kept],
            "notice": answer["notice"] or edit_notice(edit, old),
            "producer": draft["producer"] if edit.producer == "rules" else edit.producer,
        }

    def respelt(self, case: Case) -> Data:
        fields: Data = to_json(self._normalise(case)) if self._normalise else {}
        return fields

    def _checked(self, draft: Draft, case: Case) -> Draft:
        respelt = self.respelt(replace(case, data=draft["data"]))
        data, errors = self.form.check(draft["data"] | respelt)
        return draft | {"data": data, "errors": errors}

    def _is_hard(self, answer: Answer, draft: Draft, case: Case) -> bool:
        """Stock phrases such as "maybe" are not, nor is a reply that names or changes a field."""
        rest = split_lead_in((answer["words"] or "").rstrip("?？ "))[1]
        if not rest or answer["edit_target"]:
            return False
        if not (words := answer["edit_instructions"]):
            return answer["intent"] == "unclear"
        return (
            not self._editor(replace(case, data=draft["data"]), draft["errors"]).read(words).values
        )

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
        if isinstance(ours, list) and not data.get(name) and name in rest.spans:
            values[name] = ours + [entry for entry in rest.values[name] if entry not in ours]
            spans[name] = spans[name] + [at for at in rest.spans[name] if at not in spans[name]]
    return Reading(values, spans=spans, producer="model")
