"""Who gets in, on every page there is."""

from collections.abc import Iterator
from pathlib import Path

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from signoff.site import SITE
from signoff.ui import access

PAGES = ["app.py", *(f"pages/{page.name}" for page in sorted(SITE.glob("pages/*.py")))]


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


def shown(page: str) -> str:
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page(page).run()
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
