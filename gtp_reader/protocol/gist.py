"""The little that the history needs of a carrier. Anyone can post one, so its size is bounded."""

import hashlib
import json
import re
from dataclasses import dataclass

from gtp_reader.protocol.carrier import MARKER, apparent_type, parse_carrier
from gtp_reader.protocol.records import RecordError

_VERSION_1_1 = re.compile(r'"gtp"\s*:\s*"1\.1"')
_LONGEST_PATH = 200


@dataclass(frozen=True, slots=True)
class Gist:
    # Of a malformed record, the type that it seems to have.
    type: str | None = None
    # The first fault. A record that has one has no id and no fingerprint.
    error: RecordError | None = None
    id: str = ""
    # Equal for a record and its repeats.
    fingerprint: str = ""
    is_version_1_1: bool = False
    # CRLF or a BOM stands beside the marker.
    has_odd_line_ends: bool = False


def gist_of(body: str) -> Gist | None:
    """None for a comment that is not a carrier."""
    carrier = parse_carrier(body)
    if carrier is None:
        return None
    is_odd = MARKER not in body.split("\n")
    if record := carrier.record:
        fingerprint = hashlib.sha256(json.dumps(carrier.value, sort_keys=True).encode()).hexdigest()
        return Gist(record.type, id=record.id, fingerprint=fingerprint, has_odd_line_ends=is_odd)
    first = carrier.errors[0]
    path = first.path if len(first.path) <= _LONGEST_PATH else first.path[:_LONGEST_PATH] + "…"
    return Gist(
        apparent_type(body),
        RecordError(first.code, path),
        is_version_1_1=bool(_VERSION_1_1.search(body)),
        has_odd_line_ends=is_odd,
    )
