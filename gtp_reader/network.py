"""The proxy and the certificates for every outgoing request, whichever library sends it."""

import ipaddress
import os
import re
import ssl
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, urlsplit

PROXY_SETTINGS = ("https_proxy", "http_proxy", "all_proxy")
CERTIFICATE_SETTINGS = ("ssl_cert_file", "ssl_cert_dir", "requests_ca_bundle", "curl_ca_bundle")
NETWORK_SETTINGS = (*PROXY_SETTINGS, "no_proxy", *CERTIFICATE_SETTINGS)
_ENCRYPTED = ("https", "wss")
# A store with fewer authorities than this holds a company's own, and not the public ones.
_PUBLIC_AUTHORITIES = 50


class UnusableProxyError(ValueError):
    def __init__(self, setting: str) -> None:
        super().__init__(f"{setting.upper()} must name an HTTP proxy, as in http://host:port; SOCKS is not supported")
        self.setting = setting


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Network:
    def __init__(self, values: Mapping[str, str]) -> None:
        """`values` are the settings, by lower-case name."""
        self._values = {name: values[name] for name in NETWORK_SETTINGS if name in values}
        if sys.platform in ("darwin", "win32") and not self._values.keys() & PROXY_SETTINGS:
            from urllib.request import getproxies

            self._values |= {f"{scheme}_proxy": url for scheme, url in getproxies().items()}  # the desktop's own

    def proxy_setting(self, url: str) -> str | None:
        """The setting that names the proxy for `url`. None for a direct connection."""
        target = urlsplit(url)
        is_encrypted = target.scheme in _ENCRYPTED
        if not is_encrypted and is_loopback(target.hostname or ""):
            return None
        port = target.port or (443 if is_encrypted else 80)
        exceptions = re.findall(r"[^,;\s]+", self._values.get("no_proxy", "").lower())
        if any(_covers(entry, (target.hostname or "").rstrip("."), port) for entry in exceptions):
            return None
        candidates = ("https_proxy" if is_encrypted else "http_proxy", "all_proxy")
        return next((name for name in candidates if name in self._values), None)

    def proxy_for(self, url: str) -> str | None:
        """The proxy's URL, with its credentials. Raises UnusableProxyError."""
        setting = self.proxy_setting(url)
        if setting is None:
            return None
        try:
            return _proxy(self._values[setting]).geturl()
        except ValueError:
            raise UnusableProxyError(setting) from None

    @property
    def secrets(self) -> list[str]:
        """The proxies' passwords, in each spelling that an error could quote."""
        logins = [self._values.get(name, "").split("://", 1)[-1].rpartition("@")[0] for name in PROXY_SETTINGS]
        passwords = [password for login in logins if (password := login.partition(":")[2])]
        return [form for password in passwords for form in (password, unquote(password), _escaped(password))]

    @property
    def tls(self) -> ssl.SSLContext:
        """Trusts the system's authorities, the public ones, and those that the settings name."""
        return self._trust[0]

    @property
    def unusable_certificates(self) -> list[str]:
        """The settings whose certificates could not be loaded."""
        return self._trust[1] if self._values.keys() & CERTIFICATE_SETTINGS else []

    @property
    def _trust(self) -> tuple[ssl.SSLContext, list[str]]:
        return _load_trust(tuple(self._values.get(name, "") for name in CERTIFICATE_SETTINGS))


@cache
def _load_trust(values: tuple[str, ...]) -> tuple[ssl.SSLContext, list[str]]:
    """From the values of CERTIFICATE_SETTINGS. A bundle is slow to load, so none is loaded twice."""
    context = ssl.create_default_context()
    loaded = {ssl.get_default_verify_paths().cafile} if context.cert_store_stats()["x509"] else set()
    unusable = []
    for name, value in zip(CERTIFICATE_SETTINGS, values, strict=True):
        try:
            for place in set(value.split(os.pathsep)) - loaded - {""}:
                _load(context, Path(place).expanduser())
                loaded.add(place)
        except (OSError, ValueError, RuntimeError):
            unusable.append(name)
    if context.cert_store_stats()["x509_ca"] < _PUBLIC_AUTHORITIES:
        import certifi

        context.load_verify_locations(certifi.where())
    return context, unusable


def _load(context: ssl.SSLContext, place: Path) -> None:
    if not place.is_dir():
        context.load_verify_locations(cafile=place)
    elif any(place.glob("*.0")):
        context.load_verify_locations(capath=place)
    else:  # OpenSSL itself searches only a folder that `openssl rehash` has indexed
        for file in place.iterdir():
            with suppress(OSError):
                context.load_verify_locations(cafile=file)


def _escaped(text: str) -> str:
    return quote(unquote(text), safe="")


def _proxy(text: str) -> SplitResult:
    scheme, _, rest = text.partition("://") if "://" in text else ("http", "", text)
    login, at, address = rest.rpartition("@")
    login = ":".join(map(_escaped, login.split(":", 1)))
    proxy = urlsplit(f"{scheme}://{login}{at}{address.rstrip('/')}")
    is_address = re.fullmatch(r"[\w.:-]+", proxy.hostname or "", re.ASCII) and proxy.port != 0
    if proxy.scheme not in ("http", "https") or not is_address or proxy.path:
        raise ValueError("not an HTTP proxy")
    return proxy


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY is `*`, or the host's domain, address or address range."""
    entry = entry.split("://")[-1].rstrip("/")
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
        return with_port[2] == str(port) and _covers(with_port[1], host, port)
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    if entry.endswith(".*"):
        return host.startswith(entry[:-1])
    domain = entry.lstrip("*").strip(".")
    return entry == "*" or host == domain or host.endswith(f".{domain}")
