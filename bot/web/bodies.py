"""Read a request's body, up to a limit."""

from aiohttp import web

MAX_SLACK_BYTES = 2**20
# GitHub sends no more than this.
MAX_WEBHOOK_BYTES = 25 * 2**20


async def read_body(request: web.Request, limit: int) -> bytes:
    refusal = web.HTTPRequestEntityTooLarge(limit, 0, text=f"The request body is over the limit of {limit} bytes.")
    if (request.content_length or 0) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)
