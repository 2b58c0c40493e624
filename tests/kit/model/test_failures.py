"""Each way in which a model or its settings can fail, and Retry afterwards."""

import logging
import socket
from base64 import b64encode

import pytest

from signoff.kit import current_model
from tests.support.model_server import KEY, SILENCE, Response, changes, completion, error
from tests.support.waiting import until

RITZ = {"venue": "Ritz"}
FAULTS = {
    "rate limit": (error(429), "rate limit was reached"),
    "quota": (error(429, code="insufficient_quota"), "used up its quota"),
    "key": (error(401), "refused access (401): check OPENAI_API_KEY"),
    "permission": (error(403), "refused access (403)"),
    "no such model": (error(404), "not found: check SIGNOFF_MODEL"),
    "too long": (error(400, "context_length_exceeded", "context_length_exceeded"), "too long"),
    "rejected": (error(400, "No json_schema here."), "request (400): “No json_schema here”"),
    "crash": (Response("<h1>Bad gateway</h1>", 502), "server failed (502)."),
    "refusal": (completion(refusal="I can't help with that."), "refused to answer"),
    "filter": (completion("", "content_filter"), "refused to answer"),
    "cut off": (completion('{"venue": "Ri', "length"), "cut off"),
    "empty": (completion(""), "was empty"),
    "prose": ("Sure! The venue is the Ritz.", "malformed"),
    "a list": ("[1]", "malformed"),
    "other fields": ({"hotel": "Ritz"}, "malformed"),
    "wrong type": ({"nights": "two"}, "malformed"),
    "not a number": ('{"nights": NaN}', "malformed"),
    "huge number": ({"nights": 10**30}, "malformed"),
    "half a character": ({"venue": "\ud83d"}, "malformed"),
    "a web page": (Response("<h1>Log in</h1>"), "malformed"),
    "no choices": (Response({"choices": []}), "malformed"),
}


@pytest.mark.parametrize(("fault", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_names_its_cause_and_retry_completes(model_server, submit, retry, fault, cause):
    model_server.says(fault, RITZ)
    thread = submit()
    assert (thread.status, thread.items) == ("failed", [])
    assert thread.error.startswith("The ")
    assert cause in thread.error
    assert retry(thread).items[0].data["venue"] == "Ritz"


def test_a_silent_server_times_out_after_one_request(model_server, monkeypatch, submit, retry):
    monkeypatch.setenv("SIGNOFF_MODEL_TIMEOUT", "0.2")
    model_server.says(SILENCE, RITZ)
    thread = submit()
    assert thread.error == "The model timed out: no answer came within 0.2 s."
    monkeypatch.delenv("SIGNOFF_MODEL_TIMEOUT")
    until(lambda: model_server.requests)  # Or the retry could be the one that meets the silence.
    assert retry(thread).status == "waiting"


def test_a_server_that_is_down_is_named_without_its_password(monkeypatch, submit):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://kim:open-sesame@{address}/v1")
        assert submit().error == f"The model's server at {address} could not be reached."


@pytest.mark.parametrize("failing", [0, 1], ids=["reading the reply", "applying it"])
def test_a_reply_outlives_a_failure(model_server, booking, answer, retry, failing):
    script = [{"intent": "edit"}, changes(venue="Savoy")]
    script.insert(failing, error(429))
    model_server.says(*script)
    thread = answer(booking, "reply", "Lieber ins Savoy")
    assert thread.status == "failed"
    assert retry(thread).items[0].data["venue"] == "Savoy"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("SIGNOFF_MODEL_TIMEOUT", value) for value in ("soon", "0.0", "-1", "nan", "1e99")),
        ("SIGNOFF_MODEL", "one\ntwo"),
        ("OPENAI_API_KEY", "sk-two words"),
        ("OPENAI_API_KEY", "“sk-quoted”"),
        ("OPENAI_BASE_URL", "127.0.0.1/v1"),
        ("OPENAI_BASE_URL", "http://127.0.0.1:port/v1"),
        ("OPENAI_BASE_URL", "{url}?key=open-sesame"),
        ("OPENAI_BASE_URL", "{url}/sesame@host"),
    ],
)
def test_a_bad_setting_gets_one_sentence(model_server, monkeypatch, submit, retry, name, value):
    with monkeypatch.context() as wrong:
        wrong.setenv(name, value := value.format(url=model_server.url))
        thread = submit()
    assert thread.error.startswith(f"The setting {name} must ")
    assert value not in thread.error
    model_server.says(RITZ)
    assert retry(thread).status == "waiting"


def test_blank_settings_mean_no_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    assert current_model() is None


def test_a_base_url_needs_no_key(model_server, monkeypatch, submit):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    monkeypatch.setenv("SIGNOFF_MODEL", "local-codex")  # LangChain would pick another API for it.
    model_server.says(RITZ)
    assert submit().status == "waiting"
    [request] = model_server.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "local-codex")


def test_a_stand_in_key_is_not_struck_from_answers(model_server, monkeypatch, submit):
    monkeypatch.setenv("OPENAI_API_KEY", "Ritz")
    model_server.says(RITZ)
    assert submit().items[0].data["venue"] == "Ritz"


@pytest.mark.parametrize("kind", ["key", "password"])
def test_an_echoed_secret_is_kept_nowhere(
    model_server, monkeypatch, desk, submit, retry, caplog, tmp_path, kind
):
    secrets, header = [KEY], f"Bearer {KEY}"
    if kind == "password":
        monkeypatch.setenv(
            "OPENAI_BASE_URL", model_server.url.replace("//", "//kim:open%2Fsesame@")
        )
        basic = b64encode(b"kim:open/sesame").decode()
        secrets, header = ["open/sesame", "open%2Fsesame", basic], f"Basic {basic}"
    echo = f"You sent {' and '.join(secrets)}"
    faults = [
        *(error(status, echo) for status in (400, 401, 404, 429, 500)),
        *(Response(echo), Response({"error": echo}), completion(refusal=echo), echo),
        *(completion(echo, "length"), {"nights": echo}),
    ]
    model_server.says(*faults, {"venue": echo})
    caplog.set_level(logging.DEBUG)
    states = [submit()]
    states += [retry(states[0]) for _ in faults]

    assert [state.status for state in states] == ["failed"] * len(faults) + ["waiting"]
    assert model_server.requests[0].headers["authorization"] == header
    assert "You sent [hidden]" in states[0].error
    assert "Traceback" in caplog.text
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("*.db*") if file.is_file())
    everything = f"{states} {desk.history(states[0].id)} {caplog.text} {current_model()} {stored}"
    assert b"ModelFailure" in stored
    assert [secret for secret in secrets if secret in everything] == []
