"""Whether the database can be used, and what it watches."""

import os

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from bot.findings import Finding, finding
from bot.settings import Settings
from jobs.store import schema, watches
from jobs.store.database import file_of, make_engine, reason_for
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
        with Session(
            create_engine(url, poolclass=NullPool) if path else make_engine(url, poolclass=NullPool)
        ) as session:
            versions = schema.stored_versions(session.connection())
            if versions != schema.schema_versions()[-1:]:
                return finding("ok", "database_older" if versions else "database_new")
            for channel in watches.watching_channels(session):
                watched.setdefault(channel, set()).update(repo.name for _, repo in watches.of_channel(session, channel))
    except UnusableDatabaseError as error:
        return Finding("fault", f"database.{error.fault}", {"detail": error.detail})
    except DBAPIError as error:
        return Finding("fault", "database.unreachable", {"detail": reason_for(error)})
    return finding("ok", "database")
