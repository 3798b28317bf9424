"""What every request passes through before it reaches Streamlit."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalcore.ui.session import VISITOR_COOKIE, is_visitor


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        if scope["type"] == "websocket":
            # Streamlit would trust any port of this machine, and look up its public address to judge the rest.
            origin = request.headers.get("origin")
            if origin and urlsplit(origin).netloc != request.headers.get("host"):
                return await send({"type": "websocket.close", "code": 1008})
        elif scope["path"] == "/overview":
            # Streamlit serves its first page at the root alone.
            query = scope["query_string"].decode("latin-1")
            return await RedirectResponse(f"./?{query}".rstrip("?"))(scope, receive, send)
        elif is_visitor() and VISITOR_COOKIE not in request.cookies:
            send = _giving_a_token(send, secure=request.headers.get("x-forwarded-proto") == "https")
        return await self._app(scope, receive, send)


def _giving_a_token(send: Send, *, secure: bool) -> Send:
    """A cookie, not the URL, so that a reload finds a visitor's study and a shared link does not."""
    cookie = (
        f"{VISITOR_COOKIE}={secrets.token_urlsafe(24)}; Path=/; HttpOnly; SameSite=Lax" + "; Secure" * secure
    )

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            # Pages alone: scripts and fonts may be kept by a cache that many people share.
            if headers.get("content-type", "").startswith("text/html") or message["status"] == 304:
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "no-store"
        await send(message)

    return send_with_cookie
