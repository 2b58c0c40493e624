"""A real PostgreSQL and a real PgBouncer. `python -m tests.support.postgres` looks for both."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import psycopg

from signoff import Desk
from tests.support.ports import free_port, listens

PASSWORD = "hunter2-not-for-logs"
ADVICE = "The tests need PostgreSQL 13 or newer: install it, such as with apt install postgresql."
POOLER_ADVICE = "The tests need PgBouncer: install it, such as with apt install pgbouncer."


def programs() -> Path | None:
    """Debian keeps the server's programs off PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = found[-1] if found else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


def pgbouncer() -> str | None:
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def cut_connections(url: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )


class Cluster:
    def __init__(self, *, durable: bool = False, within: Path | None = None) -> None:
        """Without `durable` it survives its own crash, but not the machine's."""
        self.folder = Path(tempfile.mkdtemp(prefix="signoff-pg-", dir=within))
        self._port = free_port()
        self._options = f"-p {self._port} -h 127.0.0.1 -k '' {'' if durable else '-F'}"
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._numbers = itertools.count()

    def __enter__(self) -> Self:
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        access = ["--username=signoff", "--pwfile=password", "--auth=password"]
        self._run("initdb", *access, "--no-sync", "--encoding=UTF8", "--locale=C")
        self.start()
        self._admin("CREATE DATABASE migrated")
        Desk.open(self.url("migrated"), {}, workers=0).close()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={self._options}")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def url(self, name: str) -> str:
        return f"postgresql://signoff:{PASSWORD}@127.0.0.1:{self._port}/{name}"

    @contextmanager
    def database(self, *, migrated: bool = True) -> Iterator[str]:
        name = f"desk{next(self._numbers)}"
        self._admin(f"CREATE DATABASE {name} {'TEMPLATE migrated' if migrated else ''}")
        yield self.url(name)
        self._admin(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def pooler(self, url: str, **settings: object) -> Iterator[str]:
        """Gives the URL of the same database through PgBouncer. Its console is /pgbouncer."""
        program, port = pgbouncer(), free_port()
        assert program, POOLER_ADVICE
        (self.folder / "users").write_text(f'"signoff" "{PASSWORD}"')
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
        settings |= {"auth_type": "plain", "auth_file": "users", "admin_users": "signoff"}
        lines = ["[databases]", f"* = host=127.0.0.1 port={self._port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self.folder / "pooler.ini").write_text("\n".join(lines))
        command = [program, "--quiet", "pooler.ini"]
        with subprocess.Popen(command, cwd=self.folder, user=self._user) as process:
            try:
                while not listens(port):
                    assert process.poll() is None, "PgBouncer did not start."
                    time.sleep(0.01)
                yield url.replace(f":{self._port}/", f":{port}/")
            finally:
                process.kill()

    def _admin(self, statement: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement.encode())

    def _run(self, program: str, *arguments: str) -> None:
        folder = programs()
        assert folder, ADVICE
        done = subprocess.run(
            [folder / program, "--pgdata=data", *arguments],
            cwd=self.folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


if __name__ == "__main__":
    missing = [ADVICE] * (not programs()) + [POOLER_ADVICE] * (not pgbouncer())
    sys.exit("\n".join(missing) or None)
