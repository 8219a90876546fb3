"""Make SQLite cheaper in this process, without changing what a query does."""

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
