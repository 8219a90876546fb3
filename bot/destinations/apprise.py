"""Anything that Apprise reaches. It is an extra and slow to load, so this is imported only for a relay that uses it."""

import asyncio
import logging
import os
import re
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType

from bot.destinations.posting import fault_for
from bot.views import relay_text
from bot.views.wording import Words
from gtp_reader.environment import environment
from gtp_reader.network import CERTIFICATE_SETTINGS, PROXY_SETTINGS, Network, is_loopback
from gtp_reader.protocol.vocabulary import State
from jobs.delivery.destination import DeliveryError, FaultKind, Parcel, RelayDestination
from jobs.model.relays import Page, Transition

# Their log lines quote parts of the URL.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3").propagate = False

# Apprise gives a service's answer only in a log line.
_STATUS = re.compile(r"error=(\d{3})\b")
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
    has_pair = bool(service.secure_protocol) and urlsplit(url).scheme in _each(service.protocol)
    is_hosted = getattr(service, "mode", None) == "cloud"  # as ntfy://topic, which goes over HTTPS
    host = getattr(service, "smtp_host", None) or service.host or ""
    return has_pair and not (service.secure or is_hosted or is_loopback(host.strip("[]")))


def _each(one_or_more: object) -> tuple[object, ...]:
    return tuple(one_or_more) if isinstance(one_or_more, tuple | list) else (one_or_more,)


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
        is_markdown = _each(self.service.notify_format)[0] == NotifyFormat.MARKDOWN
        medium = relay_text.Medium(is_markdown, self.service.body_maxlen)
        title, body = relay_text.notification(self.words, message, medium)
        kind = _TYPES.get(message.card.state if isinstance(message, Transition) else None, NotifyType.INFO)
        form = NotifyFormat.MARKDOWN if is_markdown else NotifyFormat.TEXT
        with Apprise(self.service).notify(body, title, kind, form) as result:
            if not result:
                status = _STATUS.search(" ".join(entry.message for entry in result.logs()))
                raise fault_for(int(status[1])) if status else DeliveryError(FaultKind.UNCERTAIN, "not_delivered")


@contextmanager
def open_apprise(url: str, words: Words, network: Network) -> Iterator[AppriseDestination]:
    """Its HTTP library takes a proxy only from the process's variables, and authorities only from one file."""
    values = environment()
    os.environ.update({name: values[name] for name in (*PROXY_SETTINGS, "no_proxy") if name in values})
    service = service_for(url)
    thread = ThreadPoolExecutor(1, "apprise")
    with TemporaryDirectory() as folder:
        if service.verify_certificate and values.keys() & CERTIFICATE_SETTINGS:
            bundle = Path(folder, "authorities.pem")
            bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, network.tls.get_ca_certs(binary_form=True))))
            service.verify_certificate = str(bundle)  # type: ignore[assignment]
        try:
            yield AppriseDestination(service, words, thread)
        finally:
            thread.shutdown(wait=False)
