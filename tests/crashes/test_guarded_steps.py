"""No kill lets a tool call or a step behind a breakpoint run other than as decided."""

from functools import partial

import pytest

from tests.support import agents, flows
from tests.support.sides import both_databases

pytestmark = both_databases

AGENTS = {
    "batched": partial(agents.agent, [agents.PAY], [agents.MAIL], mode="batched"),
    "per_call": partial(agents.agent, [agents.PAY], [agents.MAIL], mode="per_call"),
    "inbox": agents.inbox_style,
}


@pytest.mark.parametrize("graph", AGENTS)
def test_a_killed_tool_call_runs_as_edited_and_the_next_still_waits(sweep, graph):
    def edit(kill):
        kill.clerk.decide(kill.run().items[0].id, "edit", {"amount": 45}, by="lee")

    desk, kills = sweep(AGENTS[graph], {"messages": ["Pay"]}, edit)

    for kill in kills:
        assert [item.title for item in desk.wait(kill.thread_id).items] == ["Mail"]
        assert set(kill.world.effects()) == {("pay", "Acme", 45, True)}


@pytest.mark.parametrize("make", [flows.guarded, flows.guarded_after, flows.guarded_inside])
@pytest.mark.parametrize(
    ("decision", "status", "effects"),
    [
        (None, "waiting", set()),
        (("approve",), "done", {("pay", 40)}),
        (("edit", {"amount": 45}), "done", {("pay", 45)}),
        (("edit", {"amount": 4000}), "waiting", set()),
        (("cancel",), "cancelled", set()),
    ],
)
def test_no_kill_passes_a_breakpoint_or_loses_its_decision(sweep, make, decision, status, effects):
    def decide(kill):
        if decision:
            kill.clerk.decide(kill.run().items[0].id, *decision, by="lee")

    desk, kills = sweep(make, {"amount": 40}, decide)

    for kill in kills:
        assert (desk.wait(kill.thread_id).status, set(kill.world.effects())) == (status, effects)
        assert desk.history(kill.thread_id)[-1].kind != "stale"
