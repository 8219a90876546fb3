"""Make SQLite cheaper in this process, without changing what a query does."""

import asyncio
import sqlite3

from sqlalchemy import Engine, create_engine, event

from jobs.store import database


def never_wait_for_the_disk():
    @event.listens_for(Engine, "connect")
    def configure(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous = OFF")


def compile_each_query_once():
    """Each test has its own engine. Compiled SQL is kept by dialect object, so the engines share that too."""
    compiled = {}
    first = create_engine("sqlite://")
    first.connect().close()  # the dialect learns SQLite's version
    first.dispose()

    def create_sharing(url, **options):
        engine = create_engine(url, **options)
        if url.drivername == "sqlite":
            engine.dialect = first.dialect
            engine.update_execution_options(compiled_cache=compiled)
        return engine

    database.create_engine = create_sharing


def stay_on_the_loop():
    """Waking a thread costs more than most transactions. Real processes, and PostgreSQL, still use the thread."""
    in_the_thread = database.Database._submit

    async def submit(self, writing, work):
        if not database.file_of(self.url):
            return await in_the_thread(self, writing, work)
        # Other tasks get their turn before and after, as they do while the thread works.
        await asyncio.sleep(0)
        result = self._transact(writing, work)
        await asyncio.sleep(0)
        return result

    database.Database._submit = submit
