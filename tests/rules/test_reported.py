"""Rules' decisions and several approvers in insights and exports."""

import json

from tests.support.ruled import rule, start

SMALL = rule("small", "data.amount < 10", auto="approve")
LARGE = rule("large", "data.amount > 100", approvals=2, priority=80)


def test_reports_count_people_once_and_rules_apart(ruled):
    desk = ruled(SMALL, LARGE)
    _, _, large = (start(desk, "inbox", {"amount": n}) for n in (1, 2, 500))
    desk.decide(large.items[0].id, "edit", {"amount": 400}, by="Ana")
    desk.decide(desk.waiting()[0].id, "approve", by="Lee")
    desk.wait(large.id)
    user = desk.as_user("Kim")
    insights = user.insights()
    assert insights.results.values.tolist() == [["inbox", "edited", 1]]
    assert insights.corrections.values.tolist() == [["inbox", "amount", 1, 1.0]]
    assert insights.waits[["graph", "decisions"]].values.tolist() == [["inbox", 1]]
    assert insights.by_rules.values.tolist() == [["small", "approved", 2]]
    assert insights.backlog["waiting"].iloc[-1] == 0

    def exported(kind, *names):
        rows = map(json.loads, user.export(kind, "jsonl").splitlines())
        return [tuple(row[name] for name in names) for row in rows]

    assert exported("dataset", "proposal", "result") == [({"amount": 500}, {"amount": 400})]
    assert exported("history", "rule", "approvers", "state") == [
        *[("small", [], "done")] * 2,
        (None, [], "partial"),
        (None, ["Ana", "Lee"], "done"),
    ]
