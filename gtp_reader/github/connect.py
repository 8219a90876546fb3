"""Make a client from the settings."""

import httpx

from gtp_reader.clock import Clock
from gtp_reader.github.auth import Auth, TokenAuth
from gtp_reader.github.client import JSON, Client
from gtp_reader.github.pacing import Pacer
from gtp_reader.github.transport import transport_for
from gtp_reader.settings import ReaderSettings

_HEADERS = {"Accept": JSON, "User-Agent": "gtp-slack-bot", "X-GitHub-Api-Version": "2022-11-28"}


def open_http(settings: ReaderSettings, transport: httpx.AsyncBaseTransport | None = None) -> httpx.AsyncClient:
    """Raises UnusableProxyError."""
    return httpx.AsyncClient(
        headers=_HEADERS,
        timeout=httpx.Timeout(15, connect=5),
        transport=transport or transport_for(settings.github_api_url, settings.network),
        trust_env=False,
    )


def connect(
    settings: ReaderSettings,
    *,
    clock: Clock | None = None,
    transport: httpx.AsyncBaseTransport | None = None,
    patience: float = 10,
) -> Client:
    """Raises UnusableProxyError."""
    clock = clock or Clock()
    api_url = settings.github_api_url
    http = open_http(settings, transport)
    auth: Auth = TokenAuth(settings.token)
    if settings.github_app_id and settings.github_app_private_key:
        from gtp_reader.github.app_auth import AppAuth

        auth = AppAuth(http, api_url, settings.github_app_id, settings.github_app_private_key.get_secret_value(), clock)
    return Client(http, api_url, auth, Pacer(settings.gtp_github_requests_per_minute, clock), clock, patience)
