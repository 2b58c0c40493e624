"""One decision: what was shown, what was changed, by whom, when, and what ran."""

import json

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision, Receipt, past_tense
from signoff.domain.documents import Document
from signoff.domain.items import CallAnswer, Item, ToolCall
from signoff.domain.json_values import to_json
from signoff.domain.show_as import ShowAs
from signoff.formats import declared
from signoff.subjects import adds_to_card
from signoff.ui.base import links, readable, saving, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.base.text import Html, tag
from signoff.ui.review import pictures
from signoff.ui.shell import shell
from signoff.ui.views import before_after, evidence, history, item_view, passages, summaries
from signoff.ui.views import document as document_view

ERASED = "This was erased with all else about its owner."


def draw(user: UserDesk, decision_id: str) -> None:
    receipt = user.receipt(decision_id)
    decision = receipt.decision
    name, kind = wording.names(decision.item)
    kind = kind if adds_to_card(decision.item) else None
    about = wording.whose(decision.item.owner), wording.workflow(decision.item, user.given_titles())
    text.heading(name, summaries.badge(decision.account), kind, *about, above="Receipt")
    with st.container(horizontal=True, vertical_alignment="center"):
        is_wanted = st.button("Download", icon=":material/download:")
        links.copy_link(links.RECEIPT, decision=decision.id)
        links.onward(links.THREADS, "Open the thread", thread=decision.thread_id)
        if is_wanted:
            content = json.dumps(to_json(receipt), ensure_ascii=False, indent=2).encode()
            saving.send(content, f"receipt-{decision.id}.json", "application/json")
    text.show(
        _part("What came of it", tag("div", decision.account.sentence or ERASED, css="so-prose")),
        _part("Who and when", _who_and_when(decision)),
        _part("What was shown", *_shown(user, decision)),
        _document(receipt.document),
        _part("What was changed", _changed(decision, user.show_as(decision.item.graph))),
        _part("What ran", *_ran(receipt)),
        css="so-receipt",
    )
    has_document = receipt.document is not None and receipt.document.is_kept
    is_open = has_document and pictures.draw_folded(user, decision.thread_id)
    if is_open or document_view.images_of(decision.item):
        pictures.serve_thread(user, decision.thread_id, with_pages=is_open)
    if not decision.erased:
        with st.expander("Exactly what the graph is given", type="compact"):
            text.show_json({"answer": receipt.sent})
    if decision.account.is_open or decision.account.kind in ("failed", "joined"):
        _watch(user, decision)


@shell.live
def _watch(user: UserDesk, decision: Decision) -> None:
    if user.decision(decision.id).account != decision.account:
        st.rerun()


def _part(title: str, *body: Html | None) -> Html:
    return tag("section", tag("h2", title), tag("div", *body, css="so-stack"))


def _who_and_when(decision: Decision) -> Html:
    timezone = Tab.current().timezone
    facts = {
        "decision": decision.summary,
        "name": "Verified by login" if decision.verified else "Unverified: given without a login",
        "reason": decision.note,
        "allowed_to_differ": ", ".join(map(wording.field_name, decision.allowed)),
        "decided": wording.moment(decision.at, timezone),
        "asked": wording.moment(decision.item.since, timezone),
    }
    return readable.draw({name: fact for name, fact in facts.items() if fact})


def _document(document: Document | None) -> Html | None:
    if document is None:
        return None
    facts = {"Name": document.name, "Size": document_view.size(document)}
    facts |= {"SHA-256": document.sha256} | ({} if document.is_kept else {"File": pictures.REMOVED})
    rows = (part for name, fact in facts.items() for part in (tag("dt", name), tag("dd", fact)))
    return _part("The document", tag("dl", *rows, css="so-values"))


def _shown(user: UserDesk, decision: Decision) -> list[Html | None]:
    item = decision.item
    if decision.erased:
        return [tag("div", ERASED)]
    return [
        _source(item),
        item_view.proposal(item, user.view(item.graph), user.show_as(item.graph)),
    ]


def _source(item: Item) -> Html | None:
    if not evidence.is_conversation(item):
        images = document_view.images(document_view.images_of(item))
        return tag("div", item.source, images, css="so-source")
    parts: list[Html | str | None] = []
    for turn in item.conversation:
        said = f"{turn['role'].capitalize()}: {turn['text']}"
        parts += [f"\n\n{said}" if parts else said, document_view.images(turn.get("images", []))]
    return tag("div", *parts, css="so-source") if parts else None


def _changed(decision: Decision, show_as: ShowAs) -> Html:
    item, value = decision.item, decision.value
    if decision.erased:
        return tag("div", ERASED)
    if decision.action == "reply":
        changed = [item_view.label(item, name) for name in decision.corrected]
        said = summaries.answer(value) if value in readable.BLANK else value
        return readable.draw({"answer": said} | ({"it_changed": changed} if changed else {}))
    if value and item.traits.has_declared_answers:
        return before_after.of_call({"args": declared.record(item), "schema": None}, value, show_as)
    if not (value and isinstance(item.data, dict)):
        return tag("div", "Nothing.")
    if len(item.calls) > 1:
        pairs = enumerate(zip(item.calls, value["calls"], strict=True), 1)
        return tag("ul", *(_call(number, *pair, show_as) for number, pair in pairs), css="so-list")
    if item.calls:
        return before_after.of_call(item.calls[0], value, show_as)
    found = passages.find(item.data | value, item.schema, show_as)
    return before_after.table(item.data, item.data | value, item.schema, found=found)


def _call(number: int, call: ToolCall, answer: CallAnswer, show_as: ShowAs) -> Html:
    action, value = answer["action"], answer.get("value")
    said = value if action == "reply" else answer.get("note")
    did = past_tense("approve" if action == "edit" else action, value)
    return tag(
        "li",
        tag("b", item_view.call_name(number, call)),
        f" · {did}",
        said and tag("div", said, css="so-prose so-muted"),
        before_after.of_call(call, value, show_as) if value and action != "reply" else None,
    )


def _ran(receipt: Receipt) -> list[Html]:
    if receipt.decision.erased:  # Its steps were read from the checkpoints, which are gone.
        return [history.brief(receipt.events)]
    account, last = receipt.decision.account, {node: n for n, node in enumerate(receipt.ran)}
    failed = "Failed" if account.kind == "failed" else "Failed at first"
    badges = {last[node]: text.badge(failed, "bad") for node in receipt.failed}
    steps = [
        tag("li", wording.field_name(node), " ", badges.get(n), css="so-entry")
        for n, node in enumerate(receipt.ran)
    ]
    nothing = "No step is known to have run." if account.kind == "failed" else "Nothing."
    nothing = "Nothing yet." if account.is_open else nothing
    return [
        tag("ol", *steps, css="so-steps") if steps else tag("div", nothing),
        history.brief(receipt.events),
    ]
