"""The New page's form, and the way from its buttons to the resulting item or answer."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.catalog import input_check
from signoff.desk.user import UserDesk
from signoff.domain.workflows import Workflow
from signoff.errors import InvalidInput
from signoff.files import documents
from signoff.ui.base import links, text, wording
from signoff.ui.fields import read_values
from signoff.ui.fields.faults import about
from signoff.ui.forms.graph_input import Inputs
from signoff.ui.review import navigation

_IDS, _REFUSED = "submitted", "refused"
_CONTEXT = "context."


@dataclass(frozen=True)
class Entered:
    words: str
    owner: str | None
    context: Inputs
    file: tuple[str, bytes] | None = None
    more: Inputs | None = None
    as_json: bool = False


def ask(user: UserDesk, workflow: Workflow) -> tuple[Entered | None, DeltaGenerator]:
    """Draws the form. Returns what was just submitted, if anything, and where its result goes."""
    input_schema, context_schema = user.schemas(workflow.name)
    more = Inputs.of(f"in-{workflow.name}", input_schema, without=["messages"])
    context = Inputs.of(f"context-{workflow.name}", context_schema, without=["owner", "today"])
    as_json = not (workflow.takes_text or more.fields)
    if more.fields:
        as_json = st.toggle("Give the input as JSON", key=f"json-{workflow.name}")
    refused: InvalidInput | None = st.session_state.pop(_REFUSED, None)
    faults = refused.fields if refused else {}
    of_context = {p.removeprefix(_CONTEXT): f for p, f in faults.items() if p.startswith(_CONTEXT)}
    of_input = {path: fault for path, fault in faults.items() if not path.startswith(_CONTEXT)}
    # The examples are in the form, so that they go with an owner who is still being typed.
    with st.form("new", border=False, enter_to_submit=False):
        words = ""
        if as_json or workflow.takes_text:
            words = st.text_area(
                "Input, as a JSON object" if as_json else "Your text",
                key=f"input-{workflow.name}",
                placeholder=next(iter(workflow.examples), None),
                height=130,
            )
        if more.fields and not as_json:
            is_open = bool(of_input) or any(field.is_lacking for field in more.fields)
            with st.expander("More input", is_open) if workflow.takes_text else st.container():
                more.draw(of_input)
        if context.fields:
            text.section("Context")
            context.draw(of_context)
        upload = workflow.document and st.file_uploader(
            text.label(f"Or a {workflow.document} as a PDF, image, Word or text file"),
            type=documents.SUFFIXES,
            max_upload_size=documents.MAX_FILE_BYTES // 10**6,
        )
        whose = workflow.default_owner or "Whose records this is about"
        look: dict[str, Any] = {"placeholder": whose, "width": 280, "persist_state": "session"}
        owner = st.text_input("Owner", key="for", **look).strip() or None
        entered = None
        if st.form_submit_button("Submit", type="primary", icon=":material/send:"):
            file = (upload.name, upload.getvalue()) if upload else None
            entered = Entered(words, owner, context, file, None if as_json else more, as_json)
        answer = st.container()
        if refused and not entered:
            with answer:
                text.notice("bad", "Not submitted.", str(refused))
        if example := _examples(workflow):
            beside = more if workflow.takes_text and not as_json else None
            entered = Entered(example, owner, context, None, beside, not workflow.takes_text)
    if entered is None:
        st.session_state.pop(_IDS, None)
    return entered, answer


def _examples(workflow: Workflow) -> str | None:
    if workflow.examples:
        text.section("Or try an example")
    with st.container(gap="xsmall", key="examples"):
        clicked = [
            example
            for position, example in enumerate(workflow.examples)
            if st.form_submit_button(text.label(example), key=f"ex-{position}", width="stretch")
        ]
    return next(iter(clicked), None)


def start(user: UserDesk, workflow: Workflow, entered: Entered) -> None:
    """Start a thread, and go to its first question, or show how it ended."""
    # Both halves of a double click name the same thread, and a known thread is not started again.
    ids: dict[object, str] = st.session_state.setdefault(_IDS, {})
    try:
        file = _file(entered)
        given = _input(user, workflow, entered, file.text if file else entered.words)
        context, kept = _context(entered.context), file if file and file.attachment else None
        request = repr([workflow.name, given, entered.owner, context, kept])
        thread_id = ids.setdefault(request, str(uuid4()))
        settings: dict[str, Any] = {"owner": entered.owner, "context": context, "document": kept}
        user.submit(workflow.name, given, thread_id=thread_id, **settings)
    except InvalidInput as error:
        # The fields have been drawn already, and are marked when they are drawn again.
        st.session_state[_REFUSED] = _at_fields(error, entered)
        st.rerun()
    thread = navigation.settle(user, thread_id)
    if thread.items:
        links.go(links.REVIEW, item=thread.items[0].id)
    if thread.status == "failed" or not user.sees_thread(thread.id):
        links.go(links.THREADS, thread=thread.id)
    ids.clear()  # Asking the same again should give a fresh answer.
    text.notice("info", "Nothing to review.", user.history(thread.id)[-1].text)
    links.onward(links.THREADS, "Open the thread", thread=thread.id)


def _at_fields(error: InvalidInput, entered: Entered) -> InvalidInput:
    """With only the faults that the form has a place for. The others stay in its sentence."""
    placed: dict[str, str] = {}
    unplaced = []
    for path, fault in error.fields.items():
        prefix = _CONTEXT if path.startswith(_CONTEXT) else ""
        inputs, own = entered.context if prefix else entered.more, path.removeprefix(prefix)
        if not inputs or not about({own: fault}, {field.name for field in inputs.fields}):
            label = " › ".join(map(wording.field_name, own.split(".")))
            unplaced.append(f"{label}: {fault}" if own else fault)
            continue
        faults = {inputs.fault_key(own): fault}
        if fault == input_check.REQUIRED:  # A record is missing because its fields are blank.
            faults = inputs.lacking([own]) or dict.fromkeys(faults, read_values.FILL_IN)
        placed |= {prefix + inner: said for inner, said in faults.items()}
    said = " ".join([*unplaced, *(["See the marked fields."] if placed else [])])
    return InvalidInput(said or str(error), placed)


def _context(context: Inputs) -> dict[str, Any]:
    try:
        return context.values()
    except InvalidInput as error:
        faults = {_CONTEXT + path: fault for path, fault in error.fields.items()}
        raise InvalidInput(str(error), faults) from None


def _more(user: UserDesk, workflow: Workflow, more: Inputs) -> dict[str, Any]:
    schema, state = user.schemas(workflow.name)[0] or {}, user.state_fields(workflow.name)
    if lacking := more.lacking(workflow.needs):
        raise InvalidInput("A required field is blank.", lacking)
    # A field that is required and may be null is null when it is blank.
    plain = {each.name for each in state if not each.reducer} & set(schema.get("required", ()))
    nulls = (f.name for f in more.fields if f.name in plain and f.nullable and len(f.path) == 1)
    return dict.fromkeys(nulls) | more.values()


def _file(entered: Entered) -> documents.Brought | None:
    if entered.file is None:
        return None
    if entered.words.strip() and not entered.as_json:
        raise InvalidInput("You gave both a text and a file. Remove one of them.")
    return documents.read(*entered.file)


def _input(user: UserDesk, workflow: Workflow, entered: Entered, words: str) -> Any:
    if entered.as_json:
        value = read_values.read_json(entered.words)
        if not isinstance(value, dict):
            raise InvalidInput('This workflow takes a JSON object, such as {"amount": 40}.')
        return value
    more = _more(user, workflow, entered.more) if entered.more else {}
    if workflow.takes_text and not more:
        return words
    return more | ({"messages": [{"role": "user", "content": words}]} if words.strip() else {})
