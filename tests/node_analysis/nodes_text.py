"""Nodes that take free text, and those that take a corrected copy of their proposal."""

from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import MessagesState
from langgraph.types import Command, interrupt

from tests.node_analysis.nodes_base import (
    DRAFT,
    NO_REFUSAL,
    NUMBER,
    RECORD,
    TEXT,
    YES_NO,
    Case,
    act,
    calling,
    either,
    fork,
    form,
    line,
    words,
)


def asks_for_a_name(state):
    name = interrupt("What should the project be called?")
    return {"done": [f"created {name.strip().title()}"]}


def adds_to_the_request(state):
    detail = interrupt({"question": "Which of the order's items do you mean?"})
    return {"request": f"{state['request']}\nClarification: {detail}"}


def next_turn(state):
    return {"messages": [HumanMessage(content=interrupt("Your turn."))]}


def blank_means_fine(state):
    remarks = interrupt({"outline": state["draft"], "ask": "Any changes? Leave blank if not."})
    if remarks and remarks.strip():
        return Command(goto="skip", update={"feedback": remarks})
    return Command(goto="act")


def word_or_feedback(state):
    said = interrupt({"post": state["draft"], "ask": "Type 'done', or say what to change."})
    if said.lower() in ["done", "lgtm"]:
        return Command(goto="act")
    return Command(goto="skip", update={"feedback": said})


def insists_on_an_address(state):
    address = interrupt("Where should the receipt go?")
    while "@" not in address:
        address = interrupt(f"{address} is no mail address. Where should the receipt go?")
    return {"done": [f"sent to {address}"]}


def asks_for_a_count(state):
    copies = int(interrupt({"question": "How many copies?"}))
    return {"done": ["printed"] * copies}


def splits_a_list(state):
    raw = interrupt({"prompt": "Tags, with commas between them"})
    return {"done": [tag.strip() for tag in raw.split(",") if tag.strip()]}


@tool
def ask_colleague(question: str) -> str:
    """Asks a person."""
    return "Done. They said: " + interrupt({"question": question})


@task
def collect_title(text):
    return interrupt({"text": text, "need": "a title"}).strip()


@entrypoint()
def titling(inputs):
    return {"done": [collect_title(inputs["draft"]).result()]}


def only_stores_text(state):
    return {"feedback": interrupt("How did we do?")}


async def quits_or_searches(state):
    query = interrupt({"prompt": "Search for something else, or type quit."})
    if query.strip().lower() in {"quit", "exit", "q"}:
        return {"status": "finished"}
    return {"done": [f"searched for {query}"]}


def corrects_a_text(state):
    corrected = interrupt({"instruction": "Correct this letter.", "content": state["draft"]})
    return {"draft": corrected}


def corrects_a_text_under_a_key(state):
    result = interrupt({"task": "Check the summary, and edit it.", "summary": state["draft"]})
    return {"draft": result["edited_summary"]}


def corrects_a_record(state):
    fixed = interrupt({"message": "Fix what was misread.", "record": state["record"]})
    return {"record": {**state["record"], **fixed}}


def keeps_the_draft_if_blank(state):
    draft = state["draft"]
    new = interrupt({"current": draft, "ask": "Send a new wording, or nothing to keep this."})
    return {"draft": new or draft, "done": ["sent"]}


def text(name, build, yes, no=NO_REFUSAL, controls=TEXT, **others):
    return Case(name, "free text", build, yes, no, controls, **others)


def edited(name, build, yes, controls, start, **others):
    return Case(name, "edited copy", build, yes, NO_REFUSAL, controls, start=start, **others)


CASES = [
    text("asks_for_a_name", line(asks_for_a_name), "atlas"),
    text("adds_to_the_request", line(adds_to_the_request, act), "The lamp"),
    text(
        "next_turn_of_a_chat",
        line(next_turn, state=MessagesState),
        "Tell me more",
        input={"messages": [{"role": "user", "content": "Hello"}]},
        acted=lambda final: len(final["messages"]) == 2,
    ),
    text("blank_means_fine", fork(blank_means_fine), "", "Make it shorter"),
    text(
        "word_or_feedback",
        fork(word_or_feedback),
        "done",
        "Make it shorter",
        either(words(("done", "lgtm")), TEXT),
    ),
    text("insists_on_an_address", line(insists_on_an_address), "ana@example.com", "nowhere"),
    text("asks_for_a_count", line(asks_for_a_count), 2, 0, NUMBER),
    text("splits_a_list", line(splits_a_list), "red, blue", ""),
    text("text_in_a_tool", yes="Room 4", **calling(ask_colleague, question="Where do we meet?")),
    text("text_in_a_task", lambda: titling, "Friday's boxes"),
    text("only_stores_text", line(only_stores_text, act), "Well", reads_in="only stores"),
    text(
        "quits_or_searches",
        line(quits_or_searches),
        "lamps",
        "quit",
        either(words(("quit", "exit", "q")), TEXT),
    ),
    edited(
        "corrects_a_text",
        line(corrects_a_text, act),
        "Dear Ana, 24 boxes leave on Friday.",
        TEXT,
        DRAFT,
        reads_in="only stores",
    ),
    edited(
        "corrects_a_text_under_a_key",
        line(corrects_a_text_under_a_key, act),
        {"edited_summary": "24 boxes on Friday."},
        form(edited_summary=TEXT),
        {"edited_summary": DRAFT},
    ),
    edited(
        "corrects_a_record",
        line(corrects_a_record, act),
        {**RECORD, "amount": 210},
        form(payee=TEXT, amount=NUMBER, urgent=YES_NO),
        RECORD,
    ),
    edited("keeps_the_draft_if_blank", line(keeps_the_draft_if_blank), "Hello, Ana.", TEXT, DRAFT),
]
