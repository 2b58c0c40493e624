"""A database's URL, and errors that name the database without its password."""

from urllib.parse import urlsplit

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from signoff.domain.words import one_line
from signoff.errors import StorageError

_DEFAULTS = {
    "application_name": "signoff",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}


class Address:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            # With a bare @ or / in the password, part of it would be taken for the host.
            if parts.netloc.count("@") > 1 or "@" in parts.path + parts.fragment:
                raise ValueError
            if "@" in parts.query and ":" in parts.netloc and "@" not in parts.netloc:
                raise ValueError
            given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except (ValueError, ProgrammingError):  # Their messages quote the URL.
            raise StorageError(
                "A Postgres URL reads postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with any of @ / ? # % in the password percent-encoded."
            ) from None
        self.password = given.pop("password", None)
        self.public = make_conninfo("", **(_DEFAULTS | given))
        where = ":".join(filter(None, [given.get("host", "localhost"), given.get("port")]))
        self.name = f"{given.get('dbname', '')!r} at {where}"

    @property
    def conninfo(self) -> str:
        return make_conninfo(self.public, password=self.password)

    def error(
        self, how: str, cause: object, kind: type[StorageError] = StorageError
    ) -> StorageError:
        # libpq leads up to the cause with the address, which is named already.
        said = one_line(str(cause).strip().partition("\n")[0].rpartition(" failed: ")[2], 300)
        return kind(f"The Postgres database {self.name} {how} ({said}).")
