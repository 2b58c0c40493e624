"""What an assistant learns of a queue, and when it may name an owner."""

import anyio
import pytest

from signoff import Desk
from signoff.desk.callers import caller
from signoff.mcp_server.handlers import Calls
from tests.support.queued import CONFIG, GRAPHS, MARKER, case, start

LISTED = CONFIG["graphs"]["twice"] | {"callers_may_set": ["cases"]}


def calls_of(desk):
    """Under the name of a member of a queue, for which nothing vouches."""
    user = desk.as_user(caller("lex@example.com"))
    return Calls(user, url="http://inbox", timeout=60, bundled=False)


def call(desk, tool, **arguments):
    return anyio.run(calls_of(desk).answer, tool, arguments)


def test_caller_learns_only_the_status_of_its_own_threads_in_a_queue(db):
    rules = [{"name": "all", "when": "true", "queue": "legal"}]
    with Desk.open(
        db, GRAPHS, config=CONFIG | {"graphs": {"twice": LISTED}, "rules": rules}
    ) as desk:
        results = [call(desk, "twice", cases=[case(MARKER, 500)] * 2)]
        own = results[0].structured_content["thread_id"]
        for _ in range(2):
            desk.decide(desk.waiting()[0].id, "approve", by=MARKER)
            results.append(call(desk, "thread_status", thread_id=own))
        reports = [each.structured_content for each in results]
        assert [each["status"] for each in reports] == ["waiting", "waiting", "done"]
        assert [(each["items"], each["answer"]) for each in reports] == [([], None)] * 3
        results.append(call(desk, "thread_send", thread_id=own, input={"cases": []}))
        assert results[-1].is_error
        assert MARKER not in repr(results)
        assert call(desk, "owner_payments", owner=MARKER).structured_content["payments"] == []

        unknown = call(desk, "thread_status", thread_id="theirs")
        start(desk, case(MARKER, 500), thread_id="theirs")
        assert call(desk, "thread_status", thread_id="theirs") == unknown


@pytest.mark.parametrize(
    ("when", "listed", "takes_owner"),
    [
        ('graph == "twice"', None, True),
        ('owner == "kim"', None, False),
        ('owner == "kim"', ["messages", "owner"], True),
    ],
)
def test_owner_that_a_rule_reads_is_given_only_where_it_is_listed(db, when, listed, takes_owner):
    config = {"rules": [{"name": "theirs", "when": when, "auto": "approve"}]}
    config["graphs"] = {"twice": {"callers_may_set": listed} if listed else {}}
    with Desk.open(db, GRAPHS, config=config, workers=0) as desk:
        tool = anyio.run(calls_of(desk).offered)[0]
        assert ("owner" in tool.input_schema["properties"]) == takes_owner
