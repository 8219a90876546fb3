"""Whether the database can be used, and what it watches."""

import os

from bot.findings import Finding, finding
from bot.settings import Settings
from jobs.store import schema, watches
from jobs.store.database import file_of, opened_as_it_is, version_of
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
        with opened_as_it_is(url) as session:
            versions = version_of(session)
            if not versions:
                return finding("ok", "database_new")
            for channel, name in watches.watched_names(session):
                watched.setdefault(channel, set()).add(name)
    except UnusableDatabaseError as error:
        return Finding("fault", f"database.{error.fault}", {"detail": error.detail})
    return finding("ok", "database" if versions == schema.schema_versions()[-1:] else "database_older")
