"""What the stand-in GitHub does as the real one does, beyond the shape of its replies."""

import httpx

from bot.demo.agent import Agent
from tests.support.reading import API
from tests.support.simulated import SimulatedClock, simulate
from tests.support.stand_ins.github import GitHub
from tests.support.stand_ins.world import World

SHOP = f"{API}/repos/acme/shop"


def get(world, url):
    return GitHub(world).respond(httpx.Request("GET", url))


def test_a_cursor_overrides_the_page_number(world):
    for _ in range(4):
        Agent(world)
    links = get(world, f"{SHOP}/issues?per_page=2").links
    assert list(links) == ["next"]
    last = get(world, httpx.URL(links["next"]["url"]).copy_set_param("page", 3))
    assert [row["number"] for row in last.json()] == [2, 1]
    assert not last.links


def test_matching_refs_ignores_paging(world):
    for _ in range(3):
        Agent(world).start()
    assert len(get(world, f"{SHOP}/git/matching-refs/heads/agent?per_page=1&page=2").json()) == 3


def test_a_repositorys_comments_say_who_is_a_member(world):
    world.outsiders.add("stranger")
    Agent(world).say("One").say("Two", "stranger").say("Three", "helper[bot]")
    rows = get(world, f"{SHOP}/issues/comments?sort=created&direction=desc").json()
    seen = [(row["user"]["type"], row["author_association"]) for row in rows]
    assert seen == [("Bot", "NONE"), ("User", "NONE"), ("User", "MEMBER")]


def test_rows_take_time_even_when_not_modified():
    async def revalidate():
        world = World(SimulatedClock())
        Agent(world).say("One").say("Two")
        github = GitHub(world)
        github.latency = 3
        github.row_latency = 2
        url = f"{SHOP}/issues/1/comments"
        request = httpx.Request("GET", url, headers={"if-none-match": get(world, url).headers["etag"]})
        reply = await github.handle_async_request(request)
        return reply.status_code, round(world.clock.monotonic())

    assert simulate(revalidate()) == (304, 7)
