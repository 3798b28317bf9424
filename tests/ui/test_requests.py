import asyncio

import pytest

from evalcore.ui.requests import RequestGuard


def through_gate(kind, path="/", query=b"", content_type=b"text/html", **headers):
    """What the browser is sent first, with a stand-in for Streamlit behind the gate."""
    sent = []

    async def inner(scope, receive, send):
        start = {"type": "http.response.start", "status": 200, "headers": [(b"content-type", content_type)]}
        await send(start if kind == "http" else {"type": "websocket.accept"})

    async def send(message):
        sent.append(message)

    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    asyncio.run(
        RequestGuard(inner)({"type": kind, "path": path, "query_string": query, "headers": pairs}, None, send)
    )
    return sent[0] | {"headers": dict(sent[0].get("headers", []))}


@pytest.mark.parametrize(
    ("origin", "answer"),
    [
        ("http://localhost:8501", "accept"),
        ("http://localhost:9000", "close"),
        ("https://other.example", "close"),
    ],
)
def test_only_the_apps_own_pages_may_connect(origin, answer):
    assert through_gate("websocket", host="localhost:8501", origin=origin)["type"] == f"websocket.{answer}"


def test_the_overviews_own_path_leads_to_it_with_its_parameters():
    assert through_gate("http", "/overview", b"task=classify")["headers"][b"location"] == b"./?task=classify"


def test_a_page_may_load_images_from_this_server_only():
    assert through_gate("http")["headers"][b"content-security-policy"] == b"img-src 'self' data: blob:"


def test_each_new_visitor_gets_a_token_of_their_own_with_the_page(monkeypatch):
    assert b"set-cookie" not in through_gate("http")["headers"]
    monkeypatch.setenv("EVALCORE_VISITORS", "1")
    first, second = (through_gate("http")["headers"][b"set-cookie"] for _ in range(2))
    assert first != second
    assert b"HttpOnly" in first
    assert b"set-cookie" not in through_gate("http", cookie="evalcore_visitor=abc")["headers"]
    assert b"set-cookie" not in through_gate("http", content_type=b"text/javascript")["headers"]
