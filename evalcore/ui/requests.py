"""What every request passes through before it reaches Streamlit."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalcore.ui.session import VISITOR_COOKIE, is_visitor

# Streamlit makes a step of history of each parameter that a page writes. One click or key should make one at most.
_ONE_STEP_A_CLICK = b"""<script>{
let clicked = false;
for (const kind of ["click", "pointerdown", "keydown"]) addEventListener(kind, () => clicked = true, true);
const push = history.pushState.bind(history);
history.pushState = (...step) => { clicked ? push(...step) : history.replaceState(...step); clicked = false };
}</script>"""


class RequestGuard:
    """Middleware that refuses other sites' connections, and gives pages their headers and script."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        if scope["type"] == "websocket":
            # Streamlit would trust every port of this machine, and ask the internet about other origins.
            origin = request.headers.get("origin")
            if origin and urlsplit(origin).netloc != request.headers.get("host"):
                return await send({"type": "websocket.close", "code": 1008})
        elif scope["path"].endswith("/overview"):
            # Streamlit serves its first page at the root alone.
            query = scope["query_string"].decode("latin-1")
            return await RedirectResponse(f"./?{query}".rstrip("?"))(scope, receive, send)
        else:
            if "text/html" in request.headers.get("accept", ""):
                del MutableHeaders(scope=scope)["accept-encoding"]  # The script is added to plain text.
            send = _with_page_headers(send, request)
        return await self._app(scope, receive, send)


def _with_page_headers(send: Send, request: HTTPConnection) -> Send:
    script = b""

    async def send_with_headers(message: Message) -> None:
        nonlocal script
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            # Pages alone: scripts and fonts may be kept by a cache that many people share.
            if headers.get("content-type", "").startswith("text/html"):
                headers["cache-control"] = "no-store"
                # Should a user's text ever be read as Markdown, it still cannot call home.
                headers.append("content-security-policy", "img-src 'self' data: blob:")
                # The token is in a cookie, so that a reload finds a visitor's study and a shared link does not.
                if is_visitor() and VISITOR_COOKIE not in request.cookies:
                    secure = "; Secure" if request.headers.get("x-forwarded-proto") == "https" else ""
                    cookie = f"{VISITOR_COOKIE}={secrets.token_urlsafe(24)}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", cookie + secure)
                if message["status"] == 200 and not {"content-disposition", "content-encoding"} & {*headers}:
                    del headers["content-length"]
                    script = _ONE_STEP_A_CLICK
        elif message["type"] == "http.response.body" and not message.get("more_body"):
            message["body"] = message.get("body", b"") + script
        await send(message)

    return send_with_headers
