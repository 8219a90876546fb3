"""A person at a pseudo-terminal."""

import asyncio
import io
import signal
from contextlib import contextmanager

import pexpect

from tests.support.server import GTP


class Terminal:
    def __init__(self, child):
        self._child = child
        self._child.logfile_read = self._screen = io.StringIO()

    @property
    def screen(self):
        return self._screen.getvalue()

    async def sees(self, text):
        # In a thread, since the stand-ins answer on this loop.
        found = await asyncio.to_thread(self._child.expect_exact, [text, pexpect.EOF, pexpect.TIMEOUT])
        assert found == 0, f"{text!r} did not come:\n{self.screen}"

    async def answers(self, question, answer=""):
        await self.sees(question)
        self._child.sendline(answer)

    async def is_asked_for_a_secret(self, question):
        """Turning the echo off discards what was typed until then."""
        await self.sees(question)
        await self.sees(": ")
        assert await asyncio.to_thread(self._child.waitnoecho)

    async def pastes(self, question, token):
        await self.is_asked_for_a_secret(question)
        self._child.sendline(token)

    def presses_ctrl_c(self):
        self._child.sendintr()

    async def exit_status(self):
        await asyncio.to_thread(self._child.expect, pexpect.EOF)
        return await asyncio.to_thread(self._child.wait)


def _heed_ctrl_c():
    """A shell's background job ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def terminal(site, *arguments, command=GTP, **settings):
    environment = site.environment | {"TERM": "dumb"} | settings
    program, *rest = command
    with pexpect.spawn(
        program,
        [*rest, *arguments],
        env=environment,
        cwd=site.folder,
        encoding="utf-8",
        timeout=60,
        preexec_fn=_heed_ctrl_c,
    ) as child:
        yield Terminal(child)
