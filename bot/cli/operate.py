"""`gtp serve` and `gtp doctor`"""

import asyncio
import sys
from typing import TextIO

import structlog

from bot import logs
from bot.cli.common import OK, REFUSED, fail, setting_fault, settings_faults, words
from bot.faults import SettingsError
from bot.findings import Finding
from bot.lost_settings import lost_settings, unused_network_settings
from bot.settings import Settings, is_known, load_settings
from bot.views.document import join, paragraph
from bot.views.terminal import show
from bot.views.wording import Words
from gtp_reader.environment import read_layers
from jobs.store.schema import UnusableDatabaseError


def _lost_settings() -> list[Finding]:
    layers = read_layers()
    return [*lost_settings(layers, Settings.model_fields, is_known), *unused_network_settings(layers)]


def _tell(finding: Finding, stream: TextIO) -> None:
    group, _, name = finding.key.partition(".")
    sentence = setting_fault(name) if group == "setting" else words()(finding.key, **finding.values)
    show([paragraph(join([words()(f"doctor.mark.{finding.level}"), sentence]))], stream)


def serve() -> int:
    try:
        settings = load_settings()
    except SettingsError as error:
        for lost in _lost_settings():
            _tell(lost, sys.stderr)
        fail(settings_faults(error.names))
    logs.configure(settings.secrets)
    for lost in _lost_settings():
        structlog.get_logger().warning(Words("en").text(lost.key, **lost.values))
    from bot import server

    try:
        asyncio.run(server.serve(settings))
    except SettingsError as error:
        fail(settings_faults(error.names))
    except UnusableDatabaseError as error:
        fail([paragraph(words()(f"database.{error.fault}", detail=error.detail))])
    return OK


def doctor() -> int:
    logs.silence()
    for lost in _lost_settings():
        _tell(lost, sys.stdout)
    try:
        settings = load_settings()
    except SettingsError as error:
        show(settings_faults(error.names))
        return REFUSED
    return asyncio.run(_report(settings))


async def _report(settings: Settings) -> int:
    from bot.cli.checkup.examine import examine

    faults = 0
    async for finding in examine(settings):
        faults += finding.level == "fault"
        _tell(finding, sys.stdout)
    show([paragraph(words()("doctor.faults" if faults else "doctor.no_faults", count=faults))])
    return REFUSED if faults else OK
