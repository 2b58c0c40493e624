"""The `[auth]` and `[roles]` tables of the secrets, and who a provider's claims say someone is."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Self

from signoff.config.settings import Settings
from signoff.domain.limits import MAX_NAME
from signoff.domain.people import MEMBER, Person, Role, as_listed
from signoff.domain.words import hint, nearest
from signoff.errors import InvalidInput
from signoff.policy.roles import ROLES

Claims = Mapping[str, Any]

MIN_COOKIE_SECRET = 16
_OF_APP = ("redirect_uri", "cookie_secret")
_OF_PROVIDER = ("client_id", "client_secret", "server_metadata_url")
_OPTIONAL = ("client_kwargs", "logout_params", "expose_tokens")
# What Authlib hands from `client_kwargs` to its HTTP client, and a secrets file can hold.
_OF_HTTP = ("headers", "verify", "cert", "proxy", "timeout", "follow_redirects", "trust_env")
_CALLBACK = re.compile(r"(https?://[^/\s]+)(/\S*)?/oauth2callback")
_GOOGLE = ("https://accounts.google.com", "accounts.google.com")


@dataclass(frozen=True, kw_only=True)
class Login:
    provider: str | None
    origin: str
    """The only address at which a login holds."""
    client: Mapping[str, Any] = field(repr=False)
    """The table with the provider's address and this app's secret there."""
    members: Mapping[Role, frozenset[str]]
    settings: Settings

    @classmethod
    def read(cls, secrets: Mapping[str, Any], settings: Settings) -> Self | None:
        """None if the operator has set up no login. Raises if it is half set up."""
        _check_tables(secrets)
        if "auth" not in secrets:
            return None
        provider, origin = _read_auth(secrets["auth"])
        members = _read_roles(secrets.get("roles", {}))
        if settings.auth == "none":
            raise InvalidInput(
                "SIGNOFF_AUTH=none lets everyone in, and [auth] asks for a login: remove one."
            )
        if settings.db is None:
            raise InvalidInput("The secrets set up a login, but no database: set SIGNOFF_DB.")
        if find_spec("authlib") is None:
            raise InvalidInput('The login needs its extra: pip install "signoff[login]".')
        client = secrets["auth"][provider] if provider else secrets["auth"]
        return cls(
            provider=provider, origin=origin, client=client, members=members, settings=settings
        )

    def outage(self) -> str | None:
        """Why no login can start just now, if so. Streamlit would show a bare error page."""
        import httpx

        options = self.client.get("client_kwargs", {})
        options = {name: options[name] for name in _OF_HTTP if name in options}
        try:
            with httpx.Client(**options) as http:
                metadata = http.get(self.client["server_metadata_url"]).raise_for_status().json()
        except httpx.HTTPStatusError as error:
            return f"The login provider answered with status {error.response.status_code}."
        except (httpx.HTTPError, httpx.InvalidURL, OSError):
            return "The login provider cannot be reached."
        except ValueError:
            metadata = None
        if not (isinstance(metadata, dict) and metadata.get("authorization_endpoint")):
            return "The server_metadata_url in the secrets does not lead to a login provider."
        return None

    def person(self, claims: Claims) -> Person | None:
        """None if nobody is logged in. Someone who is not listed has no role."""
        if claims.get("is_logged_in") is not True or not claims.get("sub") or self._is_old(claims):
            return None
        groups = claims.get(self.settings.groups_claim)
        groups = groups if isinstance(groups, list) else [groups]
        known_as = {f"group:{group}" for group in groups if isinstance(group, str)}
        email = None if self.doubt(claims) else _lower(claims["email"].strip())
        if email:
            known_as |= {email, email[email.index("@") :]}
        role = next((role for role in reversed(ROLES) if known_as & self.members[role]), None)
        # The provider's own id is the one claim that is always there and that nobody can choose.
        chosen = _text(claims.get(self.settings.name_claim or ""))
        name = email or chosen or f"id:{claims['sub']}"[:MAX_NAME]
        return Person(
            name,
            role=role,
            verified=True,
            known_as=frozenset(known_as),
            claimed_address=None if email else _text(claims.get("email")),
        )

    def doubt(self, claims: Claims) -> str | None:
        """Why the address in `claims` does not count, in words for its owner. None if it does."""
        email, issuer = _text(claims.get("email")), _text(claims.get("iss"))
        if not claims.get("email"):
            return "Your provider sent no e-mail address, so only a group can give you a role."
        if not email or email.count("@") != 1 or email.startswith("@"):
            return "What your provider sent as your e-mail address is not one."
        said = claims.get("email_verified")
        if said is None and issuer not in _GOOGLE:
            if issuer is None or issuer != self.settings.trusted_issuer:
                return (
                    f"Your provider does not say whether {email} is verified. Whoever runs this "
                    f"inbox can trust its addresses with SIGNOFF_TRUSTED_ISSUER={issuer or '…'}"
                )
            said = claims.get("xms_edov", True)  # Entra ID's optional claim about the domain.
        if not (said is True or said == "true"):  # Some providers send the word.
            return f"Your provider has not verified {email}."
        # Anyone can open a private account with a work address, and keep it after leaving.
        is_hosted = _text(claims.get("hd")) or _lower(email).endswith("@gmail.com")
        if issuer in _GOOGLE and not is_hosted:
            return (
                f"This is a private Google account, so Google does not vouch for {email}. "
                "Use your organisation's Google account, or a gmail.com address."
            )
        return None

    def _is_old(self, claims: Claims) -> bool:
        """Streamlit's cookie lasts 30 days, and would keep someone in a group for as long."""
        at = claims.get("iat")
        return isinstance(at, int | float) and time.time() - at > self.settings.login_hours * 3600


