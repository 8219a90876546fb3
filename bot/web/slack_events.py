"""`POST /slack/events`, for HTTP mode."""

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

MAX_SLACK_BYTES = 2**20


async def slack_events(app: AsyncApp, secret: str, request: web.Request) -> web.Response:
    body = await request.clone(client_max_size=MAX_SLACK_BYTES).read()
    headers = dict(request.headers)
    try:
        is_signed = SignatureVerifier(secret).is_valid_request(body, headers)
    except (ValueError, TypeError, OverflowError):
        is_signed = False
    if not is_signed:
        raise web.HTTPUnauthorized(text="The signature is wrong. Check SLACK_SIGNING_SECRET and this host's clock.")
    try:
        parsed = AsyncBoltRequest(body=body.decode(), query=request.query_string, headers={**headers})
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        raise web.HTTPBadRequest(text="This is not a request from Slack.") from None
    return await to_aiohttp_response(await app.async_dispatch(parsed))
