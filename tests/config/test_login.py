"""What the operator writes, and who it lets in."""

import os
import re
import socket
import subprocess
import sys
import time
import tomllib

import pytest

from signoff import InvalidInput
from signoff.config import login, settings
from signoff.config.login import Login
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from tests.support import team
from tests.support.team import claims

AUTH = team.secrets()["auth"]


def read(secrets, **chosen):
    return Login.read(secrets, settings.load({"SIGNOFF_DB": "any.db", **chosen, **secrets}))


@pytest.mark.parametrize(
    ("said", "name", "role"),
    [
        (claims("a@example.com"), "a@example.com", "viewer"),
        (claims("REVIEWER@Example.com"), "reviewer@example.com", "reviewer"),
        (claims("admin@example.com", groups=["Reviewers"]), "admin@example.com", "admin"),
        (claims("admin@example.com", email_verified="true"), "admin@example.com", "admin"),
        (claims("a@b.example", groups="Reviewers"), "a@b.example", "reviewer"),
        (claims("a@b.example", groups=["reviewers", 1, {}]), "a@b.example", None),
        (claims("a@b.example", groups=["admin@example.com"]), "a@b.example", None),
        (claims("a@sub.example.com"), "a@sub.example.com", None),
        (claims("a@notexample.com"), "a@notexample.com", None),
        (claims("a@b.example@example.com"), "id:17", None),
        (claims("admin@example.com", email_verified=False), "id:17", None),
        (claims("admin@example.com", email_verified="false"), "id:17", None),
        (
            claims("admin@example.com", email_verified=None, groups=["Reviewers"]),
            "id:17",
            "reviewer",
        ),
        (claims(["admin@example.com"]), "id:17", None),
    ],
)
def test_claims_give_a_name_and_the_highest_role_that_fits(said, name, role):
    person = read(team.secrets()).person(said)
    assert (person.name, person.role) == (name, role)


ENTRA, GOOGLE = "https://login.microsoftonline.com/one/v2.0", "https://accounts.google.com"


@pytest.mark.parametrize(
    ("trusted", "said", "doubt"),
    [
        (ENTRA, {"iss": ENTRA}, None),
        (ENTRA, {"iss": ENTRA, "xms_edov": True}, None),
        (ENTRA, {"iss": ENTRA, "xms_edov": False}, "has not verified"),
        (ENTRA, {"iss": ENTRA, "email_verified": False}, "has not verified"),
        (ENTRA, {"iss": ENTRA.replace("one/", "two/")}, "does not say"),
        (ENTRA, {"iss": ENTRA, "email": None}, "sent no e-mail address"),
        (ENTRA, {"iss": ENTRA, "email": "a@b@example.com"}, "is not one"),
        ("", {"iss": ENTRA}, f"SIGNOFF_TRUSTED_ISSUER={ENTRA}"),
        ("", {}, "does not say"),
        ("", {"iss": GOOGLE, "email_verified": True, "hd": "example.com"}, None),
        ("", {"iss": GOOGLE, "email_verified": True, "email": "A@Gmail.com"}, None),
        ("", {"iss": GOOGLE, "email_verified": True}, "private Google account"),
        ("", {"iss": "accounts.google.com", "email_verified": True, "hd": ""}, "private Google"),
        ("", {"iss": GOOGLE, "email_verified": False, "hd": "example.com"}, "has not verified"),
        (GOOGLE, {"iss": GOOGLE, "email_verified": True}, "private Google account"),
        (GOOGLE, {"iss": GOOGLE}, "has not verified"),
    ],
)
def test_address_counts_only_if_its_issuer_answers_for_it(trusted, said, doubt):
    roles = {"admin": ["@example.com", "a@gmail.com"]}
    chosen = read(team.secrets(roles=roles), SIGNOFF_TRUSTED_ISSUER=trusted)
    said = {"is_logged_in": True, "sub": "17", "email": "a@example.com"} | said
    person = chosen.person(said)
    if doubt:
        assert (person.name, person.role) == ("id:17", None)
        assert doubt in chosen.doubt(said)
    else:
        assert (person.name, person.role) == (said["email"].lower(), "admin")


def test_look_alike_letter_is_another_address():
    listed = read(team.secrets(roles={"admin": ["k@example.com"]}))
    assert listed.person(claims("\N{KELVIN SIGN}@example.com")).role is None


def test_operator_chooses_the_claims_of_groups_and_names():
    chosen = read(team.secrets(), SIGNOFF_GROUPS_CLAIM="roles", SIGNOFF_NAME_CLAIM="upn")
    person = chosen.person(claims(None, roles=["Reviewers"], upn="r@corp"))
    assert (person.name, person.role) == ("r@corp", "reviewer")


@pytest.mark.parametrize(
    "change", [{"is_logged_in": False}, {"sub": None}, {"iat": time.time() - 25 * 3600}]
)
def test_login_that_is_absent_or_old_names_nobody(change):
    assert read(team.secrets()).person(claims("admin@example.com") | change) is None


