"""Whether the database can be used, and what it watches."""

import os

from bot.findings import Finding, finding
from bot.settings import Settings
from jobs.store import schema, watches
from jobs.store.database import file_of
from jobs.store.read_only import is_up_to_date, open_read_only
from jobs.store.schema import UnusableDatabaseError

# For each channel, the names of the repositories that it watches.
Watched = dict[str, set[str]]


def examine_database(settings: Settings, watched: Watched) -> Finding:
    """Adds the stored watches to `watched`."""
    url, path = settings.database_url, file_of(settings.database_url)
    try:
        if path and not path.resolve().parent.is_dir():
            raise UnusableDatabaseError("no_folder", path)
        if path and not all(os.access(place, os.W_OK) for place in (path.resolve().parent, path) if place.exists()):
            raise UnusableDatabaseError("read_only", path)
        if path and not path.exists():
            return finding("ok", "database_new")
        if path:
            schema.examine_file(path)
        with open_read_only(url, any_version=True) as session:
            for channel, name in watches.watched_names(session):
                watched.setdefault(channel, set()).add(name)
            return finding("ok", "database" if is_up_to_date(session) else "database_older")
    except UnusableDatabaseError as error:
        if error.fault == "empty":
            return finding("ok", "database_new")
        return Finding("fault", f"database.{error.fault}", {"detail": error.detail})
