"""Read a draft as people save it."""

import codecs
import sys
from dataclasses import dataclass

# The most that GitHub stores in a comment.
MAX_DRAFT_BYTES = 262_144
_WIDE = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NAMES = {"cp932": "Shift_JIS", "euc_jp": "EUC-JP"}


class UnreadableDraftError(Exception):
    def __init__(self, key: str, **values: object) -> None:
        self.key, self.values = key, values


@dataclass(frozen=True)
class Draft:
    body: str
    # None for UTF-8, the only encoding that can be posted as it is.
    other_encoding: str | None = None


def read_draft(name: str) -> Draft:
    most = 4 * MAX_DRAFT_BYTES + 4  # the same text in UTF-32
    try:
        if name == "-":
            data = sys.stdin.buffer.read(most + 1) if sys.stdin else b""
        else:
            with open(name, "rb") as file:
                data = file.read(most + 1)
    except (OSError, ValueError) as error:
        raise UnreadableDraftError("check.cannot_open", reason=getattr(error, "strerror", None) or error) from None
    draft = _decode(data) if len(data) <= most else None
    if draft is None or len(draft.body.encode()) > MAX_DRAFT_BYTES:
        raise UnreadableDraftError("check.too_large", count=MAX_DRAFT_BYTES)
    return draft


def _decode(data: bytes) -> Draft:
    decoded = []
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if encoding == "utf-8":
            return Draft(text)
        decoded.append(Draft(text, _NAMES.get(encoding, encoding[:6].upper())))
    if not decoded:
        raise UnreadableDraftError("check.not_text")
    # Many bytes are valid in both Japanese encodings; every carrier holds this word.
    return next((draft for draft in decoded if "記録" in draft.body), decoded[0])


def _likely_encodings(data: bytes) -> list[str]:
    if marked := next((encoding for mark, encoding in _WIDE.items() if data.startswith(mark)), None):
        return [marked]
    if data.count(0) * 4 > len(data):
        return ["utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp932", "euc_jp"]
