import pickle
from dataclasses import dataclass
from fractions import Fraction

import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.func import entrypoint
from langgraph.types import Interrupt, interrupt

from signoff import Desk, InvalidInput
from signoff.storage.checkpoints.saver import BlockedType, LooselyLoaded, StrictSerializer
from signoff.storage.sqlite.database import Sqlite
from tests.support import flows
from tests.support.sides import both_databases


@dataclass
class Money:
    cents: int


INBOX = [{"type": "accept", "args": {"action": "pay", "args": {"sum": Money(5)}}}]
EDIT = {"type": "edit", "edited_action": {"name": "pay", "args": {"sum": Money(5)}}}


def reloaded(value):
    serializer = StrictSerializer()
    return serializer.loads_typed(serializer.dumps_typed(value))


@pytest.mark.parametrize(
    "stored",
    [
        [Interrupt(Money(5), id="a")],
        [INBOX],
        ["yes", EDIT],
        [{"decisions": [{"type": "approve"}, EDIT]}],
    ],
)
def test_questions_and_tool_arguments_of_a_blocked_type_load_loosely(stored):
    loaded = reloaded(stored)
    assert isinstance(loaded, LooselyLoaded)
    assert "{'cents': 5}" in repr(loaded)


@pytest.mark.parametrize("stored", [[Money(5)], [INBOX, Money(5)], EDIT, [{"sum": Money(5)}]])
def test_a_blocked_type_anywhere_else_raises(stored):
    with pytest.raises(BlockedType, match="Money"):
        reloaded(stored)


def test_what_loads_whole_is_not_marked_as_loose():
    assert type(reloaded([Interrupt({"cents": 5}, id="a")])) is list


def test_answers_that_a_node_wrote_to_the_state_never_load_loosely(db):
    database = Sqlite(db)
    config = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}
    config = database.saver.put(config, empty_checkpoint(), {}, {})
    database.saver.put_writes(config, [("__resume__", [INBOX])], "task")
    assert database.saver.get_tuple(config).pending_writes
    database.saver.put_writes(config, [("log", [INBOX])], "task")
    with pytest.raises(BlockedType, match="Money"):
        database.saver.get_tuple(config)
    database.close()


def holding(value):
    return flows.line(
        fill=lambda state: {"answers": [value]},
        ask=lambda state: {"answers": [interrupt("Go?")]},
    )


@both_databases
@pytest.mark.parametrize(
    ("value", "options"),
    [
        (Money(5), {"allowed_msgpack_modules": [Money]}),
        (Money(5), {"allowed_msgpack_modules": True}),
        (Fraction(1, 3), {"pickle_fallback": True}),
    ],
)
def test_what_a_graphs_serializer_allows_is_allowed(open_desk, start, value, options):
    graph = holding(value).compile(InMemorySaver(serde=JsonPlusSerializer(**options)))
    desk = open_desk({"own": graph, "other": holding(value)})
    (item,) = start(desk, "own").items
    desk.decide(item.id, "reply", "yes", by="lee")
    assert desk.wait(item.thread_id).values["answers"] == [value, "yes"]
    assert start(desk, "other").status == "failed"


def test_a_default_serializer_allows_no_undeclared_type(open_desk, start):
    desk = open_desk({"g": holding(Money(5)).compile(InMemorySaver())})
    assert "Money" in start(desk, "g").error


class Cipher:
    def encrypt(self, plain):
        return "reversed", plain[::-1]

    def decrypt(self, name, hidden):
        return hidden[::-1]


class Pickling(JsonPlusSerializer):
    def dumps_typed(self, value):
        return "pickle", pickle.dumps(value)


def with_cipher():
    return InMemorySaver(serde=EncryptedSerializer(Cipher()))


@pytest.mark.parametrize(
    "graph",
    [
        holding(1).compile(with_cipher()),
        lambda: holding(1).compile(with_cipher()),
        entrypoint(with_cipher())(lambda input: interrupt("Go?")),
        flows.line(inner=holding(1).compile(with_cipher())),
        holding(1).compile(InMemorySaver(serde=Pickling())),
    ],
    ids=["compiled", "factory", "entrypoint", "subgraph", "custom"],
)
def test_nothing_is_stored_for_a_graph_that_may_encrypt(db, graph):
    with Desk.open(db, {"g": graph}, assume_graph="g") as desk:
        with pytest.raises(InvalidInput, match=r"'g' cannot be run.*encrypt"):
            desk.submit("g", {"answers": ["a diagnosis"]})
        assert not desk.as_user("lee").workflows()[0].offered
    assert b"diagnosis" not in db.read_bytes()


def test_an_encrypted_thread_is_listed_as_failed_and_left_whole(db):
    config = {"configurable": {"thread_id": "t"}, "metadata": {"graph_id": "g"}}
    with SqliteSaver.from_conn_string(str(db)) as saver:
        saver.serde = EncryptedSerializer(Cipher())
        theirs = holding("a diagnosis").compile(saver)
        theirs.invoke({}, config)
        before = theirs.get_state(config)
        with Desk.open(db, {"g": theirs}) as desk:
            assert "encrypt" in desk.thread("t").error
            desk.retry("t", by="lee")
            assert desk.wait("t").status == "failed"
        assert theirs.get_state(config) == before
    assert b"diagnosis" not in db.read_bytes()
