"""Databases on the PostgreSQL server that TEST_POSTGRES_URL names."""

import os
import uuid
from contextlib import contextmanager

import pytest
from sqlalchemy import NullPool, create_engine

from jobs.store.database import parse_url

SERVER = os.environ.get("TEST_POSTGRES_URL")
required = pytest.mark.skipif(not SERVER, reason="TEST_POSTGRES_URL is not set")
sqlite_only = pytest.mark.skipif(bool(SERVER), reason="about SQLite files")


@contextmanager
def empty_database():
    url, name = parse_url(SERVER), f"gtp_test_{uuid.uuid4().hex}"
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