def _text(claim: object) -> str | None:
    fits = isinstance(claim, str) and claim.isprintable() and 0 < len(claim.strip()) <= MAX_NAME
    return str(claim).strip() if fits else None


def _lower(address: str) -> str:
    """ASCII only: `str.lower` would make a k of the Kelvin sign, and so one address of two."""
    return address.encode().lower().decode()


def _check_tables(secrets: Mapping[str, Any]) -> None:
    for name, table in secrets.items():
        if not isinstance(table, Mapping) or name in ("auth", "roles"):
            continue
        meant = "auth" if "cookie_secret" in table and "auth" not in secrets else None
        if table.keys() & ROLES and "roles" not in secrets:
            meant = nearest(name.lower(), ["roles"])
        if meant:
            raise InvalidInput(f"Signoff does not read the table [{name}]{hint(f'[{meant}]')}")
    if "roles" in secrets and "auth" not in secrets:
        raise InvalidInput("The secrets have [roles], but no [auth] table for people to log in by.")
    for name in secrets.keys() & {"auth", "roles"}:
        if not isinstance(secrets[name], Mapping):
            raise InvalidInput(f"In the secrets, {name} must be a table that starts with [{name}].")


def _read_auth(auth: Mapping[str, Any]) -> tuple[str | None, str]:
    """The provider's name, if it has a table of its own, and the app's origin."""
    named = [k for k, v in auth.items() if isinstance(v, Mapping) and v.keys() & _OF_PROVIDER]
    if len(named) + bool(auth.keys() & _OF_PROVIDER) > 1:
        raise InvalidInput("[auth] must have one provider: one's groups could pass for another's.")
    known = (*_OF_APP, *_OF_PROVIDER, *_OPTIONAL)
    for key in auth:
        if key not in (*known, *named):
            raise InvalidInput(f"[auth] has no setting {key}{hint(nearest(key, known))}")
    provider = next(iter(named), None)
    if provider and "_" in provider:
        raise InvalidInput(f"Streamlit takes no underscore in the name of [auth.{provider}].")
    given = {key: auth.get(key) for key in _OF_APP}
    given |= {key: (auth[provider] if provider else auth).get(key) for key in _OF_PROVIDER}
    missing = [key for key, text in given.items() if not (isinstance(text, str) and text.strip())]
    if missing:
        raise InvalidInput(f"[auth] in the secrets needs a text for {', '.join(missing)}.")
    if len(auth["cookie_secret"]) < MIN_COOKIE_SECRET:
        raise InvalidInput(
            f"The cookie_secret in [auth] needs {MIN_COOKIE_SECRET} or more random characters, "
            "because whoever guesses it can pass for anyone."
        )
    if not (callback := _CALLBACK.fullmatch(auth["redirect_uri"])):
        raise InvalidInput(
            "The redirect_uri in [auth] must be this app's address, followed by /oauth2callback."
        )
    return provider, callback[1]


def _read_roles(roles: Mapping[str, Any]) -> dict[Role, frozenset[str]]:
    for role, members in roles.items():
        if role not in ROLES:
            meant = nearest(role.lower(), ROLES) or "viewer, reviewer or admin"
            raise InvalidInput(f"There is no role {role!r}{hint(meant)}")
        if not isinstance(members, list):
            raise InvalidInput(f'In [roles], {role} must be a list, such as ["@example.com"].')
        for member in members:
            if not (isinstance(member, str) and MEMBER.fullmatch(member)):
                raise InvalidInput(
                    f"In [roles], {member!r} is none of name@example.com, @example.com and "
                    "group:NAME."
                )
    if not any(roles.values()):
        raise InvalidInput(
            "Logging in is not enough: list who is a viewer, reviewer or admin under [roles] "
            "in the secrets."
        )
    return {role: frozenset(map(as_listed, roles.get(role, ()))) for role in ROLES}
