"""`gtp serve` and `gtp doctor`"""

import asyncio

from bot import logs
from bot.console.common import OK, REFUSED, fail, settings_faults, words
from bot.faults import SettingsError
from bot.settings import Settings, load_settings
from bot.views.document import join, paragraph
from bot.views.terminal import show
from jobs.store.schema import UnusableDatabaseError


def serve() -> int:
    try:
        settings = load_settings()
        logs.configure(settings.secrets)
        from bot import server

        asyncio.run(server.serve(settings))
    except SettingsError as error:
        fail(settings_faults(error.names))
    except UnusableDatabaseError as error:
        fail([paragraph(words()(f"database.{error.fault}", detail=error.detail))])
    return OK


def doctor() -> int:
    logs.silence()
    try:
        settings = load_settings()
    except SettingsError as error:
        show(settings_faults(error.names))
        return REFUSED
    return asyncio.run(_report(settings))


async def _report(settings: Settings) -> int:
    from bot.doctor import examine

    faults = 0
    async for finding in examine(settings):
        faults += finding.level == "fault"
        show([paragraph(join([words()(f"doctor.mark.{finding.level}"), words()(finding.key, **finding.values)]))])
    show([paragraph(words()("doctor.faults" if faults else "doctor.no_faults", count=faults))])
    return REFUSED if faults else OK
