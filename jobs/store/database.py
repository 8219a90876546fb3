"""Transactions, run one at a time and off the event loop."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import structlog
from sqlalchemy import URL as URL
from sqlalchemy import Connection, Engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlmodel import Session as Session
from sqlmodel import create_engine

from gtp_reader.clock import Clock
from jobs.store import schema
from jobs.store.schema import UnusableDatabaseError

P = ParamSpec("P")
T = TypeVar("T")

log = structlog.get_logger()

_WRITER_LOCK = 0x67747001
_POSTGRES_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 15_000}
# The password ends at the `@` that only a host, a database's name and options follow.
_PASSWORD = re.compile(r"(postgres[\w+]*://[^:/]*:)(.*?)(@[^@/?]*/[^@?]*(?:\?\w+=.*)?)")


class StoreError(Exception):
    """The database refused. The message holds no stored data."""


def parse_url(text: str) -> URL:
    if parts := _PASSWORD.fullmatch(text):
        text = parts[1] + parts[2].replace("@", "%40") + parts[3]
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise ValueError("must look like sqlite:///gtp.db or postgresql://user:password@host/name") from None
    if "@" in (url.host or ""):
        raise ValueError("must have %40 for an @ in the password")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:") or url.host:
        raise ValueError("must name an SQLite file (sqlite:///gtp.db) or a PostgreSQL database (postgresql://…)")
    return url


def file_of(url: URL) -> Path | None:
    return Path(url.database or "") if url.drivername == "sqlite" else None


def make_engine(url: URL, **options: Any) -> Engine:
    if not file_of(url):
        try:
            arguments = {name: value for name, value in _POSTGRES_OPTIONS.items() if name not in url.query}
            return create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=arguments, **options)
        except ImportError:
            raise UnusableDatabaseError("no_driver") from None
    engine = create_engine(url, hide_parameters=True, connect_args={"isolation_level": None}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def reason_for(error: DBAPIError) -> str:
    return str(error.orig).strip().partition("\n")[0]


class Database:
    def __init__(self, url: URL, clock: Clock) -> None:
        """Checks and migrates the database. Raises UnusableDatabaseError."""
        self.url, self._clock, self._file = url, clock, file_of(url)
        self._last_error: tuple[float, str] | None = None
        if self._file and (damaged := schema.examine_file(self._file)):
            schema.cut_out(self._file, damaged)
            log.warning("rebuilding damaged throwaway tables", tables=damaged)
        if self._file and not self._file.exists():
            with suppress(OSError):  # opening it says what is wrong
                self._file.touch(0o600)  # it will hold private repositories' text
        self.engine = make_engine(url)
        try:
            self._transact(True, lambda session: schema.migrate(session.connection()))
        except StoreError as error:
            self.engine.dispose()
            raise UnusableDatabaseError("unreachable", error) from None
        self._thread = ThreadPoolExecutor(1, "database")

    async def read(self, query: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._submit(False, lambda session: query(session, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction. Writers take turns, also across replicas."""
        return await self._submit(True, lambda session: change(session, *args, **kwargs))

    def error_within(self, seconds: float) -> str | None:
        last = self._last_error
        return last[1] if last and self._clock.monotonic() - last[0] <= seconds else None

    async def mend(self) -> None:
        if rebuilt := await self.write(lambda session: schema.rebuild_throwaway(session.connection())):
            log.warning("rebuilt throwaway tables", tables=rebuilt)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self.engine.dispose()

    async def _submit(self, writing: bool, work: Callable[[Session], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, partial(self._transact, writing, work))

    def _transact(self, writing: bool, work: Callable[[Session], T]) -> T:
        try:
            with Session(self.engine, expire_on_commit=False) as session, session.begin():
                self._begin(session.connection(), writing)
                return work(session)
        except DBAPIError as error:
            reason = reason_for(error)
            if self.error_within(60) != reason:
                log.error("the database cannot be written" if writing else "the database cannot be read", reason=reason)
            self._last_error = self._clock.monotonic(), reason
            self.engine.dispose()  # a connection that was opened read-only would stay so
            raise StoreError(reason) from None

    def _begin(self, connection: Connection, writing: bool) -> None:
        if self._file:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
        elif writing:
            # The time-out frees the lock if this replica freezes while holding it.
            connection.exec_driver_sql(
                "SELECT set_config('idle_in_transaction_session_timeout', '30s', true), "
                f"pg_advisory_xact_lock({_WRITER_LOCK})"
            )
