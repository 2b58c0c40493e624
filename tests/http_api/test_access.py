"""Which token may do and see what."""

import re
from datetime import UTC, datetime

import pytest

from signoff import InvalidInput
from signoff.domain.people import Person
from tests.support import ruled
from tests.support.http import Caller, refused
from tests.support.sides import both_databases

REFUND, LARGE = {"data": {"amount": 40}}, {"data": {"amount": 4000}}
FINANCE = {
    "queues": {"finance": {"members": ["group:finance"]}},
    "rules": [ruled.rule("large", "data.amount > 100", queue="finance")],
}
ROLES = {"submitter", "viewer", "reviewer"}
MAY = {
    **dict.fromkeys(["GET /threads/{id}", "GET /events"], ROLES),
    **dict.fromkeys(
        ["GET /items", "GET /items/{id}", "GET /decisions/{id}"], ROLES - {"submitter"}
    ),
    **{f"POST /threads{end}": ROLES - {"viewer"} for end in ("", "/{id}/messages", "/{id}/end")},
    **{f"POST /threads/{{id}}/{end}": {"reviewer"} for end in ("retry", "stop")},
    **dict.fromkeys(
        ["POST /items/{id}/decision", "POST /decisions/{id}/undo"], frozenset({"reviewer"})
    ),
}


def test_every_route_refuses_a_token_that_is_missing_dead_or_too_weak(api):
    nobody, callers = api.caller(), {role: api.caller(role) for role in ROLES}
    revoked, good = api.caller("reviewer", "gone"), callers["reviewer"].token
    expired = api.caller("reviewer", "old", expires_at=datetime.now(UTC))
    revoked.ok("/items")
    api.service.tokens.revoke("gone")
    forged = Caller(api.site, good[:-1] + ("1" if good.endswith("0") else "0"))
    document = nobody.ok("/openapi.json")
    routes = [f"{verb.upper()} {path}" for path, own in document["paths"].items() for verb in own]
    assert sorted(routes) == sorted(MAY)

    for route in routes:
        verb, path = re.sub("{.*}", "x", route).split()
        for caller in (nobody, revoked, expired, forged):
            response = caller.request(verb, path, content=b"{ not JSON")
            refused(response, 401)
            assert response.headers["WWW-Authenticate"] == "Bearer"
        for way in ({"Cookie": f"token={good}"}, {"Authorization": good}):
            refused(nobody.request(verb, path, headers=way, params={"token": good}), 401)
        allowed = {r for r in ROLES if callers[r].request(verb, path).status_code != 403}
        assert (route, allowed) == (route, MAY[route])
        assert set(document["paths"][route.split()[1]][verb.lower()]["x-roles"]) == allowed


def as_unknown(caller, thread):
    """Whether each call on the thread is answered as for an id that does not exist."""
    calls = [("GET", ""), ("POST", "/messages"), ("POST", "/end")]

    def answers(id):
        sent = (caller.request(v, f"/threads/{id}{p}", json={"input": REFUND}) for v, p in calls)
        return [(each.status_code, each.text.replace(id, "ID")) for each in sent]

    return answers(thread["id"]) == answers("unheard-of") and not caller.ok("/events")["events"]


@both_databases
def test_a_submitter_has_only_its_own_threads(api, shop):
    other, thread = api.caller("submitter", "other"), shop.start("kit", REFUND, thread_id="7")
    typed = api.desk.wait(api.desk.submit("kit", REFUND, by="token:other").id)
    assert as_unknown(other, thread) and as_unknown(other, {"id": typed.id})
    refused(other.post("/threads", json={"graph": "kit", "input": REFUND, "thread_id": "7"}), 409)
    assert shop.do("/threads/7/end")["status"] == "cancelled"


def test_a_new_token_of_the_same_name_takes_over_its_threads(api, shop):
    thread = shop.start("kit", REFUND)
    api.service.tokens.revoke("shop")
    assert api.caller("submitter", "shop").settled(thread) == thread


def test_a_token_is_narrowed_to_its_graphs(api, bot):
    narrow = api.caller("reviewer", "narrow", graphs=["kit"])
    waiting, decided = bot.start("inbox", REFUND), bot.start("inbox", REFUND)
    decision = bot.decide(decided, "approve")
    assert as_unknown(narrow, waiting) and narrow.ok("/items")["items"] == []
    for thread in (waiting, decided):
        path = f"/items/{thread['items'][0]['id']}"
        refused(narrow.get(path), 404)
        said = refused(narrow.post(f"{path}/decision", json={"action": "approve"}), 409)
        assert "unknown or no longer asked" in said["error"]
    refused(narrow.get(f"/decisions/{decision['id']}"), 404)
    refused(narrow.post("/threads", json={"graph": "inbox", "input": REFUND}), 403)
    assert narrow.decide(narrow.start("kit", REFUND), "approve")["verdict"] == "approved"


