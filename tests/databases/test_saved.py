"""A database from each schema version opens whole."""

import shutil
from pathlib import Path

import pytest

from bot.demo.stage import open_stage
from jobs.store.schema import schema_versions
from tests.databases.make import people_at_work
from tests.support.slack import pings, text_of


@pytest.mark.parametrize("version", schema_versions())
async def test_it_opens_whole(tmp_path, version):
    shutil.copy(Path(__file__).with_name(f"version-{version}.sqlite"), tmp_path / "gtp.db")
    async with open_stage(tmp_path) as stage:
        taken, queued, muted, named = people_at_work(stage)
        taken.contract(), queued.stop()
        stage.slack.messages.append(thread := {"channel": "C0TASKS", "ts": "1793613840.000002"})
        stage.clock.advance(hours=15)
        await stage.poll(2)
        _, settings, alert, digest = stage.slack.messages
        assert "08:30（Asia/Tokyo）" in text_of(settings)
        assert alert["metadata"]["event_payload"]["issue_url"] == queued.url
        assert (digest["metadata"]["event_type"], pings(digest)) == ("gtp_digest", ["U0YOU"])

        muted.contract(), named.contract(), taken.stop()
        await stage.poll()
        assert [stage.slack.states(agent.url) for agent in (muted, named, taken)] == [[], ["halt"], ["stopped"]]
        later = {
            message["metadata"]["event_payload"]["state"]: message for message in stage.slack.posted("gtp_transition")
        }
        assert (pings(later["halt"]), later["stopped"]["thread_ts"]) == (["U0LEAD"], thread["ts"])
