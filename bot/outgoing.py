"""aiohttp sessions that follow the network settings."""

from typing import Any

import aiohttp
from yarl import URL

from gtp_reader.network import Network, UnusableProxyError


def open_session(network: Network, timeout: float, *traces: aiohttp.TraceConfig) -> aiohttp.ClientSession:
    """The proxy is chosen for each request, by its URL."""

    class Request(aiohttp.ClientRequest):
        def __init__(self, method: str, url: URL, **options: Any) -> None:
            try:
                proxy = network.proxy_for(str(url))
            except UnusableProxyError as error:
                raise aiohttp.ClientConnectionError(str(error)) from None
            options["proxy"] = URL(proxy) if proxy else None
            super().__init__(method, url, **options)

    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=network.tls),
        request_class=Request,
        timeout=aiohttp.ClientTimeout(total=timeout),
        trace_configs=list(traces),
    )


def network_fault(error: Exception) -> str:
    """A code, since the error's own text can quote the URL."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "untrusted_certificate"
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return "proxy_failed"
    return type(error).__name__
