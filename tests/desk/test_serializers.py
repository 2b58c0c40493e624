from dataclasses import dataclass

import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.types import Interrupt

from signoff.storage.saver import BlockedType, LooselyLoaded, StrictSerializer
from signoff.storage.sqlite import Sqlite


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
