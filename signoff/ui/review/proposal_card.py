"""The card of a proposal, and the source or conversation that other cards show too."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.domain.documents import NO_TEXT, text_of
from signoff.domain.items import Item, Progress, Turn
from signoff.domain.words import counted
from signoff.formats import declared
from signoff.ui.base import text
from signoff.ui.fields import building, fields
from signoff.ui.forms import drawn_from, widgets
from signoff.ui.forms.drafts import key_of
from signoff.ui.review import card_parts, pictures
from signoff.ui.review.clicks import Clicks
from signoff.ui.shell import shell
from signoff.ui.views import document as document_view
from signoff.ui.views import evidence, item_view, not_in_form
from signoff.ui.views.evidence import Evidence
from signoff.ui.views.transcript import SPEAKERS

LATEST_TURNS = 20
LONG_TURN = 400


def draw(clicks: Clicks) -> None:
    item, editable = clicks.item, clicks.form.fields
    # In Signoff's own format the options are ways to reply. In a choice they are the decision.
    own = item.traits.is_conversation
    listed = editable or (
        building.fields_of(item.data, item.schema) if isinstance(item.data, dict) else []
    )
    found = evidence.gather(item, listed)
    with card_parts.form(clicks):
        sheet = _sheet(item, found)
        with sheet.container(key="proposal"):
            _proposal(clicks, found)
            if beside := item_view.beside_proposal(item):
                text.show(beside)
        if "reply" in item.actions:
            with sheet.container(key="reply"):
                card_parts.reply_box(clicks)
                if own and item.options:
                    with st.container(key="ready", gap="xsmall"):
                        card_parts.options(clicks, width="stretch", wrap=True)
        with card_parts.actions(clicks):
            if "approve" in item.actions:
                card_parts.approve(clicks, on=None if clicks.is_confirming else "A")
            if editable:
                label = "Edit" if own else "Approve with changes"
                card_parts.button(clicks, label, "edit", on="E", icon=":material/edit:")
            if not own:
                card_parts.options(clicks)
            if "cancel" in item.actions:
                card_parts.cancel(clicks)
            elif item.traits.has_declared_answers:
                card_parts.end(clicks)


def has_source(item: Item) -> bool:
    return bool(item.source or item.conversation) or has_document(item)


def has_document(item: Item) -> bool:
    return pictures.source_of(shell.user(), item) is not None


def draw_source(item: Item, found: Evidence) -> None:
    """A thread's document stands in place of its text, and above anything else that was said."""
    if source := pictures.source_of(shell.user(), item):
        document, pages = source
        words = text_of(pages)
        is_all = [*found.texts] == [words] and len(item.conversation) < 2
        is_all = is_all and not item.images
        marked = found.marked(0) if is_all else text.exact(words)
        as_text = None if words == NO_TEXT else marked
        text.show(document_view.viewer(item.id, document, pages, as_text, has_boxes=True))
        if is_all or not (item.source or item.conversation):
            return
    _draw_words(item, found)


def _draw_words(item: Item, found: Evidence) -> None:
    if evidence.is_conversation(item):
        text.section("Conversation")
        turns = [_turn(t, found.marked(i)) for i, t in enumerate(item.conversation)]
        newest = item.conversation[-1] if item.calls and turns else None
        if newest and newest["role"] == "assistant" and (cut := _fold_at(item, newest["text"])):
            # It repeats the calls that stand beside it, and would push the request out of view.
            start, rest = newest["text"][:cut], newest["text"][cut:]
            more = text.fold(f"Show {counted(len(rest), 'more character')}", text.exact(rest))
            turns[-1] = _turn(newest, text.tag("div", text.exact(start), more))
        earlier, latest = turns[:-LATEST_TURNS], turns[-LATEST_TURNS:]
        older = text.tag("div", *earlier, css="so-conversation")
        folded = text.fold(f"Show {counted(len(earlier), 'earlier message')}", older)
        body = text.tag("div", folded if earlier else None, *latest, css="so-conversation")
        text.show(body, css="so-source so-latest")
    else:
        text.section("Source")
        beside = (turn for turn in item.conversation if turn["text"] != item.source)
        others = [_turn(turn, text.exact(turn["text"])) for turn in beside]
        css = "so-source so-conversation" if others else "so-source"
        own = (t.get("images", []) for t in item.conversation if t["text"] == item.source)
        images = map(document_view.images, [item.source_images, *own])
        text.show(text.tag("div", found.marked(0), *images), *others, css=css)