def test_provider_that_takes_no_connection_is_an_outage():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        chosen = read(team.secrets(provider=f"http://127.0.0.1:{deaf.getsockname()[1]}"))
        assert chosen.outage() == "The login provider cannot be reached."


def test_provider_may_have_a_table_of_its_own():
    app = {key: AUTH[key] for key in ("redirect_uri", "cookie_secret")}
    assert read(team.secrets() | {"auth": app | {"okta": AUTH}}).provider == "okta"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"roles": {"admins": ["a@example.com"]}}, "no role 'admins': did you mean admin?"),
        ({"roles": {"admin": "a@example.com"}}, "must be a list"),
        ({"roles": {"admin": ["example.com"]}}, "'example.com' is none of"),
        ({"roles": {"admin": ["*@example.com"]}}, "is none of"),
        ({"roles": {"admin": ["group:"]}}, "is none of"),
        ({"roles": {"admin": []}}, "Logging in is not enough"),
        ({"roles": None, "role": team.ROLES}, "did you mean [roles]?"),
        ({"auth": None, "roles": None, "login": AUTH}, "did you mean [auth]?"),
        ({"auth": None}, "no [auth] table"),
        ({"auth": "oidc"}, "must be a table"),
        ({"auth": AUTH | {"client_id": "", "client_secret": 1}}, "client_id, client_secret"),
        ({"auth": AUTH | {"clientid": "x"}}, "did you mean client_id?"),
        ({"auth": AUTH | {"cookie_secret": "xxx"}}, "16 or more"),
        ({"auth": AUTH | {"redirect_uri": "http://localhost"}}, "/oauth2callback"),
        ({"auth": AUTH | {"okta": {"client_id": "x"}}}, "one provider"),
        ({"auth": AUTH | {"SIGNOFF_SELF_APPROVAL": False}}, "move it above every table"),
        ({"signoff": {"db": "x"}}, "SIGNOFF_NAME"),
        ({"SIGNOFF_AUTH": "none"}, "remove one"),
        ({"SIGNOFF_AUTH": "oidc"}, "SIGNOFF_AUTH is not valid"),
        ({"SIGNOFF_DB": ""}, "set SIGNOFF_DB"),
        ({"SIGNOFF_SELF_APPROVAL": "flase"}, "SIGNOFF_SELF_APPROVAL is not valid"),
        ({"SIGNOFF_SELF_APPROVAL": [False]}, "one text, number, true or false"),
        ({"SIGNOFF_SELF_APROVAL": False}, "did you mean SIGNOFF_SELF_APPROVAL?"),
        ({"SINGOFF_SELF_APPROVAL": False}, "did you mean SIGNOFF_SELF_APPROVAL?"),
        ({"SIGNOFF_MODLE": "x"}, "did you mean SIGNOFF_MODEL?"),
        ({"SIGNOFF_NAME_CLAIM": "email"}, "only once it is verified"),
    ],
)
def test_mistake_in_the_secrets_is_refused_with_a_sentence(change, said):
    secrets = {
        name: value for name, value in (team.secrets() | change).items() if value is not None
    }
    with pytest.raises(InvalidInput, match=re.escape(said)):
        read(secrets)


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(login, "find_spec", lambda name: None)
    with pytest.raises(InvalidInput, match=re.escape("signoff[login]")):
        read(team.secrets())


def test_variables_of_the_kit_of_other_programs_and_of_kubernetes_pass(monkeypatch):
    for name in ("SIGNOFF_MODEL_TIMEOUT", "SIGNOZ_LOG_LEVEL", "SIGNOFF_PORT_8501_TCP_ADDR"):
        monkeypatch.setenv(name, "1")
    with pytest.raises(InvalidInput, match="SIGNOFF_PORT_8501"):
        settings.load()
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "any")
    assert settings.load() == Settings()


def test_example_works_once_its_blanks_are_filled_in():
    example = (SITE / ".streamlit/secrets.toml.example").read_text()
    with pytest.raises(InvalidInput, match="cookie_secret"):
        read(tomllib.loads(example))
    filled = read(tomllib.loads(example.replace('= ""', f'= "{"x" * 32}"')))
    assert filled.person(claims("admin@example.com")).role == "admin"


@pytest.mark.parametrize(
    ("roles", "variables", "meant"),
    [
        ({"reveiwer": ["@example.com"]}, {}, "reviewer"),
        (team.ROLES, {"SIGNOFF_SELF_APROVAL": "false"}, "SIGNOFF_SELF_APPROVAL"),
    ],
)
def test_misspelt_role_or_setting_stops_the_start(tmp_path, roles, variables, meant):
    team.write(tmp_path, team.secrets(roles=roles))
    command = [sys.executable, "-m", "signoff", "serve"]
    ended = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert ended.returncode == 1
    assert re.fullmatch(f"There is no .*: did you mean {meant}\\?\n", ended.stderr)
    assert not (tmp_path / "signoff.db").exists()
