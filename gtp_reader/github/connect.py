"""Make a client from the settings."""

import ssl

import httpx

from gtp_reader.clock import Clock
from gtp_reader.github.auth import Auth, TokenAuth
from gtp_reader.github.client import JSON, Client
from gtp_reader.github.pacing import Pacer
from gtp_reader.settings import ReaderSettings

_HEADERS = {"Accept": JSON, "User-Agent": "gtp-slack-bot", "X-GitHub-Api-Version": "2022-11-28"}


def connect(
    settings: ReaderSettings,
    *,
    clock: Clock | None = None,
    transport: httpx.AsyncBaseTransport | None = None,
    patience: float = 10,
) -> Client:
    clock, api_url = clock or Clock(), settings.github_api_url
    is_loopback = api_url.startswith("http://")
    http = httpx.AsyncClient(
        headers=_HEADERS,
        timeout=httpx.Timeout(15, connect=5),
        limits=httpx.Limits(max_keepalive_connections=20, keepalive_expiry=60),
        transport=transport,
        # Loopback needs neither a proxy nor the certificate bundle, which is slow to load.
        trust_env=not is_loopback,
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_loopback else True,
    )
    auth: Auth = TokenAuth(settings.token)
    if settings.github_app_id and settings.github_app_private_key:
        from gtp_reader.github.app_auth import AppAuth

        auth = AppAuth(http, api_url, settings.github_app_id, settings.github_app_private_key.get_secret_value(), clock)
    return Client(http, api_url, auth, Pacer(settings.gtp_github_requests_per_minute, clock), clock, patience)
