"""One decision: what was shown, what was changed, by whom, when, and what ran."""

import json

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain import ruling_words
from signoff.domain.decisions import Decision, Receipt
from signoff.domain.documents import Document
from signoff.domain.items import Item
from signoff.domain.json_values import to_json
from signoff.domain.rulings import Approver
from signoff.domain.show_as import ShowAs
from signoff.subjects import adds_to_card
from signoff.ui.base import links, readable, saving, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.base.text import Html, tag
from signoff.ui.review import pictures
from signoff.ui.shell import shell
from signoff.ui.views import changes, evidence, history, item_view, summaries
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
        if decision.account.kind == "partial":
            links.onward(links.REVIEW, "Open the item", item=decision.item_id)
        elif decision.account.kind == "counted" and decision.joined:
            links.onward(links.RECEIPT, "See the last approval", decision=decision.joined)
        if is_wanted:
            content = json.dumps(to_json(receipt), ensure_ascii=False, indent=2).encode()
            saving.send(content, f"receipt-{decision.id}.json", "application/json")
    text.show(
        _part("What came of it", tag("div", decision.account.sentence or ERASED, css="so-prose")),
        _part("Who and when", _who_and_when(user, decision)),
        _grounds(decision),
        _part("What was proposed" if decision.rule else "What was shown", *_shown(user, decision)),
        _document(receipt.document),
        _part("What was changed", _changed(decision, user.show_as(decision.item.graph))),
        _part("What ran", *_ran(receipt)),
        css="so-receipt",
    )
    has_document = receipt.document is not None and receipt.document.is_kept
    is_open = has_document and pictures.draw_folded(user, decision.thread_id)
    if is_open or decision.item.images:
        pictures.serve_thread(user, decision.thread_id, with_pages=is_open)
    if not decision.erased and decision.state != "partial":
        with st.expander("Exactly what the graph is given", type="compact"):
            text.show_json({"answer": receipt.sent})
    if decision.account.is_open or decision.account.kind in ("failed", "joined", "partial"):
        _watch(user, decision)


@shell.live
def _watch(user: UserDesk, decision: Decision) -> None:
    if user.decision(decision.id).account != decision.account:
        st.rerun()


def _part(title: str, *body: Html | None) -> Html:
    return tag("section", tag("h2", title), tag("div", *body, css="so-stack"))


def _who_and_when(user: UserDesk, decision: Decision) -> Html:
    timezone, is_alone = Tab.current().timezone, not (decision.rule or decision.earlier)
    by_rule = decision.rule and f"{decision.did} by {ruling_words.rules([decision.rule])}"
    facts = {
        "decision": by_rule or decision.summary,
        "name": is_alone and _verified(decision.verified),
        "approvers": decision.earlier and _approvers(user, decision, timezone),
        "queue": decision.item.queue,
        "reason": decision.note,
        "allowed_to_differ": ", ".join(map(wording.field_name, decision.allowed)),
        "decided": wording.moment(decision.at, timezone),
        "asked": wording.moment(decision.item.since, timezone),
    }
    return readable.draw({name: fact for name, fact in facts.items() if fact})


def _verified(is_verified: bool) -> str:
    return "Verified by login" if is_verified else "Unverified: given without a login"


def _approvers(user: UserDesk, last: Decision, timezone: str | None) -> str:
    """A line for each. One who approved in a queue that this person is not in has no time."""
    approvers = [*last.earlier, Approver(decision_id=last.id, by=last.by, verified=last.verified)]
    made = user.decisions([each["decision_id"] for each in approvers])
    times = {decision.id: wording.moment(decision.at, timezone) for decision in made}
    lines = ([a["by"], times.get(a["decision_id"]), _verified(a["verified"])] for a in approvers)
    return "\n".join(" · ".join(filter(None, line)) for line in lines)


def _grounds(decision: Decision) -> Html | None:
    """Why a rule decided. A path is as its condition has it, and a value is in JSON."""
    if not (decision.rule and (grounds := decision.grounds)):
        return None
    facts = [("Name", text.exact(decision.rule)), ("Version", text.exact(grounds["version"]))]
    facts.append(("Condition", text.exact(grounds["when"], "code")))
    if grounds["also"]:
        facts.append(("Also by", text.exact(ruling_words.rules(grounds["also"]))))
    for number, values in enumerate(grounds["values"], 1):
        read = "\n".join(
            f"{path} = {json.dumps(v, ensure_ascii=False)}" for path, v in values.items()
        )
        label = f"It read in call {number}" if len(grounds["values"]) > 1 else "It read"
        facts.append((label, text.exact(read, "code") if read else text.exact("No values")))
    return _part("The rule", tag("div", readable.lines(facts), css="so-grounds"))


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
        images = document_view.images(item.images)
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
    table = changes.of(item, value, show_as)
    if decision.item_id != item.id:
        said = "An earlier approver had changed it, so it was shown with their changes."
        return tag("div", tag("div", said, css="so-muted"), table, css="so-stack")
    return table or tag("div", "Nothing.")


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
    nothing = "Nothing yet." if account.is_open or account.kind == "partial" else nothing
    nothing = "The last approval's receipt says that." if account.kind == "counted" else nothing
    return [
        tag("ol", *steps, css="so-steps") if steps else tag("div", nothing),
        history.brief(receipt.events),
    ]
