"""Which process does the polling and sending."""

import asyncio
import threading
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Protocol

import structlog
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, NullPool
from sqlalchemy.exc import DBAPIError

from jobs.store.database import file_of, make_engine
from jobs.store.schema import UnusableDatabaseError

log = structlog.get_logger()

_LEADER_LOCK = 0x67747002


class Leadership(Protocol):
    async def confirm(self) -> bool:
        """Take the lead if it is free, and say whether this process has it now."""

    def release(self) -> None: ...


def leadership_for(url: URL, period: timedelta) -> Leadership:
    path = file_of(url)
    return FileLeadership(path) if path else AdvisoryLeadership(url, period)


class FileLeadership:
    """An SQLite file has one server."""

    def __init__(self, path: Path) -> None:
        if not path.resolve().parent.is_dir():
            raise UnusableDatabaseError("no_folder", path)
        self._lock = FileLock(f"{path.resolve()}.lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise UnusableDatabaseError("in_use", path) from None
        except OSError as error:
            raise UnusableDatabaseError("unreachable", f"{path}: {error.strerror}") from None

    async def confirm(self) -> bool:
        return True

    def release(self) -> None:
        self._lock.release()


class AdvisoryLeadership:
    """A PostgreSQL session lock. The server ends a session that falls silent, so a frozen leader loses it too."""

    def __init__(self, url: URL, period: timedelta) -> None:
        self._is_leader = False
        self._engine = make_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT")
        self._silence_ms = int(max(period.total_seconds(), 5) * 1000)
        self._connection: Connection | None = None
        self._turn = threading.Lock()

    async def confirm(self) -> bool:
        return await asyncio.to_thread(self._confirm)

    def _confirm(self) -> bool:
        with self._turn:
            was_leader = self._is_leader
            try:
                query = "SELECT true" if was_leader else f"SELECT pg_try_advisory_lock({_LEADER_LOCK})"
                self._is_leader = bool(self._connected().exec_driver_sql(query).scalar())
            except DBAPIError:
                self._disconnect()
            if self._is_leader != was_leader:
                log.info("took the lead" if self._is_leader else "lost the lead")
            return self._is_leader

    def _connected(self) -> Connection:
        if self._connection is None:
            self._connection = self._engine.connect()
            self._connection.exec_driver_sql(f"SET idle_session_timeout = {self._silence_ms}")
        return self._connection

    def _disconnect(self) -> None:
        connection, self._connection, self._is_leader = self._connection, None, False
        if connection:
            with suppress(DBAPIError):
                connection.close()

    def release(self) -> None:
        with self._turn:
            self._disconnect()
