"""A subject tells its item from others: alone, and more so in a list."""

from datetime import UTC, datetime
from typing import Any, TypedDict
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import SecretStr

from signoff import Desk, formats, subjects
from signoff.config.signoff_toml import GraphConfig
from signoff.domain.items import Item
from tests.support import agents

PAYEES = ["Acme", "Bolt", "Crane"]
SHARED = {f"setting_{number}": "usual" for number in range(150)}
TERMS = "The usual terms apply to this, as they do to all that we send. " * 6
KEY = "sk-" + "a1B2" * 10


class State(MessagesState, total=False):
    payload: Any
    schema: Any
    case: Any


class Transfer(TypedDict):
    bank: str
    case: Any


def ask(state):
    interrupt(state["payload"], response_schema=state.get("schema"))


def graphs():
    def single(state, node):
        return StateGraph(state).add_node("pay", node).add_edge(START, "pay")

    return {
        "ask": single(State, ask),
        "same": single(State, lambda state: interrupt("Approve?")),
        "stop": single(Transfer, lambda state: None).compile(interrupt_before=["pay"]),
        **{to: agents.agent([("pay", {"to": to, "amount": 5}), agents.MAIL]) for to in PAYEES},
    }


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    db = tmp_path_factory.mktemp("subjects") / "db"
    with Desk.open(db, graphs(), workers=1, allow_types=["pydantic.types.SecretStr"]) as desk:
        yield desk


@pytest.fixture
def desk(shared_desk):
    yield shared_desk
    for item in shared_desk.waiting():
        shared_desk.end(item.thread_id, by="lee")


def start(desk, graph="ask", **input):
    return desk.wait(desk.submit(graph, input).id).items[0]


def fresh():
    return {"id": str(uuid4()), "ref_id": uuid4().hex, "at": datetime.now(UTC).isoformat()}


def call(args):
    return {"action_request": {"action": "pay", "args": args}, "config": {"allow_accept": True}}


def approve(**more):
    return {"payload": {"question": "Approve?", **more}}


FIRST = [("user", "Pay the bills")]
TELLING_ALONE = {
    "nested": lambda to: approve(transfer={"amount": 5, "payee": {"name": to}}),
    "in a list": lambda to: approve(transfers=[{"payee": to}]),
    "after shared fields": lambda to: approve(**SHARED, payee=to),
    "after fresh ids": lambda to: approve(**fresh(), counterparty=to),
    "under one message": lambda to: approve(details={"to": to}) | {"messages": FIRST},
    "a tool's argument": lambda to: {"payload": call({"wire": {"to": to}}), "messages": FIRST},
    "a choice": lambda to: approve(options=["approve", "cancel"], data={"wire": {"to": to}}),
    "beside a choice": lambda to: approve(options=["yes", "no"], data={"sum": 5}, payee=to),
    "typed": lambda to: approve(wire={"to": to}) | {"schema": {"type": "boolean"}},
    "in the state": lambda to: {"graph": "same", "case": {"payee": to}, "messages": FIRST},
    "in the message": lambda to: {"graph": "same", "messages": [("user", f"Pay {to}")]},
    "at a breakpoint": lambda to: {"graph": "stop", "bank": "North", "case": {"payee": to}},
    "below the question": lambda to: {"payload": f"Approve?\nIt goes to {to}."},
    "the kit's, unnamed": lambda to: {"payload": {"signoff": 1, "data": {"wire": {"to": to}}}},
    "several calls": lambda to: {"graph": to, "messages": FIRST},
}
TELLING_IN_A_LIST = {
    "under an unknown name": lambda to: approve(**fresh(), **SHARED, deep={"gegenpartei": to}),
    "beside a field of its name": lambda to: approve(
        options=["yes", "no"], data=SHARED | {"firm": to}, firm="Ours"
    ),
    "late in a list": lambda to: approve(lines=[{"sku": s} for s in [*"abcdefgh", to]]),
    "late in a text": lambda to: approve(body=f"{TERMS}It is for {to}. {TERMS}"),
    "late in the question": lambda to: {"payload": f"{TERMS}Shall we pay {to}?"},
    "only in the state": lambda to: (
        approve(amount=5, note=f"Asked as {uuid4()}", **fresh()) | {"case": {"firm": to}}
    ),
    "beside other differences": lambda to: approve(amount=len(to) + ord(to[0]), **SHARED, firm=to),
}


@pytest.mark.parametrize("shape", TELLING_ALONE | TELLING_IN_A_LIST)
def test_transfers_to_different_payees_are_told_apart(desk, shape):
    alone = [start(desk, **(TELLING_ALONE | TELLING_IN_A_LIST)[shape](to)) for to in PAYEES]
    listed = desk.waiting()
    assert [item.id for item in listed] == [item.id for item in alone]
    for items in [listed, alone] if shape in TELLING_ALONE else [listed]:
        for to, item in zip(PAYEES, items, strict=True):
            assert to in item.subject
            assert len(item.subject) <= 100
            assert "Id" not in item.subject


def test_a_row_keeps_its_subject_as_others_come_and_on_a_page_of_its_own(desk):
    def subjects(**page):
        return [item.subject for item in desk.waiting(**page)]

    for to in PAYEES[:2]:
        start(desk, **approve(**SHARED, firm=to))
    before = subjects()
    start(desk, **approve(**SHARED, firm="Crane"))
    assert subjects()[:2] == before
    assert subjects(limit=1, offset=2) == subjects()[2:] == ["Firm: Crane · Setting 0: usual"]


