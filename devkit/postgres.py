"""A real Postgres server on a loopback port."""

import os
import pwd
import secrets
import shutil
import signal
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from devkit.ports import HOST, free_port
from devkit.processes import Process, Server, call
from devkit.tools import postgres_folder, require


class Postgres(Server):
    """`settings` override the server's parameters.

    `url` logs in as a role that may create databases and is no superuser, as on a managed service. `admin_url` is the
    superuser's. Both need their password, so other users of the machine stay out.
    """

    def __init__(self, settings: Mapping[str, object] | None = None) -> None:
        self._settings = dict(settings or {})
        self._password = secrets.token_hex(12)
        self._account = _server_account()
        self.process: Process | None = None

    def _set_up(self) -> None:
        require("Postgres")
        self.port = free_port()
        self.url = f"postgresql://posterity:{self._password}@{HOST}:{self.port}/posterity"
        self.admin_url = f"postgresql://postgres:{self._password}@{HOST}:{self.port}/postgres"
        self._data = self.folder / "data"
        self._initialise()
        self.start()
        self._create_role()

    def start(self) -> None:
        if self.process and self.process.running:
            return
        settings = {"listen_addresses": HOST, "port": self.port, "unix_socket_directories": "", **self._settings}
        command = [_program("postgres"), "-D", self._data, *(f"--{key}={value}" for key, value in settings.items())]
        log = self.folder / "postgres.log"
        self.process = Process(command, log, last_signal="QUIT", cwd=self.folder, **self._account)
        self.process.wait_until(self._answers, "Postgres")

    def stop(self) -> None:
        """A fast shutdown: open transactions are rolled back."""
        if self.process:
            self.process.stop(signal.SIGINT)

    def kill(self) -> None:
        """An immediate shutdown, with crash recovery at the next start."""
        if self.process:
            self.process.kill()

    def backup(self) -> Path:
        """Copies the whole running server, and returns what `restore` takes."""
        copy = self.folder / f"backup-{uuid.uuid4().hex}"
        self._call("pg_basebackup", "--dbname", self.admin_url, "--pgdata", copy, "--checkpoint=fast", "--no-sync")
        return copy

    def restore(self, backup: Path) -> None:
        """Replaces the server with a backup of it, on the same port. All that was written since is lost."""
        self.kill()
        shutil.rmtree(self._data)
        call(["cp", "-Rp", backup, self._data])
        self.start()

    def _call(self, program: str, *arguments: object) -> None:
        call([_program(program), *arguments], cwd=self.folder, **self._account)

    def _initialise(self) -> None:
        password = self.folder / "password"
        password.write_text(self._password)
        if self._account:
            for path in (self.folder, password):
                os.chown(path, self._account["user"], self._account["group"])
        options = ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"]
        self._call("initdb", "--pgdata", self._data, "--pwfile", password, *options)

    def _create_role(self) -> None:
        with psycopg.connect(self.admin_url, autocommit=True) as connection:
            role = sql.SQL("CREATE ROLE posterity LOGIN CREATEDB PASSWORD {}")
            connection.execute(role.format(self._password))
            connection.execute("CREATE DATABASE posterity OWNER posterity")

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.admin_url, connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def fresh_database(url: str) -> Iterator[str]:
    """The URL of a new, empty database on the server at `url`, which is dropped afterwards."""
    name = f"scratch_{uuid.uuid4().hex[:16]}"
    _execute(url, sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    try:
        yield urlsplit(url)._replace(path=f"/{name}").geturl()
    finally:
        _drop(url, name)


def _drop(url: str, name: str) -> None:
    """FORCE would fail on autovacuum's session, which only a superuser may end. A plain DROP ends that by itself."""
    sessions = sql.SQL("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = {} AND usename = user")
    database = sql.Identifier(name)
    _execute(url, sql.SQL("ALTER DATABASE {} ALLOW_CONNECTIONS false").format(database))
    _execute(url, sessions.format(name))
    _execute(url, sql.SQL("DROP DATABASE {}").format(database))


def _execute(url: str, statement: sql.Composed) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


def _program(name: str) -> Path:
    folder = postgres_folder()
    assert folder is not None
    return folder / name


def _server_account() -> dict[str, Any]:
    """Options for `subprocess`. Postgres refuses to run as root, so root runs it as `postgres`, or else `nobody`."""
    if os.geteuid() != 0:
        return {}
    accounts = {account.pw_name: account for account in pwd.getpwall()}
    account = accounts.get("postgres") or pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
