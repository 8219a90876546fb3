"""Time zones by the names that people use."""

import re
import unicodedata
from functools import cache
from zoneinfo import available_timezones

# The zone database takes some of these as a fixed offset, which is an hour out all summer.
_REGIONS = {
    "America/New_York": ("est", "edt", "et"),
    "America/Chicago": ("cdt", "ct"),
    "America/Denver": ("mdt", "mt"),
    "America/Los_Angeles": ("pst", "pdt", "pt"),
    "Pacific/Honolulu": ("hst",),
    "Europe/Lisbon": ("wet",),
    "Europe/Berlin": ("cet", "cest", "met"),
    "Europe/Athens": ("eet", "eest"),
    "Asia/Seoul": ("kst",),
    "Asia/Tokyo": ("jst", "東京", "日本時間", "日本"),
}
# MST is Denver's winter and Phoenix's whole year, GMT is often said for London, and Etc/GMT+9 is nine hours behind.
_UNCLEAR = re.compile(r"(etc/)?(gmt|utc)?[-+][0-9:]+|(etc/)?gmt0?|greenwich|mst|cst|ist|bst|ae[sd]t|west")


@cache
def _zones() -> dict[str, str]:
    names = sorted(name for name in available_timezones() if name not in ("localtime", "Factory"))
    cities = {name.rpartition("/")[2].lower(): name for name in names if not name.startswith("Etc/")}
    known = cities | {name.lower(): name for name in names}
    clear = {name: zone for name, zone in known.items() if not _UNCLEAR.fullmatch(name)}
    return clear | {name: zone for zone, names in _REGIONS.items() for name in names}


def find_zone(name: str) -> str | None:
    """The IANA name for a zone, its city or its abbreviation, in any letter case."""
    return _zones().get("_".join(unicodedata.normalize("NFKC", name).lower().split()))


def looks_like_a_zone(name: str) -> bool:
    return bool(_UNCLEAR.fullmatch(name.lower()))
