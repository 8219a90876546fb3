"""The routes that the settings turn on."""

from functools import partial

from aiohttp import web
from slack_bolt.async_app import AsyncApp

from bot.services import Services
from bot.web.github_events import github_events
from bot.web.health import Health
from bot.web.slack_events import slack_events


def build_site(services: Services, bolt: AsyncApp | None, health: Health) -> web.Application:
    site, settings = web.Application(), services.settings
    site.router.add_get("/healthz", health.healthz)
    site.router.add_get("/metrics", health.metrics)
    if bolt and (secret := settings.slack_signing_secret):
        site.router.add_post("/slack/events", partial(slack_events, bolt, secret.get_secret_value()))
    if secret := settings.github_webhook_secret:
        site.router.add_post("/github/events", partial(github_events, services, secret.get_secret_value()))
    return site