def test_a_subject_that_says_enough_is_left_as_it_is(desk):
    alone = [start(desk, **approve(payee=to, amount=5)) for to in PAYEES]
    assert desk.waiting() == alone
    assert alone[0].subject == "Payee: Acme · Amount: 5"


def test_each_row_gets_what_tells_it_from_the_one_most_like_it(desk):
    for firm, town in [("Acme", "Rome"), ("Acme", "Oslo"), ("Bolt", "Oslo")]:
        start(desk, "same", case=dict.fromkeys("abc", "usual") | {"firm": firm, "town": town})
    assert [item.subject for item in desk.waiting()] == [
        "Firm: Acme · Town: Rome",
        "Firm: Acme · Town: Oslo",
        "Firm: Bolt · A: usual",
    ]


def test_an_id_is_shown_only_if_nothing_else_differs(desk):
    ids = [str(uuid4()) for _ in range(2)]
    alone = [start(desk, **approve(id=id, amount=5)) for id in ids]
    assert {item.subject for item in alone} == {"Amount: 5"}
    assert [item.subject for item in desk.waiting()] == [f"Amount: 5 · Id: …{i[-6:]}" for i in ids]


@pytest.mark.parametrize(
    "shape",
    [
        lambda secret: approve(password=f"my {secret}"),
        lambda secret: approve(login={"apiKey": secret}),
        lambda secret: approve(headers={"Authorization": f"Basic {secret}"}),
        lambda secret: approve(credentials={"value": secret}),
        lambda secret: approve(env=[{"name": "DB_PASSWORD", "value": secret}]),
        lambda secret: approve(url=f"postgres://kim:{secret}@db/shop"),
        lambda secret: approve(command=f"deploy --password {secret}"),
        lambda secret: approve(command=f"{TERMS} curl {KEY}{secret}"),
        lambda secret: approve(value=f"9f8e7d6c5b4a39281706{secret}"),
        lambda secret: approve(command=f"mysql -p{secret}") | {"case": {"password": secret}},
        lambda secret: {"payload": f"Use {KEY}{secret}?"},
        lambda secret: {"payload": call({"session_token": secret})},
        lambda secret: {"payload": {"signoff": 1, "subject": f"Use {KEY}{secret}"}},
        lambda secret: {"graph": "same", "case": {"word": SecretStr(secret)}},
        lambda secret: {"graph": "same", "messages": [("user", f"My password is {secret}")]},
        lambda secret: {"graph": "stop", "case": {"pin": secret}},
    ],
)
def test_a_secret_reaches_no_subject_even_if_nothing_else_differs(desk, shape):
    alone = [start(desk, **shape(f"{letter}hunter")) for letter in "ab"]
    for item in [*alone, *desk.waiting()]:
        assert "hunter" not in repr([item.title, item.subject, item.details])


KEYS = st.sampled_from(["to", "id", "name", "value", "at", "data", "question", "", "a.b", "0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(payload=VALUES, state=VALUES, named=st.sampled_from([[], ["data.to.0"], ["state.x.name"]]))
def test_any_payload_has_a_subject_and_a_difference_in_the_state_is_found(payload, state, named):
    def item(firm):
        question, values = formats.read(payload), {"x": state, "y": {"firm": firm}}
        described = subjects.describe(question, values, None, GraphConfig(subject=named))
        places = dict.fromkeys(["id", "thread_id", "graph", "node", "owner", "since"], firm)
        return Item(**vars(question) | described, **places, interrupt_id="", checkpoint_id="")

    for to, listed in zip(PAYEES, subjects.told_apart([*map(item, PAYEES)]), strict=True):
        assert to in listed.subject or (named and listed.subject)


def test_values_that_only_resemble_secrets_are_shown(desk):
    item = start(desk, **approve(token="ETH", iban="GB29NWBK60161331926819", author="Kim"))
    assert item.subject == "Token: ETH · Iban: GB29NWBK60161331926819 · Author: Kim"


def tool(**args):
    return {"payload": call(args)}


def test_an_edit_is_named_by_its_file_alone_and_among_others(desk):
    edits = [
        start(desk, **tool(old_string=old, new_string="b = 2", file_path=file))
        for file, old in [("a.py", "b = 0"), ("a.py", "b = 1"), ("c.py", "b = 3")]
    ]
    assert edits[0].subject == "File path: a.py"
    assert [item.subject for item in subjects.told_apart(edits[1:])] == [
        "File path: a.py",
        "File path: c.py",
    ]
    assert subjects.told_apart(edits[:2])[0].subject == "File path: a.py · Old string: b = 0"


@pytest.mark.parametrize(("name", "value"), [("command", "make"), ("subject", "Hello")])
def test_a_command_or_a_mails_subject_is_named_whatever_else_differs(desk, name, value):
    items = [
        start(desk, **tool(task=f"t{n}", cc=f"c{n}", note=f"n{n}", **{name: value})) for n in (1, 2)
    ]
    for item in [*items, *subjects.told_apart(items)]:
        assert f"{name.capitalize()}: {value}" in item.subject


def test_a_payments_file_does_not_displace_its_amount(desk):
    item = start(desk, **tool(payee="Acme", invoice="B7", file="b7.pdf", amount=5))
    assert item.subject == "Payee: Acme · Invoice: B7 · Amount: 5"
