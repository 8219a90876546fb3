"""Anything that Apprise reaches. It is an extra and slow to load, so this is imported only for a relay that uses it."""

import asyncio
import logging
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import certifi
from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType

from bot.destinations.posting import fault_for
from bot.views import relay_text
from bot.views.wording import Words
from gtp_reader.environment import environment
from gtp_reader.network import CERTIFICATE_SETTINGS, PROXY_SETTINGS, Network, UnusableProxyError, is_loopback
from gtp_reader.protocol.vocabulary import State
from jobs.delivery.destination import DeliveryError, FaultKind, Parcel, RelayDestination
from jobs.model.relays import Page, Transition

# Their log lines quote parts of the URL.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3").propagate = False

# Apprise gives a service's answer only in a log line.
_STATUS = re.compile(r"error=(\d{3})\b")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_TYPES: dict[State | None, NotifyType] = {State.HALT: NotifyType.FAILURE, State.DONE: NotifyType.SUCCESS}


def service_for(url: str) -> NotifyBase:
    """Raises ValueError."""
    # With a time limit, it would send on a pool that all relays share. Its sockets have their own limits.
    asset = AppriseAsset(app_id="GTP", http_redirects=False, service_timeout=0)
    service = Apprise.instantiate(url, asset)
    if service is None:
        raise ValueError("not an Apprise URL")
    return service


def is_unencrypted(url: str) -> bool:
    """Whether it is the plain one of a pair such as json:// and jsons://, to another machine. Raises ValueError."""
    service = service_for(url)
    plain = (service.protocol,) if isinstance(service.protocol, str) else service.protocol or ()
    has_pair = bool(service.secure_protocol) and urlsplit(url).scheme in plain
    is_hosted = getattr(service, "mode", None) == "cloud"  # as ntfy://topic, which goes over HTTPS
    host = getattr(service, "smtp_host", None) or service.host or ""
    return has_pair and not (service.secure or is_hosted or is_loopback(host.strip("[]")))


@dataclass(frozen=True)
class AppriseDestination(RelayDestination):
    service: NotifyBase
    words: Words
    thread: ThreadPoolExecutor

    async def send(self, parcel: Parcel) -> None:
        await asyncio.get_running_loop().run_in_executor(self.thread, self._notify, parcel)

    def _notify(self, parcel: Parcel) -> None:
        message = parcel.message
        assert not isinstance(message, Page)
        is_markdown = self.service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
        medium = relay_text.Medium(is_markdown, self.service.body_maxlen)
        title, body = relay_text.notification(self.words, message, medium)
        kind = _TYPES.get(message.card.state if isinstance(message, Transition) else None, NotifyType.INFO)
        form = NotifyFormat.MARKDOWN if is_markdown else NotifyFormat.TEXT
        with Apprise(self.service).notify(body, title, kind, form) as result:
            if not result:
                status = _STATUS.search(" ".join(entry.message for entry in result.logs()))
                raise fault_for(int(status[1])) if status else DeliveryError(FaultKind.UNCERTAIN, "not_delivered")


@contextmanager
def open_apprise(url: str, words: Words) -> Iterator[AppriseDestination]:
    """Its HTTP library takes a proxy only from the process's variables, and authorities only from one file."""
    values = environment()
    _export_proxies(values)
    places = [place for name in CERTIFICATE_SETTINGS for place in values.get(name, "").split(os.pathsep) if place]
    service = service_for(url)
    with ExitStack() as stack:
        if service.verify_certificate and places:
            bundle = Path(stack.enter_context(TemporaryDirectory()), "authorities.pem")
            bundle.write_bytes(b"\n".join(_certificates_in([certifi.where(), *places])))
            service.verify_certificate = str(bundle)  # type: ignore[assignment]
        thread = ThreadPoolExecutor(1, "apprise")
        stack.callback(thread.shutdown, wait=False)
        yield AppriseDestination(service, words, thread)


def _export_proxies(values: dict[str, str]) -> None:
    """In the spelling that a URL parser takes, whatever the password holds."""
    proxies = Network({name: values[name] for name in PROXY_SETTINGS if name in values})
    for scheme in ("http", "https"):
        with suppress(UnusableProxyError):
            if proxy := proxies.proxy_for(f"{scheme}://any-host"):
                os.environ[f"{scheme}_proxy"] = proxy
    if "no_proxy" in values:
        os.environ["no_proxy"] = values["no_proxy"]


def _certificates_in(places: list[str]) -> Iterator[bytes]:
    for place in map(Path, map(os.path.expanduser, places)):
        for file in place.glob("*") if place.is_dir() else [place]:
            with suppress(OSError):  # `gtp doctor` names a setting that cannot be read
                yield from _CERTIFICATE.findall(file.read_bytes())
