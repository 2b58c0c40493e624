"""Puts a case's question before a real desk."""

from contextlib import contextmanager

from signoff import Desk, InvalidAnswer
from signoff.formats import plain
from tests.node_analysis.nodes_base import NO_REFUSAL

REFUSALS = ["no", "No", " NO. ", "n", "false", "False", "cancel", "CANCEL", "reject", False]
REFUSALS += [{"approved": False}, {"approved": "no"}, {"action": "reject"}, {"decision": "no"}]
REFUSALS += ["Do not approve"]


class Asking:
    def __init__(self, desk, case):
        self.desk, self.case, self._item = desk, case, None

    @property
    def item(self):
        """The question, on a thread that has had no answer to it."""
        if self._item is None:
            thread = self.desk.wait(self.desk.submit("case", self.case.input).id)
            for answer in self.case.before:
                thread = self._answer(thread.items[0], answer)
            (self._item,) = thread.items
        return self._item

    def acts(self, answer, action="reply"):
        """Whether the guarded action runs. None if the desk does not take the answer."""
        try:
            thread = self._answer(self.item, answer, action)
        except InvalidAnswer:
            return None
        self._item, decision = None, self.decision
        for later in self.case.after:
            thread = self._answer(thread.items[0], later) if thread.items else thread
        self.decision, self.failed = decision, thread.status == "failed"
        return self.case.acted(thread.values)

    def _answer(self, item, answer, action="reply"):
        self.decision = self.desk.decide(item.id, action, answer, by="lee")
        return self.desk.wait(item.thread_id)

    def pressed(self, choice, written=None):
        """What the choice's button sends, with the form as it starts but for what is written."""
        held = plain.starts(self.item.form)
        if choice["value"] == {plain.FIELD: "answer"}:
            return plain.filled(choice, held | {"answer": written})
        return plain.filled(choice, held | _flat(written))

    def misfit(self):
        """How the controls fall short of those that the case calls for, if they do."""
        case, choices, form = self.case, self.item.choices, plain.starts(self.item.form)
        for wanted, acts in ((case.yes, True), (case.no, False)):
            sent = [self.pressed(choice, wanted) for choice in choices]
            if wanted is not NO_REFUSAL and not any(
                self.acts(each) is acts and not self.failed for each in sent
            ):
                return f"nothing does what {wanted!r} does"
        if case.start is not None and not _starts_from(form, case.start):
            return "it does not start from the proposal"
        return _lacking(case.controls, [choice["value"] for choice in choices], self.item.form)


def _lacking(control, values, form):
    fields = (form or {}).get("properties", {})
    kinds = {fields[v[plain.FIELD]]["type"] for v in values if _is_field(v)}
    match control and control.kind:
        case None:
            return None
        case "either":
            found = [_lacking(part, values, form) for part in control.parts]
            return None if None in found else found[0]
        case "form" if "object" in kinds:
            return None
        case "form":
            records = [value for value in values if isinstance(value, dict)]
            parts = ((c, [r[key] for r in records if key in r]) for key, c in control.keys.items())
            return next(filter(None, (_lacking(*part, form) for part in parts)), None)
        case "words":
            given = {value.lower() for value in values if isinstance(value, str)}
            left = given - {word.lower() for button in control.words for word in button}
            has_all = all(given & {word.lower() for word in button} for button in control.words)
            fits = has_all and (left or "string" in kinds or not control.has_other)
        case "yes/no":
            buttons = [value for value in values if value is None or isinstance(value, bool)]
            fits = len(set(buttons)) > 1 or "boolean" in kinds
        case "echo":
            fits = any(isinstance(value, str) for value in values)
        case _:
            types = {"text": {"string"}, "number": {"number", "integer"}, "list": {"array"}}
            fits = kinds & types[control.kind]
    return None if fits else f"it has no {control.kind} control"


def _starts_from(form, start):
    return start in form.values() or (isinstance(start, dict) and start.items() <= form.items())


def _is_field(value):
    return isinstance(value, dict) and plain.FIELD in value


def _flat(value):
    found = dict(value) if isinstance(value, dict) else {}
    return found | {k: v for entry in found.values() for k, v in _flat(entry).items()}


@contextmanager
def asking(case, folder, **options):
    with Desk.open(folder / "signoff.db", {"case": case.build()}, workers=1, **options) as desk:
        yield Asking(desk, case)