def draw_to_read(item: Item) -> None:
    """The whole sheet, with no form."""
    with _sheet(item, evidence.gather(item, [])).container(key="proposal"):
        if isinstance(item.data, dict | list):
            text.section("Proposal")
        user = shell.user()
        text.show(item_view.proposal(item, user.view(item.graph), user.show_as(item.graph)))


def declared_fields(item: Item) -> list[fields.Field]:
    """Those that an edit would send. It runs at once, so an emptied text stays a text."""
    names = declared.changeable(item) if "edit" in item.actions else []
    data = {name: v for name, v in (declared.to_show(item).data or {}).items() if name in names}
    return [replace(each, keeps_type=True) for each in building.fields_of(data, None, item.kinds)]


def draw_progress(progress: Progress) -> None:
    step, of = progress["step"], progress["of"]
    words = f"{progress.get('label') or 'Step'} {step} of {of}"
    st.progress(min(max(step / of, 0.0), 1.0), text.label(words), width=360)


def _sheet(item: Item, found: Evidence) -> DeltaGenerator:
    sheet = card_parts.sheet()
    if has_source(item):
        with sheet.container(key="source"):
            draw_source(item, found)
    return sheet


def _proposal(clicks: Clicks, found: Evidence) -> None:
    item, form = clicks.item, clicks.form
    errors, view = item.errors | clicks.faults, shell.user().view(item.graph)
    if item.data is None:
        return
    passages = item_view.passages_of(item, clicks.show_as)
    shown = item_view.Shown(item.data, view, item.before, item.schema, passages=passages)
    title, overview = item_view.overview(shown)
    text.section(title)
    if form.fields and not overview:
        widgets.draw(form, errors, found.doubted, passages=passages, save=clicks.save)
        if rest := not_in_form.with_passages(not_in_form.of(item.data, form.fields), passages):
            text.show(not_in_form.draw_by_weight(rest, item.schema))
        return
    if overview and form.fields:
        text.show(_as_proposed(clicks, overview))
    else:
        text.show(overview or item_view.laid_out(item.data, None, passages))
    if warning := found.warning():
        text.show(warning, css="so-doubt")
    if form.fields:
        opened = bool(errors) or form.has_edits or any(f.is_lacking for f in form.fields)
        with st.expander("Change a field", expanded=opened, icon=":material/edit:"):
            widgets.draw(form, errors, found.doubted, passages=passages, save=clicks.save)
    else:
        for error in errors.values():
            text.notice("bad", error)


def _fold_at(item: Item, words: str) -> int | None:
    """Arguments of several lines, such as a file's content, cannot be read in a message."""
    lead = f"Calls {item.calls[0]['name']}"
    at = words.find(f"{lead} (", 0, LONG_TURN)
    if at >= 0 and words.count("\n", at) >= len(item.calls):
        return at + len(lead)
    return LONG_TURN if len(words) > LONG_TURN else None


def _as_proposed(clicks: Clicks, overview: text.Html) -> text.Html:
    """It does not follow the form below it, and says so once a text there is changed."""
    form = clicks.form
    starts = {key_of(form.item, n): f.initial for n, f in enumerate(form.fields) if f.has_widget}
    texts = {key: start for key, start in starts.items() if isinstance(start, str)}
    css = "so-is-outdated" if form.has_edits else ""
    return drawn_from.view(texts, drawn_from.outdated(drawn_from.PROPOSAL), overview, css=css)


def _turn(turn: Turn, words: text.Html) -> text.Html:
    speaker = text.tag("div", SPEAKERS.get(turn["role"], turn["role"]), css="so-muted")
    return text.tag("div", speaker, words, document_view.images(turn.get("images", [])))
