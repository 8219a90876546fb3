import pytest

from tests.support.office import PASSWORD, Office
from tests.support.server import until


@pytest.fixture
async def office(site, tmp_path):
    office = Office(tmp_path)
    site.environment["GITHUB_API_URL"] = await office.front("github", site.environment["GITHUB_API_URL"])
    site.environment["SLACK_API_URL"] = await office.front("slack", site.slack.url) + "/api"
    site.slack.url = await office.front("answers and socket", site.slack.url)
    yield office
    office.close()


async def test_everything_follows_the_saved_proxy_and_authority(site, office):
    proxy = f"gtp:{PASSWORD}@{await office.proxy()}"
    (site.folder / ".env").write_text(f"https_proxy={proxy}\nSSL_CERT_DIR={office.certificate.parent}\nGTP_WACH=x\n")
    server = await site.server(SLACK_APP_TOKEN="xapp-1").start()
    await until(lambda: site.slack.socket)
    assert office.tunnels == {"github", "slack", "answers and socket"}
    office.tunnels.clear()
    await server.slash("help")
    assert "answers and socket" in office.tunnels
    assert "Did you mean GTP_WATCH?" in server.log.read_text()
    assert PASSWORD not in server.log.read_text()


async def test_a_failed_handshake_gets_a_new_url_and_no_proxy_holds(site, office):
    office.drops["answers and socket"] = 1
    await site.server(
        SLACK_APP_TOKEN="xapp-1",
        HTTPS_PROXY=f"http://gtp:{PASSWORD}@{await office.proxy()}",
        NO_PROXY="example.com, 127.0.0.0/8",
        REQUESTS_CA_BUNDLE=str(office.certificate),
    ).start()
    await until(lambda: site.slack.socket)
    # One to test the token, one for the handshake that fails, and a new one.
    assert site.slack.calls.count("apps.connections.open") == 3
    assert office.tunnels == set()


async def test_an_unknown_authority_is_named_for_both_services(site, office):
    _, output = await site.run("doctor", HTTPS_PROXY=f"gtp:{PASSWORD}@{await office.proxy()}")
    assert "certificate shown for GitHub is not trusted" in output
    assert "certificate shown for Slack is not trusted" in output


async def test_a_refusing_proxy_is_named_for_both_services(site, office):
    _, output = await site.run("doctor", ALL_PROXY=f"gtp:wrong-password@{await office.proxy()}")
    assert "refused to connect to GitHub" in output
    assert "refused to connect to Slack" in output
    assert "wrong-password" not in output


async def test_socks_is_named(site, office):
    status, output = await site.run("status", "acme/shop#1", all_proxy=f"socks5://{await office.proxy()}")
    assert status == 2
    assert "SOCKS is not supported" in output
    assert "ALL_PROXY came from the environment" in output
