import os

import pytest
from hypothesis import HealthCheck, settings

from bot import logs
from bot.demo.clock import FakeClock
from bot.demo.stage import open_stage
from bot.demo.world import World
from gtp_reader.network import NETWORK_SETTINGS
from tests.support import postgres
from tests.support.console import Console
from tests.support.server import open_site

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch, tmp_path):
    for name in os.environ:
        if name.startswith(("GTP_", "SLACK_", "GITHUB_", "GH_", "DATABASE_URL")) or name.lower() in NETWORK_SETTINGS:
            monkeypatch.delenv(name)
    monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("SLACK_API_URL", "http://127.0.0.1:9")
    monkeypatch.chdir(tmp_path)  # away from a developer's .env
    logs.silence()


@pytest.fixture
def world():
    return World(FakeClock())


@pytest.fixture
def database_url(tmp_path):
    """An empty database: PostgreSQL if TEST_POSTGRES_URL names a server, else SQLite."""
    if not postgres.SERVER:
        yield f"sqlite:///{tmp_path / 'gtp.db'}"
        return
    with postgres.empty_database() as url:
        yield url


@pytest.fixture
async def stage(tmp_path, database_url):
    async with open_stage(tmp_path, database_url=database_url) as stage:
        yield stage
        assert stage.slack.refused == []
        relay = stage.services.relay
        assert not (any(running.failing for running in (*relay.reads, relay.sender.running)))


@pytest.fixture
def gtp(world, monkeypatch):
    return Console(world, monkeypatch)


@pytest.fixture
async def site(tmp_path, database_url):
    async with open_site(tmp_path, database_url) as site:
        yield site
