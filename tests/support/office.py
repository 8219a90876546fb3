"""An office network on loopback: services behind TLS with a private authority, and a proxy that wants a password."""

import asyncio
import base64
import ipaddress
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PASSWORD = "p@ss/w#rd"


def write_certificate(certificate_path, key_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=office")
    lifetime = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *lifetime).add_extension(address, False)
    pem = serialization.Encoding.PEM
    certificate_path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    key_path.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


async def _join(reader, writer, port):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


class Office:
    def __init__(self, folder):
        self.certificate = folder / "authorities" / "office.crt"
        self.certificate.parent.mkdir()
        write_certificate(self.certificate, folder / "key.pem")
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(self.certificate, folder / "key.pem")
        self._listeners = []
        self._fronts = {}
        self.tunnels = set()
        # How many of the next connections to a service are cut off.
        self.drops = {}

    async def front(self, name, url):
        """The HTTPS origin of the service at `url`."""

        async def serve(reader, writer):
            if self.drops.get(name):
                self.drops[name] -= 1
                writer.write(b"HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n")
                writer.close()
                return
            await _join(reader, writer, urlsplit(url).port)

        address = await self._listen(serve, self._tls)
        self._fronts[address] = name
        return f"https://{address}"

    async def proxy(self):
        """Its address. It tunnels only to the fronts."""
        return await self._listen(self._tunnel, None)

    async def _tunnel(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        address = head.split()[1].decode()
        if address not in self._fronts or base64.b64encode(f"gtp:{PASSWORD}".encode()) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            writer.close()
            return
        self.tunnels.add(self._fronts[address])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await _join(reader, writer, int(address.partition(":")[2]))

    async def _listen(self, serve, tls):
        listener = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls)
        self._listeners.append(listener)
        return f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"

    def close(self):
        for listener in self._listeners:
            listener.close()
