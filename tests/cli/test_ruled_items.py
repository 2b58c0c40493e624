"""Queues and several approvers in `list`, `show` and `decide`."""

import json

from signoff import Desk
from tests.support.ruled import rule, start

CONFIG = {
    "queues": {"finance": {}},
    "rules": [rule("large", "data.amount > 100", approvals=2, queue="finance", priority=80)],
}


def test_a_partial_approval_succeeds_and_says_who_is_still_needed(signoff, tmp_path):
    graphs = tmp_path / "langgraph.json"
    graphs.write_text('{"graphs": {"inbox": "tests.support.ruled:inbox"}}')
    with Desk.open(tmp_path / "signoff.db", graphs, config=CONFIG) as desk:
        _, large = (start(desk, "inbox", {"amount": n}).items[0] for n in (5, 500))
    named = {"SIGNOFF_GRAPHS": str(graphs)}

    said = signoff("decide", large.id, "edit", '{"amount": 400}', "--by", "Ana", **named)
    said = " ".join(said.split())
    assert "Approved with changes by Ana, waits for another approval. Nothing runs until" in said
    assert "approved by Ana still needed 1 more approval, from someone else" in said
    assert 'changed by Ana first asked {"amount": 500}' in said

    head, first, second = (line.split() for line in signoff("list", **named).splitlines())
    assert head == ["ITEM", "WAITING", "QUEUE", "PRIORITY", "APPROVALS", "OWNER", "WHAT", "SUBJECT"]
    assert (first[3:8], second[3:6]) == (["finance", "80", "1", "of", "2"], ["-", "-", "-"])
    (item,) = json.loads(signoff("list", "--queue", "finance", "--json", **named))
    assert (item["queue"], item["priority"], item["approvals"]["given"]) == ("finance", 80, ["Ana"])
    assert not {"revision", "decision_ids"} & {*item, *item["approvals"]}
