"""A loopback relay that notes when a server last spoke, which a browser busy with drawing sees only late."""

import socket
import threading
from contextlib import suppress
from time import perf_counter


class Relay:
    def __init__(self, server_port: int) -> None:
        self._server_port, self._listener = server_port, socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._spoke = {"browser": 0.0, "server": 0.0}
        threading.Thread(target=self._accept, daemon=True).start()

    def answer_seconds(self) -> float:
        """From the browser's last WebSocket message to the last byte of the server's answer."""
        return self._spoke["server"] - self._spoke["browser"]

    def _accept(self) -> None:
        while True:
            browser = self._listener.accept()[0]
            threading.Thread(target=self._join, args=(browser,), daemon=True).start()

    def _join(self, browser: socket.socket) -> None:
        with suppress(OSError), browser, socket.create_connection(("127.0.0.1", self._server_port)) as server:
            timed = b"/_stcore/stream" in browser.recv(200, socket.MSG_PEEK)
            threading.Thread(target=self._pass, args=(server, browser, "server", timed), daemon=True).start()
            self._pass(browser, server, "browser", timed)

    def _pass(self, source: socket.socket, sink: socket.socket, speaker: str, timed: bool) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(1 << 20):
                if timed:
                    self._spoke[speaker] = perf_counter()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