@both_databases
def test_a_token_is_in_only_the_queues_that_it_was_given(open_api):
    api = open_api(FINANCE)
    member, outsider = api.caller("reviewer", "in", queues=["finance"]), api.caller("reviewer")
    thread = member.start("kit", LARGE)
    assert [item["queue"] for item in member.ok("/items")["items"]] == ["finance"]
    assert as_unknown(outsider, thread) and outsider.ok("/items")["items"] == []
    path = f"/items/{thread['items'][0]['id']}/decision"
    refused(outsider.post(path, json={"action": "approve"}), 409)

    decision = member.decide(thread, "approve")

    assert member.settled(thread)["status"] == "done" and as_unknown(outsider, thread)
    refused(outsider.get(f"/decisions/{decision['id']}"), 404)
    assert len(member.ok("/events")["events"]) == 3


def test_a_submitter_outside_the_queue_has_the_status_and_can_still_continue_and_end(open_api):
    api = open_api(FINANCE)
    shop = api.caller("submitter")
    thread = shop.start("kit", LARGE)
    assert (thread["status"], thread["items"], thread["is_withheld"]) == ("waiting", [], True)
    api.desk.decide(api.desk.waiting()[0].id, "approve", {"amount": 3999}, by="lee")

    done, (event,) = shop.settled(thread), shop.ok("/events")["events"]

    assert (done["status"], done["decisions"], done["answer"]) == ("done", [], None)
    assert (event["type"], event["data"]["decisions"]) == ("thread.finished", [])
    again = shop.settled(shop.do(f"/threads/{thread['id']}/messages", input=LARGE))
    assert (again["status"], again["items"]) == ("waiting", [])
    assert shop.do(f"/threads/{thread['id']}/end")["status"] == "cancelled"


@pytest.mark.parametrize(
    "demand",
    [
        {"approvals": 1},
        {"approvals": 2},
        {"one_from": ["@example.com"]},
        {"auto": "approve", "spot_check": 1},
    ],
    ids=str,
)
def test_a_token_is_never_one_of_the_people_that_a_rule_demands(open_api, demand):
    api = open_api({"rules": [ruled.rule("large", "data.amount > 100", **demand)]})
    bot = api.caller("reviewer")
    large, small = bot.start("inbox", LARGE), bot.start("inbox", REFUND)
    tries = [(large, {"action": "approve"}), (large, {"action": "edit", "value": {"amount": 1}})]
    tries += [(large, {"action": "reply", "value": "It is paid."})]
    tries += [] if "auto" in demand else [(small, {"action": "edit", "value": LARGE["data"]})]
    for thread, body in tries:
        refused(bot.post(f"/items/{thread['items'][0]['id']}/decision", json=body), 403)
    assert [item.approvals.given for item in api.desk.waiting()] == [[], []]

    bot.decide(large, "cancel")
    bot.decide(small, "approve")

    assert [bot.settled(each)["answer"]["ran"] for each in (large, small)] == [[], [{"amount": 40}]]


def test_a_tokens_decisions_are_no_evidence_for_a_rule(api, bot):
    for approve in (bot.decide, lambda t, a: api.desk.decide(t["items"][0]["id"], a, by="lee")):
        approve(thread := bot.start("kit", REFUND), "approve")
        bot.settled(thread)
    assert api.desk.as_user("lee").backtest_typed("true", "approve").taken == 1


def test_without_self_approval_a_token_does_not_approve_what_it_submitted(open_api):
    bot = open_api(self_approval=False).caller("reviewer")
    path = f"/items/{bot.start('kit', REFUND)['items'][0]['id']}/decision"
    refused(bot.post(path, json={"action": "approve"}), 403)


@pytest.mark.parametrize("name", ["token:bot", " Token:bot"])
def test_nobody_else_acts_under_a_tokens_name(api, name):
    (item,) = ruled.start(api.desk, "kit", {"amount": 1}).items
    with pytest.raises(InvalidInput, match="Only a token"):
        api.desk.decide(item.id, "approve", by=name)
    with pytest.raises(InvalidInput, match="Only a token"):
        api.desk.as_user(Person(name, role="reviewer", verified=True))


def test_each_token_has_its_own_rate(open_api):
    api = open_api(api_requests_per_minute=3)
    eager, calm = api.caller("viewer", "eager"), api.caller("viewer", "calm")
    *allowed, last = (eager.get("/items") for _ in range(4))
    assert [each.status_code for each in allowed] == [200] * 3
    assert "3 requests a minute" in refused(last, 429)["error"]
    assert 0 < int(last.headers["Retry-After"]) <= 60 and calm.ok("/items")
    api.service.rate._began["eager"] -= 60
    assert eager.ok("/items")
