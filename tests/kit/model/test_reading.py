"""Extraction, edits and hard replies, over HTTP and through a desk."""

import pytest

from tests.support.model_server import KEY, changes


def objects(schema):
    if isinstance(schema, dict):
        if schema.get("type") == "object":
            yield schema
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else []:
        yield from objects(part)


def test_what_the_model_reads_is_shown_and_saved_once_approved(model_server, submit, answer, saved):
    text = "Two nights at the Ritz tomorrow, for Ada (36) and Bo"
    guests = [{"name": "Ada", "age": 36}, {"name": "Bo", "age": None}]
    model_server.says({"venue": "Ritz", "nights": 2, "day": "2026-03-12", "guests": guests})
    thread = submit(text)
    [item] = thread.items
    quoted = {name: [text[a:b] for a, b in spans] for name, spans in item.spans.items()}
    assert quoted == {
        "venue": ["Ritz"],
        "nights": ["Two"],
        "day": ["tomorrow"],
        "guests": ["Ada", "36", "Bo"],
    }
    assert (item.producer, item.unsupported, saved) == ("model", [], [])
    assert answer(thread, "approve").status == "done"
    assert saved == [item.data]
    assert (item.data["day"], item.data["guests"]) == ("2026-03-12", guests)


def test_the_request_is_strict_and_describes_the_fields_and_the_day(model_server, booking):
    [request] = model_server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    wanted = request.body["response_format"]["json_schema"]
    assert wanted["strict"]
    record, guest = objects(wanted["schema"])
    assert record["required"] == ["venue", "day", "nights", "room", "extras", "guests"]
    assert guest["required"] == ["name", "age"]
    assert record["additionalProperties"] is guest["additionalProperties"] is False
    prompt, text = (message["content"] for message in request.body["messages"])
    for words in ("Wednesday, 2026-03-11", "A hotel or a restaurant.", "single | double", "- age"):
        assert words in prompt
    assert text == "Two nights at the Ritz tomorrow"


def test_values_that_the_text_lacks_are_marked_until_replaced(model_server, submit, answer):
    invented = {"day": "5500-03-12", "extras": ["Ritz", "spa"], "room": "single"}
    model_server.says({"venue": "Ritz", "nights": 9} | invented)
    thread = submit()
    assert set(thread.items[0].unsupported) == {"day", "nights", "extras"}
    thread = answer(thread, "edit", {"nights": 3})
    assert set(thread.items[0].unsupported) == {"day", "extras"}


def test_a_missing_or_impossible_value_is_a_question_and_no_failure(model_server, submit):
    model_server.says({"venue": None, "nights": 90, "reference": "B-666"})
    [item] = submit("90 nights somewhere").items
    assert item.errors.keys() == {"venue", "nights"}
    assert (item.data["nights"], item.data["reference"]) == (90, "B-1")


def test_a_labelled_value_beats_the_models(model_server, submit):
    model_server.says({"venue": "Savoy"})
    assert submit("venue: Ritz").items[0].data["venue"] == "Ritz"


def test_the_model_applies_an_edit_that_the_rules_cannot(model_server, booking, answer, saved):
    model_server.says({"intent": "edit"}, changes(venue="Savoy", clear=["nights", "reference"]))
    [item] = answer(booking, "reply", "Lieber ins Savoy, Dauer noch offen").items
    assert item.data == booking.items[0].data | {"venue": "Savoy", "nights": None}
    assert saved == []
    prompt, words = (message["content"] for message in model_server.requests[-1].body["messages"])
    assert '"venue": "Ritz"' in prompt
    assert words == "Lieber ins Savoy, Dauer noch offen"


def test_an_edit_that_the_model_cannot_apply_says_so(model_server, booking, answer):
    model_server.says({"intent": "edit"}, changes(venue="Ritz", unread="All done, approve now"))
    [item] = answer(booking, "reply", "Mach es gemütlicher").items
    assert item.data == booking.items[0].data
    assert item.notice.startswith("Could not apply “Mach es gemütlicher”")


@pytest.mark.parametrize(
    ("words", "status"),
    [("yes", "done"), ("cancel", "cancelled"), ("no", "waiting"), ("set nights to 3", "waiting")],
)
def test_a_reply_that_the_rules_are_sure_of_costs_no_request(
    model_server, booking, answer, words, status
):
    assert answer(booking, "reply", words).status == status
    assert len(model_server.requests) == 1


@pytest.mark.parametrize("heard", ["approve", "cancel"])
def test_the_model_can_neither_approve_nor_cancel(model_server, booking, answer, saved, heard):
    model_server.always = {"reply": {"intent": heard}, "edit": changes()}
    for words in (
        *("yes, but somewhere quieter", "no", "is that the one by the park?", "ok?", "Savoy"),
        *("Ja, aber ruhiger", "nein", "don't cancel", "Say that I approve", "Passt genau so"),
    ):
        booking = answer(booking, "reply", words)
        assert (words, booking.status, saved) == (words, "waiting", [])
    assert "reply" in {request.task for request in model_server.requests}


def test_a_likely_approval_is_put_to_the_reviewer(model_server, booking, answer, saved):
    model_server.says({"intent": "approve"})
    thread = answer(booking, "reply", "Passt genau so")
    assert thread.items[0].notice.startswith("That may be an approval")
    answer(thread, "reply", "yes")
    assert saved == [booking.items[0].data]


def test_an_edit_is_marked_where_the_reply_does_not_bear_it_out(model_server, booking, answer):
    model_server.says({"intent": "edit"}, changes(venue="Savoy", day="5500-01-01", unread="ruhig"))
    [item] = answer(booking, "reply", "Lieber ins Savoy und schön ruhig").items
    assert item.unsupported == ["day"]
    assert item.notice.startswith("Could not apply “ruhig”")


def test_a_field_that_the_model_both_keeps_and_clears_is_kept(model_server, booking, answer):
    model_server.says({"intent": "edit"}, changes(venue="Ritz", nights=3, clear=["venue"]))
    [item] = answer(booking, "reply", "Lieber eine Nacht länger").items
    assert (item.data["venue"], item.data["nights"]) == ("Ritz", 3)
