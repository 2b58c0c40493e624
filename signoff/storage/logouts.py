"""The logins that were ended, for every web process and past a restart."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import bindparam, delete, insert, select

from signoff.storage.database import Repository
from signoff.storage.tables import logouts

# Streamlit accepts no cookie that is older.
KEPT_FOR = timedelta(days=31)

_ENDED = select(logouts.c.login).where(logouts.c.login == bindparam("login")).limit(1)


class Logouts(Repository):
    def add(self, login_id: str) -> None:
        now = datetime.now(UTC)
        with self._write() as connection:
            connection.execute(delete(logouts).where(logouts.c.at < now - KEPT_FOR))
            connection.execute(insert(logouts), {"login": login_id, "at": now})

    def has(self, login_id: str) -> bool:
        return self._value(_ENDED, login=login_id) is not None
