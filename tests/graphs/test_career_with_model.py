"""The career workflows with a scripted model: rules first, and the model for the rest."""

import pytest

from graphs import cold_start, update_context, upsert_context, upsert_trail
from signoff import Desk
from tests.support.model_server import changes, error

RUST = "Learning Rust on Udemy for 6 weeks, with Ferris Basics"


def tasks(server):
    return [request.task for request in server.requests]


def test_the_model_fills_blanks_and_what_the_text_lacks_is_marked(begin, model_server):
    model_server.says({"platform": "edX", "course_name": "Ferris Basics", "rating": 5, "cost": 9})
    trail = begin(upsert_trail, RUST)
    card = trail()
    assert (card["data"]["platform"], card["data"]["course_name"]) == ("Udemy", "Ferris Basics")
    assert (card["producer"], card["unsupported"]) == ("model", ["cost", "rating"])
    assert trail("rating is 3")["unsupported"] == ["cost"]
    assert "unsupported" not in trail({"action": "edit", "value": {"cost": 10}})
    assert trail("maybe", "no", "yes")["phase"] == "saved"
    assert tasks(model_server) == ["extract"]


def test_the_model_gets_only_the_part_of_an_edit_that_the_rules_left(begin, model_server):
    model_server.says({"skill": "Rust"}, changes(duration_weeks=12))
    card = begin(upsert_trail, RUST)("twice as long; platform is Coursera")
    assert (card["data"]["platform"], card["data"]["duration_weeks"]) == ("Coursera", 12)
    assert (card["unsupported"], card.get("notice")) == (["duration_weeks"], None)
    assert model_server.requests[-1].body["messages"][-1]["content"] == "twice as long"


def test_a_hard_reply_is_read_once_by_the_model(begin, model_server, story):
    model_server.says({"skill": "Rust"}, {"intent": "approve"})
    model_server.says({"intent": "edit"}, changes(duration_weeks=8))
    trail = begin(upsert_trail, RUST)
    assert "Approve to confirm" in trail("Passt schon so")["notice"]
    assert story() is None
    trail("Lieber acht Wochen", "yes")
    assert story()["trails"][0]["duration_weeks"] == 8
    assert tasks(model_server) == ["extract", "reply", "reply", "edit"]


def test_an_update_is_read_as_changes_to_the_current_job(begin, model_server):
    model_server.says({"position": "Tester"}, changes(city="Wien"))
    job = begin(upsert_context, "Tester at Acme since 2022")("yes")["data"]
    card = begin(update_context, "Ich bin nach Wien gezogen")()
    assert (card["data"], card.get("notice")) == (job | {"city": "Wien"}, None)


def test_the_model_finds_the_jobs_that_the_rules_miss(begin, model_server, story):
    tester = {"position": "tester", "company": "Acme", "start": "2022"}
    baker = {"position": "Bäckerin", "company": "Kornhaus", "start": "2015", "end": "2021"}
    course = {"skill": "Konditorei", "platform": "VHS"}
    model_server.says({"contexts": [tester, baker]}, baker | {"trails": [course], "city": "Bonn"})
    model_server.says(tester)
    text = "Ich war Bäckerin im Kornhaus (Konditorei, VHS).\n\nTester at Acme since 2022."
    cv = begin(cold_start, text)
    assert cv()["unsupported"] == ["contexts"]
    assert cv("yes")["unsupported"] == ["city", "start", "end"]
    cv("yes", "yes", "yes")
    assert [job["company"] for job in story()["contexts"]] == ["Kornhaus", "Acme"]
    assert story()["trails"][0]["to_context_id"] == story()["contexts"][1]["context_id"]


@pytest.mark.parametrize("workflow", [upsert_trail, upsert_context, cold_start])
def test_a_models_error_fails_the_thread_and_retry_completes_it(tmp_path, model_server, workflow):
    model_server.says(error(429), {"skill": "Rust", "position": "Tester", "contexts": []})
    model_server.says(error(500), {"intent": "unclear"})
    model_server.always["edit"] = changes()
    with Desk.open(tmp_path / "signoff.db", {"flow": workflow.graph}) as desk:
        id = desk.submit("flow", "Tester at Acme since 2022. Learning Rust on Udemy.").id
        assert "rate limit" in desk.wait(id).error
        desk.retry(id, by="lee")
        [item] = desk.wait(id).items
        desk.decide(item.id, "reply", "weiß nicht recht", by="lee")
        assert desk.wait(id).status == "failed"
        desk.retry(id, by="lee")
        assert desk.wait(id).items[0].data == item.data
