"""Tokens for the HTTP API. Only a hash of each is stored, so a backup lets nobody in."""

import hashlib
import hmac
import re
import secrets
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update

from signoff.domain.tokens import Token
from signoff.domain.words import hint, nearest, one_line
from signoff.errors import Conflict, NotFound
from signoff.storage.database import Repository
from signoff.storage.tables import tokens

# Its row is found by the first part, so that the secret is only ever compared in constant time.
_SHAPE = re.compile(r"signoff_([0-9a-f]{16})_[0-9a-f]{64}")
_BY_ID = select(tokens).where(tokens.c.id == bindparam("id"))


class Tokens(Repository):
    def create(self, token: Token) -> str:
        """Returns the text that a caller sends, which cannot be had again."""
        id = secrets.token_hex(8)
        text = f"signoff_{id}_{secrets.token_hex(32)}"
        with self._write() as connection:
            alike = select(tokens).where(func.lower(tokens.c.name) == token.name.lower())
            for other in map(_to_token, connection.execute(alike)):
                if other.state == "active":
                    raise Conflict(f"There is a token named {other.name}: revoke that one first.")
                if other.name != token.name:
                    raise Conflict(f"There was a token named {other.name}: spell it the same.")
            connection.execute(insert(tokens), vars(token) | {"id": id, "hash": _hash(text)})
        return text

    def find(self, text: str) -> Token | None:
        """Also one that is revoked or has expired."""
        shape = _SHAPE.fullmatch(text)
        found = self._rows(_BY_ID, id=shape[1]) if shape else []
        is_it = found and hmac.compare_digest(found[0].hash, _hash(text))
        return _to_token(found[0]) if is_it else None

    def all(self) -> list[Token]:
        return [*map(_to_token, self._rows(select(tokens).order_by(tokens.c.created_at)))]

    def revoke(self, name: str) -> None:
        live = tokens.c.revoked_at.is_(None)
        with self._write() as connection:
            revoking = update(tokens).where(live, tokens.c.name == name)
            if not connection.execute(revoking.values(revoked_at=datetime.now(UTC))).rowcount:
                meant = nearest(name, connection.scalars(select(tokens.c.name).where(live)))
                raise NotFound(f"There is no token {one_line(name, 60)!r} to revoke{hint(meant)}")


def _hash(text: str) -> str:
    """A quick hash is enough, since a token has 256 random bits."""
    return hashlib.sha256(text.encode()).hexdigest()


def _to_token(row: Any) -> Token:
    return Token(**{each.name: getattr(row, each.name) for each in fields(Token)})
