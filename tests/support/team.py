"""A team's secrets, for the tests of the login."""

import json
from pathlib import Path

from signoff.config.paths import SITE

PAGES = ["app.py", *(f"pages/{page.name}" for page in sorted(SITE.glob("pages/*.py")))]
ROLES = {
    "viewer": ["@example.com"],
    "reviewer": ["Reviewer@example.com", "group:Reviewers"],
    "admin": ["admin@example.com"],
}


def secrets(app="http://localhost:8501", provider="http://localhost:1", roles=ROLES):
    auth = {
        "redirect_uri": f"{app}/oauth2callback",
        "cookie_secret": "known to these tests and to nobody else",
        "client_id": "signoff",
        "client_secret": "any",
        "server_metadata_url": f"{provider}/.well-known/openid-configuration",
    }
    return {"auth": auth, "roles": dict(roles)}


def write(folder: Path, tables) -> None:
    lines = [
        line
        for name, table in tables.items()
        for line in (f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items()))
    ]
    (folder / ".streamlit").mkdir(exist_ok=True)
    (new := folder / ".streamlit/new").write_text("\n".join(lines))
    new.replace(folder / ".streamlit/secrets.toml")


def claims(email, **more):
    return {"is_logged_in": True, "sub": "17", "email": email, "email_verified": True} | more
