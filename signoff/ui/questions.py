"""The layouts for a question that takes a value: a plain one, and one that comes with a schema."""

from functools import partial
from typing import Any, Literal

import streamlit as st

from signoff.ui import buttons, evidence, form, frame, proposal, shown, text, values
from signoff.ui.answer import Answering
from signoff.ui.asked import Asked
from signoff.ui.drafts import key_of

PLAIN_ANSWERS: dict[str, Literal["words", "number", "json"] | None] = {
    "Text": "words",
    "Yes or no": None,
    "Number": "number",
    "JSON": "json",
}


def plain(answering: Answering) -> None:
    item = answering.item
    _context(answering)
    begun = (kind for kind, box in PLAIN_ANSWERS.items() if box in answering.typing.boxes)
    st.session_state.setdefault(f"kind-{item.id}", next(begun, "Text"))
    kind = st.segmented_control("Answer with", PLAIN_ANSWERS, required=True, key=f"kind-{item.id}")
    box = PLAIN_ANSWERS[kind or "Text"]
    with frame.form(answering):
        with st.container(key="answer"):
            if box == "number":
                key = key_of(item, box)
                st.number_input("Your answer", value=None, step=1.0, format="%g", key=key)
            elif box:
                hint = '{"approved": true}' if box == "json" else None
                st.text_area("Your answer", key=key_of(item, box), placeholder=hint)
        with frame.actions(answering):
            if box is None:
                frame.button(answering, "Yes", "reply", True, on="Y", type="primary")
                frame.button(answering, "No", "reply", False, on="N")
            elif box == "words":
                frame.button(answering, "Send answer", "reply", on="Send", type="primary")
            else:
                send, key = partial(answering.send_box, box), f"send-{box}-{item.id}"
                buttons.submit("Send answer", send, key=buttons.on("Send", key), type="primary")
            frame.end(answering)


def typed(answering: Answering) -> None:
    item, unsent = answering.item, answering.unsent
    asked = Asked.of(item.answer_schema or {})
    is_written = bool(asked.fields or not asked.ready)
    _context(answering)
    with frame.form(answering):
        with st.container(key="answer"):
            if asked.fields:
                form.draw(answering.typing, unsent.fields if unsent else {}, ())
                begun = "json" in answering.typing.boxes
                with st.expander("Answer in JSON instead", expanded=begun, type="compact"):
                    _json_box(answering)
            elif is_written:
                _json_box(answering)
        with frame.actions(answering):
            if is_written:
                frame.button(answering, "Send answer", "reply", on="Send", type="primary")
            for number, answer in enumerate(asked.ready, 1):
                key = "NY"[answer] if isinstance(answer, bool) else str(number)
                look = "primary" if answer is True else "secondary"
                on = None if is_written or number > 9 else key
                frame.button(answering, _ready(answer), "reply", answer, on=on, type=look)
            frame.end(answering)


def _context(answering: Answering) -> None:
    """What the graph sent beside its words, and the conversation that led there."""
    item = answering.item
    if item.conversation:
        with st.container(key="leading", gap="xsmall"):
            proposal.draw_source(item, evidence.gather(item, []))
    if (rest := shown.beside_prompt(item)) is not None:
        with st.container(border=True, key="beside"):
            text.show(values.readable(rest))


def _json_box(answering: Answering) -> None:
    st.text_area("Your answer, in JSON", key=key_of(answering.item, "json"))
    text.muted("It must fit this schema:")
    st.json(answering.item.answer_schema, expanded=2)


def _ready(answer: Any) -> str:
    if answer is None:
        return "Send no value"
    return "Send it empty" if answer in values.BLANK else text.label(values.words(answer))
