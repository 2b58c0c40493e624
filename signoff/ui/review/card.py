"""An item on the Review page: its heading, then the layout for its format.

A new layout is a function in `LAYOUTS`, made of the parts in card_parts.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import streamlit as st

from signoff import formats
from signoff.desk.user import UserDesk
from signoff.domain.documents import NO_TEXT
from signoff.domain.format_traits import Layout
from signoff.domain.items import Item
from signoff.domain.show_as import ShowAs
from signoff.subjects import adds_to_card
from signoff.ui.base import approvals, links, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.fields import tables
from signoff.ui.fields.building import fields_of
from signoff.ui.fields.fields import Field
from signoff.ui.forms import call_arguments, several_calls
from signoff.ui.forms.drafts import DraftForm
from signoff.ui.review import (
    call_cards,
    card_parts,
    held_card,
    pictures,
    proposal_card,
    question_cards,
    ruled_card,
)
from signoff.ui.review.clicks import Clicks
from signoff.ui.views import changed_question, item_view, passages, ruling, summaries

PRODUCERS = {"rules": "Read by rules", "model": "Read by a model"}
MAX_EARLIER = 5
STOPPED_ITSELF = (
    "The step stopped itself for this reason. Approving runs it again from its start, "
    "and it stops again if the reason still holds."
)
LAYOUTS: dict[Layout, Callable[[Clicks], None]] = {
    "proposal": proposal_card.draw,
    "calls": call_cards.draw,
    "breakpoint": call_cards.breakpoint,
    "value": question_cards.draw,
}


def draw(user: UserDesk, item: Item) -> None:
    tab = Tab.current()
    may_answer = user.may("reviewer") and not user.is_barred_from(item)
    has_approved = may_answer and approvals.has_approved(user, item)
    tab.reserver = user if may_answer and not has_approved else None
    waiting = wording.count(user.count_waiting(queue=tab.queue), "item")
    is_unread = item.source == NO_TEXT and item.producer == "rules"
    heading(
        item,
        *ruling.place(item),
        wording.workflow(item, user.given_titles()),
        f"Waiting {wording.age(item.since)}",
        None if is_unread else PRODUCERS.get(item.producer or ""),
        f"{waiting} in {tab.queue or 'the inbox'}",
    )
    ruled_card.preface(user, item)
    if item.held:
        held_card.draw(user, item)
    elif has_approved:
        ruled_card.draw_approved(user, item)
    elif may_answer:
        _preface(user, item)
        form = _form(user, item)
        layout = LAYOUTS["value" if question_cards.takes_a_value(form.item) else item.traits.layout]
        layout(Clicks(tab, form))
    else:
        _to_read(user, item)
    _details(item)


def _form(user: UserDesk, item: Item) -> DraftForm:
    offered = approvals.without_refused_replies(user, item)
    fields = _fields(offered, user.show_as(item.graph))
    form = DraftForm.load(user, formats.to_show(offered), fields)
    if "words" in form.boxes:  # What was typed before a rule applied must stay in sight.
        form.item = replace(form.item, actions=item.actions)
    return form


def serve_pictures(user: UserDesk, item: Item) -> None:
    def shown(item: Item) -> Sequence[Field]:
        is_record = isinstance(item.data, dict)
        editable = _fields(item, user.show_as(item.graph))
        return editable or (fields_of(item.data, item.schema) if is_record else [])

    pictures.serve_item(user, item, shown)


def _preface(user: UserDesk, item: Item) -> None:
    # Whatever comes and goes has a container, so that the form keeps its place and its focus.
    with st.container(key="preface"):
        if item.progress:
            proposal_card.draw_progress(item.progress)
        if item.notice:
            text.notice("warn", item.notice)
        if changed := changed_question.table(item):
            text.show(changed)
        if item.repeats:
            text.notice("warn", *item_view.REPEATS)
        if not item.traits.is_conversation:  # The kit's cards say themselves why they are back.
            _earlier(user, item)
        if not item.calls and (described := item_view.description(item)):
            text.show(described)
        if item.traits.is_breakpoint and not item.interrupt_id.startswith("breakpoint"):
            text.muted(STOPPED_ITSELF)
        if state := item_view.state(item):
            text.show(state)
        if context := item_view.context(item):
            with st.container(key="context", horizontal=True, vertical_alignment="bottom"):
                st.html(context.markup, width="content")
                if user.may("admin") and user.remedies(item.thread_id).takes_context:
                    links.onward(links.THREADS, "Correct it", thread=item.thread_id)


def _to_read(user: UserDesk, item: Item) -> None:
    """The card of someone who may not answer: a viewer, or the item's own submitter."""
    if user.may("reviewer"):
        text.notice("info", "You submitted this,", "so another reviewer must answer it.")
    else:
        text.notice("quiet", "You are a viewer,", "so you can read this item but not decide it.")
    proposal_card.draw_to_read(item)
    if user.may("reviewer"):
        clicks = Clicks(Tab.current(), DraftForm(item, []))
        with card_parts.form(clicks), card_parts.actions(clicks):
            card_parts.refuse(clicks)


