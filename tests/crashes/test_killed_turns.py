"""SIGKILL a real worker after each write of a later turn."""

import pytest

from signoff.domain.messages import conversation
from tests.crashes.killing import kill_at_each_write
from tests.support import turn_graphs
from tests.support.sides import both_databases


@both_databases
@pytest.mark.parametrize("make", [turn_graphs.cashier, turn_graphs.cashier_inside])
def test_a_killed_turn_gets_its_message_once_and_no_old_answer(
    processes, db, tmp_path, open_desk, make
):
    def approve_and_send(kill):
        kill.clerk.decide(kill.run().items[0].id, "reply", "yes", by="lee")
        kill.clerk.send(kill.run().id, "buy rum", by="kim")

    graphs, kills = kill_at_each_write(processes, db, tmp_path, make, "buy tea", approve_and_send)
    desk = open_desk(graphs, workers=1)

    assert len(kills) > 3
    for kill in kills:
        thread = desk.wait(kill.thread_id)
        assert kill.world.effects() == [("pay", "buy tea")]
        assert [item.data["question"] for item in thread.items] == ["Pay for buy rum?"]
        said = [turn["text"] for turn in conversation(thread.values)]
        assert said == ["buy tea", "Paid for buy tea.", "buy rum"]
