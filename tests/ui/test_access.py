"""Who gets in, on every page there is."""

from collections.abc import Iterator
from pathlib import Path

import pytest
import streamlit as st
from streamlit.runtime.secrets import Secrets
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.util import patch_config_options

from signoff import SignoffError
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.ui.shell import access
from tests.support import team
from tests.support.team import PAGES


@pytest.fixture(autouse=True)
def database(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A process that has a database set, has not opened it, and listens on every interface."""
    assert st.get_option("server.address") is None
    monkeypatch.setenv("SIGNOFF_DB", str(tmp_path / "signoff.db"))
    monkeypatch.delenv("SIGNOFF_AUTH", raising=False)
    monkeypatch.setattr(access, "_served", None)
    yield tmp_path / "signoff.db"
    if access._served:
        access._served.desk.close()


def shown(page: str, secrets: dict | None = None, claims: dict | None = None) -> str:
    app = AppTest.from_file(SITE / "app.py", default_timeout=60)
    app.secrets.update(secrets or {})
    app.user = claims or {}
    app.switch_page(page).run()
    assert not app.exception
    return " ".join(element.proto.body for element in app.main.get("html"))


@pytest.mark.parametrize("page", PAGES)
def test_public_address_serves_nothing_and_names_the_setting(page: str, database: Path) -> None:
    assert "SIGNOFF_AUTH" in shown(page)
    assert not database.exists()


@pytest.mark.parametrize("page", PAGES)
def test_operator_can_let_everyone_in(page: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SIGNOFF_AUTH", "none")
    assert "not available" not in shown(page)


def test_file_that_is_no_database_gets_a_sentence(
    database: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("SIGNOFF_AUTH", "none")
    database.write_text("not a database, but long enough to have a header")
    assert database.name in shown("app.py")


def test_no_page_refuses_a_viewer_halfway() -> None:
    for page in PAGES:
        said = shown(page, team.secrets(), team.claims("viewer@example.com"))
        assert "so-wordmark" not in said and 'role="alert"' not in said, page


def test_unverified_address_is_told_so_and_opens_nothing(database: Path) -> None:
    said = shown("app.py", team.secrets(), team.claims("admin@example.com", email_verified=False))
    assert "not on the list" in said and "not verified" in said
    assert not database.exists()


def test_misspelt_role_serves_nothing_even_to_an_admin(database: Path) -> None:
    secrets = team.secrets(roles=team.ROLES | {"reveiwer": []})
    assert "did you mean reviewer?" in shown("app.py", secrets, team.claims("admin@example.com"))
    assert not database.exists()


def test_losing_the_secrets_does_not_switch_the_login_off(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(Settings, "refusal", lambda *_: None)  # as on loopback
    assert "Nothing is waiting" in shown("app.py", team.secrets(), team.claims("a@example.com"))
    assert "The login is gone" in shown("app.py")


def test_broken_secrets_file_is_not_taken_for_none(
    tmp_path: Path, database: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("SIGNOFF_AUTH", "none")
    monkeypatch.setattr(st, "secrets", Secrets())
    (file := tmp_path / "secrets.toml").write_text("[auth\n")
    elsewhere = patch_config_options({"secrets.files": [str(file)]})
    with elsewhere, pytest.raises(SignoffError, match="cannot be read"):
        access.admit()
    assert not database.exists()