def _fields(item: Item, show_as: ShowAs) -> Sequence[Field]:
    """Code, a diff or a mail is no cell, so a list that holds one is drawn entry by entry."""
    found = _of_format(item)
    if not (lists := [each for each in found if each.kind == "table" and not each.is_cell]):
        return found
    if len(item.calls) > 1:
        by_call = {n: item_view.passages_of_call(c, show_as) for n, c in enumerate(item.calls, 1)}
    elif question_cards.takes_a_value(item):
        values = {each.name: each.value for each in lists if len(each.path) == 1}
        by_call = {0: passages.find(values, item.answer_schema or item.form, show_as)}
    else:
        by_call = {0: item_view.passages_of(formats.to_show(item), show_as)}
    held = {(call, each.main.path) for call, some in by_call.items() for each in some}
    return tables.without_those_holding(found, held)


def _of_format(item: Item) -> Sequence[Field]:
    if question_cards.takes_a_value(item):
        return question_cards.fields_of(item)
    if item.traits.has_declared_answers:
        return proposal_card.declared_fields(item)
    if "edit" not in item.actions or not isinstance(item.data, dict):
        return []
    if len(item.calls) > 1:
        return several_calls.fields_of(item)
    if item.calls:
        own = call_arguments.fields_of(item.calls[0])
        return own and own + call_arguments.leaving_out(item.calls[0])
    if item.traits.is_breakpoint:
        return call_cards.state_fields(item)
    return fields_of(item.data, item.schema, item.kinds)


def _earlier(user: UserDesk, item: Item) -> None:
    events = user.history(item.thread_id)
    void = ("undone", "not_used", "partial", "counted")  # The last approval names the others.
    ids = [e.decision_id or "" for e in events if e.account and e.account.kind not in void]
    if ids:
        lines = [*map(summaries.decided, user.decisions(ids[-MAX_EARLIER:]))]
        some = f" (the last {len(lines)} of {len(ids)})" if len(ids) > len(lines) else ""
        title = text.tag("div", f"Earlier in this thread{some}", css="so-section")
        text.show(title, *lines, css="so-earlier")


def _details(item: Item) -> None:
    details = st.expander("Details", type="compact", key="details", on_change="rerun")
    if not details.open:
        return
    with details:
        with st.container(horizontal=True, vertical_alignment="center"):
            links.onward(links.THREADS, "Open the thread", thread=item.thread_id)
            links.copy_link(links.REVIEW, item=item.id)
        names = {"graph": item.graph, "node": item.node, "thread": item.thread_id, "item": item.id}
        text.show_json({**names, "data": item.data})


def heading(item: Item, *facts: text.Html | str | None) -> None:
    name, kind = wording.names(item)
    above = kind if item.traits.subject_leads else None
    subject = kind if not above and adds_to_card(item) else None
    text.heading(name, subject, wording.whose(item.owner), *facts, above=above)
