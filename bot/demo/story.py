"""The demo's story."""

from bot.demo.agent import Agent
from bot.demo.stage import Stage
from bot.demo.transcript import Transcript
from bot.views.buttons import Action
from bot.views.wording import Words

STRAY_FILE = "billing/rates.py"


def new_task(stage: Stage, words: Words, title: str) -> Agent:
    conditions = {
        "tests": {"text": words.text("demo.tests_pass"), "evidence_kind": "check"},
        "docs": {"text": words.text("demo.help_explains"), "evidence_kind": "artifact"},
    }
    return stage.agent(title=words.text(f"demo.task_{title}")).contract(done_conditions=conditions)


async def tell(stage: Stage, transcript: Transcript) -> None:
    words = transcript.words

    async def scene(key: str, command: str | None = None) -> None:
        stage.clock.advance(minutes=20)
        transcript.narrate(words(f"demo.{key}"))
        if command:
            transcript.typed(f"/gtp {command}")
            await stage.command(command)

    transcript.narrate(words("demo.title"))
    new_task(stage, words, "emails").start()
    stage.clock.advance(hours=3)
    coupons = new_task(stage, words, "coupons").start().open_pull()
    search = new_task(stage, words, "search").start()
    export = new_task(stage, words, "export").start().open_pull()

    await scene("ask", f"status {coupons.ref}")
    await scene("watch", "watch acme/shop")
    await stage.poll()

    await scene("stray")
    coupons.push(STRAY_FILE)
    await stage.poll()

    await scene("take")
    await stage.click(stage.slack.messages[-1], Action.TAKE)
    coupons.remove_files(STRAY_FILE)
    await stage.poll(2)

    await scene("finish")
    coupons.done().merge().close()
    await stage.poll()

    await scene("stop")
    search.stop(search.successor())
    export.done()
    await stage.poll()

    await scene("morning")
    await stage.wait(hours=22)
    transcript.narrate(words("demo.end"))
